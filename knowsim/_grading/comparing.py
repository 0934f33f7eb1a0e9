"""One report on how far a judge's labels agree with people's, wherever they came from."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NotRequired, TypedDict, cast

from knowsim._grading.labels import Label, Placed, Recoding, check_scale, passes_by_word
from knowsim._judges.rubrics import Criterion
from knowsim._util.errors import InputError
from knowsim._util.stats import agreement, alignment, auc, corrected_mean, mean_interval, rate_interval

MEASURES = ("accuracy", "kappa", "weighted_kappa", "pearson", "spearman", "alpha")
_NO_JUDGE, _NO_HUMAN, _MAPPED = "the judge gave no score", "no label from people", "left out by --map"


@dataclass(frozen=True)
class Pair:
    """What the judge and people gave one case. `sampled` is false if people chose it for a reason."""

    judge: Placed
    human: Placed
    cluster: str
    sampled: bool = True


class PassFail(TypedDict):
    n: int
    coverage: float | None
    false_failure_rate: float | None
    alignment: float | None
    bad: int
    bad_failed: int
    good: int
    good_failed: int
    intervals: dict[str, list[float] | None]
    pass_mark: NotRequired[int]


# "judge", "human" and "corrected" → a mean with its interval.
Means = Mapping[str, Mapping[str, object] | None]


class Agreement(TypedDict, total=False):
    n: int
    accuracy: float | None
    kappa: float | None
    weighted_kappa: float | None
    pearson: float | None
    spearman: float | None
    alpha: float | None
    auc: float | None
    intervals: dict[str, list[float] | None]
    clusters: int
    confusion: Mapping[str, Sequence[object]]
    pass_fail: PassFail | None
    means: Means | None
    left_out: dict[str, int]
    notes: list[str]
    # Who was compared, and for a run, on what.
    judge: str
    human: str
    criterion: str
    rubric: Mapping[str, object]
    # How a file was read.
    inputs: Sequence[Mapping[str, object]]
    warnings: list[str]


def compare_labels(
    given: Sequence[Pair], criterion: Criterion | None, recode_judge: Recoding, recode_human: Recoding
) -> Agreement:
    """Agreement with intervals, the rows left out, and the judged mean corrected by the labels."""
    notes: list[str] = []
    pairs = [replace(one, judge=recode_judge(one.judge), human=recode_human(one.human)) for one in given]
    pairs = _on_one_scale(pairs, criterion, notes)
    reasons = [_why_left_out(before, after) for before, after in zip(given, pairs, strict=True)]
    both = [one for one, reason in zip(pairs, reasons, strict=True) if not reason]
    left_out = Counter(filter(None, reasons))
    if not both:
        counted = "; ".join(f"{count}: {reason}" for reason, count in left_out.items())
        raise InputError(f"Nothing has both a judge's score and a person's label ({counted}).")
    judge: list[Any] = [one.judge.label for one in both]
    human: list[Any] = [one.human.label for one in both]
    clusters = [one.cluster for one in both]
    found = agreement(judge, human, clusters)
    if criterion and not found.labels and all(label.is_integer() for label in human):
        rounded = agreement([_nearest(score) for score in judge], human, clusters)
        classes = ("accuracy", "kappa", "labels", "confusion")
        found = replace(found, **{name: getattr(rounded, name) for name in classes})
        notes.append("For accuracy, kappa and the confusion table, scores are rounded to the nearest point.")
    elif not found.labels:
        notes.append("The scores are not classes, so there is no accuracy or kappa. --scale rounds them.")
    estimates = {name: getattr(found, name) for name in MEASURES}
    passing, means = None, None
    if criterion:
        good = [criterion.passes(label) for label in human]
        estimates["auc"] = auc(judge, good, clusters)
        passing = alignment_figures([criterion.passes(score) for score in judge], list(good), clusters)
        passing["pass_mark"] = criterion.lowest_pass
    if isinstance(human[0], str):
        if unused := [word for word, row in zip(found.labels, found.confusion, strict=True) if not any(row)]:
            notes.append(
                f"People never gave {unused[0]!r}. If it marks a failed call, leave it out with --map."
            )
        notes.append('Words have no order, so there are no correlations. Give one with --map "low=0,high=1".')
    else:
        kept = [one for one, reason in zip(pairs, reasons, strict=True) if reason in (None, _NO_HUMAN)]
        means = _means(kept, criterion, notes)
        if len(set(judge)) == 1 or len(set(human)) == 1:
            notes.append("One side gave the same label throughout, so correlations are undefined.")
    report = {
        "n": found.n,
        **{name: one.mean for name, one in estimates.items()},
        "intervals": {name: None if e.low is None else [e.low, e.high] for name, e in estimates.items()},
        "clusters": len(set(clusters)),
        "confusion": {"labels": list(found.labels), "human_by_judge": list(map(list, found.confusion))},
        "pass_fail": passing,
        "means": means,
        "left_out": dict(left_out),
        "notes": notes,
    }
    return cast(Agreement, report)


def alignment_figures(judge_passes: list[bool], good: list[bool], clusters: list[str]) -> PassFail:
    """Coverage, false failure rate and alignment, with intervals for the two rates."""
    fails = [not passed for passed in judge_passes]
    found = alignment(fails, [not one for one in good])
    intervals = {}
    for name, side in (("coverage", False), ("false_failure_rate", True)):
        rate = rate_interval(
            [fail if one == side else None for fail, one in zip(fails, good, strict=True)], clusters
        )
        intervals[name] = None if rate.low is None else [rate.low, rate.high]
    return cast(PassFail, {"n": found.n, **asdict(found), "intervals": intervals})


def _nearest(score: float) -> float:
    """Halves go down, as they do at a pass mark."""
    return float(math.ceil(score - 0.5))


def _why_left_out(before: Pair, after: Pair) -> str | None:
    for old, new, blank in ((before.judge, after.judge, _NO_JUDGE), (before.human, after.human, _NO_HUMAN)):
        if new.label is None:
            return blank if old.label is None or _is_null(old.label) else _MAPPED
    return None


def _is_null(label: Label | None) -> bool:
    return isinstance(label, str) and label.casefold() == "none"


def _on_one_scale(pairs: list[Pair], criterion: Criterion | None, notes: list[str]) -> list[Pair]:
    """All numbers or all words. Yes and no count as 1 and 0 where the scale is that."""
    cells = [cell for one in pairs for cell in (one.judge, one.human) if cell.label is not None]
    numbers = {cell.label for cell in cells if isinstance(cell.label, float)}
    words = {cell.label for cell in cells if isinstance(cell.label, str)}
    # Among numbers, None is how Python writes a blank; among words it is a label.
    meaning: dict[Label | None, float | None] = {word: None for word in words if numbers and _is_null(word)}
    words -= meaning.keys()
    binary = criterion.binary if criterion else numbers <= {0, 1}
    if binary and words and all(passes_by_word(word) is not None for word in words):
        meaning |= {word: float(bool(passes_by_word(word))) for word in words}
        notes.append("Read " + ", ".join(f"{word!r} as {meaning[word]:g}" for word in sorted(words)) + ".")
    elif words and (numbers or criterion):
        unknown = {word for word in words if not binary or passes_by_word(word) is None}
        first = next(cell for cell in cells if cell.label in unknown)
        scale = (
            "is off the scale of {} to {}".format(*criterion.scale) if criterion else "stands among numbers"
        )
        word = str(first.label)[:40]
        raise InputError(
            f'{first.where}: {word!r} {scale}. Give each word a number with --map "{word}=1", or leave it '
            f'out with --map "{word}=". The words are: {", ".join(sorted(words)[:8])[:200]}.'
        )

    def read(cell: Placed) -> Placed:
        cell = Placed(meaning.get(cell.label, cell.label), cell.where)
        if criterion:
            check_scale(cell, criterion)
        return cell

    return [replace(one, judge=read(one.judge), human=read(one.human)) for one in pairs]


def _means(pairs: list[Pair], criterion: Criterion | None, notes: list[str]) -> Means:
    sample = [one for one in pairs if one.sampled and one.human.label is not None]
    rest = [one for one in pairs if not one.sampled or one.human.label is None]
    bounds = criterion.scale if criterion else None

    def side(name: str, some: list[Pair]) -> list[Any]:
        return [getattr(one, name).label for one in some]

    def clusters(some: list[Pair]) -> list[str]:
        return [one.cluster for one in some]

    corrected = None
    if sample and rest:
        corrected = corrected_mean(
            side("judge", rest),
            side("judge", sample),
            side("human", sample),
            unlabelled_clusters=clusters(rest),
            labelled_clusters=clusters(sample),
            bounds=bounds,
        )
        notes.append(
            f"The corrected mean holds only if its {len(sample)} labelled cases are a random sample."
        )
    return {
        "judge": asdict(mean_interval(side("judge", pairs), clusters(pairs), bounds)),
        "human": asdict(mean_interval(side("human", sample), clusters(sample), bounds)),
        "corrected": asdict(corrected) if corrected else None,
    }
