"""The output folder of a build from documents: its topic files, and the record of what they came from."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.loading import find_topics
from knowsim._learner.topics.saving import Destination, file_name, topics_text
from knowsim._learner.topics.writers import Asked
from knowsim._util.errors import InputError
from knowsim._util.files import check_version, read_document, read_text, validate, write_text
from knowsim._util.hashing import digest

FORMAT_VERSION = 1
RECORD, RETIRED = ".sources.json", "retired"
_SEAL = "# Built from documents. If you edit this file, a rebuild leaves it alone. Checksum: "


class Part(BaseModel):
    # Here and below, a file is named by its path from the output folder.
    file: str
    questions: list[Asked]


class Origin(BaseModel):
    files: list[str]
    # The keys of the passages that answer the question, and of those that its units cite.
    answering: list[str]
    cited: list[str]


class Record(BaseModel):
    format_version: Literal[1] = 1
    # By the digest of a part's text.
    parts: dict[str, Part] = {}
    # A question's id → that of the question that it repeats, or its own.
    same_as: dict[str, str] = {}
    topics: dict[str, Origin] = {}


class Shelf:
    def __init__(self, folder: Path) -> None:
        if not Destination(folder, []).is_folder:
            raise InputError(f"{folder}: topics from documents need a folder for --out, not one file.")
        self.folder, self.record = folder, Record()
        if (path := folder / RECORD).exists():
            try:
                check_version(data := read_document(path), FORMAT_VERSION, str(path))
                self.record = validate(Record, data, str(path))
            except InputError as error:
                raise InputError(f"{error} To build anew, choose another --out.") from None
        # A topic may have been moved to a file of another name.
        self._found: dict[str, Path] = {}
        for path in sorted(folder.glob("[!.]*")):
            with suppress(InputError):
                if path.suffix.lower() in (".yaml", ".yml", ".json", ".jsonl"):
                    self._found |= {entry.id: path for entry in find_topics(path)}

    def save_record(self) -> None:
        write_text(self.folder / RECORD, self.record.model_dump_json(indent=1) + "\n")

    def name_of(self, file: Path) -> str:
        try:
            name = Path(os.path.relpath(file, self.folder.resolve())).as_posix()
        except ValueError:  # It is on another drive.
            name = file.as_posix()
        return name.encode(errors="replace").decode()

    def file(self, name: str) -> Path:
        return Path(os.path.normpath(self.folder.resolve() / name))

    def path(self, topic_id: str) -> Path:
        return self._found.get(topic_id) or self.folder / f"{file_name(topic_id)}.yaml"

    def is_edited(self, topic_id: str) -> bool:
        """Whether its file holds anything but what a build wrote there."""
        if not self.path(topic_id).exists():
            return False
        try:
            seal, _, text = read_text(self.path(topic_id)).partition("\n")
        except InputError:
            return True
        return seal != _SEAL + digest(text)

    def load(self, topic_id: str) -> Topic:
        path = self.path(topic_id)
        entries = find_topics(path)
        return next((one for one in entries if one.id == topic_id), entries[0]).load()

    def put(self, topic: Topic, origin: Origin) -> None:
        path = self.path(topic.id)
        text = topics_text([topic], path)
        write_text(path, f"{_SEAL}{digest(text)}\n{text}")
        self.record.topics[topic.id] = origin
        self.save_record()

    def retire(self, topic_id: str) -> Path:
        """Move a topic to where `run` does not look."""
        path = self.path(topic_id)
        names = (path.name if number == 1 else f"{path.stem}_{number}{path.suffix}" for number in count(1))
        target = next(one for name in names if not (one := self.folder / RETIRED / name).exists())
        target.parent.mkdir(exist_ok=True)
        return path.rename(target)
