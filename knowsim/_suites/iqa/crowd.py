"""The personas that the agent plays, their weights, and who rates for each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from knowsim._judges import Judge, Member, build_judge
from knowsim._judges.building import member_or_judge
from knowsim._judges.material import paragraphs
from knowsim._learner.personas import Persona
from knowsim._learner.personas.loading import load_personas
from knowsim._models import Model
from knowsim._suites.iqa.agent import line
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import normal_name, parse_number
from knowsim._util.prompts import render

STANDARD = Persona(
    name="standard", manner="You are an ordinary adult, with no special knowledge of the subject."
)
NAMES = ("standard", "expert", "critical-thinker", "adaptability-seeker", "clarity-seeker")
_DEBATERS = 3


def personas_of(given: Sequence[Any]) -> dict[str, Persona]:
    sources = [name for one in given for name in (NAMES if _is(one, "all") else [one])]
    personas = load_personas(STANDARD if _is(one, "standard") else one for one in sources or [STANDARD])
    for name, persona in personas.items():
        if persona.baseline or persona._code is not None:
            raise InputError(f"The persona {name!r} only works in tutoring. Here, a persona is its `manner`.")
    return personas


def _is(given: Any, word: str) -> bool:
    return isinstance(given, str) and given.strip().lower() == word


def read_mix(given: str | Mapping[str, Any]) -> dict[str, float]:
    """Weights by persona, from a mapping or from `expert=2,standard=1`."""
    written = (
        [part.partition("=")[::2] for part in given.split(",")] if isinstance(given, str) else given.items()
    )
    weights: dict[str, float] = {}
    for name, value in written:
        weight = parse_number(value, f"The weight of {name!r} in the mix")
        if weight is None or weight < 0:
            raise InputError(f"The mix needs a weight of 0 or more for {name!r}, as in expert=2,standard=1.")
        if normal_name(name) in map(normal_name, weights):
            raise InputError(f"The mix names {name!r} twice.")
        weights[name.strip()] = weight
    if weights and not 0 < sum(weights.values()) < math.inf:
        raise InputError("The mix needs at least one weight above 0.")
    return weights


def shares_of(mix: Mapping[str, float], personas: Sequence[str]) -> dict[str, float]:
    """Each persona's share. With no mix they are equal, and a persona that a mix leaves out has none."""
    names = {normal_name(name): name for name in personas}
    weights = dict.fromkeys(personas, 0.0 if mix else 1.0)
    for name, weight in mix.items():
        if normal_name(name) not in names:
            raise unknown_name("persona in the mix", name, personas)
        weights[names[normal_name(name)]] = weight
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def _as_rater(persona: Persona) -> str:
    return paragraphs(
        line("rater", manner=persona.manner), persona.wants and line("wants", wants=persona.wants)
    )


def with_default(shares: Mapping[str, float]) -> dict[str, dict[str, float]]:
    """The paper's crowds, by name: each persona at its own share, with the default one as the rest."""
    return {
        f"{name}+{STANDARD.name}": {name: share, STANDARD.name: 1 - share}
        for name, share in shares.items()
        if STANDARD.name in shares and name != STANDARD.name and share
    }


def rater_for(
    persona: Persona, user: Model, judges: Sequence[Any], *, debate: str | None, debias: bool, rounds: int = 2
) -> Judge | None:
    """The agent rates as its persona, and so do other models. In a debate, one model plays three."""
    if any(_is(one, "none") for one in judges):
        return build_judge(list(judges), default_model=None, debate=debate)

    def playing(member: Member, played: Persona, name: str) -> Member:
        instructions = paragraphs(member.instructions, render("iqa/debias") if debias else "")
        manner = member.persona or _as_rater(played)
        return Member(member.model, persona=manner, instructions=instructions, name=name)

    given = [member_or_judge(one) for one in judges or [user]]
    if debias and (whole := [one for one in given if isinstance(one, Judge)]):
        raise InputError(f"debias cannot change the instructions of the ready-made judge {whole[0].name}.")
    members = [playing(one, persona, one.name) if isinstance(one, Member) else one for one in given]
    if debate and len(given) == 1 and isinstance(only := given[0], Member):
        others = [one for one in personas_of(NAMES).values() if one.name != persona.name][: _DEBATERS - 1]
        members += [playing(Member(only.model), one, f"{only.name} as {one.name}") for one in others]
    return build_judge(members, default_model=None, rubric="iqa", debate=debate, rounds=rounds)
