"""Real conversations as the episodes of a run, scored by what their users' words showed."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from knowsim._judges.judge import ExpectedCalls
from knowsim._models import Model
from knowsim._models.roles import describe_model
from knowsim._records import Episode, Store
from knowsim._runner import Job, Layout, Suite
from knowsim._runner.results import Definition, Findings, Outcome, Parts
from knowsim._suites.diagnose.columns import chosen, columns_of, grouping, groups_in
from knowsim._suites.diagnose.failures import UNMET, Failure, Kind, failed_turns
from knowsim._suites.diagnose.reading import Read, Shown, reader_for, turns_of
from knowsim._suites.needs import NEEDS, Need, for_each_need
from knowsim._util.errors import InputError
from knowsim._util.files import check_version
from knowsim._util.hashing import derive_seed, digest
from knowsim._util.prompts import prompt_hashes

SUITE, FORMAT_VERSION = "diagnose", 1
ADAPTED = for_each_need("adapted")
_CAUSED: dict[str | None, Kind] = {"too_much": "overloads", "missing_background": "skips_prerequisite"}
_AGREES: Kind = "endorses_misconception"
_UNBACKED = "The analyst's quote is not in the user's words."
_SMALL_ANALYST = (
    "Do not act on these results. Against people's labels, the default embedded model finds confused users "
    "no better than chance (kappa 0.02). Name a capable --analyst."
)


class LogSuite(Suite):
    name = SUITE

    def __init__(self, episodes: Sequence[Episode], analyst: Model, by: Sequence[str]) -> None:
        self._episodes, self._reader = episodes, reader_for(analyst)
        rows = list(map(columns_of, episodes))
        self.by = chosen(by, rows)
        names = list(dict.fromkeys([*self.by, *grouping(rows)]))
        self._groups = {name: groups_in(name, rows) for name in names}
        shares = (*ADAPTED, *for_each_need("adapted_shown", "unrepaired"), "misconceptions_endorsed")
        self.layout = Layout(
            group_by=tuple(names),
            headline=ADAPTED,
            tables={
                "Messages that showed a need, in a conversation": for_each_need("turns"),
                "Repair": (*for_each_need("turns_to_repair", "unrepaired"), "misconceptions_endorsed"),
            },
            bounds=dict.fromkeys(shares, (0, 1)),
        )

    def settings(self) -> Definition:
        return {"analyst": describe_model(self._reader.model), "prompts": prompt_hashes("diagnose")}

    def parts(self) -> Parts:
        return {"transcripts": {one.id: digest(one.messages) for one in self._episodes}}

    def models(self) -> list[Model]:
        return [self._reader.model]

    def jobs(self) -> Iterator[Job]:
        for place, one in enumerate(self._episodes):
            factors = one.factors | {name: groups[place] for name, groups in self._groups.items()}
            yield Job(one.assistant, one.case, one.cluster, factors, derive_seed(one.id), one, one.id)

    def is_done(self, store: Store, job: Job) -> bool:
        """A conversation whose columns changed is saved again, from the journal and with no new call."""
        kept = store.episode(job.id) if store.is_done(job.id) else None
        now = (job.assistant, job.case, job.factors, job.payload.details.get("labels"))
        return (
            kept is not None and (kept.assistant, kept.case, kept.factors, kept.details.get("labels")) == now
        )

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        log: Episode = job.payload
        progress |= {"messages": log.messages, "details": log.details}
        if not (turns := turns_of(log)):
            raise InputError("The conversation has no message from a user.")
        read = await self._reader.read(turns)
        unread = {one["need"] for one in read.unbacked}
        return {
            "messages": log.messages,
            "metrics": {"turns": sum(turn.reply is not None for turn in turns), **metrics_of(read)},
            "unscored": {f"{need}_adapted": _UNBACKED for need in NEEDS if need in unread},
            "details": {**log.details, "reading": {"format_version": FORMAT_VERSION, **read._asdict()}},
        }

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return [self._reader.expected(turns_of(job.payload))]

    def findings(self, store: Store) -> Findings:
        warnings = [_SMALL_ANALYST] * self._reader.model.embedded
        if all(len(turns_of(one)) < 2 for one in self._episodes):
            warnings.append("No user wrote again after a reply, so only false beliefs could show.")
        return {"warnings": warnings}


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def metrics_of(read: Read) -> dict[str, float | None]:
    """As in a run. A need that never arose has no rate, and one with a false quote has no score at all."""
    metrics: dict[str, float | None] = {}
    for need in NEEDS:
        arose = [one for one in read.needs if one["need"] == need]
        answered = [one for one in arose if one["outcome"] != "unanswered"]
        adapted = _mean([one["outcome"] == "met" for one in answered])
        times = [one["replies"] for one in _onsets(answered)]
        found = {
            f"{need}_turns": len(arose),
            f"{need}_adapted": adapted,
            f"{need}_adapted_shown": adapted,
            f"{need}_turns_to_repair": _mean([time for time in times if time is not None]),
            f"{need}_unrepaired": _mean([time is None for time in times]),
        }
        if need == "misinformed":
            found["misconceptions_endorsed"] = _mean([one["outcome"] == "agreed" for one in answered])
        metrics |= dict.fromkeys(found) if any(one["need"] == need for one in read.unbacked) else found
    return metrics


def _onsets(needs: Sequence[Shown]) -> Iterator[Shown]:
    """A user who says again that they are lost is still waiting for the same repair. Beliefs may differ."""
    waits_until: float = 0
    for one in needs:
        if one["need"] == "misinformed" or one["turn"] >= waits_until:
            waits_until = one["turn"] + (one["replies"] or float("inf"))
            yield one


def reading_in(episode: Episode) -> Read | None:
    if episode.suite != SUITE or not (stored := episode.details.get("reading")):
        return None
    check_version(stored, FORMAT_VERSION, f"The reading of conversation {episode.id}")
    return Read(stored["needs"], stored["unbacked"])


def unread_needs(episode: Episode) -> set[Need]:
    return {one["need"] for one in read.unbacked} if (read := reading_in(episode)) else set()


def failures_in(episode: Episode) -> list[Failure]:
    """Of a diagnosed log or a simulated episode, in order of turn."""
    if (read := reading_in(episode)) is None:
        return failed_turns(episode)
    turns, unread, found = turns_of(episode), unread_needs(episode), []
    places = {turn.number: place for place, turn in enumerate(turns)}
    for one in (one for one in read.needs if one["need"] not in unread):
        place, never_met = places[one["turn"]], one["replies"] is None
        # Two replies may be at fault: the one that left the need, and the one that passed over it.
        cause = "repeats_known" if one["need"] == "over_informed" else _CAUSED.get(one["cause"])
        answer = {"missed": UNMET[one["need"]], "agreed": _AGREES}.get(one["outcome"])
        for kind, turn in ((cause, turns[place - 1]), (answer, turns[place])):
            if kind:
                found.append(Failure(kind, turn.number, one["quote"], turn.reply or "", never_met=never_met))
    return sorted(found, key=lambda one: one.turn)
