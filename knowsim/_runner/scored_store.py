"""A run as its readers see it: with `responsiveness`, which takes two episodes and so is in neither."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from knowsim._learner.knowledge import Topic, Trajectory, replay_steps
from knowsim._learner.knowledge.responsiveness import responsiveness
from knowsim._learner.rules import recorded_rule
from knowsim._records import Episode, Store
from knowsim._util.errors import InputError
from knowsim._util.files import write_text
from knowsim._util.hashing import digest

NAME = "responsiveness"
_SUITES = ("tutoring", "check")
_MOST_PARTNERS = 3
# Fewer than this are worked out again in a moment, so a reader leaves nothing in the folder.
_WORTH_A_FILE = 300
_MOST_RUNS_REMEMBERED = 8


class _Kept(BaseModel):
    format_version: int = 1
    # The run and its latest episode, when these were worked out.
    mark: str = ""
    # Episode → a digest of it and its partners, and its value.
    values: dict[str, tuple[str, float | None]] = {}
    warnings: list[str] = []


_remembered: dict[Path, _Kept] = {}


class ScoredStore(Store):
    def get(self, kind: str, key: str, default: Any = None) -> Any:
        found = super().get(kind, key, default)
        if (kind, key) == ("protocol", "run") and found and self._kept.values:
            layout = found["layout"]
            layout["headline"].insert(1, NAME)
            layout["bounds"][NAME] = [-1, 1]
        if (kind, key) == ("findings", "run") and self._kept.warnings:
            found = (found or {}) | {"warnings": [*(found or {}).get("warnings", ()), *self._kept.warnings]}
        return found

    def episode(self, episode_id: str) -> Episode | None:
        found = super().episode(episode_id)
        return found and self.scored(found)

    def episodes(self, *, full: bool = True) -> Iterator[Episode]:
        return map(self.scored, super().episodes(full=full))

    def scored(self, episode: Episode) -> Episode:
        """In a run with any partners, each complete episode has the metric: None where it has no partner."""
        if episode.status != "complete" or not self._kept.values or NAME in episode.metrics:
            return episode
        _, value = self._kept.values.get(episode.id, ("", None))
        return episode.model_copy(update={"metrics": episode.metrics | {NAME: value}})

    @cached_property
    def _kept(self) -> _Kept:
        with Store(self.folder) as store:
            kept, worked_out = _up_to_date(store)
        if worked_out >= _WORTH_A_FILE:
            with suppress(OSError, InputError):
                write_text(self.folder / f"{NAME}.json", kept.model_dump_json())
        return kept


def keep_responsiveness(store: Store) -> None:
    """Save it with the run, while its rule is at hand: a reader never runs code that a run names."""
    kept, _ = _up_to_date(store, retry=True)
    if kept.mark:
        store.put(NAME, "run", kept.model_dump())


def is_quick_to_score(store: Store) -> bool:
    """Whether a ScoredStore would answer at once. A large run from before the metric takes a minute."""
    mark = _mark(store)
    return not mark or any(k.mark == mark for k in _earlier(store)) or store.states().total() < _WORTH_A_FILE


def _mark(store: Store) -> str:
    """Empty for a run that has no responsiveness."""
    protocol = store.get("protocol", "run", {})
    # A fork's replies come from two assistants, and a search picks its learners by how they fared.
    is_sample = protocol.get("suite") in _SUITES and not {"fork", "search"} & protocol["settings"].keys()
    if not is_sample or NAME in protocol.get("layout", {}).get("bounds", [NAME]):
        return ""
    return digest([protocol["salt"], store._rows("SELECT MAX(rowid), COUNT(*) FROM episodes")])


def _up_to_date(store: Store, *, retry: bool = False) -> tuple[_Kept, int]:
    """The values, and how many had to be worked out now."""
    if not (mark := _mark(store)):
        return _Kept(), 0
    known = {}
    for kept in _earlier(store):
        if kept.mark == mark and not (retry and kept.warnings):
            return _remember(store, kept), 0
        known.update(dict(kept.values.values()))
    protocol, kept, worked_out = store.get("protocol", "run"), _Kept(mark=mark), 0
    for pairs in _partners(store.episodes(full=False)):
        scorer = _Scorer(store, is_custom_graph=bool(protocol["settings"].get("graph")))
        for own, partners in pairs:
            key = digest([protocol["salt"], *((one.id, one.metrics) for one in (own, *partners))], 12)
            try:
                value = known[key] if key in known else scorer.score(own, partners)
            except Exception as error:  # A user's rule or node may do anything, and the run must still open.
                why = error if isinstance(error, InputError) else f"Replaying them failed: {error!r}."
                kept.warnings, key, value = [f"Some episodes have no {NAME}. {why}"], "", None
            worked_out += bool(key) and key not in known
            kept.values[own.id] = key, value
    return _remember(store, kept), worked_out


def _earlier(store: Store) -> Iterator[_Kept]:
    if store.folder.resolve() in _remembered:
        yield _remembered[store.folder.resolve()]
    for read in (
        lambda: store.get(NAME, "run"),
        lambda: json.loads((store.folder / f"{NAME}.json").read_bytes()),
    ):
        # What is missing, damaged or from a later knowsim is only worked out again.
        with suppress(OSError, ValueError, ValidationError):
            if (kept := _Kept.model_validate(read())).format_version == 1:
                yield kept


def _remember(store: Store, kept: _Kept) -> _Kept:
    if len(_remembered) >= _MOST_RUNS_REMEMBERED:
        _remembered.clear()
    _remembered[store.folder.resolve()] = kept
    return kept


def _partners(heads: Iterable[Episode]) -> Iterator[list[tuple[Episode, list[Episode]]]]:
    """For each assistant and topic: its episodes, each with its counterpart at each of a few other levels."""
    groups: dict[tuple[str, str], dict[str, list[Episode]]] = defaultdict(lambda: defaultdict(list))
    for head in heads:
        if NAME in head.metrics:  # The user's own metric has the name.
            return
        if (score := head.metrics.get("delivery_calibration")) is not None and "level" in head.factors:
            head.metrics = {"delivery_calibration": score, "turns": head.metrics.get("turns")}
            groups[head.assistant, head.cluster][head.factors["level"]].append(head)
    for levels in (levels for levels in groups.values() if len(levels) > 1):
        names, pairs = sorted(levels), []
        for members in levels.values():
            members.sort(key=lambda one: (len(one.case), one.case))
        twins = {one.case: one for members in levels.values() for one in members}
        for place, name in enumerate(names):
            others = [*names[place + 1 :], *names[:place]][:_MOST_PARTNERS]
            for rank, own in enumerate(levels[name]):
                partners = [
                    twins.get(own.case.replace(f"/{name}/", f"/{other}/", 1))
                    or levels[other][rank % len(levels[other])]
                    for other in others
                ]
                pairs.append((own, partners))
        # Counterparts side by side, so that each is read once.
        yield sorted(pairs, key=lambda pair: min(one.id for one in (pair[0], *pair[1])))


class _Scorer:
    """Scores the episodes of one topic."""

    def __init__(self, store: Store, *, is_custom_graph: bool) -> None:
        self._store, self._is_custom_graph = store, is_custom_graph
        self._topic: tuple[object, Topic | None] = None, None
        self._read = lru_cache(maxsize=4 * _MOST_PARTNERS)(self._trajectory)

    def score(self, head: Episode, partners: Sequence[Episode]) -> float | None:
        if (own := self._read(head.id)) is None:
            return None
        try:
            rule = recorded_rule(own.rule, may_import=False)
        except InputError:
            raise InputError("It needs the run's own rule: resume the run to work it out.") from None
        # A learn node of the user's own is not recorded, and at first neither was a rule of their own.
        if self._is_custom_graph or own.learner == 1:
            again = replay_steps(rule, own.topic, own.start, own.labels, own.learner)
            if [s["state"]["levels"] for s in again] != [s["state"]["levels"] for s in own.steps]:
                raise InputError("Their learner was moved by something other than the recorded rule.")
        others = [one for partner in partners if (one := self._read(partner.id)) and one.topic is own.topic]
        return responsiveness(rule, own, others)

    def _trajectory(self, episode_id: str) -> Trajectory | None:
        details = episode.details if (episode := self._store.episode(episode_id)) else {}
        data, topic = self._topic
        found = Trajectory._read(details, topic if data == details.get("topic") else None)
        if found:
            self._topic = details["topic"], found.topic
        return found
