"""What `knowsim topic` prints. A topic's text is never read as markup or as terminal codes."""

import json
import re
import sys
from typing import TypedDict

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from knowsim._learner.knowledge import Topic

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def say(line: str) -> None:
    print(_visible(line))


def note(line: str) -> None:
    print(_visible(line), file=sys.stderr, flush=True)


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def size(topic: Topic) -> str:
    return f"{count(len(topic.units), 'unit')}, {count(len(topic.misconceptions), 'misconception')}"


class Listed(TypedDict):
    id: str
    domain: str
    question: str
    units: int
    misconceptions: int
    starting_states: list[str]


def summary(topic: Topic) -> Listed:
    return {
        "id": topic.id,
        "domain": topic.domain,
        "question": topic.question,
        "units": len(topic.units),
        "misconceptions": len(topic.misconceptions),
        "starting_states": list(topic.starting_states),
    }


def print_table(topics: list[Topic]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in ("id", "domain", "units", "beliefs", "question"):
        table.add_column(name, overflow="fold", justify="right" if name in ("units", "beliefs") else "left")
    for topic in topics:
        question = " ".join(topic.question.split())
        question = question if len(question) <= 120 else f"{question[:119]}…"
        cells = (topic.id, topic.domain, len(topic.units), len(topic.misconceptions), question)
        table.add_row(*(Text(_visible(str(cell))) for cell in cells))
    Console().print(table)


def print_topic(topic: Topic) -> None:
    console = Console()

    def write(text: str, indent: int = 0, style: str = "") -> None:
        if text:
            console.print(Padding(Text(_visible(text), style), (0, 0, 0, indent), expand=False))

    write(f"{topic.id}: {size(topic)}", style="bold")
    write(topic.source, style="dim")
    write(topic.language and f"Language: {topic.language}", style="dim")
    for title, text in (("Question", topic.question), ("Reference answer", topic.reference or "None.")):
        write(f"\n{title}", style="bold")
        write(text, 2)
    write("\nUnits, prerequisites first", style="bold")
    for unit in map(topic.unit, topic.order):
        needs = f" (requires {', '.join(unit.requires)})" if unit.requires else ""
        write(f"{unit.id}: {unit.concept}{needs}", 2)
        write(unit.description, 6, "dim")
        quote = f'"{" ".join(unit.quote.split())}"' if unit.quote else ""
        write(": ".join(filter(None, (unit.source, quote))), 6, "dim italic")
    if topic.misconceptions:
        write("\nMisconceptions", style="bold")
    for wrong in topic.misconceptions:
        write(f"{wrong.id} (blocks {wrong.unit}): {wrong.belief}", 2)
        write(f"Correction: {wrong.correction}", 6, "dim")
    if topic.starting_states:
        write(f"\nStarting states: {', '.join(topic.starting_states)}")
