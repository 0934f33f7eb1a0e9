"""Which columns of a log hold the prompt and the reply. Where two could, the file is refused."""

import logging
import re
from statistics import fmean

from knowsim._records.transcripts.assembly import DETAILS
from knowsim._util.files import Row, normal_name
from knowsim._util.files.reading import Ambiguous, Reading, header_of
from knowsim._util.files.rows import name_key

MESSAGES = ("messages", "conversations", "conversation", "dialogue", "turns", "chat", "contents")
HISTORY = ("history", "chat_history", "conversation_history", "previous_messages")
PROMPT = (
    "prompt",
    "instruction",
    "user_message",
    "user_input",
    "input",
    "query",
    "question",
    "user",
    "inputs",
    "request",
)
_REPLIES = (
    *(
        "response",
        "completion",
        "output",
        "reply",
        "assistant_message",
        "assistant_response",
        "model_response",
    ),
    *("actual_output", "model_output", "model_outputs", "llm_output", "llm_response", "outputs", "chosen"),
    *("generated_text", "generated_answer", "generation", "prediction", "predict", "model_answer"),
)
# 'answer' is as often a key as a reply, and 'assistant' may hold a name.
RESPONSE = (*_REPLIES, "answer", "assistant")
_REPLY_NAME = re.compile(
    r"(model|llm|ai|bot|chatbot|assistant|agent|gpt\d*|raw|final|actual|new|old|baseline|candidate|filtered)?"
    r"(response|resp|output|completion|reply|generat(ion|ed)|pred(ict(ion|ed)?)?|(?<=.)answer)s?"
    r"(text|answer|response|output)?(\d+|[ab])?"
)
_ABOUT_A_REPLY = re.compile(
    r"comment|note|feedback|reason|rationale|expla|context|passage|source|expected|correct|gold|ideal|title"
)
_MODEL_NAME = re.compile("(chat)?gpt|claude|gemini|gemma|llama|mistral|qwen|deepseek|grok|phi")
_KEY = re.compile(r"\(?[A-J][.)]?|.*\n#### *\S+", re.DOTALL)
_SAMPLE = 200
_log = logging.getLogger("knowsim")


def lists_messages(value: object, *, empty: bool = True) -> bool:
    """In a table, 'conversation' may be an id and 'messages' a count."""
    is_list = isinstance(value, list) or str(value).lstrip().startswith("[")
    return is_list and (empty or value not in ([], "[]"))


def _cells(rows: list[Row], name: str) -> list[str]:
    return ["" if row.value(name) is None else str(row[name]).strip() for row in rows[:_SAMPLE]]


def _words(cells: list[str]) -> float:
    """The mean length in words. Scripts without spaces count two characters to a word."""
    filled = [cell[:2000] for cell in cells if cell]
    return fmean(len(cell.split()) + sum(c > "\u2e7f" for c in cell) / 2 for cell in filled) if filled else 0


def _adds_text(other: list[str], chosen: list[str]) -> bool:
    """Whether a column holds text of its own, and not a number, a letter or an extract of the chosen one."""
    own = [text for text, mine in zip(other, chosen, strict=True) if mine and text not in mine]
    return any(re.search(r"[^\W\d_]{2}", text) for text in own)


def prompt_column(rows: list[Row], reading: Reading) -> tuple[str, ...]:
    names, header = reading.names("prompt", PROMPT), header_of(rows)
    present = [found for name in names if (found := header.find(name))]
    chosen = _cells(rows, present[0]) if present else []
    for other in present[1:]:
        cells = _cells(rows, other)
        # Alpaca's input is added to its instruction, and a question beside a prompt is shown to the judge.
        if normal_name(other) == "input" or not _adds_text(cells, chosen) or _words(cells) < 2:
            continue
        is_template = _words(chosen) < 2 or len(set(chosen)) == 1 < len(set(cells))
        if is_template or normal_name(other) not in ("question", "user", "instruction"):
            raise reading.either("prompt", present[0], other)
    return names


def response_column(rows: list[Row], reading: Reading, *, beside_messages: bool = False) -> tuple[str, ...]:
    names, header = reading.names("response", _REPLIES if beside_messages else RESPONSE), header_of(rows)
    if "response" in reading.named or (column := header.find(names)) is None:
        return names if header.find(names) else ()
    if beside_messages and "messages" in reading.named and len(reading.named) == 1:
        return ()
    chosen = _cells(rows, column)
    spoken_for = {header.find(reading.names(role, usual)) for role, usual in DETAILS.items()}
    spoken_for |= {
        column,
        *(header.find(name) for name in (*PROMPT, *HISTORY, *MESSAGES, *reading.named.values())),
    }
    may_be_key = normal_name(column) == "answer"
    for other in header:
        if other in spoken_for:
            continue
        cells = _cells(rows, other)
        if _REPLY_NAME.fullmatch(name_key(other)):
            is_rival = _adds_text(cells, chosen) or (may_be_key and any(cells) and cells != chosen)
        else:
            is_wordy = may_be_key and _words(chosen) <= 4 and _words(cells) > _words(chosen) + 1
            is_wordy |= may_be_key and bool(_MODEL_NAME.match(name_key(other))) and _words(cells) > 3
            is_rival = is_wordy and not _ABOUT_A_REPLY.search(name_key(other))
        if is_rival:
            raise reading.either("response", column, other)
    if not may_be_key:
        return names
    is_listed = any(isinstance(row.value(column), list) for row in rows)
    if is_listed or header.find(("options", "choices", "a")) or all(map(_KEY.fullmatch, chosen)):
        raise Ambiguous(
            f"{reading.file}: {column!r} looks like an answer key, not an assistant's reply. Name the reply "
            f"with --columns response=COLUMN, or ask these questions with `knowsim iqa`."
        )
    if _words(chosen) <= 4:
        _log.warning(
            "%s: %r is judged as the assistant's reply. Check that it is no answer key.", reading.file, column
        )
    return names
