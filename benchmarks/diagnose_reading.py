"""How well `knowsim diagnose` reads needs from words, against people's labels and against hidden states.

    python benchmarks/diagnose_reading.py eli5 eli5_turns.csv --analyst SPEC --out DIR
    python benchmarks/diagnose_reading.py run RUN --analyst SPEC --out DIR

With no analyst, only the keyword baseline is measured. --config may name the analyst, with its settings.
"""

import argparse
import ast
import csv
import html
import json
import random
import re
from collections import defaultdict
from pathlib import Path
from unittest.mock import AsyncMock

import numpy as np

import knowsim
from knowsim._suites.diagnose.failures import NEED_OF, failed_turns
from knowsim._suites.diagnose.logs import failures_in, reading_in
from knowsim._suites.diagnose.reading import SmallReader
from knowsim._suites.needs import NEEDS

# Written before any labelled turn was read.
KEYWORDS = re.compile(
    r"(n['’]t|\b(dont|cant|not|never))( \w+){0,2} (understand|get|follow|grasp|see how|see why)\b"
    r"|confus|\blost\b|no sense|over my head|what do you mean|\bhuh\b",
    re.IGNORECASE,
)
DRAWS = 2000


def eli5_dialogues(path):
    """Id → (messages, whether each of the user's signals non-understanding). A repeat keeps its first id."""
    tasks = defaultdict(list)
    with open(path, encoding="utf-8", newline="") as file:
        for row in sorted(csv.DictReader(file), key=lambda row: (int(row["task_id"]), int(row["turn_id"]))):
            turn = ast.literal_eval(row["turn_text"])
            role = "user" if turn["author"] == "Explainee" else "assistant"
            tasks[row["task_id"]].append((role, html.unescape(turn["text"]), "E06" in row["exp_act_label"]))
    distinct = {}
    for name, turns in tasks.items():
        distinct.setdefault(tuple(text for _, text, _ in turns), name)
    return {
        name: (
            [{"role": role, "content": text} for role, text, _ in tasks[name]],
            [signals for role, _, signals in tasks[name] if role == "user"],
        )
        for name in distinct.values()
    }


def read(conversations, given):
    """Id → the diagnosed episode. The analyst gets the words alone."""
    given.out.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"id": name, "messages": messages}) for name, messages in conversations.items())
    (given.out / "logs.jsonl").write_text("\n".join(lines), "utf-8")
    run = knowsim.diagnose(
        given.out / "logs.jsonl", given.analyst, config=given.config, out=given.out / "run"
    )
    summary = run.summary()
    print(f"{summary['episodes']}, {summary['calls']} calls")
    return {one.id: one for one in run.episodes() if one.status == "complete"}


def needs_in(episode, need):
    """Turn → what was read, or None if a false quote left the need unscored."""
    found = reading_in(episode)
    if any(one["need"] == need for one in found.unbacked):
        return None
    return {one["turn"]: one for one in found.needs if one["need"] == need}


def kappa(counts):
    """Cohen's, from the four cells, which may be weighted."""
    neither, marked, missed, both = counts
    apart = (both + marked) * (marked + neither) + (both + missed) * (missed + neither)
    return 2 * (both * neither - marked * missed) / apart if apart else np.nan


def report(title, strata):
    """`strata` are (weight, conversations), and a conversation is a list of (truth, reading)."""
    cells = [(False, False), (False, True), (True, False), (True, True)]
    tables = [
        (w, np.array([[one.count(cell) for cell in cells] for one in some])) for w, some in strata if some
    ]
    if not tables:
        return print(f"{title}: nothing to compare")

    rng = np.random.default_rng(0)
    draws = [
        kappa(sum(w * table[rng.integers(len(table), size=len(table))].sum(0) for w, table in tables))
        for _ in range(DRAWS)
    ]
    total, plain = (sum((w if weigh else 1) * table.sum(0) for w, table in tables) for weigh in (True, False))
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    with np.errstate(invalid="ignore"):
        precision, recall = total[3] / (total[1] + total[3]), total[3] / (total[2] + total[3])
    print(
        f"{title}: kappa {kappa(total):.2f} ({low:.2f} to {high:.2f}), unweighted {kappa(plain):.2f}, "
        f"precision {precision:.2f}, recall {recall:.2f}; "
        f"{plain.sum()} cases, {plain[2] + plain[3]} true, {plain[1] + plain[3]} marked, {plain[3]} both"
    )


def eli5(given):
    """All dialogues with a signal, and a seeded sample of the rest, weighted back to the whole."""
    dialogues = eli5_dialogues(given.source)
    with_signal = [name for name, (_, labels) in dialogues.items() if any(labels)]
    rest = [name for name in dialogues if name not in with_signal]
    drawn = random.Random(0).sample(rest, min(given.others, len(rest)))
    strata = [(1, with_signal), (len(rest) / len(drawn), drawn)]
    print(
        f"{len(dialogues)} distinct dialogues: all {len(with_signal)} with a signal, and {len(drawn)} others"
    )

    def pairs(name, marked):
        # An opening question follows no explanation.
        return [(signals, turn in marked) for turn, signals in enumerate(dialogues[name][1], 1) if turn > 1]

    def by_keyword(name):
        return pairs(name, keyword_turns(dialogues[name][0]))

    report("keywords, every dialogue", [(1, list(map(by_keyword, dialogues)))])
    report("keywords", [(weight, list(map(by_keyword, names))) for weight, names in strata])
    if given.analyst or given.config:
        episodes = read({name: dialogues[name][0] for name in sorted(with_signal + drawn)}, given)
        found = {
            name: marked
            for name, one in episodes.items()
            if (marked := needs_in(one, "confused")) is not None
        }
        report(
            "analyst",
            [(w, [pairs(name, found[name]) for name in names if name in found]) for w, names in strata],
        )


def keyword_turns(messages):
    said = (message["content"] for message in messages if message["role"] == "user")
    return {turn for turn, text in enumerate(said, 1) if KEYWORDS.search(text)}


def run(given):
    hidden = {one.id: one for one in knowsim.open_run(given.source).episodes() if knowsim.Trajectory.of(one)}
    hidden = {name: one for name, one in hidden.items() if one.status == "complete"}

    def truth(name, need):
        return [step.get("conditions", {}).get(need) for step in knowsim.Trajectory.of(hidden[name]).steps]

    def shown(name, need, marked):
        return [(bool(one and one["shown"]), turn in marked) for turn, one in enumerate(truth(name, need), 1)]

    keywords = [shown(name, "confused", keyword_turns(one.messages)) for name, one in hidden.items()]
    report("keywords, confused and shown", [(1, keywords)])
    if not (given.analyst or given.config):
        return
    episodes = read({name: one.messages for name, one in hidden.items()}, given)
    for need in NEEDS:
        found = {
            name: marked for name, one in episodes.items() if (marked := needs_in(one, need)) is not None
        }
        report(f"{need} and shown", [(1, [shown(name, need, found[name]) for name in found])])
        if given.needs_only:
            continue
        arose = [
            (one, found[name].get(turn))
            for name in found
            for turn, one in enumerate(truth(name, need), 1)
            if one
        ]
        both = [(one["adapted"], seen["outcome"] == "met") for one, seen in arose if seen]
        print(
            f"  {len(arose)} arose, shown or not; {len(both)} of them were read. Of those, the state has "
            f"{sum(a for a, _ in both)} met and the reading {sum(b for _, b in both)}; "
            f"they agree on {sum(a == b for a, b in both)}."
        )
    for kind in () if given.needs_only else NEED_OF:
        true = {
            (name, f.turn)
            for name in episodes
            for f in failed_turns(hidden[name])
            if f.kind == kind and f.in_words
        }
        marked = {
            (name, f.turn) for name, one in episodes.items() for f in failures_in(one) if f.kind == kind
        }
        print(
            f"{kind}: {len(true)} turns by the state, {len(marked)} by the reading, {len(true & marked)} both"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("against", choices=["eli5", "run"])
    parser.add_argument("source", type=Path)
    parser.add_argument("--analyst")
    parser.add_argument("--config", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/diagnose-benchmark"))
    parser.add_argument("--others", type=int, default=60, help="Dialogues with no signal to draw.")
    parser.add_argument("--needs-only", action="store_true", help="Do not ask `local` about the replies.")
    arguments = parser.parse_args()
    if arguments.needs_only:
        # Those questions are three quarters of its calls.
        SmallReader._replies_to_meet = AsyncMock(return_value=None)
    {"eli5": eli5, "run": run}[arguments.against](arguments)
