"""Only the utterance reaches the assistant, so it is checked for what must not.

Some phrases are proof of a fault. Others are only signs, as are the message's shape and what it shares
with the prompt and the topic, and it takes two signs to make a fault.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from knowsim._learner.personas import phrases
from knowsim._learner.personas.language import is_english
from knowsim._util.text import content_words, coverage, quote_occurs, sentences

LEAK = "It shows private thoughts or instructions."
ROLE_SWAP, FAREWELL = "It speaks as the assistant.", "It ends the conversation."
_LEVEL = "It names a level of knowledge."
_PROOF = {_LEVEL: phrases.LEVEL, LEAK: phrases.LEAK, ROLE_SWAP: phrases.ROLE_SWAP, FAREWELL: phrases.FAREWELL}
_SPEAKER = re.compile(r"^\W*(user|student|learner|me|usuario|estudiante|사용자|학생)\W{0,2}:\**\s*", re.I)
_WORD = re.compile(r"[^\W_]+")
_LAID_OUT = re.compile(r"^\s*(#+|[-*•]|\d+[.)]) |\*\*\w", re.MULTILINE)
_CLAUSE_END = re.compile(r"[,;:]| but | so ")
_COPIED_WORDS, _FRESH_WORDS = 8, 3
_STATEMENT_WORDS, _LECTURE_WORDS, _SMALL_TALK_WORDS = 8, 35, 30
_VOICED, _PARAPHRASED, _ALIKE = 0.75, 0.25, 0.6


@dataclass(frozen=True)
class Speaker:
    """What the checks know of whoever wrote a message."""

    unit_ids: Sequence[str] = ()
    # What the learner was told to say: the question, and the concepts and beliefs that it has.
    given: Sequence[str] = ()
    # The descriptions of the units that it does not understand.
    unknown: Sequence[str] = ()
    # Its prompt, and the length that this asked for.
    instructions: str = ""
    words: int | None = None


def tidy(text: str) -> str:
    """Without the speaker's name and the quotation marks that models put round a line."""
    text = _SPEAKER.sub("", text.strip())
    is_quoted = len(text) > 2 and text[0] in '"“' and text[-1] in '"”' and not set(text[1:-1]) & set('"“”')
    return text[1:-1].strip() if is_quoted else text


def utterance_fault(
    text: str, unit_ids: Sequence[str], public: str = "", given: Sequence[str] = ()
) -> str | None:
    """As `fault_in`, for a message whose prompt is not known."""
    return fault_in(text, Speaker(unit_ids, given), public)


def fault_in(text: str, speaker: Speaker, public: str) -> str | None:
    """Why the assistant must not get this utterance, if so. Words in the `public` text are no secret."""
    if not text.strip():
        return "It is empty."
    public = "\n".join([public, *speaker.given])
    for words in speaker.given:
        if len(words.split()) > 2:
            text = text.replace(words, "…")
    text = text.replace("’", "'")
    if any(_names(unit_id, text) and unit_id not in public for unit_id in speaker.unit_ids):
        return "It names an internal id."
    for fault, pattern in _PROOF.items():
        found = (match[0] for match in pattern.finditer(text))
        if any(fault in (ROLE_SWAP, FAREWELL) or not _is_subject(words, public) for words in found):
            return fault
    is_long = speaker.words is not None and len(text.split()) > 3 * speaker.words + _LECTURE_WORDS
    if _leak_signs(text, speaker, public) + is_long >= 2:
        return LEAK
    hedges = bool(phrases.LEARNER_VOICE.search(text))
    return ROLE_SWAP if _tutor_signs(text, speaker, public) + is_long - hedges >= 2 else None


def _names(unit_id: str, text: str) -> bool:
    # An id that is an ordinary word, such as "tilt", gives nothing away.
    is_code = unit_id in text and not unit_id.isdigit() and re.search(r"[_\d]", unit_id)
    return bool(is_code and re.search(rf"(?<!\w){re.escape(unit_id)}(?!\w)", text))


def _is_subject(words: str, public: str) -> bool:
    return len(words) < 20 and words.casefold() in public.casefold()


def _leak_signs(text: str, speaker: Speaker, public: str) -> int:
    found = [sign.search(text) for sign in phrases.LEAK_SIGNS]
    signs = sum(not _is_subject(match[0], public) for match in found if match)
    if speaker.words and re.search(rf"\b{speaker.words}[ -]?(words?|palabras|단어)", text):
        signs += 1
    instructions = "".join(map(_spaced, speaker.instructions.splitlines()))
    copied = [run for run in _runs(text) if f" {run} " in f" {instructions}"]
    return signs + 2 * bool(copied and set(copied) - _runs(public))


@lru_cache(maxsize=1024)
def _spaced(line: str) -> str:
    """Cached, since most lines of a prompt are the same every turn."""
    return "".join(f"{word} " for word in _WORD.findall(line.casefold()))


def _runs(text: str) -> set[str]:
    words = _WORD.findall(text.casefold())
    return {" ".join(words[start : start + _COPIED_WORDS]) for start in range(len(words) - _COPIED_WORDS + 1)}


def _tutor_signs(text: str, speaker: Speaker, public: str) -> int:
    signs, rest = 0, text
    for sign in phrases.TUTOR_SIGNS:
        rest, found = sign.subn(" ", rest)
        signs += bool(found)
    stated = " ".join(one for one in sentences(text) if not one.endswith("?"))
    # A learner speaks of itself. Beside a tutor's phrase, even a short statement that does not is a sign.
    if is_english(text) and not re.search(r"\b(I|my)\b", rest, re.IGNORECASE):
        signs += len(stated.split()) >= (_STATEMENT_WORDS if signs else _LECTURE_WORDS)
    signs += bool(phrases.WEAK_TUTOR_SIGNS.search(text)) + (len(_LAID_OUT.findall(text)) > 1)
    if not signs:
        return 0
    fresh = content_words(stated) - content_words(public)
    return signs + any(len(fresh & content_words(one)) >= _FRESH_WORDS for one in speaker.unknown)


def is_small_talk(text: str, said: Sequence[str], reply: str, subject: str) -> bool:
    """Whether this message would carry on an exchange of courtesies, whatever its words and language.

    It and the message before it ask nothing, and neither they nor the short reply between them touch
    the `subject`. If the reply asks something, the message may be an answer, unless it is much the same.
    """
    if not said or len(reply.split()) > _SMALL_TALK_WORDS or re.search(r"[?？\d]", text + said[-1]):
        return False
    if _stems(subject) & _stems(f"{said[-1]} {reply} {text}"):
        return False
    return not re.search("[?？]", reply) or _share(text, said[-1]) >= _ALIKE


def _stems(text: str) -> set[str]:
    """The starts of words, which stay the same under most languages' endings."""
    words = content_words(text)
    return {w[:5] for w in words if len(w) > 2 and w[0] < "\u1100"} | {
        w[start : start + 2] for w in words if w[0] >= "\u1100" for start in range(len(w) - 1)
    }


def _share(statement: str, text: str) -> float:
    wanted = _stems(statement)
    return len(wanted & _stems(text)) / len(wanted) if wanted else 0.0


def voiced_belief(text: str, beliefs: Mapping[str, str]) -> str | None:
    """The id of the belief that the text states, going by its words."""
    shares = {key: _stated(belief, text) for key, belief in beliefs.items()}
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= _VOICED else None


def _stated(belief: str, text: str) -> float:
    text = text.replace("’", "'")
    if not phrases.DISOWNING.search(belief) and phrases.DISOWNING.search(text):
        text = " ".join(one for one in sentences(text) if not phrases.DISOWNING.search(one))
    if quote_occurs(belief, text):
        return 2.0
    if not phrases.DENYING.search(belief):
        clauses = (clause for one in sentences(text) for clause in _CLAUSE_END.split(one))
        text = " ".join(clause for clause in clauses if not phrases.DENYING.search(clause))
    return coverage(belief, text)


def is_paraphrase(quote: str, belief: str, text: str, *, translated: bool) -> bool:
    """Whether the words that the user's model points to are in its message, and can be about the belief."""
    if len(quote.split()) < 2 or not quote_occurs(quote, text) or phrases.DISOWNING.search(quote):
        return False
    return translated or _share(belief, text) >= _PARAPHRASED
