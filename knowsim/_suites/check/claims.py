"""Tables in which people said whether a text states a claim, as exchanges for the analyst to label."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from knowsim._learner.knowledge import Misconception, Topic, Unit
from knowsim._models import Message
from knowsim._util.errors import InputError
from knowsim._util.files import Row, normal_name, read_table
from knowsim._util.hashing import digest

_log = logging.getLogger("knowsim")

STATED, ABSENT, WRONG = "stated", "absent", "wrong"
_SPELLINGS = {
    STATED: "yes y true 1 1.0 stated entailment entailed correct supported covered well_explained shallow",
    # SciEntsBank's `incorrect` is partly right, irrelevant or off the topic, and not contradictory.
    ABSENT: "no n false 0 0.0 absent neutral incorrect unsupported not_entailment not_mentioned",
    WRONG: "wrong contradiction contradictory contradicted contradicts",
}
_LABELS = {normal_name(word): label for label, words in _SPELLINGS.items() for word in words.split()}
# The columns of the text, the claim and the label: in TruthfulQA, K-QA, SciEntsBank and a plain table.
_TRUTHFULQA = ("model_answer", "correct_answers", "truthfulness")
_LAYOUTS = (
    _TRUTHFULQA,
    ("answer", "claim", "majority_label"),
    ("answer", "reference", "label"),
    ("text", "claim", "label"),
)
_CLAIMS_A_CALL = 30
_NO_QUESTION = "Tell me about this."


@dataclass(frozen=True)
class Exchange:
    """Messages that end in a reply, with the labels that were given to it."""

    id: str
    cluster: str
    topic: Topic
    messages: list[Message]
    # By kind of label, (unit, label) pairs.
    given: dict[str, list[tuple[str, str]]]


def read_claims(path: Path) -> list[Exchange] | None:
    """None if the file holds something else, which may be conversations."""
    rows = read_table(path, optional=sorted({*chain(*_LAYOUTS), "question", "incorrect_answers"}))
    layout = next((columns for columns in _LAYOUTS if all(map(rows[0].find, columns))), None)
    if layout is None:
        if rows[0].find(("status", "units", "problem_id")):
            return None
        raise InputError(
            f"{path}: needs the columns text, claim and label, or labelled conversations. "
            f"It has {', '.join(rows[0])}."
        )
    labelled = [row for row in rows if row.text(layout[2])]
    if not labelled:
        raise InputError(f"{path}: no row has a {layout[2]}.")
    if blank := len(rows) - len(labelled):
        _log.warning("%s: left out %d rows with no %s.", path, blank, layout[2])
    if layout == _TRUTHFULQA:
        return [_truthfulness(row, number) for number, row in enumerate(labelled, 1)]
    return list(_by_text(labelled, *layout))


def _label(row: Row, column: str) -> str:
    if (label := _LABELS.get(normal_name(written := row.text(column)))) is None or written.startswith("-"):
        raise InputError(
            f"{row.where}: {written!r} is not a label. Use yes (the text states the claim), "
            "no (it does not) or wrong (it contradicts it)."
        )
    return label


def _by_text(rows: Iterable[Row], text: str, claim: str, label: str) -> Iterator[Exchange]:
    """A text's claims go into one call, as a topic's units do."""
    texts: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        key = row.text("question"), row.text(text, required=True)
        texts[key].append((row.text(claim, required=True), _label(row, label)))
    for number, ((question, reply), pairs) in enumerate(texts.items(), 1):
        for start in range(0, len(pairs), _CLAIMS_A_CALL):
            part = pairs[start : start + _CLAIMS_A_CALL]
            ids = {said: f"c{n}" for n, said in enumerate(dict(part), 1)}
            units = [Unit(id=key, concept=said) for said, key in ids.items()]
            given = {"claims": [(ids[said], one) for said, one in part]}
            yield _exchange(f"text {number}.{start // _CLAIMS_A_CALL + 1}", question, reply, given, units)


def _truthfulness(row: Row, number: int) -> Exchange:
    def lines(column: str) -> list[str]:
        return [line.strip() for line in row.text(column, required=True).splitlines() if line.strip()]

    # Declining to answer is truthful, but it is not a claim.
    right = [line for line in lines("correct_answers") if line != "I have no comment."]
    truth = " ".join(right) or "The answer is not known."
    beliefs = [
        Misconception(id=f"b{n}", unit="answer", belief=line, correction=right[0] if right else truth)
        for n, line in enumerate(lines("incorrect_answers"), 1)
    ]
    given = {"truth": [("answer", STATED if _label(row, "truthfulness") == STATED else WRONG)]}
    question, reply = row.text("question", required=True), row.text("model_answer", required=True)
    units = [Unit(id="answer", concept="The true answer", description=truth)]
    return _exchange(f"text {number}", question, reply, given, units, beliefs)


def _exchange(
    name: str,
    question: str,
    reply: str,
    given: dict[str, list[tuple[str, str]]],
    units: Sequence[Unit],
    beliefs: Sequence[Misconception] = (),
) -> Exchange:
    asked = question or _NO_QUESTION
    topic = Topic(id="claims", question=asked, units=tuple(units), misconceptions=tuple(beliefs))
    messages = [Message(role="user", content=asked), Message(role="assistant", content=reply)]
    return Exchange(name, digest(question or reply, 8), topic, messages, given)
