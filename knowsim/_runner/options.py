"""How to run a suite."""

from dataclasses import dataclass
from pathlib import Path

from knowsim._runner.suite import Suite
from knowsim._util.errors import InputError

DEFAULT_CONCURRENCY = 8


@dataclass(frozen=True)
class RunOptions:
    """How to run, as opposed to what: a resumed run may change any of these."""

    out: Path | str | None = None
    concurrency: int | None = None
    budget: float | None = None
    max_calls: int | None = None
    cache: Path | str | None = None
    cluster: str | None = None
    progress: bool = True
    dry_run: bool = False

    def __post_init__(self) -> None:
        for name, least in (("concurrency", 1), ("budget", 0), ("max_calls", 0)):
            if (value := getattr(self, name)) is not None and not value >= least:
                raise InputError(f"{name} must be at least {least}, not {value}.")
        if self.cluster is not None and not (isinstance(self.cluster, str) and self.cluster.strip()):
            raise InputError("cluster must be a Dask scheduler's address, such as tcp://HOST:8786.")
        if self.out:
            object.__setattr__(self, "out", Path(self.out).expanduser())

    def episodes_at_once(self, suite: Suite) -> int:
        # The embedded engine answers one call at a time, and one conversation keeps its cache warm.
        return self.concurrency or (1 if any(one.embedded for one in suite.models()) else DEFAULT_CONCURRENCY)
