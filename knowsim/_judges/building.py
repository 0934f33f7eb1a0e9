"""From what a user wrote to a judge."""

import re
from collections.abc import Mapping
from typing import Any

from knowsim._judges.evidence import EvidenceJudge
from knowsim._judges.fragments import fragment_judge
from knowsim._judges.judge import Judge
from knowsim._judges.member import Member
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._judges.panel import Panel, check_aggregate, check_rubric
from knowsim._judges.rubrics import load_rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import SingleJudge
from knowsim._models import load_model
from knowsim._models.providers import PROVIDERS
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.plugins import installed, load_entry, load_object

KINDS = ("score", "fragments", "evidence", "pairwise")
_DEBATERS = ("public", "critic", "scientist")


def member_or_judge(given: Any) -> Member | Judge:
    """A member for anything that names a model, or the judge that `given` is or names."""
    if isinstance(given, PairwiseJudge):
        raise InputError("A pairwise judge compares two episodes, so it cannot score one.")
    if isinstance(given, Member | Judge):
        return given
    if isinstance(given, Mapping):
        own = {name: given[name] or "" for name in ("persona", "instructions", "name") if name in given}
        return Member({name: value for name, value in given.items() if name not in own}, **own)
    if isinstance(given, str):
        spec = given.strip()
        if re.fullmatch(r"[\w.-]+", spec) and spec != "local" and (entry := installed("judges").get(spec)):
            loaded = load_entry(entry)
            made = loaded if isinstance(loaded, Judge) or not callable(loaded) else loaded()
            if not isinstance(made, Judge):
                raise InputError(f"The plug-in {spec!r} should be a judge, or a function that makes one.")
            return made
        is_model = spec.partition(":")[0] in ("local", "openai", "control", *PROVIDERS)
        if not is_model and re.fullmatch(r"(.+\.py|[\w.]+):\w+", spec):
            try:
                if isinstance(found := load_object(spec), Judge | Member | PairwiseJudge):
                    return member_or_judge(found)
            except InputError:
                load_model(spec)  # Its message for the same fault also suggests a provider's name.
                raise
    return Member(given)


def as_member(given: Any) -> Member:
    found = member_or_judge(given)
    if isinstance(found, SingleJudge):
        return found.member
    if isinstance(found, Judge):
        raise InputError(f"A model is needed here, and {found.name} is a whole judge.")
    return found


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def is_none(given: Any) -> bool:
    return isinstance(given, str) and given.strip().lower() == "none"


def make_panel(given: Any, rubric: RubricSource | None, **how: Any) -> Panel:
    """One model alone in a debate plays three personas. Without a rubric, the members' own is used."""
    members = [member_or_judge(one) for one in listed(given)]
    rubric = rubric or next((one.rubric for one in members if isinstance(one, Judge)), "calibration")
    if how.get("strategy") and len(members) == 1:
        only = as_member(members[0])
        members = [Member(only.model, persona=name, instructions=only.instructions) for name in _DEBATERS]
        if only.persona:
            members[0] = only
    return Panel(members, rubric, **how)


def build_judge(
    judge: Any,
    *,
    default_model: Any,
    rubric: RubricSource | None = "calibration",
    debate: str | None = None,
    aggregate: str = "mean",
    rounds: int = 2,
) -> Judge | None:
    """The judge for a run's flags, or None for "none". A ready-made judge may replace the default rubric."""
    given = [] if judge is None else listed(judge)
    if any(map(is_none, given)):
        if len(given) > 1 or debate:
            raise InputError("The judge 'none' cannot sit on a panel or debate.")
        return None
    members = [member_or_judge(default_model if one is None else one) for one in given or [None]]
    asked = None if isinstance(rubric, str) and rubric == "calibration" else rubric
    return _assemble(members, asked, debate, aggregate, rounds)


def _assemble(
    members: list[Member | Judge], asked: RubricSource | None, debate: str | None, aggregate: str, rounds: int
) -> Judge:
    check_aggregate(aggregate)
    if debate:
        return make_panel(members, asked, strategy=debate, rounds=rounds, aggregate=aggregate)
    if len(members) > 1:
        return make_panel(members, asked, aggregate=aggregate)
    if isinstance(members[0], Member):
        return SingleJudge(members[0], asked or "calibration")
    if asked:
        check_rubric(members[0], load_rubric(asked))
    return members[0]


def build_kind(
    judge: Any,
    *,
    usual: RubricSource,
    rubric: RubricSource | None = None,
    kind: str = "score",
    debate: str | None = None,
    aggregate: str = "mean",
    rounds: int = 2,
) -> Judge | PairwiseJudge:
    """The judge for `knowsim judge`. Without a rubric, it is a ready-made judge's own, or else the usual."""
    if kind not in KINDS:
        raise unknown_name("kind of judge", kind, KINDS)
    if isinstance(judge, PairwiseJudge):
        if rubric:
            check_rubric(judge, load_rubric(rubric))
        return judge
    if "none" in (given := listed(judge or "local")):
        raise InputError("There is nothing to do with the judge 'none'. Name a model.")
    found = [member_or_judge(one) for one in given]
    asked = load_rubric(rubric or next((one.rubric for one in found if isinstance(one, Judge)), usual))
    if kind == "score":
        return _assemble(found, asked, debate, aggregate, rounds)
    if debate:
        raise InputError(f"Judges of the kind {kind!r} cannot debate. Leave out one of the two options.")
    if kind == "pairwise":
        return PairwiseJudge([as_member(one) for one in found], asked)
    if len(found) > 1:
        raise InputError(f"A judge of the kind {kind!r} takes one model, not {len(found)}.")
    return (fragment_judge if kind == "fragments" else EvidenceJudge)(as_member(found[0]), asked)
