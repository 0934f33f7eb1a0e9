"""A topic for each question that comes with its answer."""

from functools import partial
from pathlib import Path

from knowsim._learner.topics.building import build, check_size
from knowsim._learner.topics.entries import by_id
from knowsim._learner.topics.questions import Question, given_questions
from knowsim._learner.topics.saving import Destination
from knowsim._learner.topics.writers import writer_for
from knowsim._models.roles import load_role
from knowsim._runner.settings.jobs import BuildSettings
from knowsim._suites.building.results import Built, finished
from knowsim._suites.building.steps import Step, Steps
from knowsim._util.files.reading import input_findings


async def from_questions(settings: BuildSettings, out: Path) -> Built:
    options = (settings.question, settings.reference, settings.id, settings.format, settings.columns)
    files: list[str | None] = [*settings.sources] or [None]
    read = [given_questions(file, *options) for file in files]
    questions = by_id(one for given, _ in read for one in given)
    destination = Destination(out, list(questions))
    kept = (
        {} if settings.force else destination.keep_existing(lambda one: questions[one.id].is_source_of(one))
    )
    wanted = [one for one in questions.values() if one.id not in kept]
    for question in wanted:
        check_size(question)
    writer, topics = writer_for(load_role(settings.model)), dict(kept)

    async def write(question: Question) -> None:
        topic = await build(question, writer.model)
        destination.save(topic)
        topics[topic.id] = topic

    journal = out / ".building" if destination.is_folder else out.with_name(f".{out.name}.building")
    steps = Steps(writer.model, settings, journal)
    planned = [Step(q.id, q.id, writer.writing_effort(len(q.reference)), partial(write, q)) for q in wanted]
    if settings.dry_run:
        return Built([], steps.estimate(planned, len(kept)))
    await steps.take(planned)
    found = input_findings([one for _, readings in read for one in readings])
    return finished(
        steps, [topics[one] for one in questions if one in topics], destination.paths, kept, **found
    )
