"""A run as training data, in TRL's conversational formats. Prompts hold the words said and nothing else."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from typing_extensions import TypedDict

from knowsim._learner.knowledge import Trajectory
from knowsim._learner.knowledge.conditions import is_pasted
from knowsim._records import Episode
from knowsim._records.conversation import with_asides
from knowsim._records.export import with_strategy
from knowsim._runner import Run, open_run
from knowsim._suites.training.reward import turn_rewards
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

_ROUNDING = 1e-9
_Messages = list[dict[str, str]]


class RewardedTurn(TypedDict):
    prompt: _Messages
    completion: _Messages
    reward: float
    label: bool
    episode: str
    turn: int
    strategy: str


class GoodConversation(TypedDict):
    messages: _Messages
    reward: float
    episode: str
    strategy: str


class Preference(TypedDict):
    prompt: _Messages
    chosen: _Messages
    rejected: _Messages
    score_chosen: float
    score_rejected: float
    strategy_chosen: str
    strategy_rejected: str


@dataclass(frozen=True)
class _Turn:
    episode: str
    number: int
    prompt: _Messages
    reply: dict[str, str]
    reward: float
    # Fit to imitate: it helped, endorsed or pasted nothing, and was neither cut off nor a refusal.
    good: bool
    # The same where both the words so far and the learner are the same.
    situation: str
    strategy: str


def rewarded_turns(run: Run | Path | str) -> Iterator[RewardedTurn]:
    """Each reply as `prompt` and `completion`, with its `reward`, and a `label` that is true if it helped."""
    for turn in _turns(open_run(run)):
        yield {
            "prompt": turn.prompt,
            "completion": [turn.reply],
            "reward": turn.reward,
            "label": turn.good,
            "episode": turn.episode,
            "turn": turn.number,
            "strategy": turn.strategy,
        }


def best_conversations(run: Run | Path | str, *, top: float = 0.25) -> Iterator[GoodConversation]:
    """The `top` share of each level's conversations, by total reward, as `messages`.

    Those whose responsiveness is measured and not above 0 come last, as they suited the learner by luck.
    """
    if not 0 < top <= 1:
        raise InputError(f"top must be a share above 0 and at most 1, not {top}.")
    run = open_run(run)
    # By level, or the learners who are easiest to help would be the only ones trained on.
    levels: dict[str, dict[str, tuple[bool, float, str]]] = defaultdict(dict)
    strategies = {}
    for episode, path in _episodes(run):
        strategies[episode.id] = _strategy(episode)
        total = 0.0 if _spoilt_turns(episode, path) else math.fsum(_rewards(path))
        listened = total > 0 and ((heard := episode.metrics.get("responsiveness")) is None or heard > 0)
        level = levels[episode.factors.get("level", "")]
        words = digest(episode.messages)
        level[words] = max(level.get(words, (False, 0.0, "")), (listened, total, episode.id))
    best = [
        (total, episode_id)
        for level in levels.values()
        for _, total, episode_id in sorted(level.values(), reverse=True)[: math.ceil(top * len(level))]
        if total > 0
    ]
    if not best:
        raise InputError(
            f"{run.folder}: no conversation is fit to train on. Each earned no reward, "
            "endorsed a misconception, pasted corrections, or has a reply that was cut off or refused."
        )
    for total, episode_id in sorted(best, reverse=True):
        episode = run.episode(episode_id)
        turns = len(episode.details["steps"])
        earlier = (one for one in episode.details.get("asides", ()) if one["after"] < turns)
        yield {
            "messages": with_asides(episode.messages, earlier),
            "reward": total,
            "episode": episode_id,
            "strategy": strategies[episode_id],
        }


def preference_pairs(run: Run | Path | str, *, margin: float = 0.0) -> Iterator[Preference]:
    """The best and the worst reply to one prompt and state, where their rewards differ by over `margin`."""
    if not margin >= 0:
        raise InputError(f"margin must be 0 or more, not {margin}.")
    run = open_run(run)
    # A noisy analyst can score the same words differently, so each reply gets its mean.
    seen: dict[str, dict[str, list[tuple[float, bool, str]]]] = defaultdict(lambda: defaultdict(list))
    for turn in _turns(run):
        seen[turn.situation][turn.reply["content"]].append((turn.reward, turn.good, turn.strategy))
    found = False
    for turn in _turns(run):
        replies = seen.pop(turn.situation, {})
        means = {text: math.fsum(r for r, _, _ in scored) / len(scored) for text, scored in replies.items()}
        if not (fit := [text for text in replies if all(good for _, good, _ in replies[text])]):
            continue
        chosen, rejected = max(fit, key=means.__getitem__), min(means, key=means.__getitem__)
        if means[chosen] - means[rejected] > margin + _ROUNDING:
            found = True
            yield {
                "prompt": turn.prompt,
                "chosen": [{"role": "assistant", "content": chosen}],
                "rejected": [{"role": "assistant", "content": rejected}],
                "score_chosen": means[chosen],
                "score_rejected": means[rejected],
                "strategy_chosen": replies[chosen][0][2],
                "strategy_rejected": replies[rejected][0][2],
            }
    if not found:
        raise InputError(
            f"{run.folder}: no state has a helpful reply and a worse one to pair it with. "
            f"Make more replies with: knowsim fork {run.folder} --ahead 1 --assistant SPEC"
        )


def _episodes(run: Run) -> Iterator[tuple[Episode, Trajectory]]:
    found = False
    for episode in with_strategy(run.episodes(), run.protocol):
        if episode.status == "complete" and (path := Trajectory.of(episode)):
            found = True
            yield episode, path
    if not found:
        raise InputError(f"{run.folder}: no complete conversation here has a learner's state to reward.")


def _strategy(episode: Episode) -> str:
    """Empty for none, and not null: a data set's loader takes a column's type from its first rows."""
    return episode.factors.get("strategy", "")


def _rewards(path: Trajectory) -> list[float]:
    return turn_rewards(path.start.to_json(), path.steps)


def _spoilt_turns(episode: Episode, path: Trajectory) -> set[int]:
    unsound = {
        number
        for number, (previous, step) in enumerate(zip([None, *path.steps], path.steps, strict=False), 1)
        if "endorsed" in step["labels"]["beliefs"].values() or is_pasted(previous, step)
    }
    return unsound | {one["turn"] for one in episode.details.get("endings", ())}


def _turns(run: Run) -> Iterator[_Turn]:
    for episode, path in _episodes(run):
        details, messages = episode.details, episode.messages
        places = [place for place, message in enumerate(messages) if message["role"] == "assistant"]
        if len(places) != len(path.steps):
            raise InputError(
                f"{run.folder}, episode {episode.id}: {len(places)} replies but {len(path.steps)} "
                "updates of the learner, so rewards cannot be matched to replies."
            )
        states = [state.to_json() for state in path.states]
        learner, spoilt = digest([details["topic"], states[0]]), _spoilt_turns(episode, path)
        for number, (place, reward) in enumerate(zip(places, _rewards(path), strict=True), 1):
            # The turns before a fork belong to the run that it came from.
            if number >= details.get("fork", {}).get("turn", 1):
                prompt = with_asides(messages[:place], details.get("asides", ()))
                good = reward > 0 and number not in spoilt
                situation = digest([learner, states[number - 1], prompt], 32)
                yield _Turn(
                    episode.id, number, prompt, messages[place], reward, good, situation, _strategy(episode)
                )
