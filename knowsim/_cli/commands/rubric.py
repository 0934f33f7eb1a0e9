"""`knowsim rubric`: rubric files and their versions. The verbs that need a run are in `rubric_loop`."""

from pathlib import Path
from typing import Annotated

import typer

from knowsim._cli.options import Json
from knowsim._cli.rubric_loop import DEFAULT_FILE, Reason, loop

rubric = typer.Typer(
    help="Build a rubric from your own grades, check it, revise it and freeze it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
rubric.add_typer(loop)

Source = Annotated[str, typer.Argument(help="A file or a built-in name. FILE@2 is its version 2.")]
File = Annotated[str, typer.Argument(help="The rubric's file.")]


def register(app: typer.Typer) -> None:
    app.add_typer(rubric, name="rubric")


@rubric.command("list")
def list_rubrics(as_json: Json = False) -> None:
    """List the built-in rubrics."""
    from knowsim._cli.grading import show
    from knowsim._cli.output import print_table
    from knowsim._grading.versions import describe
    from knowsim._judges.rubrics import builtin_rubrics, load_rubric

    found = list(map(load_rubric, builtin_rubrics()))
    rows = [{"name": one.name, "criteria": ", ".join(c.id for c in one.criteria)} for one in found]
    show(list(map(describe, found)), as_json, lambda _: print_table("Built-in rubrics", rows))


@rubric.command("show")
def show_rubric(source: Source = DEFAULT_FILE, as_json: Json = False) -> None:
    """Check a rubric and show its criteria."""
    from knowsim._cli.grading import print_rubric, show
    from knowsim._grading import versions
    from knowsim._judges.rubrics import load_rubric

    show(versions.describe(load_rubric(source)), as_json, print_rubric)


@rubric.command()
def new(
    file: Annotated[Path, typer.Argument(help="The file to write.")] = Path(DEFAULT_FILE),
    source: Annotated[
        str, typer.Option("--from", metavar="RUBRIC", help="The rubric to copy.")
    ] = "calibration",
    as_json: Json = False,
) -> None:
    """Start a rubric of your own from another one."""
    from knowsim._cli.grading import print_rubric, show
    from knowsim._grading import versions
    from knowsim._judges.rubrics import load_rubric

    copied = load_rubric(source)
    made = versions.create(file, copied.criteria, f"Copied from {copied.name} version {copied.version}.")
    show(versions.describe(made), as_json, print_rubric, f"Saved in {file}.")


@rubric.command()
def edit(reason: Reason, file: File = DEFAULT_FILE, as_json: Json = False) -> None:
    """Open a draft to edit by hand, and record why."""
    from knowsim._cli.grading import print_stamp, show
    from knowsim._grading import versions

    hint = f"Edit the criteria at the top of {file}, and leave its history as it is."
    show(versions.describe(versions.revise(file, reason)), as_json, print_stamp, hint)


@rubric.command()
def freeze(file: File = DEFAULT_FILE, reason: Reason = "", as_json: Json = False) -> None:
    """Seal the current version with its hash."""
    from knowsim._cli.grading import print_stamp, show
    from knowsim._grading import versions

    show(versions.describe(versions.freeze(file, reason)), as_json, print_stamp)


@rubric.command()
def history(source: Source = DEFAULT_FILE, as_json: Json = False) -> None:
    """List every version, with its reasons and changes."""
    from knowsim._cli.grading import print_history, show
    from knowsim._grading import versions
    from knowsim._judges.rubrics import load_rubric

    show(versions.history(load_rubric(source)), as_json, print_history)


@rubric.command()
def diff(
    source: Source = DEFAULT_FILE,
    old: Annotated[
        int | None, typer.Option("--from", metavar="N", help="Default: the version before.")
    ] = None,
    new: Annotated[int | None, typer.Option("--to", metavar="N", help="Default: the newest version.")] = None,
    as_json: Json = False,
) -> None:
    """Show what changed between two versions."""
    from knowsim._cli.grading import print_diff, show
    from knowsim._grading import versions
    from knowsim._judges.rubrics import load_rubric

    show(versions.diff(load_rubric(source), old, new), as_json, print_diff)
