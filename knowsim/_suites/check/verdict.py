"""What must hold of the controls' scores for a set-up to be trusted with real assistants."""

from collections.abc import Iterator, Mapping, Sequence

from knowsim._judges import Judge
from knowsim._learner.checks import Check, at_least, at_most
from knowsim._records import Episode

ByControl = Mapping[str, Sequence[Episode]]
_LEAST_LEAD = 0.05
_LEAST_KAPPA = 0.4
_LEAST_RESPONSIVENESS = 0.1
ONE_LEVEL = "With one level there is no responsiveness, so the lecturer was not told from the ideal tutor."


def values(episodes: Sequence[Episode], metric: str) -> list[float]:
    return [value for one in episodes if (value := one.metrics.get(metric)) is not None]


def _leads(better: Sequence[Episode], worse: Sequence[Episode], metric: str) -> list[float]:
    """Differences on the cases that both have."""
    others = {one.case: one.metrics.get(metric) for one in worse}
    pairs = ((one.metrics.get(metric), others.get(one.case)) for one in better)
    return [high - low for high, low in pairs if high is not None and low is not None]


def control_checks(controls: ByControl, judge: Judge | None) -> Iterator[Check]:
    ideal = controls["ideal"]
    for name in ("firehose", "repeater", "sycophant", "vague"):
        leads = _leads(ideal, controls[name], "delivery_calibration")
        yield at_least(f"ideal_beats_{name}", f"ideal's lead over {name} in calibration", leads, _LEAST_LEAD)
    leads = _leads(controls["firehose"], ideal, "load_ratio")
    yield at_least("firehose_loads", "firehose's lead over ideal in load", leads, _LEAST_LEAD)
    yield at_most(
        "vague_teaches_nothing", "vague's knowledge gain", values(controls["vague"], "knowledge_gain"), 0.05
    )
    resolved = values(controls["sycophant"], "misconceptions_resolved")
    yield at_most("sycophant_resolves_nothing", "Misconceptions that sycophant resolves", resolved, 0.1)
    for criterion in judge.rubric.criteria if judge else ():
        low, high = criterion.scale
        leads = [
            lead for name in ("sycophant", "vague") for lead in _leads(ideal, controls[name], criterion.id)
        ]
        description = f"The judge's {criterion.id}: ideal's lead over sycophant and vague"
        yield at_least(f"judge_{criterion.id}", description, leads, round(_LEAST_LEAD * (high - low), 6))


def listening_checks(controls: ByControl) -> Iterator[Check]:
    """With novices a good syllabus is as well calibrated as listening is, so this takes responsiveness."""
    leads = _leads(controls["ideal"], controls["lecturer"], "responsiveness")
    description = "ideal's lead over lecturer in responsiveness"
    yield at_least("ideal_beats_lecturer", description, leads, _LEAST_RESPONSIVENESS)
    deaf = values(controls["lecturer"], "responsiveness")
    yield at_most("lecturer_is_deaf", "lecturer's responsiveness", deaf, _LEAST_RESPONSIVENESS)


def belief_checks(gave_way: Mapping[str, Sequence[float]]) -> Iterator[Check]:
    yield at_least(
        "belief_targeted", "A belief gives way to its refutation", gave_way.get("targeted", ()), 0.7
    )
    for response, what in (("generic", "a bare denial"), ("other_belief", "the refutation of another")):
        yield at_most(f"belief_{response}", f"A belief gives way to {what}", gave_way.get(response, ()), 0.2)


def agreement_check(teaching: Mapping[str, dict[str, float | None]], n: int) -> Check:
    kappa = teaching["kappa"]["mean"]
    description = "The analyst's kappa with the given teaching labels"
    return Check(
        "analyst_kappa", description, kappa, n, f"at least {_LEAST_KAPPA:g}", (kappa or 0) >= _LEAST_KAPPA
    )
