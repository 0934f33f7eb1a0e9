"""Tell a file's format from its fields."""

import logging
import os
from collections import defaultdict
from pathlib import Path

from knowsim._records.transcripts import chats, halie, published
from knowsim._records.transcripts.messages import CONTENT, ROLE
from knowsim._records.transcripts.transcript import Transcript, number_repeats
from knowsim._util.errors import InputError
from knowsim._util.files import Row, column_names, read_table

_PUBLISHED = (
    (("conversation_history", "anno_llm_responses"), published.mrbench),
    (("qid", "conversation", "student_incorrect_solution"), published.mathdial),
    (("user_queries", "ai_responses"), published.simulatorarena),
    (("first_user_input", "last_model_response"), published.curate),
)
_OWN = (
    ((chats.MESSAGES,), chats.from_message_lists),
    ((ROLE, CONTENT), chats.from_message_rows),
    ((chats.PROMPT, chats.RESPONSE), chats.from_pairs),
)
# These tell a table's header from a title above it.
_HEADINGS = [
    *(name for fields, _ in _PUBLISHED for name in fields),
    *(name for fields, _ in _OWN for names in fields for name in names),
]
_log = logging.getLogger("knowsim")


def read_transcripts(path: str | os.PathLike[str]) -> list[Transcript]:
    """The conversations in a file, or in a folder of HALIE's files."""
    file = Path(path).expanduser()
    if file.is_dir():
        if (events := halie.file_in(file, halie.EVENTS)) is None:
            raise InputError(f"{path}: this is a folder. Name the file of transcripts in it.")
        file = events
    rows = read_table(file, optional=_HEADINGS)
    if halie.is_events(rows[0]) or halie.is_survey(rows[0]):
        return halie.read(file, rows)
    for fields, read_row in _PUBLISHED:
        if all(name in rows[0] for name in fields):
            return number_repeats(transcript for row in rows for transcript in read_row(row))
    rows = chats.unwrapped(rows)
    for columns, read_rows in _OWN:
        if _has(rows[0], columns):
            return _warn_of_stray_text(read_rows(rows), path)
    raise InputError(
        f"{rows[0].where}: found no conversation. Expected 'messages', or 'conversation_id' with 'role' and "
        f"'content', or 'prompt' and 'response'. Found: {', '.join(column_names(rows[:1])[:20])[:300]}."
    )


def _warn_of_stray_text(transcripts: list[Transcript], path: object) -> list[Transcript]:
    """A mistyped rating would otherwise pass for a category of its own."""
    columns: dict[str, list[tuple[str, object]]] = defaultdict(list)
    for one in transcripts:
        given = {name: [value] for name, value in one.labels.items()} | one.extra.get("by_row", {})
        for name, values in given.items():
            columns[name] += [(one.id, value) for value in values]
    for name, cells in columns.items():
        texts = [(owner, value) for owner, value in cells if isinstance(value, str)]
        if texts and 2 * len(texts) <= len(cells):
            owner, text = texts[0]
            _log.warning("%s: %r holds numbers, but %r in conversation %r.", path, name, text[:40], owner)
    return transcripts


def _has(row: Row, columns: tuple[tuple[str, ...], ...]) -> bool:
    if columns == (chats.MESSAGES,):
        # In a table, 'conversation' may be an id and 'messages' a count.
        value = row.value(chats.MESSAGES)
        return isinstance(value, list) or str(value).lstrip().startswith("[")
    return all(row.find(names) is not None for names in columns)
