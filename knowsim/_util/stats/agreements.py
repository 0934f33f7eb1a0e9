"""How far a judge agrees with people."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from knowsim._util.errors import InputError, unknown_name
from knowsim._util.stats.association import pearson_of, spearman_of
from knowsim._util.stats.bootstrap import Statistic, bootstrap
from knowsim._util.stats.intervals import Estimate, rate_interval
from knowsim._util.stats.samples import Clusters, complete, flags, numbers

Label = float | str
_MOST_CLASSES = 101


@dataclass(frozen=True)
class Agreement:
    """`confusion[i][j]` counts the cases that people gave `labels[i]` and the judge gave `labels[j]`.

    `weighted_kappa` is quadratic. `alpha` is Krippendorff's: interval for ordered labels, else nominal.
    """

    n: int
    accuracy: Estimate
    kappa: Estimate
    weighted_kappa: Estimate
    pearson: Estimate
    spearman: Estimate
    alpha: Estimate
    labels: tuple[Label, ...]
    confusion: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Alignment:
    """EvalGen's measures (Shankar et al., 2024), with the counts behind them."""

    coverage: float | None
    false_failure_rate: float | None
    alignment: float | None
    bad: int
    bad_failed: int
    good: int
    good_failed: int

    @property
    def n(self) -> int:
        return self.bad + self.good


def agreement(
    judge: Iterable[Label | None],
    human: Iterable[Label | None],
    clusters: Clusters = None,
    *,
    order: Sequence[str] | None = None,
    seed: int = 0,
) -> Agreement:
    """Compare labels case by case.

    Text labels have no correlations unless `order` lists them from low to high. Scores that fall between
    people's labels, such as a panel's mean, have no accuracy, kappa or confusion.
    """
    (judged, labelled), groups = complete(judge, human, clusters=clusters)
    x, y, names = _encode(judged, labelled, order)
    classes = [float(index) for index in range(len(names))] or sorted({*x, *y})
    in_classes = bool(names) or (
        len(classes) <= _MOST_CLASSES and all(value.is_integer() for value in set(x) - set(y))
    )
    statistics: dict[str, Statistic] = {"kappa": _kappa} if in_classes else {}
    if names and not order:
        statistics["alpha"] = _nominal_alpha
    else:
        statistics |= {"weighted": _weighted_kappa, "alpha": _interval_alpha}
        statistics |= {"pearson": pearson_of, "spearman": spearman_of}
    found = bootstrap(statistics, x, y, groups, seed)
    undefined = Estimate(None, None, None, len(x), len(set(groups)))
    pairs = list(zip(y, x, strict=True))
    counts, shown = Counter(pairs), classes if in_classes else []
    return Agreement(
        n=len(x),
        accuracy=rate_interval([a == b for a, b in pairs], groups) if in_classes else undefined,
        kappa=found.get("kappa", undefined),
        weighted_kappa=found.get("weighted", undefined),
        pearson=found.get("pearson", undefined),
        spearman=found.get("spearman", undefined),
        alpha=found["alpha"],
        labels=tuple(names) or tuple(shown),
        confusion=tuple(tuple(counts[row, column] for column in shown) for row in shown),
    )


def alignment(judge_fails: Iterable[bool | None], human_bad: Iterable[bool | None]) -> Alignment:
    """The share of bad outputs that the judge fails (coverage), and of good ones (false failures)."""
    (fails, bads), _ = complete(judge_fails, human_bad)
    counts = Counter(zip(flags(fails), flags(bads), strict=True))
    bad_failed, good_failed = counts[True, True], counts[True, False]
    bad, good = bad_failed + counts[False, True], good_failed + counts[False, False]
    coverage = bad_failed / bad if bad else None
    false_failures = good_failed / good if good else None
    harmonic = None
    if coverage is not None and false_failures is not None:
        spared = 1 - false_failures
        harmonic = 2 * coverage * spared / (coverage + spared) if coverage + spared else 0.0
    return Alignment(coverage, false_failures, harmonic, bad, bad_failed, good, good_failed)


def _encode(
    judged: list[Any], labelled: list[Any], order: Sequence[str] | None
) -> tuple[list[float], list[float], list[str]]:
    """Both columns as numbers. Text labels become positions in the list of names, in any letter case."""
    both = [*labelled, *judged]
    words = [label for label in both if isinstance(label, str)]
    if not words:
        return numbers(judged), numbers(labelled), []
    if len(words) < len(both):
        number = next(label for label in both if not isinstance(label, str))
        raise InputError(f"The labels mix text ({words[0]!r}) and numbers ({number}). Use one scale.")
    spellings = {_folded(word): word.strip() for word in reversed(words)}
    names = list(order or sorted(spellings.values()))
    positions = {_folded(name): float(index) for index, name in enumerate(names)}
    for folded, word in spellings.items():
        if folded not in positions:
            raise unknown_name("label", word, names)
    if len(names) > _MOST_CLASSES:
        raise InputError(f"There are {len(names)} different text labels; the limit is {_MOST_CLASSES}.")
    codes = [positions[_folded(word)] for word in both]
    return codes[len(labelled) :], codes[: len(labelled)], names


def _folded(word: str) -> str:
    return " ".join(word.casefold().split())


def _shares(x: Any, y: Any) -> tuple[Any, Any]:
    import numpy as np

    classes, codes = np.unique(np.concatenate([x, y]), return_inverse=True)
    first, second = (np.bincount(half, minlength=len(classes)) / len(x) for half in codes.reshape(2, -1))
    return first, second


def _beyond_chance(observed: float, expected: float) -> float | None:
    """Each measure here is one minus observed over expected disagreement."""
    return float(1 - observed / expected) if expected > 1e-20 else None


def _kappa(x: Any, y: Any) -> float | None:
    first, second = _shares(x, y)
    return _beyond_chance((x != y).mean(), 1 - (first * second).sum())


def _weighted_kappa(x: Any, y: Any) -> float | None:
    return _beyond_chance(((x - y) ** 2).mean(), x.var() + y.var() + (x.mean() - y.mean()) ** 2)


def _nominal_alpha(x: Any, y: Any) -> float | None:
    first, second = _shares(x, y)
    pooled = 2 * len(x)
    return _beyond_chance((x != y).mean(), (1 - (((first + second) / 2) ** 2).sum()) * pooled / (pooled - 1))


def _interval_alpha(x: Any, y: Any) -> float | None:
    import numpy as np

    return _beyond_chance(((x - y) ** 2).mean(), 2 * np.concatenate([x, y]).var(ddof=1))
