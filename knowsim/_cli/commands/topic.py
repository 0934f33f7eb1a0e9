"""`knowsim topic`: list, show, validate, import and build topics."""

from pathlib import Path
from typing import Annotated

import typer

topic = typer.Typer(help="List, check, import and build topics.", no_args_is_help=True, rich_markup_mode=None)

_SOURCE = "A built-in name, a domain, all, a file or a folder. SOURCE#id,id picks some."
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Out = Annotated[Path, typer.Option(help="A folder for one file a topic, or one .yaml or .json file for all.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that already exist.")]


def register(app: typer.Typer) -> None:
    app.add_typer(topic, name="topic")


@topic.command("list")
def list_topics(
    sources: Annotated[list[str] | None, typer.Argument(help=f"{_SOURCE} The default is all.")] = None,
    as_json: Json = False,
) -> None:
    """List the built-in topics, or those in a source."""
    from knowsim._learner.topics import display, load_topics

    topics = load_topics(sources or "all")
    if as_json:
        display.print_json([display.summary(one) for one in topics])
    else:
        display.print_table(topics)


@topic.command()
def show(
    source: Annotated[str, typer.Argument(help="A built-in name, a file, or SOURCE#id.")],
    as_json: Json = False,
) -> None:
    """Show one topic's units, prerequisites and misconceptions."""
    from knowsim._learner.topics import display, load_topic

    one = load_topic(source)
    if as_json:
        display.print_json(one.model_dump(mode="json"))
    else:
        display.print_topic(one)


@topic.command()
def validate(sources: Annotated[list[str], typer.Argument(help=_SOURCE)], as_json: Json = False) -> None:
    """Check topics. Exits with 2, and a line for each faulty topic, if any is invalid."""
    from knowsim._learner.topics import display
    from knowsim._learner.topics.loading import check_topics

    topics, errors = check_topics(sources)
    if as_json:
        display.print_json(
            {"valid": not errors, "topics": list(map(display.summary, topics)), "errors": errors}
        )
    else:
        for one in topics:
            display.say(f"{one.id}: valid, {display.size(one)}.")
    for error in errors:
        display.note(f"error: {error}")
    if errors:
        raise typer.Exit(2)


@topic.command("import")
def import_topics(
    sources: Annotated[list[str], typer.Argument(help=f"The published data, or any other source. {_SOURCE}")],
    out: Out = Path("topics"),
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Save published or built-in topics as files to edit."""
    from knowsim._learner.topics import display, load_topics
    from knowsim._learner.topics.saving import Destination

    topics = {one.id: one for one in load_topics(sources)}
    destination = Destination(out, list(topics))
    kept = {} if force else destination.keep_existing(lambda saved: saved == topics[saved.id])
    destination.save(*(one for one in topics.values() if one.id not in kept))
    display.print_saved(list(topics.values()), destination, kept, {}, as_json)


@topic.command()
def build(
    file: Annotated[
        str | None,
        typer.Argument(help="Questions with answers: JSON Lines, CSV or text. FILE#id,id picks some."),
    ] = None,
    question: Annotated[str | None, typer.Option(help="One question. FILE may then hold its answer.")] = None,
    reference: Annotated[str | None, typer.Option(help="The reference answer to --question.")] = None,
    topic_id: Annotated[str | None, typer.Option("--id", help="The id, if there is one question.")] = None,
    file_format: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="FILE's format: table or text.")
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="ROLE=NAME,...", help="FILE's columns, such as question=Q,reference=A."),
    ] = None,
    model: Annotated[str, typer.Option(metavar="SPEC", help="The model that builds the topics.")] = "local",
    out: Out = Path("topics"),
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Build topics from questions and their answers."""
    from knowsim._learner.topics import display
    from knowsim._learner.topics.building import build_all
    from knowsim._learner.topics.questions import given_questions
    from knowsim._learner.topics.saving import Destination
    from knowsim._util.sync import run_sync

    given, readings = given_questions(file, question, reference, topic_id, file_format, columns)
    questions = {one.id: one for one in given}
    destination = Destination(out, list(questions))
    kept = {} if force else destination.keep_existing(lambda saved: questions[saved.id].is_source_of(saved))
    wanted = [one for one in questions.values() if one.id not in kept]
    built, failed = run_sync(build_all(wanted, model, destination.save, display.note))
    done = kept | built
    display.print_saved(
        [done[one] for one in questions if one in done], destination, kept, failed, as_json, readings
    )
    if failed:
        raise typer.Exit(1)
