"""What one viewer works with: a run, a rubric file, the models named at its start, and one task at a time."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypedDict

from knowsim._grading.judging.kept_rubrics import known_rubrics
from knowsim._grading.scores import asks_the_same, has_hidden_state, usual_judges
from knowsim._grading.versions import Described, load_if_there
from knowsim._grading.workbench import Judged, Workbench
from knowsim._judges.rubrics import Rubric
from knowsim._models import ModelError
from knowsim._records import Store
from knowsim._report.snapshot import Snapshot
from knowsim._runner import Run
from knowsim._runner.progress import Watcher, watcher
from knowsim._util.errors import InputError, RunStopped
from knowsim._util.files.text import FilePath


class Outcome(TypedDict, total=False):
    """How a task ended."""

    done: str
    problem: str | None
    warnings: list[str]
    judged: Judged


@dataclass
class Task:
    title: str
    # The page that shows its outcome.
    page: str
    watcher: Watcher = field(default_factory=Watcher)
    outcome: Outcome | None = None

    def perform(self, work: Callable[[], Outcome]) -> None:
        watcher.set(self.watcher)
        try:
            self.outcome = work()
        except (InputError, RunStopped, ModelError, OSError) as error:
            self.outcome = {"problem": str(error)}
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed.", self.title)
            self.outcome = {"problem": f"{self.title} failed: {type(error).__name__}: {error}"}
        finally:
            self.outcome = self.outcome or {}


@dataclass
class ViewerState:
    """Models never come from a page, because a spec can name code to run."""

    run: Run
    rubric_file: FilePath
    judges: Sequence[Any] = ("local",)
    writer: Any = "local"
    judged_by: str | None = None
    # debate, budget, max_calls and concurrency, for each judging.
    judging: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.snapshot = Snapshot(self.run.folder, wait=False, rubric=self._readable_rubric)
        self.indicative = bool(self.snapshot.protocol().get("indicative"))
        # The one that is going, or else the last.
        self.task: Task | None = None

    @property
    def working(self) -> str | None:
        return self.task.title if self.task and self.task.outcome is None else None

    def bench(self, judged_by: str | None = None) -> Workbench:
        return Workbench(self.run, self.rubric_file, judged_by=judged_by)

    def rubric(self) -> Described | None:
        return self.bench().rubric()

    def _readable_rubric(self) -> Rubric | None:
        with suppress(InputError):  # The Rubric page says what is wrong with the file.
            return load_if_there(self.rubric_file)
        return None

    def scorers(self) -> list[str]:
        """The judges whose scores count for the current version, oldest first."""
        if (rubric := load_if_there(self.rubric_file)) is None:
            return []
        with Store(self.run.folder) as store:
            known, hidden_state = known_rubrics(store), has_hidden_state(store)
        same = {name for name, one in known.items() if asks_the_same(one, rubric, hidden_state)}
        same.add(rubric.hash)
        return list(dict.fromkeys(judge for judge, under in self.snapshot.scores() if under in same))

    def scorer(self, scorers: Sequence[str]) -> str | None:
        """The chosen one if it is among them, or else the latest."""
        if self.judged_by in scorers:
            return self.judged_by
        named = [name for name in scorers if self.judged_by and self.judged_by in name]
        return next(reversed(usual_judges(named or scorers)), None)

    def version(self) -> str:
        return f"{self.snapshot.version()}-{bool(self.working)}"

    def start(self, title: str, work: Callable[[], Outcome], page: str = "/alignment") -> None:
        if self.working:
            raise InputError(f"Wait until this is done, or stop it: {self.working}.")
        self.task = Task(title, page)
        threading.Thread(target=self.task.perform, args=(work,), daemon=True).start()
