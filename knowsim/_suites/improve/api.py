"""`knowsim improve`, from Python. The folder holds the test, as an ordinary run, and the search under it."""

from difflib import unified_diff
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypedDict, Unpack

from knowsim._records import Store
from knowsim._records.store import total_cost
from knowsim._runner import Run, Settings, run_suite
from knowsim._runner.folder import locked_store, new_folder
from knowsim._runner.pairs import Row
from knowsim._runner.scored_store import ScoredStore
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import ImproveSettings
from knowsim._runner.settings.keywords import ImproveKeywords
from knowsim._suites.improve.decision import Decision, decide
from knowsim._suites.improve.search import MINIBATCH, Search, Searched
from knowsim._suites.improve.suites import CANDIDATE, HeldOutSuite, SearchSuite, with_guidance
from knowsim._util.errors import RunStopped
from knowsim._util.files import write_text
from knowsim._util.sync import run_sync

_SEARCH = "search"
_NO_WINNER = "No proposal beat the original in the search, so there was nothing to test."
_ONE_LEVEL = "With one level there is no responsiveness, so nothing shows that the prompt listens as well."


class Improvement(TypedDict):
    improved: bool
    reason: str
    # The one to use: the candidate if it improved, and otherwise the original.
    prompt: str
    candidate: str | None
    diff: str
    held_out: list[Row]
    topics: dict[str, list[str]]
    search: Searched | None


class _WithSearch(Run):
    """Its calls and cost are those of the test and the search together."""

    def summary(self) -> dict[str, Any]:
        test = super().summary()
        with Store(self.folder / _SEARCH) as store:
            usage = [*store.usage(), *test["usage"]]
        totals = {
            "calls": sum(row["calls"] for row in usage),
            "cached_calls": sum(row["cached"] for row in usage),
        }
        return {**test, **totals, "usage": usage, "cost": total_cost(row["cost"] for row in usage)}


async def aimprove(config: File | None = None, **settings: Unpack[ImproveKeywords]) -> Run:
    """The async form of `improve`."""
    read = ImproveSettings.read(config, settings)
    return await run_improve(SearchSuite(read), read)


def improve(config: File | None = None, **settings: Unpack[ImproveKeywords]) -> Run:
    """Search for a better system prompt, and compare it with the original on held-out topics.

    `settings` are those of `run`, with a `writer`. The summary has `improved`, `reason` and `prompt`.
    """
    return run_sync(aimprove(config, **settings))


async def run_improve(suite: SearchSuite, options: Settings) -> Run:
    folder = Path(options.out or new_folder("improve"))
    if options.dry_run:
        _plan_for_estimate(suite)
        return await run_suite(suite, options.but(out=folder / _SEARCH))

    def test_of(guidance: str) -> HeldOutSuite:
        return HeldOutSuite(suite.given, suite.original, suite.split.held_out, guidance)

    # With no job yet, these refuse a folder of other settings before anything is spent.
    quiet = options.but(out=folder, progress=False, cluster=None)
    await run_suite(test_of(""), quiet)
    await run_suite(suite, quiet.but(out=folder / _SEARCH))
    try:
        searched = await _searched(suite, options, folder / _SEARCH)
    except RunStopped as error:
        _record(suite, folder, None, Decision(False, "The search has not finished.", []), str(error))
        return _WithSearch(folder)
    left = _left_after_search(options, folder) if searched["guidance"] else quiet
    run = await run_suite(test_of(searched["guidance"]), left)
    with ScoredStore(folder) as store:
        decision = decide(store.episodes(full=False), run.protocol)
    if not searched["guidance"]:
        decision = Decision(False, _NO_WINNER, [])
    elif run._stopped:
        decision = Decision(False, "The test has not finished.", [])
    # The test's own message would name the part of a limit that the search left.
    at_limit = run._stopped and run._stopped.startswith(("The limit of", "The budget of"))
    stopped = "The search and the test have used up the limit." if at_limit else run._stopped
    _record(suite, folder, searched, decision, stopped)
    return _WithSearch(folder)


async def _searched(suite: SearchSuite, options: Settings, folder: Path) -> Searched:
    """A search that has ended stays ended: with a second winner, the held-out topics would be used twice."""
    with Store(folder) as store:
        searched: Searched | None = store.get("searched", "run")
    if searched is None or not searched["guidance"]:
        searched = await Search(suite, options, folder).run()
        with locked_store(folder) as store:
            store.put("searched", "run", searched)
    return searched


def _left_after_search(options: Settings, folder: Path) -> Settings:
    with Store(folder / _SEARCH) as store:
        used = {"max_calls": sum(row["calls"] for row in store.usage()), "budget": store.spent()}
    left = {
        n: max(0, limit - spent) for n, spent in used.items() if (limit := getattr(options, n)) is not None
    }
    return options.but(out=folder, **left)


def _record(
    suite: SearchSuite, folder: Path, searched: Searched | None, decision: Decision, stopped: str | None
) -> None:
    original, guidance = suite.original.system_prompt or "", searched["guidance"] if searched else ""
    candidate = with_guidance(suite.original, guidance, CANDIDATE).system_prompt if guidance else None
    before, after = original.splitlines(), (candidate or original).splitlines()
    found = Improvement(
        improved=decision.improved,
        reason=decision.reason,
        prompt=candidate if candidate and decision.improved else original,
        candidate=candidate,
        diff="\n".join(unified_diff(before, after, "original", CANDIDATE, n=1, lineterm="")),
        held_out=decision.rows,
        topics=suite.split._asdict(),
        search=searched,
    )
    warnings = [*(searched["warnings"] if searched else ()), *[_ONE_LEVEL] * (len(suite.cases.levels) < 2)]
    with locked_store(folder) as store:
        findings = store.get("findings", "run", {})
        store.put(
            "findings", "run", {**findings, **found, "warnings": warnings + findings.get("warnings", [])}
        )
        store.put("status", "run", store.get("status", "run") | {"stopped": stopped})
    if not stopped:
        write_text(folder / "prompt.md", found["prompt"] + "\n")
        if candidate:
            write_text(folder / "candidate.md", candidate + "\n")


def _plan_for_estimate(suite: SearchSuite) -> None:
    """The most that it can take, if every proposal does well enough to be tried on all selection cases."""
    split, count = suite.split, suite.given.candidates
    feedback, selection = suite.cases_on(split.feedback), suite.cases_on(split.selection)
    cases = [*islice(cycle(feedback), 2 * MINIBATCH * count), *selection * (count + 1)]
    cases += suite.cases_on(split.held_out) * 2
    jobs = [suite.trial(case, str(number)) for number, case in enumerate(cases)]
    suite.begun = {job.id: job for job in (*jobs, *(suite.proposal(number, "") for number in range(count)))}
