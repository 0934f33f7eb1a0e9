"""A run's scores by assistant, persona and question, and their mean over a mixture of personas."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

from knowsim._records import Episode

RATINGS = ("helpfulness", "fluency")
HEADLINE = (*RATINGS, "queries", "accuracy")
Shares = Mapping[str, float]


class Scores:
    def __init__(self, episodes: Iterable[Episode]) -> None:
        # (assistant, metric, persona) → question or session → its repeats.
        self._values: dict[tuple[str, str, str], dict[str, list[float]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for episode in episodes:
            for metric, value in episode.metrics.items():
                if value is not None:
                    self._values[episode.assistant, metric, episode.factors["persona"]][
                        episode.cluster
                    ].append(value)
        self.assistants = sorted({assistant for assistant, _, _ in self._values})

    def mixed(self, assistant: str, metric: str, shares: Shares) -> dict[str, float]:
        """Each question's weighted mean. One that a weighted persona has no score for is left out."""
        columns = [
            (share, self._values.get((assistant, metric, name), {}))
            for name, share in shares.items()
            if share
        ]
        complete = (item for item in columns[0][1] if all(item in column for _, column in columns))
        return {item: sum(share * fmean(column[item]) for share, column in columns) for item in complete}


def equal(personas: Iterable[str]) -> dict[str, float]:
    names = list(personas)
    return dict.fromkeys(names, 1 / len(names))


def mean_of(values: Iterable[float]) -> float | None:
    """Rounded, so that equal scores tie whatever the order of summing."""
    return round(fmean(kept), 12) if (kept := list(values)) else None
