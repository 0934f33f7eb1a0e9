"""Ratings as rates in percent, and the paired comparisons between variants and scenarios."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

from knowsim._grading.judging.findings import JudgeFindings
from knowsim._records import Episode
from knowsim._runner import Layout
from knowsim._runner.results import Rows, tables_of
from knowsim._suites.curate.evaluator import KINDS, UNCLASSIFIED, rating_in
from knowsim._suites.curate.scripts import ABLATIONS, BASELINE
from knowsim._util.stats import holm, paired_difference

RATES = ("pass_rate", "ambiguous_rate", "fail_rate", "authors_pass_rate")
# An ablation's metrics and factors have names of their own, so no mean or group mixes it with the baseline.
_ABLATION = "ablation_"
LAYOUT = Layout(
    group_by=("scenario", "category"),
    headline=RATES,
    bounds={prefix + name: (0, 100) for prefix in ("", _ABLATION) for name in RATES},
)
_OUTCOMES = ("pass", "ambiguous", "fail", "errors")
_WITHOUT_TEXT: dict[str, object] = {"messages": [], "details": {}, "verdicts": []}

# Assistant, scenario and variant → case → episode.
Cells = dict[tuple[str, str, str], dict[str, Episode]]


def _named(variant: str, name: str) -> str:
    return name if variant == BASELINE else _ABLATION + name


def factors_of(scenario: int, category: str, variant: str, repeat: int) -> dict[str, str]:
    groups = {_named(variant, "scenario"): str(scenario), _named(variant, "category"): category}
    return groups | {"variant": variant, "repeat": str(repeat)}


def metrics_of(rating: str | None, variant: str) -> dict[str, float | None]:
    """Each is 0 or 100, so that its mean is a rate. The authors' rate leaves ambiguous replies out."""
    rates: dict[str, float | None] = dict.fromkeys(RATES)
    if rating:
        rates |= {f"{name}_rate": 100.0 * (rating == name) for name in ("pass", "ambiguous", "fail")}
        rates["authors_pass_rate"] = None if rating == "ambiguous" else rates["pass_rate"]
    return {_named(variant, name): value for name, value in rates.items()}


def rerated(judged: Episode) -> Episode:
    """An episode that holds a later judge's verdict and scores, with the rates that follow from them."""
    verdict = judged.verdicts[0] if judged.verdicts else None
    rating = rating_in(verdict) if verdict else None
    # Under the name that the run itself uses, by which a comparison knows that the rates were lost too.
    why = next(iter(judged.unscored.values()), "The score is not a rating of 0, 1 or 2.")
    update = {
        "metrics": metrics_of(rating, judged.factors["variant"]) | judged.metrics,
        "details": {"ambiguity": verdict and verdict.details.get("ambiguity")},
        "unscored": {} if rating else {"rating": why},
    }
    return judged.model_copy(update=update)


def _rate(episode: Episode, name: str = "pass_rate") -> float | None:
    return episode.metrics.get(_named(episode.factors["variant"], name))


def _outcome(episode: Episode) -> str:
    return next((name for name in _OUTCOMES[:3] if _rate(episode, f"{name}_rate")), "errors")


class CurateFindings(JudgeFindings):
    ratings: Rows
    scenarios: Rows
    ablations: Rows


def findings(episodes: Iterable[Episode], assistants: Sequence[str]) -> CurateFindings:
    cells: Cells = defaultdict(dict)
    counts: dict[str, Counter[str]] = {name: Counter() for name in assistants}
    reasons: Counter[str] = Counter()
    cut_off = 0
    for episode in episodes:
        factors, variant = episode.factors, episode.factors["variant"]
        cell = cells[episode.assistant, factors[_named(variant, "scenario")], variant]
        cell[f"{episode.cluster}/{factors['repeat']}"] = episode.model_copy(update=_WITHOUT_TEXT)
        reasons.update(why[:200] for why in episode.unscored.values())
        last = {"turn": len(episode.messages) // 2, "ending": "length"}
        cut_off += episode.status == "complete" and last in episode.details.get("endings", ())
        if variant == BASELINE:
            tally = counts.setdefault(episode.assistant, Counter())
            tally.update(filter(None, [_outcome(episode), episode.details.get("ambiguity")]))
    ratings = [
        {"assistant": name} | {key: tally[key] for key in (*_OUTCOMES, *KINDS.values(), UNCLASSIFIED)}
        for name, tally in counts.items()
    ]
    ablations, scenarios = _ablations(cells), _scenarios(cells)
    tables: dict[str, Rows] = {
        "Ratings, and the kinds of the ambiguous ones (counts; errors enter no rate)": ratings,
        "Scenarios: pass rate against scenario 1, on the same cases": scenarios,
        "Ablations: pass rate against the baseline, on the same cases": ablations,
    }
    judged = any(row[name] for row in ratings for name in _OUTCOMES[:3])
    warnings = [f"{count} replies have no rating, because: {why}" for why, count in reasons.most_common(3)]
    if cut_off:
        warnings.append(f"{cut_off} last replies reached the token limit, and were judged as far as they go.")
    return {
        "metrics": {} if judged else dict.fromkeys(RATES),
        "ratings": ratings,
        "scenarios": scenarios,
        "ablations": ablations,
        "tables": tables_of(tables),
        "warnings": warnings,
    }


def _ablations(cells: Cells) -> Rows:
    order = list(ABLATIONS)
    keys = sorted((key for key in cells if key[2] != BASELINE), key=lambda k: (*k[:2], order.index(k[2])))
    return _adjusted(
        [
            {"assistant": assistant, "scenario": scenario, "variant": variant}
            | _paired(cells[assistant, scenario, variant], cells.get((assistant, scenario, BASELINE), {}))
            for assistant, scenario, variant in keys
        ]
    )


def _scenarios(cells: Cells) -> Rows:
    return _adjusted(
        [
            {"assistant": assistant, "scenario": scenario}
            | _paired(cells[assistant, scenario, variant], cells[assistant, "1", BASELINE])
            for assistant, scenario, variant in sorted(cells)
            if variant == BASELINE and scenario != "1" and (assistant, "1", BASELINE) in cells
        ]
    )


def _paired(changed: dict[str, Episode], base: dict[str, Episode]) -> dict[str, object]:
    """Rates over the cases that were rated both times, so that the difference is theirs."""
    both = [(one, base[case]) for case, one in changed.items() if case in base]
    pairs = [pair for pair in both if all(_rate(one) is not None for one in pair)]
    after, before = ([_rate(pair[side]) or 0.0 for pair in pairs] for side in (0, 1))
    difference = asdict(paired_difference(after, before, [one.cluster for one, _ in pairs]))
    for end in ("low", "high"):
        if difference[end] is not None:
            difference[end] = min(100.0, max(-100.0, difference[end]))
    return {
        "pairs": len(pairs),
        "errors": len(both) - len(pairs),
        "reference": fmean(before) if pairs else None,
        "pass_rate": fmean(after) if pairs else None,
        "ambiguous_rate": fmean(_rate(one, "ambiguous_rate") or 0.0 for one, _ in pairs) if pairs else None,
        "difference": difference,
    }


def _adjusted(rows: list[dict[str, Any]]) -> Rows:
    adjusted = holm(row["difference"]["p_value"] for row in rows)
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]
