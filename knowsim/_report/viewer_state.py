"""What one viewer works with: a run, a rubric file, the models named at its start, and one task at a time."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from knowsim._grading.workbench import Workbench
from knowsim._models import ModelError
from knowsim._report.snapshot import Snapshot
from knowsim._runner import Run
from knowsim._util.errors import InputError, RunStopped
from knowsim._util.files.text import FilePath


@dataclass
class ViewerState:
    """Models never come from a page, because a spec can name code to run."""

    run: Run
    rubric_file: FilePath
    judges: Sequence[Any] = ("local",)
    writer: Any = "local"
    judged_by: str | None = None
    # debate, budget, max_calls and concurrency, for each judging.
    judging: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.snapshot = Snapshot(self.run.folder, wait=False)
        self.indicative = bool(self.snapshot.protocol().get("indicative"))
        self.editing = threading.Lock()
        self.working: str | None = None
        # How the last task ended: its problems, and the result of a judging.
        self.outcome: Mapping[str, Any] = {}
        self._tasks = 0
        self._busy = threading.Lock()

    def rubric(self) -> Mapping[str, Any] | None:
        return Workbench(self.run, self.rubric_file).rubric()

    def scorers(self) -> list[str]:
        """The judges who have scored the run under the current version, oldest first."""
        rubric = self.rubric()
        return [judge for judge, under in self.snapshot.scores() if rubric and under == rubric["hash"]]

    def bench(self) -> Workbench:
        """With the scores of the chosen judge, or else the latest."""
        return Workbench(self.run, self.rubric_file, judged_by=self.judged_by or [None, *self.scorers()][-1])

    def version(self) -> str:
        return f"{self.snapshot.version()}-{self._tasks}-{bool(self.working)}"

    def start(self, title: str, task: Callable[[], Mapping[str, Any]]) -> None:
        if not self._busy.acquire(blocking=False):
            raise InputError(f"Wait until this is done: {self.working}.")
        self.working, self.outcome = title, {}
        threading.Thread(target=self._work, args=(task,), daemon=True).start()

    def _work(self, task: Callable[[], Mapping[str, Any]]) -> None:
        try:
            self.outcome = task()
        except (InputError, RunStopped, ModelError, OSError) as error:
            self.outcome = {"problem": str(error)}
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed.", self.working)
            self.outcome = {"problem": f"{self.working} failed: {type(error).__name__}: {error}"}
        finally:
            self._tasks += 1
            self.working = None
            self._busy.release()
