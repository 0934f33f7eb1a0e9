"""Topics to files."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.loading import load_topics
from knowsim._util.errors import InputError
from knowsim._util.files import read_text, write_text, yaml_text
from knowsim._util.hashing import digest


def save_topic(topic: Topic, path: str | os.PathLike[str]) -> None:
    """Write a topic as YAML, or as JSON if the name ends in .json or .jsonl. It replaces any file there."""
    write_text(path, topics_text([topic], Path(path)))


def topics_text(topics: list[Topic], path: Path) -> str:
    # The oldest version that can hold each, so that older releases read all that they can.
    each = [
        {"format_version": 2 if topic.language else topic.format_version}
        | topic.model_dump(mode="json", exclude_defaults=True)
        for topic in topics
    ]
    newest = max(one["format_version"] for one in each)
    data = each[0] if len(each) == 1 else {"format_version": newest, "topics": each}
    if path.suffix.lower() == ".jsonl":
        return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in each)
    if path.suffix.lower() == ".json":
        return json.dumps(data, ensure_ascii=False, indent=2) + "\n"
    return yaml_text(data)


class Destination:
    """One file for all the topics, or a folder with a file for each. Topics are saved as they arrive."""

    def __init__(self, out: Path, ids: list[str]) -> None:
        out = self.out = out.expanduser()
        one_file = out.suffix.lower() in (".yaml", ".yml", ".json", ".jsonl") and not out.is_dir()
        self.is_folder = not one_file
        folder = out.parent if one_file else out
        # Found now, not after a model has been paid for.
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest}: not a folder that can be written to.")
        self.paths = {one: out if one_file else out / f"{file_name(one)}.yaml" for one in ids}
        self._held: dict[Path, dict[str, Topic]] = {}

    def keep_existing(self, is_same: Callable[[Topic], bool]) -> dict[str, Topic]:
        """The topics that are already saved, by id. A file that holds anything else is refused."""
        for path, wanted in Counter(self.paths.values()).items():
            if not path.exists():
                continue
            refusal = InputError(f"{path}: already exists. Choose another --out, or replace it with --force.")
            try:
                topics = load_topics(path)
            except InputError:
                raise refusal from None
            if not all(self.paths.get(topic.id) == path and is_same(topic) for topic in topics):
                raise refusal
            # Adding to a file rewrites it, which is safe only while nobody has put comments in it.
            if len(topics) < wanted and read_text(path) != topics_text(topics, path):
                raise refusal
            self._held[path] = {topic.id: topic for topic in topics}
        return {topic_id: topic for held in self._held.values() for topic_id, topic in held.items()}

    def save(self, *topics: Topic) -> None:
        for topic in topics:
            self._held.setdefault(self.paths[topic.id], {})[topic.id] = topic
        for path in dict.fromkeys(self.paths[topic.id] for topic in topics):
            held = self._held[path]
            write_text(path, topics_text([held[one] for one in self.paths if one in held], path))


def file_name(topic_id: str) -> str:
    """Distinct for distinct ids, even where file names ignore letter case."""
    safe = re.sub(r"[^a-z0-9_-]+", "_", topic_id.lower())[:80]
    return safe if safe == topic_id else f"{safe}_{digest(topic_id, 6)}"
