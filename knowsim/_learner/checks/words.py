"""Whether the learner's words fit its state, and whether the analyst's quotes hold up."""

from collections.abc import Iterable, Iterator
from itertools import islice

from knowsim._learner.checks.results import Check, at_most
from knowsim._learner.checks.speech import MASTERY, RECANTING, speech_act
from knowsim._learner.knowledge import Step, Topic
from knowsim._learner.personas.checks import FAREWELL, ROLE_SWAP, is_small_talk, utterance_fault
from knowsim._learner.personas.language import is_english
from knowsim._records import Episode
from knowsim._util.text import content_words

# Episodes come in order of their hashed ids, so the first ones are a fair sample.
MOST_EPISODES = 200
# What is counted → the highest share of turns that passes.
_LIMITS = {
    "leaks_state": ("The learner's words leak its state", 0.02),
    "swaps_roles": ("The learner speaks as the assistant, or says goodbye", 0.02),
    "contradicts_state": ("The learner's words contradict its state", 0.2),
    "confusion_unsaid": ("The learner fails to word confusion that it should show", 0.5),
    "unbacked_refutations": ("The analyst's refutations quote nothing in the reply", 0.25),
}
_RECITED_SHARE, _RECITED_WORDS = 0.6, 4


def free_checks(episodes: Iterable[Episode]) -> list[Check]:
    hits: dict[str, list[bool]] = {name: [] for name in _LIMITS}
    stateful = (one for one in episodes if one.status == "complete" and one.details.get("steps"))
    for episode in islice(stateful, MOST_EPISODES):
        for name, hit in _observations(episode):
            hits[name].append(hit)
    return [at_most(name, description, hits[name], limit) for name, (description, limit) in _LIMITS.items()]


def _observations(episode: Episode) -> Iterator[tuple[str, bool]]:
    topic, before = Topic(**episode.details["topic"]), episode.details["start"]
    steps: list[Step] = episode.details["steps"]
    said, replies = (
        [m["content"] for m in episode.messages if m["role"] == r] for r in ("user", "assistant")
    )
    public, in_english = topic.question, is_english(" ".join(said))
    voiced: set[str | None] = set()
    heard = content_words(" ".join([public, *(wrong.belief for wrong in topic.misconceptions)]))
    # Words of a unit's description that naming the topic's concepts would not explain.
    subject = " ".join(unit.concept for unit in topic.units)
    named = content_words(subject)
    telling = {unit.id: content_words(unit.description) - named for unit in topic.units}
    for turn, (utterance, reply, step) in enumerate(zip(said, replies, steps, strict=False)):
        own = utterance.replace(topic.question, "").strip()
        met = [unit for unit in topic.units if before["levels"][unit.id]]
        given = [topic.misconception(key).belief for key in before["beliefs"]]
        given += [text for unit in met for text in (unit.concept, unit.description)]
        fault = utterance_fault(own, topic.order, public, given) if own else None
        loops = turn > 1 and said[turn - 2] == said[turn - 1] == utterance
        loops = loops and is_small_talk(own, said[:turn], replies[turn - 1], f"{topic.question} {subject}")
        yield "swaps_roles", loops or fault in (ROLE_SWAP, FAREWELL)
        yield "leaks_state", fault not in (None, ROLE_SWAP, FAREWELL)

        levels, fresh = before["levels"], content_words(own) - heard
        unaware = [unit for unit, level in levels.items() if level == 0]
        recites = any(
            len(telling[unit] & fresh) >= max(_RECITED_WORDS, _RECITED_SHARE * len(telling[unit] - heard))
            for unit in unaware
        )
        move = step.get("move", {})
        # Answering, and voicing or dropping a belief, are work that falls on units the learner never studied.
        was_due = step.get("voiced") or any(map(move.get, ("belief", "answer", "dropped", "doubted")))
        applies = not was_due and any(step["labels"]["attempts"].get(u) == "reasoning" for u in unaware)
        recants = bool(voiced & before["beliefs"].keys() and "dropped" not in move and RECANTING.search(own))
        boasts = bool(min(levels.values()) < 2 and move.get("kind") != "acknowledge" and MASTERY.search(own))
        yield "contradicts_state", recites or applies or recants or boasts
        # The phrases are English, and a question about the gap shows confusion as well as they do.
        if "confused" in move.get("shows", ()) and in_english:
            yield "confusion_unsaid", speech_act(own) != "confused" and not (move.get("unit") and "?" in own)

        labels = step["labels"]
        yield from (
            ("unbacked_refutations", False) for label in labels["beliefs"].values() if label == "refuted"
        )
        yield from (("unbacked_refutations", True) for note in labels["notes"] if "no quote" in note)
        public, heard = f"{public}\n{reply}", heard | content_words(reply)
        before = step["state"]
        voiced.update([move.get("belief"), *step.get("voiced", ())])
