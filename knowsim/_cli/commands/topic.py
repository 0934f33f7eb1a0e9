"""`knowsim topic`: list, show, validate, import and build topics."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import BuildSettings

topic = typer.Typer(help="List, check, import and build topics.", no_args_is_help=True, rich_markup_mode=None)

_SOURCE = "A built-in name, a domain, all, a file or a folder. SOURCE#id,id picks some."
_LISTED = 10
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
    from knowsim._suites.building.results import listing

    topics = {one.id: one for one in load_topics(sources)}
    destination = Destination(out, list(topics))
    kept = {} if force else destination.keep_existing(lambda saved: saved == topics[saved.id])
    destination.save(*(one for one in topics.values() if one.id not in kept))
    saved = {"topics": listing(topics.values(), destination.paths, kept), "failed": []}
    if as_json:
        display.print_json(saved)
    else:
        display.say(_saved(saved, destination.out))


@topic.command()
@with_flags
def build(settings: BuildSettings, shown: Shown) -> None:
    """Build topics from documents, or from questions and their answers."""
    from knowsim._cli.output import print_usage
    from knowsim._cli.running import _terminate_as_interrupt, print_estimate
    from knowsim._learner.topics import display
    from knowsim._suites import building
    from knowsim._util.errors import RunStopped
    from knowsim._util.sync import run_sync

    try:
        with _terminate_as_interrupt(), redirect_stdout(sys.stderr):
            summary = run_sync(building.build(settings)).summary()
    except KeyboardInterrupt:
        raise RunStopped("Interrupted. Run the same command to go on.") from None
    # A file of questions has announced its own warnings.
    for warning in () if "inputs" in summary else summary["warnings"]:
        display.note(f"warning: {warning}")
    if shown.as_json:
        display.print_json(summary)
    elif settings.dry_run:
        print_estimate(summary)
    else:
        if "documents" in summary:
            display.say("\n".join(_about_documents(summary, None if shown.verbose else _LISTED)))
        display.say(_saved(summary, settings.out))
        if shown.verbose:
            print_usage(summary["usage"])
        if "documents" in summary and summary["topics"]:
            display.say(_next_step(settings.out))
    if stopped := summary.get("stopped"):
        advice = "Run the same command to go on, with any limit raised."
        raise RunStopped(f"Stopped early. {stopped.rstrip('.')}. {advice}")
    for fault in summary.get("failed", ()):
        display.note(f"{fault['id']}: failed: {fault['error']}")
    if summary.get("failed"):
        raise typer.Exit(1)


def _saved(summary: Mapping[str, Any], out: Path) -> str:
    from knowsim._learner.topics.display import count

    kept, failed = sum(one["kept"] for one in summary["topics"]), [one["id"] for one in summary["failed"]]
    parts = [f"Saved {count(len(summary['topics']) - kept, 'topic')} to {out}."]
    if kept and "edited" in summary:
        edited = f", {len(summary['edited'])} of them edited by you" if summary["edited"] else ""
        parts.append(f"Kept {kept} already there{edited}.")
    elif kept:
        parts.append(f"Kept {kept} already there (--force replaces them).")
    if failed:
        parts.append(f"{len(failed)} failed: {', '.join(failed)}. Run the same command to try them again.")
    return " ".join(parts)


def _about_documents(summary: Mapping[str, Any], most: int | None) -> Iterator[str]:
    from knowsim._learner.topics.display import count

    def some(items: list[str]) -> list[str]:
        rest = len(items) - len(items[:most])
        return [*items[:most], f"and {rest} more (--verbose lists them)"] if rest else items

    documents = summary["documents"]
    yield f"Read {count(documents['read'], 'document')}."
    if thin := documents["thin"]:
        yield f"Skipped {count(len(thin), 'thin page')}: {', '.join(some(thin))}."
    if summary["merged"]:
        copies = some([f"{copy} repeats {first}" for copy, first in documents["copies"].items()])
        yield f"Merged {count(summary['merged'], 'near-duplicate')}{': ' * bool(copies)}{', '.join(copies)}."
    fates = {True: "You edited it, so it stays in", False: "It was moved to"}
    yield from some([f"{o['id']}: {o['why']}. {fates[o['kept']]} {o['path']}." for o in summary["orphans"]])
    yield from (f"  {one}" for one in some([one["question"] for one in summary["topics"] if not one["kept"]]))


def _next_step(out: Path) -> str:
    from knowsim._cli.output import quoted

    return f"They are drafts, so read them. Then: knowsim run --topics {quoted(out)} --assistant SPEC"
