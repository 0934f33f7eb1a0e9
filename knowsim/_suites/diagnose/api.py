"""From sources to a diagnosis: read the logs, rank the failures, and save them as cases."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

from knowsim._grading.judging.sources import is_run
from knowsim._models import Model
from knowsim._models.roles import load_role
from knowsim._records import Store
from knowsim._records.store import total_cost
from knowsim._runner import Run, run_suite
from knowsim._runner.estimate import DryRun
from knowsim._runner.pairs import in_order
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import DiagnoseSettings
from knowsim._runner.settings.keywords import DiagnoseKeywords
from knowsim._runner.summary import Group, Summary, Tally
from knowsim._suites.diagnose.cases import CasePass, check_free, to_repeat
from knowsim._suites.diagnose.columns import chosen, columns_of, groups_in
from knowsim._suites.diagnose.failures import NEED_OF
from knowsim._suites.diagnose.logs import LogSuite
from knowsim._suites.diagnose.ranking import Conversation, Matched, Recurring, matched, ranked
from knowsim._suites.diagnose.sources import Sources, read_sources
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.sync import run_sync


class Diagnosis(TypedDict):
    # "logs" or "run".
    source: str
    conversations: int
    by: list[str]
    failures: list[Recurring]
    # Given both sources.
    simulation: list[Matched] | None
    # The experiment file that was saved.
    cases: str | None


class Diagnosed(Run):
    """A run whose `summary` also has its `diagnosis`, which is worked out from the episodes."""

    def __init__(self, run: Run, sources: Sources, by: Sequence[str]) -> None:
        super().__init__(run.folder, _stopped=run._stopped)
        self._sources, self._warnings = sources, list[str]()
        self._conversations: list[Conversation] = []
        self._heads, rows = [], []
        for episode in self.episodes():
            rows.append(columns_of(episode))
            self._heads.append(episode.model_copy(update={"messages": [], "details": {}, "factors": {}}))
            self._conversations += filter(None, [Conversation.of(episode)])
        # Columns of logs were checked before they were read, and a run that stopped may not have them all.
        self._by = list(by) if sources.logs else chosen(by, rows)
        for name in self._by:
            for head, group in zip(self._heads, groups_in(name, rows), strict=True):
                head.factors[name] = group
        self._failures = ranked(self._conversations)
        self._cases: Path | None = None
        # The summary of the pass that built the cases.
        self._building: Summary | None = None

    def summary(self) -> dict[str, Any]:
        summary, sources = super().summary(), self._sources
        if not sources.logs:
            summary |= self._as_saved(cast(Summary, summary))
        if self._by:
            others = [one for one in summary["groups"] if one["factor"] not in self._by]
            summary["groups"] = [*self._regrouped(), *others]
        if self._building:
            summary["stopped"] = summary["stopped"] or self._building["stopped"]
        is_logs = bool(sources.logs or sources.diagnosed)
        diagnosis = Diagnosis(
            source="logs" if is_logs else "run",
            conversations=len(self._conversations),
            by=self._by,
            failures=self._failures,
            simulation=self._matched if is_logs else None,
            cases=str(self._cases) if self._cases else None,
        )
        return summary | {"warnings": [*summary["warnings"], *self._warnings], "diagnosis": diagnosis}

    def _as_saved(self, summary: Summary) -> dict[str, object]:
        """The calls that made a saved run, and the ones that failed, are not this command's."""
        usage = self._building["usage"] if self._building else []
        return {
            "calls": sum(row["calls"] for row in usage),
            "cached_calls": sum(row["cached"] for row in usage),
            "cost": total_cost(row["cost"] for row in usage),
            "usage": usage,
            "notes": self._building["notes"] if self._building else {},
            "other_episodes": {name: summary["episodes"][name] for name in ("failed", "needs_retry")},
            "stopped": None,
            "warnings": summary["warnings"] + ["That run is not finished."] * bool(summary["stopped"]),
        }

    @cached_property
    def _matched(self) -> list[Matched] | None:
        if self._sources.simulated is None:
            return None
        simulated = filter(None, map(Conversation.of, Run(self._sources.simulated).episodes()))
        return matched(self._conversations, simulated)

    def _regrouped(self) -> Iterator[Group]:
        protocol = self.protocol
        tally, bounds = Tally(self._heads, self._by), protocol.get("layout", {}).get("bounds", {})
        for factor in self._by:
            for assistant in sorted({head.assistant for head in self._heads}):
                values = [key[2] for key in tally.rows if key[:2] == (assistant, factor)]
                for value in in_order(values, factor, protocol):
                    scores = tally.describe((assistant, factor, value), bounds)
                    yield {
                        "assistant": assistant,
                        "factor": factor,
                        "value": value,
                        "flagged": False,
                        **scores,
                    }

    async def _save_cases(self, path: Path, model: Model, settings: DiagnoseSettings) -> None:
        if not (wanted := to_repeat(self._failures, settings.failure)):
            self._warnings.append(f"No such failure was found, so {path} was not written.")
            return
        building = CasePass(self.folder, model, wanted)
        built = await run_suite(
            building, _what_is_left(settings, building) if self._sources.logs else settings
        )
        self._building = cast(Summary, built.summary())
        self._cases = path if building.write(path) else None
        if failures := self._building["failures"]:
            lost = f"{sum(failures.values())} of {len(wanted)} topics could not be built"
            self._building["stopped"] = self._building["stopped"] or f"{lost}: {next(iter(failures))}"


def _what_is_left(settings: DiagnoseSettings, building: CasePass) -> DiagnoseSettings:
    """One budget covers the reading and the cases, though a pass counts only its own calls."""
    with Store(building.folder) as store:
        spent = store.spent() - store.spent(building.job_prefix)
        every, own = (sum(row["calls"] for row in store.usage(prefix=p)) for p in ("", building.job_prefix))
    limits = {"budget": (settings.budget, spent), "max_calls": (settings.max_calls, every - own)}
    return settings.but(
        **{name: max(0, most - used) for name, (most, used) in limits.items() if most is not None}
    )


class Plan(LogSuite):
    """Bad input is refused here, before a model is called."""

    def __init__(self, source: object, settings: DiagnoseSettings) -> None:
        sources = self._sources = read_sources(source, settings)
        # A saved run is diagnosed where it is.
        self.saved = None if sources.logs else sources.diagnosed or sources.simulated
        if settings.failure is not None and settings.failure not in NEED_OF:
            raise unknown_name("failure", settings.failure, NEED_OF)
        if settings.limit and self.saved:
            raise InputError("--limit samples logs before they are read. A saved run is diagnosed whole.")
        if settings.save and not (sources.logs or sources.diagnosed):
            raise InputError("--save makes cases from logs. `knowsim search` saves those of a simulation.")
        if settings.save:
            folder = self.saved or settings.out
            check_free(settings.save.expanduser(), folder if folder and is_run(folder) else None)
        needs_model = sources.logs or settings.save
        analyst = load_role(settings.analyst if needs_model and settings.analyst else "local")
        super().__init__(sources.logs, analyst, settings.by if sources.logs else ())
        self.readings, self._cautions = sources.readings, list(self._caution(settings))

    def _caution(self, settings: DiagnoseSettings) -> Iterator[str]:
        if self.saved and settings.out and settings.out.resolve() != self.saved.resolve():
            yield f"A saved run is diagnosed where it is, so nothing was written to {settings.out}."
        simulated = self._sources.simulated
        if simulated and simulated != self.saved and Run(simulated).protocol.get("indicative"):
            yield f"A small embedded model played a role in {simulated}, so its failures are indicative only."

    async def start(self, settings: DiagnoseSettings) -> Run:
        if settings.dry_run:
            return self._dry_run(settings)
        run = Run(self.saved) if self.saved else await run_suite(self, settings)
        found = Diagnosed(run, self._sources, settings.by if self.saved else self.by)
        found._warnings += self._cautions
        if settings.save and not run._stopped:
            await found._save_cases(settings.save.expanduser(), self.models()[0], settings)
        return found

    def _dry_run(self, settings: DiagnoseSettings) -> Run:
        if self.saved and settings.save:
            wanted = to_repeat(Diagnosed(Run(self.saved), self._sources, ())._failures, settings.failure)
            return DryRun(CasePass(self.saved, self.models()[0], wanted), settings.but(out=self.saved))
        found = DryRun(self, settings.but(out=None) if self.saved else settings)
        if settings.save:
            found._estimate["warnings"].append(
                f"--save adds about 2 calls for each of up to {len(NEED_OF)} topics."
            )
        return found


async def adiagnose(
    source: Any, analyst: Any = None, *, config: File | None = None, **settings: Unpack[DiagnoseKeywords]
) -> Run:
    """The async form of `diagnose`."""
    read = DiagnoseSettings.read(config, {**settings, "analyst": analyst})
    return await Plan(source, read).start(read)


def diagnose(
    source: Any, analyst: Any = None, *, config: File | None = None, **settings: Unpack[DiagnoseKeywords]
) -> Run:
    """Rank the recurring failures of a simulated run, or of chat logs, which are read into a new run.

    `source` is a run, a file of logs, or a list that may hold both. The result's `summary()["diagnosis"]` has
    the ranked `failures` and, given both, whether the `simulation` shares them. The same call again resumes.
    """
    return run_sync(adiagnose(source, analyst, config=config, **settings))
