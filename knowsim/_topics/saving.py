"""Topics to files."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from knowsim._errors import InputError
from knowsim._files import write_text, write_yaml
from knowsim._hashing import digest
from knowsim._knowledge import Topic
from knowsim._topics.loading import FORMAT_VERSION, load_topics


def save_topic(topic: Topic, path: str | os.PathLike[str]) -> None:
    """Write a topic as YAML, or as JSON if the name ends in .json or .jsonl. It replaces any file there."""
    _write([topic], Path(path))


def topic_data(topic: Topic) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **topic.model_dump(mode="json", exclude_defaults=True)}


def _write(topics: list[Topic], path: Path) -> None:
    each = [topic_data(topic) for topic in topics]
    data = each[0] if len(each) == 1 else {"format_version": FORMAT_VERSION, "topics": each}
    if path.suffix.lower() == ".jsonl":
        write_text(path, "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in each))
    elif path.suffix.lower() == ".json":
        write_text(path, json.dumps(data, ensure_ascii=False, indent=2) + "\n")
    else:
        write_yaml(path, data)


class Destination:
    """One file for all the topics, or a folder with a file for each. Topics are saved as they arrive."""

    def __init__(self, out: Path, ids: list[str]) -> None:
        out = out.expanduser()
        one_file = out.suffix.lower() in (".yaml", ".yml", ".json", ".jsonl") and not out.is_dir()
        folder = out.parent if one_file else out
        # Found now, not after a model has been paid for.
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest}: not a folder that can be written to.")
        self.paths = {one: out if one_file else out / f"{_file_name(one)}.yaml" for one in ids}
        self._held: dict[Path, dict[str, Topic]] = {}

    def keep_existing(self, questions: Mapping[str, str]) -> dict[str, Topic]:
        """Topics already saved for these questions, by id. A file that holds anything else is refused."""
        for path in dict.fromkeys(self.paths.values()):
            if not path.exists():
                continue
            refusal = InputError(f"{path}: already exists. Choose another --out, or replace it with --force.")
            try:
                topics = load_topics(path)
            except InputError:
                raise refusal from None
            if any(self.paths.get(t.id) != path or questions[t.id] != t.question for t in topics):
                raise refusal
            # Adding to a file would rewrite it, and lose the comments in it.
            if len(topics) < list(self.paths.values()).count(path):
                raise refusal
            self._held[path] = {topic.id: topic for topic in topics}
        return {topic_id: topic for held in self._held.values() for topic_id, topic in held.items()}

    def save(self, *topics: Topic) -> None:
        for topic in topics:
            self._held.setdefault(self.paths[topic.id], {})[topic.id] = topic
        for path in dict.fromkeys(self.paths[topic.id] for topic in topics):
            _write([self._held[path][one] for one in self.paths if one in self._held[path]], path)


def _file_name(topic_id: str) -> str:
    """Distinct for distinct ids, even where file names ignore letter case."""
    safe = re.sub(r"[^a-z0-9_-]+", "_", topic_id.lower())[:80]
    return safe if safe == topic_id else f"{safe}_{digest(topic_id, 6)}"
