"""The branches of a fork, side by side."""

from collections import defaultdict
from itertools import islice

from knowsim._records import Episode, Store
from knowsim._runner.results import Findings, Table
from knowsim._suites.fork.branches import ORIGINAL
from knowsim._util.stats import paired_difference

_MOST_SHOWN, _MOST_CHARACTERS = 6, 160


def compare_branches(store: Store) -> Findings:
    # Branch → the episode and turn that it left from → its repeats.
    branches: dict[str, dict[str, list[Episode]]] = defaultdict(lambda: defaultdict(list))
    for head in store.episodes(full=False):
        if head.status == "complete":
            branches[head.assistant][head.case.rpartition("/")[0]].append(head)
    originals = branches.pop(ORIGINAL, {})
    if len(originals) != 1:
        rows = [_against(name, points, originals) for name, points in sorted(branches.items())]
        title = "Reward from the fork on, less the original's (95% intervals, where there are enough topics)"
        return {"tables": [{"title": title, "rows": rows}], "warnings": []}
    [(point, heads)] = originals.items()
    firsts = [
        min(one[point], key=lambda head: head.case) for _, one in sorted(branches.items()) if one[point]
    ]
    shown = [episode for head in [*heads, *firsts] if (episode := store.episode(head.id))]
    turn = shown[0].details["fork"]["turn"]
    said = [_exchange(episode, turn) for episode in shown]
    last = max(len(episode.details["steps"]) for episode in shown)
    course = [
        {"turn": number} | {one.assistant: _outcome(one, number) for one in islice(shown, _MOST_SHOWN)}
        for number in range(turn, last + 1)
    ]
    tables: list[Table] = [
        {"title": f"Turn {turn}", "rows": said},
        {"title": "What the learner gained", "rows": course},
    ]
    return {"tables": tables, "warnings": []}


def _against(
    name: str, points: dict[str, list[Episode]], originals: dict[str, list[Episode]]
) -> dict[str, object]:
    pairs = [(one, originals[point][0]) for point in points if point in originals for one in points[point]]
    ours, theirs = ([pair[side].metrics["reward_from_fork"] for pair in pairs] for side in (0, 1))
    gap = paired_difference(ours, theirs, [one.cluster for one, _ in pairs])
    return {"branch": name, "n": gap.n, "difference": {"mean": gap.mean, "low": gap.low, "high": gap.high}}


def _exchange(episode: Episode, turn: int) -> dict[str, str]:
    user, reply = (" ".join(one["content"].split()) for one in episode.messages[2 * turn - 2 : 2 * turn])
    return {"branch": episode.assistant, "episode": episode.id, "user": _short(user), "reply": _short(reply)}


def _short(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"


def _outcome(episode: Episode, turn: int) -> str:
    if turn > len(steps := episode.details["steps"]):
        return ""
    step = steps[turn - 1]
    notes = [f"+{len(step['rose'])}", *["overloaded"] * step["overloaded"]]
    notes += [
        f"{key} {label}" for key, label in step["labels"]["beliefs"].items() if label != "not_addressed"
    ]
    if turn == len(steps) and episode.details.get("stop_reason") not in (None, "turn_cap"):
        notes.append(f"stop: {episode.details['stop_reason'].replace('_', ' ')}")
    return ", ".join(notes)
