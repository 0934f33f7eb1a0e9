"""From a name or a path to topics."""

import logging
import os
from collections.abc import Iterable
from functools import cache, partial
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.entries import Entry, by_id, select, split_selection
from knowsim._learner.topics.published import Published, is_graph_file, is_published_folder
from knowsim._learner.topics.questions import QUESTION
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, check_version, normal_name, read_document, read_records, validate

Source = str | os.PathLike[str] | Topic
FORMAT_VERSION = 2
_LINES = (".jsonl", ".ndjson")
_SUFFIXES = (".yaml", ".yml", ".json", *_LINES)
_log = logging.getLogger("knowsim")


def load_topics(source: Source | Iterable[Source]) -> list[Topic]:
    """The topics in a source, or in several.

    A source is a built-in topic's name, a domain, `all`, a YAML or JSON file, a folder of such
    files, or the published KnowSim data. `SOURCE#id,id` picks some of its topics.
    """
    return [entry.load() for entry in find_topics(source)]


def load_topic(source: Source) -> Topic:
    """The one topic in a source."""
    entries = find_topics(source)
    if len(entries) > 1:
        raise InputError(f"{source} holds {len(entries)} topics. Pick one, as in '{source}#{entries[0].id}'.")
    return entries[0].load()


def builtin_topics() -> list[Topic]:
    """The topics that come with knowsim, by name."""
    return [_builtin(name) for name in _builtin_names()]


def check_topics(sources: Iterable[Source]) -> tuple[list[Topic], list[str]]:
    """The valid topics, and a message for each faulty one."""
    try:
        entries = find_topics(sources)
    except InputError as error:
        return [], [str(error)]
    topics, errors = [], []
    for entry in entries:
        try:
            topics.append(entry.load())
        except InputError as error:
            errors.append(str(error))
    return topics, errors


def find_topics(source: Source | Iterable[Source]) -> list[Entry]:
    sources = [source] if isinstance(source, str | os.PathLike | Topic) else list(source)
    if not sources:
        raise InputError("No topics were given.")
    return list(by_id(entry for one in sources for entry in _find(one)).values())


def _find(source: Source) -> list[Entry]:
    if isinstance(source, Topic):
        return [Entry(source.id, "the topics given", lambda: source)]
    name, ids = split_selection(os.fspath(source))
    if not name.strip():
        raise InputError("The topic source is empty. Give a name, a file or a folder.")
    path = Path(name).expanduser()
    if isinstance(source, str) and (names := _builtins_called(name)):
        if os.path.exists(path):
            _log.warning("%r is taken as a built-in name. Write ./%s for your own path.", name, name)
        entries = [Entry(one, f"built-in {name!r}", partial(_builtin, one)) for one in names]
    elif os.path.isdir(path):
        entries = _in_folder(path)
    elif os.path.exists(path) or path.suffix or _looks_like_path(name) or not isinstance(source, str):
        entries = _in_file(path)
    else:
        known = {"all", *_builtin_names(), *(topic.domain for topic in builtin_topics())}
        raise InputError(f"{unknown_name('topic', name, known)} Or give a file or folder.")
    return select(entries, ids, name)


def _looks_like_path(name: str) -> bool:
    return any(mark in name for mark in "/\\.")


def _builtins_called(name: str) -> list[str]:
    if _looks_like_path(name):
        return []
    if (key := normal_name(name)) in _builtin_names():
        return [key]
    return [topic.id for topic in builtin_topics() if key in ("all", topic.domain)]


@cache
def _builtin_names() -> tuple[str, ...]:
    names = (entry.name for entry in files(__package__).joinpath("builtin").iterdir())
    return tuple(sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml")))


@cache
def _builtin(name: str) -> Topic:
    with as_file(files(__package__).joinpath("builtin").joinpath(f"{name}.yaml")) as path:
        return _checked(read_document(path), name)


def _in_folder(folder: Path) -> list[Entry]:
    if is_published_folder(folder):
        return Published(folder).all_entries()
    paths = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
    ]
    if not paths:
        raise InputError(f"{folder}: the folder holds no YAML or JSON file.")
    return [entry for path in paths for entry in _in_file(path)]


def _in_file(path: Path) -> list[Entry]:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx") and path.is_file():
        raise InputError(
            f"{path}: a topic is YAML or JSON. Make topics from a table with `knowsim topic build`."
        )
    if path.suffix.lower() in _LINES:
        rows = read_records(path)
    elif is_graph_file(data := read_document(path)):
        return Published(path).graph_entries(data, path)
    else:
        rows = _rows(data, str(path))
    if path.suffix.lower() in _LINES and all(row.find(QUESTION) and not row.find("units") for row in rows):
        return Published(path).item_entries(rows)
    return [_entry(row) for row in rows]


def _rows(data: Any, where: str) -> list[Row]:
    if not isinstance(data, list):
        check_version(data, FORMAT_VERSION, where)
        row = Row(data, where)
        if not row.find("topics"):
            return [row]
        if others := [key for key in row if key not in (row.find("topics"), row.find("format_version"))]:
            raise InputError(f"{where}: {others[0]!r} cannot stand beside 'topics'. Move it into a topic.")
        data = row["topics"]
    if not isinstance(data, list) or not data:
        raise InputError(f"{where}: expected a list of one or more topics.")
    rows = []
    for number, value in enumerate(data, 1):
        check_version(value, FORMAT_VERSION, f"{where}, topic {number}")
        rows.append(Row(value, f"{where}, topic {number}"))
    return rows


def _entry(row: Row) -> Entry:
    check_version(row, FORMAT_VERSION, row.where)
    return Entry(row.text("id", required=True), row.where, partial(_checked, row, row.where))


def _checked(data: Any, where: str) -> Topic:
    # The version is checked already, however it was spelt. A key left blank means the same as no key.
    version_key = Row(data, where).find("format_version")
    given = {key: value for key, value in data.items() if key != version_key}
    return validate(Topic, _without_blanks(given), where)


def _without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_blanks(item) for key, item in value.items() if item is not None}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value
