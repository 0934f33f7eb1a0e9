"""The score of a weighted crowd of personas, and how far it depends on the weights."""

from dataclasses import asdict
from typing import Any

from knowsim._suites.iqa.scores import HEADLINE, Scores, Shares, equal, mean_of
from knowsim._util.stats import mean_interval

Rows = list[dict[str, Any]]


def mixture(scores: Scores, shares: Shares, bounds: dict[str, tuple[float, float]]) -> Rows:
    rows = []
    for assistant in scores.assistants:
        mixed = {metric: list(scores.mixed(assistant, metric, shares).values()) for metric in HEADLINE}
        found = {name: asdict(mean_interval(v, None, bounds[name])) for name, v in mixed.items() if v}
        rows.append({"assistant": assistant} | found)
    return rows


def sensitivity(scores: Scores, shares: Shares) -> Rows:
    """A mixture's score is linear in the weights, so the extremes are crowds of one persona."""
    rows = []
    for metric in HEADLINE:
        for assistant in scores.assistants:
            if means := _by_persona(scores, [assistant], metric, shares).get(assistant):
                low, high = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
                varies = means[low] != means[high]
                rows.append(
                    {"metric": metric, "assistant": assistant, "these_weights": _weighted(means, shares)}
                    | {"equal_weights": _weighted(means, equal(shares))}
                    | {"lowest": means[low], "lowest_with": low if varies else None}
                    | {"highest": means[high], "highest_with": high if varies else None}
                )
    return rows


def tipping_points(scores: Scores, shares: Shares) -> Rows:
    """The share at which one persona puts another assistant first, the rest keeping their proportions."""
    rows = []
    for metric in ("helpfulness", "fluency", "accuracy"):
        means = _by_persona(scores, scores.assistants, metric, shares)
        if len(means) < 2:
            continue
        mixed = {assistant: _weighted(values, shares) for assistant, values in means.items()}
        leader = max(mixed, key=mixed.__getitem__)
        for persona, share in shares.items():
            crossings = []
            for rival in means:
                lead, deficit = mixed[leader] - mixed[rival], means[rival][persona] - means[leader][persona]
                if deficit > 0:
                    crossings.append((share + (1 - share) * lead / (lead + deficit), rival))
            if crossings:
                needed, rival = min(crossings)
                rows.append(
                    {"metric": metric, "leader": leader, "overtaken_by": rival, "persona": persona}
                    | {"share_now": share, "above_share": needed}
                )
    return rows


def _by_persona(
    scores: Scores, assistants: list[str], metric: str, shares: Shares
) -> dict[str, dict[str, float]]:
    """Means on the questions that every persona scored for all of these assistants."""
    scored = [set(scores.mixed(assistant, metric, equal(shares))) for assistant in assistants]
    shared = sorted(set.intersection(*scored)) if scored else []

    def mean(assistant: str, persona: str) -> Any:
        return mean_of(map(scores.mixed(assistant, metric, {persona: 1}).__getitem__, shared))

    return {one: {persona: mean(one, persona) for persona in shares} for one in assistants if shared}


def _weighted(means: dict[str, float], shares: Shares) -> float:
    return round(sum(share * means[persona] for persona, share in shares.items()), 12)
