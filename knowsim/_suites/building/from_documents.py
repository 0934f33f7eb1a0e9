"""Topics from documents, in three stages: write questions, merge those that repeat, and build each topic."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypedDict

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.building import FEW_UNITS, credit
from knowsim._learner.topics.display import count
from knowsim._learner.topics.library import Library, Likeness, words
from knowsim._learner.topics.passages import Passage
from knowsim._learner.topics.questions import id_for
from knowsim._learner.topics.writers import Effort, most_questions, writer_for
from knowsim._models.roles import load_role
from knowsim._runner.settings.jobs import BuildSettings
from knowsim._suites.building.results import Built, finished
from knowsim._suites.building.shelf import Origin, Part, Shelf
from knowsim._suites.building.steps import Step, Steps
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

_FILLER = {"a", "an", "the", "i", "my", "we", "our", "you", "your", "do", "does", "can", "could", "please"}
_MERGED_AT_ONCE, _NEIGHBOURS = 60, 3
_MERGING = Effort(1, 1500, 100)
_MOST_PASSAGES = 16


@dataclass
class Wanted:
    """A question, and the passages that answer it."""

    id: str
    text: str
    passages: list[Passage]


class Orphan(TypedDict):
    """A topic that the documents no longer ask for. An edited one stays, and any other is moved."""

    id: str
    why: str
    kept: bool
    path: str


class DocumentBuild:
    def __init__(self, settings: BuildSettings, out: Path) -> None:
        self._settings, self._shelf = settings, Shelf(out)
        record = self._record = self._shelf.record
        library = self._library = Library(
            settings.sources, {self._shelf.file(part.file) for part in record.parts.values()}
        )
        if not library.articles:
            thin = f"every page is too thin to build on ({count(len(library.thin), 'page')} skipped)."
            raise InputError(" ".join([f"{', '.join(settings.sources)}: {thin}", *library.warnings[:1]]))
        self._writer = writer_for(load_role(settings.model))
        self._steps = Steps(self._writer.model, settings, out / ".building")
        self._parts = [
            (digest([(one.heading, one.text) for one in part]), part)
            for article in library.articles
            for part in article.parts()
        ]
        self._read = {self._shelf.name_of(one.path) for one in library.read}
        self._built: dict[str, Topic] = {}
        self._warnings = list(library.warnings)
        if settings.force:
            for key, _ in self._parts:
                record.parts.pop(key, None)
            record.same_as.clear()

    async def run(self) -> Built:
        steps = self._steps
        if self._settings.dry_run:
            return self._estimate()
        await steps.take(self._asking())
        if not steps.stopped:
            await steps.take(self._merging())
        if not steps.stopped:
            await steps.take(self._writing())
        orphans = [] if steps.stopped else self._tidy()
        if self._record.parts and (steps.done or not steps.stopped):
            self._shelf.save_record()
        return self._results(orphans)

    def _file_of(self, passage: Passage) -> str:
        return self._shelf.name_of(self._library.article_of(passage).path)

    def _unasked(self) -> dict[str, list[Passage]]:
        return {key: part for key, part in self._parts if key not in self._record.parts}

    def _asking(self) -> list[Step]:
        current = {key for key, _ in self._parts}
        changed = [part for key, part in self._record.parts.items() if key not in current]

        async def ask(key: str, part: list[Passage]) -> None:
            file, language = self._file_of(part[0]), self._library.article_of(part[0]).language
            # A question that is kept word for word keeps its id, and its topic if its passages are the same.
            earlier = [one.question for old in changed if old.file == file for one in old.questions]
            questions = await self._writer.questions(part, [] if self._settings.force else earlier, language)
            self._record.parts[key] = Part(file=file, questions=questions)

        return [
            Step(f"ask/{key}", part[0].source, self._writer.asking_effort(part), partial(ask, key, part))
            for key, part in self._unasked().items()
        ]

    def _asked(self) -> list[Wanted]:
        """Every question, with those that have a topic first, so that repeats are merged into them."""
        asked = [
            Wanted(id_for(text), text, [part[number - 1] for number in sorted(one.passages)])
            for key, part in self._parts
            if key in self._record.parts
            for one in self._record.parts[key].questions
            if (text := " ".join(one.question.split()))
        ]
        same_as, topics = self._record.same_as, self._record.topics
        return sorted(asked, key=lambda one: (one.id not in topics, same_as.get(one.id) != one.id))

    def _wanted(self) -> dict[str, Wanted]:
        """The questions that are left when repeats are merged, each with its repeats' passages too."""
        wanted: dict[str, Wanted] = {}
        homes: dict[object, Wanted] = {}
        for one in self._asked():
            wording = tuple(word for word in words(one.text) if word not in _FILLER)
            home = homes.get(wording) or homes.get(self._record.same_as.get(one.id)) or one
            homes[wording] = homes[one.id] = wanted[home.id] = home
            home.passages = list(dict.fromkeys([*home.passages, *one.passages]))[:_MOST_PASSAGES]
        return wanted

    def _merging(self) -> list[Step]:
        wanted = list(self._wanted().values())
        new = [at for at, one in enumerate(wanted) if self._record.same_as.get(one.id) != one.id]
        if not new or not self._writer.merges or len(wanted) < 2:
            return []
        likeness = Likeness([one.text for one in wanted])

        async def merge(batch: list[int]) -> None:
            # A long list is cut down to the questions that are most like the new ones.
            most = _NEIGHBOURS if len(wanted) > 2 * _MERGED_AT_ONCE else len(wanted)
            near = (sorted(range(at), key=likeness.to(wanted[at].text).__getitem__)[-most:] for at in batch)
            shown = sorted({*batch, *(at for many in near for at in many)})
            repeats = await self._writer.repeats([wanted[at].text for at in shown]) if shown[1:] else {}
            for place, at in enumerate(shown):
                if at in batch:
                    self._record.same_as[wanted[at].id] = wanted[shown[repeats.get(place, place)]].id

        batches = [new[start : start + _MERGED_AT_ONCE] for start in range(0, len(new), _MERGED_AT_ONCE)]
        return [
            Step(f"merge/{number}", f"merging {number}", _MERGING, partial(merge, batch))
            for number, batch in enumerate(batches, 1)
        ]

    def _is_current(self, wanted: Wanted) -> bool:
        origin = self._record.topics.get(wanted.id)
        return bool(
            origin
            and set(origin.answering) == {one.key for one in wanted.passages}
            and all(key in self._library.passages for key in origin.cited)
            and self._shelf.path(wanted.id).exists()
        )

    def _writing(self) -> list[Step]:
        return [
            Step(f"topic/{one.id}", one.id, self._effort(one.passages), partial(self._write, one))
            for one in self._wanted().values()
            if (self._settings.force or not self._is_current(one)) and not self._shelf.is_edited(one.id)
        ]

    def _effort(self, passages: Sequence[Passage], share: int = 1) -> Effort:
        return self._writer.writing_effort(sum(len(one.text) for one in passages) // share)

    async def _write(self, wanted: Wanted) -> None:
        own = wanted.passages
        related = self._library.related(wanted.text, own)
        reference, draft, cited = await self._writer.topic(wanted.id, wanted.text, own, related)
        topic = Topic(
            id=wanted.id,
            question=wanted.text,
            reference=reference,
            source=credit(self._writer.model),
            language=self._library.article_of(own[0]).language,
            units=tuple(draft.units),
            misconceptions=tuple(draft.misconceptions),
        )
        if not self._shelf.is_edited(topic.id):  # It may have been while the model wrote.
            files = list(dict.fromkeys(map(self._file_of, own)))
            origin = Origin(files=files, answering=[p.key for p in own], cited=[p.key for p in cited])
            self._shelf.put(topic, origin)
            self._built[topic.id] = topic

    def _estimate(self) -> Built:
        writing, unasked = self._writing(), self._unasked()
        foreseen = [
            Step(f"topic/{key}/{number}", key, self._effort(part, most_questions(part)))
            for key, part in unasked.items()
            for number in range(most_questions(part))
        ]
        batches = -(-len(foreseen) // _MERGED_AT_ONCE) * self._writer.merges
        merging = [Step(f"merge/{number + 1}", "", _MERGING) for number in range(batches)] or self._merging()
        steps = [*self._asking(), *merging, *writing, *foreseen]
        estimate = self._steps.estimate(steps, len(self._wanted()) - len(writing))
        return Built([], {**estimate, **self._counts(), "warnings": estimate["warnings"] + self._warnings})

    def _tidy(self) -> list[Orphan]:
        """Forget what the documents no longer hold. What came from a file that was not read is left alone."""
        record, wanted = self._record, self._wanted()
        settled = self._read - {self._file_of(part[0]) for part in self._unasked().values()}
        unbuilt = [one for one in wanted.values() if one.id in self._steps.failed]
        settled -= {self._file_of(passage) for one in unbuilt for passage in one.passages}

        def is_settled(file: str) -> bool:
            return file in settled or not self._shelf.file(file).exists()

        files = {key: self._file_of(part[0]) for key, part in self._parts}
        record.parts = {
            key: Part(file=files.get(key, part.file), questions=part.questions)
            for key, part in record.parts.items()
            if key in files or not is_settled(part.file)
        }
        asked = {
            id_for(" ".join(one.question.split())) for part in record.parts.values() for one in part.questions
        }
        record.same_as = {name: home for name, home in record.same_as.items() if name in asked}
        orphans: list[Orphan] = []
        for name, origin in list(record.topics.items()):
            if name in wanted:
                origin.files = list(dict.fromkeys(map(self._file_of, wanted[name].passages)))
            elif all(map(is_settled, origin.files)):
                orphans += self._orphan(name, origin)
        return orphans

    def _orphan(self, name: str, origin: Origin) -> Iterator[Orphan]:
        path, kept = self._shelf.path(name), self._shelf.is_edited(name)
        if path.exists():
            file = self._shelf.file(origin.files[0])
            why = f"{file.name} {'no longer gives its question' if file.exists() else 'was removed'}"
            yield Orphan(id=name, why=why, kept=kept, path=str(path if kept else self._shelf.retire(name)))
        if not kept:
            del self._record.topics[name]

    def _counts(self) -> dict[str, object]:
        library, parts = self._library, self._record.parts
        fruitful = {part[0].source for key, part in self._parts if key not in parts or parts[key].questions}
        thin = [*library.thin, *(one.name for one in library.articles if one.name not in fruitful)]
        return {
            "documents": {
                "read": len(library.read),
                "thin": sorted(thin),
                "copies": library.copies,
                "unreadable": library.unreadable,
            },
            "skipped": len(thin),
            "merged": len(library.copies) + len(self._asked()) - len(self._wanted()),
        }

    def _results(self, orphans: list[Orphan]) -> Built:
        topics, paths, edited, others = [], {}, [], 0
        for name, wanted in self._wanted().items():
            if not (path := self._shelf.path(name)).exists():
                continue
            if is_edited := self._shelf.is_edited(name):
                edited.append(name)
                if name in self._record.topics and not self._is_current(wanted):
                    self._warnings.append(
                        f"{path}: you edited it, so it is kept, but its documents have changed. "
                        "Delete it to have it built again."
                    )
            try:
                topics.append(topic := self._built.get(name) or self._shelf.load(name))
            except InputError as error:
                self._warnings.append(str(error))
                continue
            paths[topic.id] = path
            others += not is_edited and topic.source != credit(self._writer.model)
        if others:
            self._warnings.append(f"Another model wrote {count(others, 'topic')}. Add --force to build anew.")
        if small := sum(len(one.units) < FEW_UNITS for one in self._built.values()):
            self._warnings.append(
                f"Fewer than {FEW_UNITS} units make coarse scores: {count(small, 'topic')}."
            )
        if not topics and not self._steps.stopped and not self._steps.failed:
            self._steps.failed[", ".join(self._settings.sources)] = (
                "No question was found. --force asks again."
            )
        kept = paths.keys() - self._built.keys()
        more = {"edited": edited, "orphans": orphans, "warnings": self._warnings}
        return finished(self._steps, topics, paths, kept, **self._counts(), **more)
