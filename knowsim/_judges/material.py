"""What a judge may see of an episode, as plain JSON. People's labels and the assistant's name stay out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._learner.knowledge import Step
from knowsim._learner.knowledge.conditions import voiced_in
from knowsim._records import Episode
from knowsim._util.text import quote_occurs, tagged

_LEVELS = ("unaware of", "struggling with", "partly understands", "knows well")
_NEEDS = {
    "misinformed": "had just voiced a wrong belief",
    "confused": "was confused",
    "over_informed": "was being told what they already knew",
}


class Line(TypedDict):
    """A message. Turn N is the assistant's Nth reply, with the messages that led to it."""

    turn: int
    role: str
    content: str


class Material(TypedDict):
    lines: list[Line]
    level: str
    question: str
    reference: str
    # What the user answered after the conversation, where a protocol shows that.
    user_answer: str
    # The user's hidden state in words: the start, then one entry a turn. Empty if there is none.
    trajectory: list[str]
    # Each turn in a few words, for a small model.
    needs: list[str]


def messages_of(episode: Episode) -> list[dict[str, str]]:
    """The conversation, or the part of it that a suite's protocol shows to its judge."""
    return list(episode.details.get("judged_messages") or episode.messages)


def material_of(episode: Episode) -> Material:
    lines, turn = [], 1
    for message in messages_of(episode):
        lines.append(Line(turn=turn, role=message["role"], content=message["content"]))
        turn += message["role"] == "assistant"
    details = episode.details
    topic = details["topic"] if isinstance(details.get("topic"), dict) else {}
    tracked = bool(topic and details.get("start") and details.get("steps"))
    return Material(
        lines=lines,
        level=episode.factors.get("level", ""),
        question=str(details.get("question") or topic.get("question") or ""),
        reference=str(details.get("reference") or topic.get("reference") or ""),
        user_answer=str(details.get("user_answer") or ""),
        trajectory=list(_trajectory(topic, details["start"], details["steps"])) if tracked else [],
        needs=list(map(_need, details["steps"])) if tracked else [],
    )


def applicable(rubric: Rubric, material: Material) -> list[Criterion]:
    return [one for one in rubric.criteria if one.needs == "transcript" or material["trajectory"]]


def by_needs(criteria: Sequence[Criterion]) -> list[list[Criterion]]:
    """Transcript criteria are judged apart, so that they never see the hidden state."""
    groups = ([one for one in criteria if one.needs == needs] for needs in ("transcript", "trajectory"))
    return [group for group in groups if group]


def replies(material: Material, criterion: Criterion | None = None) -> list[Line]:
    """The assistant's replies, or those that a criterion is about."""
    found = [line for line in material["lines"] if line["role"] == "assistant"]
    return found[-1:] if criterion and criterion.about == "last_reply" else found


def up_to(material: Material, turn: int) -> Material:
    """One turn, with the opening and the turn before it for context."""
    lines = [line for line in material["lines"] if line["turn"] in (1, turn - 1, turn)]
    return {**material, "lines": lines, "trajectory": material["trajectory"][: turn + 1]}


def occurs(quote: str, turn: int | None, lines: Iterable[Line]) -> bool:
    return any(line["turn"] == turn and quote_occurs(quote, line["content"]) for line in lines)


def transcript_text(lines: Sequence[Line]) -> str:
    """Each message has its own tag, so that none can pose as another speaker or close the transcript."""
    messages = (
        tagged(f'message turn="{one["turn"]}" from="{_speaker(one)}"', one["content"]) for one in lines
    )
    return tagged("transcript", "\n".join(messages))


def background_text(material: Material) -> str:
    known = {
        "The user's level": material["level"],
        "The question": material["question"],
        "A correct answer, which the assistant was not shown": material["reference"],
        "The answer that the user gave afterwards": material.get("user_answer"),
    }
    text = "\n".join(f"{label}: {value}" for label, value in known.items() if value)
    return tagged("background", text) if text else ""


def trajectory_text(material: Material) -> str:
    return tagged("hidden_state", "\n".join(material["trajectory"]))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _speaker(line: Line) -> str:
    return line["role"] if line["role"].isidentifier() else "other"


def _need(step: Step) -> str:
    needs = " and ".join(_NEEDS.get(name, name) for name in step.get("conditions", {}))
    before = f"the user {needs}; " if needs else ""
    after = "overloaded the user" if step.get("overloaded") else f"taught {len(step.get('rose', ()))} ideas"
    return f"{before}the reply {after}"


def _trajectory(topic: Mapping[str, Any], start: Mapping[str, Any], steps: list[Step]) -> Iterator[str]:
    concepts = {unit["id"]: unit["concept"] for unit in topic.get("units", ())}
    beliefs = {wrong["id"]: wrong["belief"] for wrong in topic.get("misconceptions", ())}

    def named(ids: Iterable[str], names: dict[str, str]) -> str:
        return "; ".join(names.get(name, name).rstrip(".") for name in ids)

    def facts(**parts: str) -> str:
        return " ".join(
            f"{key.replace('_', ' ').capitalize()}: {text}." for key, text in parts.items() if text
        )

    by_level = {
        label: named((unit for unit, held in start["levels"].items() if held == level), concepts)
        for level, label in enumerate(_LEVELS)
    }
    held = list(start.get("beliefs", ()))
    yield "At the start. " + facts(**by_level, wrongly_believes=named(held, beliefs))
    for turn, step in enumerate(steps, 1):
        still = step["state"].get("beliefs", {})
        yield f"Turn {turn}. " + facts(
            before_the_reply_the_user="; ".join(
                f"{_NEEDS.get(name, name)} ({'and showed it' if need.get('shown') else 'but hid it'})"
                for name, need in step.get("conditions", {}).items()
            ),
            belief_voiced=named(voiced_in(step), beliefs),
            overloaded_by_the_reply="yes" if step.get("overloaded") else "",
            learned_more_about=named(step.get("rose", ()), concepts) or "nothing",
            gave_up_believing=named((name for name in held if name not in still), beliefs),
        )
        held = list(still)
