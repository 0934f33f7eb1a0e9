"""One conversation in the terminal, with the learner's hidden state beside it."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from rich import box
from rich.table import Table

from knowsim._cli.output import console, printable
from knowsim._records import Episode
from knowsim._runner import Run

_MARKS = "○◔◑●"
_KEY = "○ unaware  ◔ struggling  ◑ partly understands  ● knows well"
_MOST_TURNS, _MOST_CHARACTERS = 4, 900


def print_example(run: Run) -> None:
    """A novice's conversation if there is one, as it has the most to show."""
    first = None
    for episode in run.episodes():
        if episode.status == "complete":
            first = first or episode
            if episode.factors.get("level") == "novice":
                return print_conversation(episode)
    if first:
        print_conversation(first)


def print_conversation(episode: Episode, most_turns: int = _MOST_TURNS) -> None:
    details = episode.details
    steps = details.get("steps", [])
    title = printable(f"\nOne conversation: {episode.assistant} with {episode.case}")
    table = Table(title=title, title_justify="left", title_style="bold", box=box.HORIZONTALS, show_lines=True)
    table.add_column("turn", justify="right")
    table.add_column("what was said", ratio=2, overflow="fold")
    table.add_column("the learner's hidden state", ratio=1, overflow="fold")
    table.expand, table.caption, table.caption_justify = True, _KEY if steps else None, "left"
    if steps:
        table.add_row("", "", state_lines(details["topic"], details["start"]))
    endings = {one["turn"]: one["ending"] for one in details.get("endings", ())}
    turns = [
        pair for pair in pairwise(episode.messages) if [m["role"] for m in pair] == ["user", "assistant"]
    ]
    for number, pair in enumerate(turns[:most_turns]):
        said = "\n\n".join(f"{message['role'].title()}: {_short(message['content'])}" for message in pair)
        if ending := endings.get(number + 1):
            said += " [cut off]" if ending == "length" else " [refused]"
        table.add_row(
            str(number + 1), said, step_lines(details["topic"], steps[number]) if number < len(steps) else ""
        )
    more = f"{len(turns) - most_turns} more turns. " if len(turns) > most_turns else ""
    table.add_row(
        "", f"{more}Stopped by: {str(details.get('stop_reason', 'the graph')).replace('_', ' ')}.", ""
    )
    console().print(table)


def _short(text: str) -> str:
    return printable(text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]} […]")


def state_lines(topic: Mapping[str, Any], state: Mapping[str, Any]) -> str:
    lines = [f"{_MARKS[state['levels'][unit['id']]]} {unit['concept']}" for unit in topic["units"]]
    lines += [f"Believes: {w['belief']}" for w in topic["misconceptions"] if w["id"] in state["beliefs"]]
    return printable("\n".join(lines))


def step_lines(topic: Mapping[str, Any], step: Mapping[str, Any]) -> str:
    levels = step["state"]["levels"]
    concepts = {unit["id"]: unit["concept"] for unit in topic["units"]}
    lines = ["".join(_MARKS[levels[unit]] for unit in concepts)]
    lines.append(f"load {step['load']:g} of {step['threshold']}{', overloaded' * step['overloaded']}")
    lines += [f"↑ {concepts[unit]}" for unit in step["rose"]] or ["learnt nothing"]
    lines += [f"↓ {concepts[unit]}" for unit in step.get("fell", ())]
    lines += [f"got wrong: {concepts[u]}" for u, how in step["labels"]["teaching"].items() if how == "wrong"]
    lines += [f"belief {key!r} {label.replace('_', ' ')}" for key, label in step["labels"]["beliefs"].items()]
    for name, need in step.get("conditions", {}).items():
        outcome = "adapted to" if need["adapted"] else "not adapted to"
        lines.append(f"{name.replace('_', '-')} ({'shown' if need['shown'] else 'hidden'}): {outcome}")
    return printable("\n".join(lines))
