"""The interactive results beside the two baselines."""

from dataclasses import asdict
from itertools import combinations

from knowsim._suites.iqa.mixtures import Rows
from knowsim._suites.iqa.scores import Scores, Shares, mean_of
from knowsim._util.stats import paired_difference
from knowsim._util.stats.comparisons import Difference
from knowsim._util.stats.intervals import ALPHA

_INTERACTIVE = ("accuracy", "helpfulness")


def ranking(scores: Scores, shares: Shares) -> Rows:
    rows: dict[str, dict[str, object]] = {name: {"assistant": name} for name in scores.assistants}
    for metric in ("direct_accuracy", *_INTERACTIVE):
        means = {name: mean_of(scores.mixed(name, metric, shares).values()) for name in rows}
        for name, mean in means.items():
            rows[name][metric] = mean
            if len(rows) > 1:
                rank = (
                    None
                    if mean is None
                    else 1 + sum(one is not None and one > mean for one in means.values())
                )
                rows[name][f"{metric.removesuffix('_accuracy')}_rank"] = rank
    for name, row in rows.items():
        helped, alone = (scores.mixed(name, metric, shares) for metric in ("accuracy", "alone_accuracy"))
        row["gain_over_alone"] = asdict(_gap(helped, alone))
    return list(rows.values())


def reversals(scores: Scores, shares: Shares) -> Rows:
    """Pairs of assistants whose direct order is the opposite of their interactive one."""
    rows = []
    for pair in combinations(scores.assistants, 2):

        def gap(metric: str, first: str, second: str) -> Difference:
            return _gap(scores.mixed(first, metric, shares), scores.mixed(second, metric, shares))

        for ahead, behind in (pair, pair[::-1]):
            direct = gap("direct_accuracy", ahead, behind)
            for metric in _INTERACTIVE if _is_positive(direct) else ():
                if _is_positive(interactive := gap(metric, behind, ahead)):
                    p_values = (direct.p_value, interactive.p_value)
                    settled = all(p is not None and p < ALPHA for p in p_values)
                    rows.append(
                        {"ahead_directly": ahead, "direct_lead": asdict(direct), "metric": metric}
                        | {"ahead_interactively": behind, "interactive_lead": asdict(interactive)}
                        | {"beyond_noise": "yes" if settled else "no"}
                    )
    return rows


def _is_positive(gap: Difference) -> bool:
    return round(gap.mean or 0, 12) > 0


def _gap(first: dict[str, float], second: dict[str, float]) -> Difference:
    return paired_difference(list(first.values()), [second.get(item) for item in first])
