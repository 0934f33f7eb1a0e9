"""What a suite gives the runner: its settings, its jobs, and a way to play one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knowsim._judges.judge import ExpectedCalls
from knowsim._models import Model
from knowsim._records import Episode, Store
from knowsim._runner.results import Definition, Findings, Outcome, Parts
from knowsim._runner.settings import Settings
from knowsim._util.files.reading import Reading
from knowsim._util.hashing import digest

DEFAULT_CONCURRENCY = 8


@dataclass(frozen=True)
class Job:
    """One case for one assistant. `payload` is the suite's own, and must survive pickling."""

    assistant: str
    case: str
    cluster: str
    factors: dict[str, str]
    seed: int
    payload: Any = None
    id: str = ""

    def __post_init__(self) -> None:
        if not self.id:
            object.__setattr__(self, "id", digest([self.assistant, self.case]))


@dataclass(frozen=True)
class Layout:
    """How a run's results are shown. It is stored with the run."""

    # Factors that split each assistant's results; the first is the one that the terminal shows.
    group_by: tuple[str, ...] = ()
    # The metrics of the main table; assistants are ranked by the first.
    headline: tuple[str, ...] = ()
    # Further tables: title → metrics.
    tables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The range of each metric that has one, which intervals stay within.
    bounds: dict[str, tuple[float, float]] = field(default_factory=dict)


class Suite(ABC):
    """Cases + graph + metrics. Bad input is refused when a suite is built, before anything is written."""

    name: str
    layout: Layout
    # How the user's files were read, for the summary.
    readings: Sequence[Reading] = ()
    # What its protocol, status and findings are filed under, how its jobs' ids start, and where it must run.
    # Only a pass over a saved run has others.
    key, job_prefix = "run", ""
    folder: Path | None = None

    @abstractmethod
    def settings(self) -> Definition:
        """Everything that affects results, as JSON with no secret. A resumed run must have the same."""

    def parts(self) -> Parts:
        """What a resumed run may add to but not alter: kind (such as "assistants") → name → definition."""
        return {}

    @abstractmethod
    def models(self) -> Sequence[Model]:
        """Every model that will be called, so that each is checked before the run starts."""

    @abstractmethod
    def jobs(self) -> Iterator[Job]:
        """The jobs, made lazily, and the same on every call."""

    @abstractmethod
    async def play(self, job: Job, progress: Outcome) -> Outcome:
        """If it raises, the episode fails and keeps the messages and details put in `progress`."""

    def expected_calls(self, job: Job) -> ExpectedCalls:
        """For a dry run."""
        return []

    def episodes_at_once(self, settings: Settings) -> int:
        # The embedded engine answers one call at a time, and one conversation keeps its cache warm.
        usual = 1 if any(one.embedded for one in self.models()) else DEFAULT_CONCURRENCY
        return settings.concurrency or usual

    def is_done(self, store: Store, job: Job) -> bool:
        return store.is_done(job.id)

    def save(self, store: Store, episode: Episode) -> None:
        store.save(episode)

    def findings(self, store: Store) -> Findings:
        """What joins the summary when the run ends."""
        return {}
