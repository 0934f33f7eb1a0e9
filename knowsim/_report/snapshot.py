"""What the pages read from a run. Each episode is parsed once, so a growing run stays quick to show."""

import json
import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

from knowsim._grading.judging.kept_rubrics import VersionNames
from knowsim._judges.rubrics import Rubric
from knowsim._learner.knowledge import Topic
from knowsim._records import Episode, Store
from knowsim._records.following import FollowedStore, Part
from knowsim._report.curves import Trace, trace_of
from knowsim._runner.folder import UNFINISHED, is_locked
from knowsim._runner.results import RunProtocol
from knowsim._runner.scored_store import ScoredStore, is_quick_to_score
from knowsim._runner.summary import Summary, summarize

T = TypeVar("T")
State = Literal["running", "stopped", "finished"]
Key = tuple[str, ...]


class Scoring(NamedTuple):
    """What one judge gave under one rubric."""

    # Its name and version.
    rubric: str
    # Episode → criterion → score.
    values: dict[str, dict[str, float | None]]


# By judge and rubric hash.
Scores = dict[tuple[str, str], Scoring]


class Snapshot:
    """Unless it may `wait`, a large run has no responsiveness until `catch_up` has worked it out."""

    def __init__(
        self, folder: Path, *, wait: bool = True, rubric: Callable[[], Rubric | None] = lambda: None
    ) -> None:
        self.folder, self._rubric = folder, rubric
        with Store(folder) as store:
            self.is_scored = wait or is_quick_to_score(store)
        self._catching_up = threading.Lock()
        self._locks = {part: threading.Lock() for part in ("heads", "bodies", "verdicts")}
        # The run's salt, the last row read, and what the rows became.
        self._read: dict[Part, tuple[str | None, int, dict[Key, Any]]] = {}

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def catch_up(self) -> None:
        def score() -> None:
            with self._catching_up, ScoredStore(self.folder) as store:
                store.get("protocol", "run")
                self.is_scored = True

        if not self.is_scored and not self._catching_up.locked():
            threading.Thread(target=score, daemon=True).start()

    def store(self) -> Store:
        return ScoredStore(self.folder) if self.is_scored else Store(self.folder)

    def protocol(self) -> RunProtocol:
        """Empty until the run has registered."""
        with self.store() as store:
            return cast(RunProtocol, store.get("protocol", "run", {}))

    def state(self) -> State:
        with Store(self.folder) as store:
            before = store.documents("status")
            stopped = before.get("run", {"stopped": UNFINISHED})["stopped"]
            # A later pass over a killed run holds the lock too, and its status is then the newest.
            if stopped == UNFINISHED and list(before)[-1:] in ([], ["run"]):
                if is_locked(self.folder):
                    return "running"
                # It may have ended just now.
                stopped = store.get("status", "run", {"stopped": not store.has_results()})["stopped"]
        return "stopped" if stopped else "finished"

    def version(self) -> str:
        with FollowedStore(self.folder) as store:
            return "-".join(map(str, [*store.marks(), self.state(), self.is_scored]))

    def heads(self) -> list[Episode]:
        """Episodes in order of id, without messages, details or verdicts."""
        found = self._caught_up("heads", _head)
        heads = [found[key] for key in sorted(found)]
        with self.store() as store:
            return list(map(store.scored, heads)) if isinstance(store, ScoredStore) else heads

    def whole(self, heads: Collection[Episode]) -> Iterator[Episode]:
        with self.store() as store:
            yield from (store.episode(head.id) or head for head in heads)

    def with_text(self, heads: Collection[Episode]) -> Iterator[Episode]:
        """With messages and details, in any order. This is the quick way to read thousands."""
        wanted = {head.id: head for head in heads}
        with FollowedStore(self.folder) as store:
            for _, (name,), body in store.written_after(0, "bodies"):
                if name in wanted:
                    yield wanted[name].model_copy(update=json.loads(body))

    def traces(self) -> dict[str, Trace]:
        topics: dict[str, Topic] = {}
        found = self._caught_up("bodies", lambda body: trace_of(json.loads(body)["details"], topics))
        return {key: trace for (key,), trace in found.items() if trace}

    def version_names(self) -> VersionNames:
        with Store(self.folder) as store:
            return VersionNames(store, self._rubric())

    def scores(self) -> Scores:
        passes: Scores = {}
        name_of = self.version_names()
        for (episode, judge, under), (rubric, values) in self._caught_up("verdicts", _values).items():
            if (judge, under) not in passes:
                passes[judge, under] = Scoring(name_of(*rubric, under), {})
            passes[judge, under].values[episode] = values
        return passes

    def summary(self, heads: Collection[Episode], *, brief: bool = False) -> Summary:
        with self.store() as store:
            return summarize(store, episodes=heads, brief=brief)

    def _caught_up(self, part: Part, parse: Callable[[str], T]) -> dict[Key, T]:
        with self._locks[part], FollowedStore(self.folder) as store:
            salt = store.get("protocol", "run", {}).get("salt")
            known, mark, found = self._read.get(part, (salt, 0, {}))
            if known != salt:  # The folder now holds another run.
                mark, found = 0, {}
            for row, key, text in store.written_after(mark, part):
                mark, found[key] = row, parse(text)
            self._read[part] = salt, mark, found
            return dict(found)


def _head(text: str) -> Episode:
    try:
        return Episode.model_validate_json(text)
    except ValueError:  # The quicker parser refuses half a surrogate pair, which an error can quote.
        return Episode(**json.loads(text))


def _values(body: str) -> tuple[tuple[str, int], dict[str, float | None]]:
    verdict = json.loads(body)
    values = {name: score["value"] for name, score in verdict["scores"].items()}
    return (verdict["rubric"], verdict["rubric_version"]), values
