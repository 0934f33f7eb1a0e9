"""What a build hands back."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.display import summary
from knowsim._records.store import total_cost
from knowsim._suites.building.steps import Steps


@dataclass(frozen=True)
class Built:
    """`topics` are those that the sources now have in the output folder, new or not."""

    topics: list[Topic]
    _summary: Mapping[str, object]

    def __repr__(self) -> str:
        return f"Built({[one.id for one in self.topics]})"

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(self._summary)


def listing(topics: Iterable[Topic], paths: Mapping[str, Path], kept: Collection[str]) -> list[object]:
    return [{**summary(one), "path": str(paths[one.id]), "kept": one.id in kept} for one in topics]


def finished(
    steps: Steps, topics: Sequence[Topic], paths: Mapping[str, Path], kept: Collection[str], **more: object
) -> Built:
    usage = steps.close()
    pending = max(0, steps.planned - len(steps.done) - len(steps.failed))
    found = {
        "topics": listing(topics, paths, kept),
        "failed": [{"id": name, "error": why} for name, why in sorted(steps.failed.items())],
        "episodes": {"complete": len(topics), "failed": len(steps.failed), "pending": pending},
        "stopped": steps.stopped,
        "calls": sum(row["calls"] for row in usage),
        "cost": total_cost(row["cost"] for row in usage),
        "usage": usage,
        "metrics": {},
    }
    return Built(list(topics), found | more)
