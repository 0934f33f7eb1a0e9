"""A saved run, for reading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knowsim._records import Episode, Store
from knowsim._records.export import dataframe, with_strategy
from knowsim._runner.scored_store import ScoredStore
from knowsim._runner.summary import summarize
from knowsim._util.display import html
from knowsim._util.errors import InputError


class Run:
    """A run folder. Each method reads what is there now, so it also works while the run goes on."""

    def __init__(self, folder: Path | str, *, _stopped: str | None = None) -> None:
        with Store(folder) as store:
            self.folder = store.folder
        self._stopped = _stopped

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def _repr_html_(self) -> str | None:
        return html("run", self)

    @property
    def protocol(self) -> dict[str, Any]:
        """The suite, and the settings, assistants and cases that it was run with."""
        with ScoredStore(self.folder) as store:
            return dict(store.get("protocol", "run", {}))

    def summary(self) -> dict[str, Any]:
        """Counts, cost, and metrics overall, by assistant and by group: what `--json` prints."""
        with ScoredStore(self.folder) as store:
            summary = summarize(store)
        return {**summary, "stopped": self._stopped or summary["stopped"]}

    def episodes(self) -> Iterator[Episode]:
        with ScoredStore(self.folder) as store:
            yield from store.episodes()

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each episode. A missing score is NaN."""
        return dataframe(with_strategy(self.episodes(), self.protocol))

    def episode(self, episode_id: str) -> Episode:
        """The episode with this id, or the only one whose id starts so."""
        with ScoredStore(self.folder) as store:
            if episode := store.episode(episode_id):
                return episode
            matches = [e.id for e in store.episodes(full=False) if e.id.startswith(episode_id)]
        if len(matches) != 1:
            raise InputError(
                f"{self.folder}: {len(matches)} episodes have an id that starts with {episode_id!r}."
            )
        return self.episode(matches[0])


def open_run(folder: Path | str | Run) -> Run:
    """Open a saved run."""
    return folder if isinstance(folder, Run) else Run(folder)
