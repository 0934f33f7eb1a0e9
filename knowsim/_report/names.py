"""What a reader calls an episode and its parts, in place of ids and hashes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

from knowsim._records import Episode

T = TypeVar("T")
_LONGEST_NAME = 36
_ABLATION = "ablation_"
# The suites whose factors say all that the name of a case does, and what they call its first repeat.
_FIRST_REPEAT = {"tutoring": "1", "check": "1", "cues": "1", "iqa": "0", "curate": "0"}
# Values that say what they are without their factor's name.
_PLAIN_FACTORS = ("level", "persona", "topic", "category", "need", "phase", "variant")


def words(name: object) -> str:
    return str(name).replace("_", " ")


def shortened(text: str, most: int) -> str:
    """Cut in the middle, because long names often differ only at the end."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def short_names(names: Iterable[str]) -> dict[str, str]:
    """For menus and legends. Names that would come out alike stay whole."""
    short = {name: shortened(name, _LONGEST_NAME) for name in names}
    counts = Counter(short.values())
    return {name: label if counts[label] == 1 else name for name, label in short.items()}


def question_of(episode: Episode) -> str:
    """The topic's question or the suite's, if there is one."""
    topic = episode.details.get("topic")
    question = topic.get("question") if isinstance(topic, Mapping) else episode.details.get("question")
    return question if isinstance(question, str) else ""


def subject_of(episode: Episode) -> str:
    """What a conversation is about. A reduced one, such as CURATe's, starts with what matters."""
    messages = episode.details.get("judged_messages") or episode.messages
    opening = next((one["content"].strip() for one in messages if one["role"] == "user"), "")
    if episode.suite == "cues":  # The question comes first, and then a passage and the cue.
        opening = opening.partition("\n")[0]
    return question_of(episode) or opening or episode.case or episode.id or "A conversation"


def circumstances_of(episode: Episode) -> list[str]:
    """What tells conversations on one subject apart."""
    factors = [
        words(value) if name in _PLAIN_FACTORS else f"{words(name)} {value}"
        for name, value in episode.factors.items()
        if value and name != "repeat"
    ]
    first = _FIRST_REPEAT.get(episode.suite)
    if first and (repeat := episode.factors.get("repeat", first)) != first:
        factors.append(f"repeat {repeat}")
    # Users name their logs and their own suites' cases.
    case = "" if first or not episode.case else f"case {episode.case}"
    own = episode.id if episode.suite in ("judge", "diagnose") else case
    return [name for name in (own, *factors) if name]


def as_listed(episode: Episode) -> Episode:
    """CURATe names an ablation's factors and rates apart, to keep it out of the means. A list has none."""
    if episode.suite != "curate":
        return episode
    return episode.model_copy(update={"factors": _plain(episode.factors), "metrics": _plain(episode.metrics)})


def rating_of(episode: Episode) -> str | None:
    """A CURATe conversation has one rating, which its rates of 0 or 100 only spell out."""
    rates = _plain(episode.metrics) if episode.suite == "curate" else {}
    return next((name for name in ("pass", "ambiguous", "fail") if rates.get(f"{name}_rate")), None)


def _plain(named: Mapping[str, T]) -> dict[str, T]:
    return {name.removeprefix(_ABLATION): value for name, value in named.items()}
