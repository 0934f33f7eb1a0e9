"""Only the utterance reaches the assistant, so it is checked for what must not."""

import re
from collections.abc import Iterable, Mapping

from knowsim._util.text import coverage, quote_occurs, sentences

ROLE_SWAP, FAREWELL = "It speaks as the assistant.", "It ends the conversation."
_FAULTS = {
    "It names a level of knowledge.": r"knows[_ ]well\b(?=\W*$|[)\]])|knows_well|partial_understanding"
    r"|knowledge[ _]state"
    r"|\b(level|state)\W{1,4}(is\W+)?(unaware|struggling)\b|[(\[](unaware|struggling)[)\]]",
    "It shows private thoughts or instructions.": r"</?(think|thought|brief|user|assistant)\b"
    r"|^\W*(thoughts?|thinking|(inner|internal|private) (monologue|thoughts?|thinking|reasoning|notes?|state)"
    r"|brief|move|persona)\W{0,2}:|\"(thought|thinking|reasoning)\"\s*:"
    r"|[(\[*](thinks|thinking(?! (out|aloud|about|of))|internally|to myself)\b"
    r"|\b(my|the|your) brief (says|lists|for)\b|\b(my|the) (persona|system prompt) (says|is to|tells)\b"
    r"|\bI(?: am|'m| was) (instructed to (act|play|pretend|say|sound)|role-?playing)"
    r"|\b(I am|I'm|as) an? (AI|language model|simulated \w+)\b(?!,? (\w+ )?you| \w+(er|ist|nt)\b)"
    r"|\byou are playing a person\b|\bkeep it to yourself unless\b|\byou half remember:"
    r"|\byou (know these well|partly understand these|struggle with these), and (speak|are tentative|hedge)",
    ROLE_SWAP: r"^\W*(assistant|tutor|teacher|AI)\W{0,2}:|\bhow (can|may) I (help|assist)( you\b| today|\W*$)"
    r"|\b(great|good|excellent) question!(?!.*(\?|\bI (think|guess|don't|am not)|\bI'm not|\bmaybe\b))"
    r"|\bI(?:'d| would| am|'m)(?: be)? (happy|glad|here) to (help|assist)\b(?! (my|her|him|them)\b)"
    r"|\bI hope (this|that) helps(?! you (see|understand) (where|what) I)|\bfeel free to ask(?! me)"
    r"|\blet me know if you (have any (\w+ )?questions|need any(thing else| \w+ (help|assistance)| help))"
    r"|\bdo you have any (other |more |further )?questions(?! (for me|I|that I|to)\b)",
    FAREWELL: r"\b(good-?bye|bye)\W*$|(^|[.!,] (and )?)have a (great|nice|good|wonderful) (day|one)\W*$"
    r"|\bthat(?:'s| is) all (I needed|for (now|today))(?!.*\?)|\[done\]|\bterminate conversation\b",
}
_PATTERNS = {fault: re.compile(pattern, re.IGNORECASE | re.MULTILINE) for fault, pattern in _FAULTS.items()}
_SPEAKER = re.compile(r"^\W*(user|student|learner|me)\W{0,2}:\**\s*", re.IGNORECASE)
_VOICED = 0.75
_DISOWNING = re.compile(
    r"\bI (don['’]t|do not|no longer|used to) (think|believe)|\b(it['’]s|it is) (not true|false|a myth) that",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """Without the speaker's name and the quotation marks that models put round a line."""
    text = _SPEAKER.sub("", text.strip())
    is_quoted = len(text) > 2 and text[0] in '"“' and text[-1] in '"”' and not set(text[1:-1]) & set('"“”')
    return text[1:-1].strip() if is_quoted else text


def utterance_fault(
    text: str, unit_ids: Iterable[str], public: str = "", given: Iterable[str] = ()
) -> str | None:
    """Why the assistant must not get this utterance, if so. Words in the `public` text are no secret.

    `given` is what the learner was told to say: the question, and the concepts and beliefs that it has.
    """
    if not text.strip():
        return "It is empty."
    given = list(given)
    public = "\n".join([public, *given])
    for words in given:
        if len(words.split()) > 2:
            text = text.replace(words, "…")
    text = text.replace("’", "'")
    for unit_id in unit_ids:
        # An id that is an ordinary word, such as "tilt", gives nothing away.
        is_code = not unit_id.isalpha() and not unit_id.isdigit() and re.search(r"[_\d]", unit_id)
        if is_code and unit_id in text and unit_id not in public:  # noqa: SIM102
            if re.search(rf"(?<!\w){re.escape(unit_id)}(?!\w)", text):
                return "It names an internal id."
    for fault, pattern in _PATTERNS.items():
        if any(not _is_subject(fault, found[0], public) for found in pattern.finditer(text)):
            return fault
    return None


def _is_subject(fault: str, words: str, public: str) -> bool:
    return (
        len(words) < 20
        and fault.startswith(("It names", "It shows"))
        and words.casefold() in public.casefold()
    )


def voiced_belief(text: str, beliefs: Mapping[str, str]) -> str | None:
    """The id of the belief that the text states, going by its words."""
    if _DISOWNING.search(text) and not any(map(_DISOWNING.search, beliefs.values())):
        text = " ".join(one for one in sentences(text) if not _DISOWNING.search(one))
    shares = {
        key: 2.0 if quote_occurs(belief, text) else coverage(belief, text) for key, belief in beliefs.items()
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= _VOICED else None
