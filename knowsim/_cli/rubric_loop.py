"""The verbs of `knowsim rubric` that work on a run. Each is one call to the Workbench."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from knowsim._cli.options import Json, Shown, with_flags
from knowsim._runner.settings.jobs import RejudgeSettings, WriterSettings
from knowsim._util.errors import InputError, RunStopped

if TYPE_CHECKING:
    from knowsim._grading.workbench import Workbench

DEFAULT_FILE = "rubric.yaml"
loop = typer.Typer()

RunFolder = Annotated[Path, typer.Argument(help="A run folder.")]
RubricFile = Annotated[str, typer.Option("--rubric", metavar="FILE", help="The rubric's file.")]
JudgedBy = Annotated[str | None, typer.Option(metavar="NAME", help="The judge, if the run has several.")]
Writer = Annotated[str, typer.Option("--model", metavar="SPEC", help="The model that writes the criteria.")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It is kept in the rubric's history.")]
Count = Annotated[int, typer.Option(metavar="N", min=1, help="At most this many.")]


def _bench(run: Path, rubric: str, judged_by: str | None = None) -> "Workbench":
    from knowsim._grading.workbench import Workbench

    return Workbench(run, rubric, judged_by=judged_by)


@loop.command()
@with_flags
def propose(
    run: RunFolder,
    settings: WriterSettings,
    shown: Shown,
    rubric: RubricFile = DEFAULT_FILE,
    count: Count = 4,
    goal: Annotated[str, typer.Option(metavar="TEXT", help="What the assistant is meant to do.")] = "",
) -> None:
    """Propose criteria from a run's replies."""
    from knowsim._cli.grading import print_rubric, print_suggestions, show
    from knowsim._cli.running import print_estimate
    from knowsim._grading.suggestions import estimate
    from knowsim._models.roles import load_role

    bench, model = _bench(run, rubric), load_role(settings.model)
    if settings.dry_run:
        return show(estimate(model, 1, count), shown.as_json, print_estimate)
    found = bench.propose(model, count=count, goal=goal, budget=settings.budget, max_calls=settings.max_calls)
    if found["created"]:
        hint = f"Saved in {rubric}. Edit it as you like, then score the run with `knowsim rubric judge`."
        show(found, shown.as_json, lambda _: print_rubric(found["rubric"]), hint)
    else:
        show(found, shown.as_json, print_suggestions)


@loop.command()
@with_flags
def judge(run: RunFolder, settings: RejudgeSettings, shown: Shown, rubric: RubricFile = DEFAULT_FILE) -> None:
    """Score a run under this version, and show what moved."""
    from knowsim._cli.grading import print_judged, show
    from knowsim._cli.running import print_estimate

    found = _bench(run, rubric).judge(**{name: getattr(settings, name) for name in settings.model_fields_set})
    if settings.dry_run:
        return show(found, shown.as_json, print_estimate)
    show(found, shown.as_json, print_judged)
    if found["problem"]:
        raise RunStopped(f"{found['problem']} Run the same command to go on.")


@loop.command("next")
def next_episodes(
    run: RunFolder,
    rubric: RubricFile = DEFAULT_FILE,
    count: Count = 10,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a CSV file to fill in.")] = None,
    judged_by: JudgedBy = None,
    as_json: Json = False,
) -> None:
    """List the episodes to grade next."""
    from knowsim._cli.grading import show
    from knowsim._cli.hand_grading import print_queue, write_sheet

    queue = _bench(run, rubric, judged_by).next(count)
    if sheet:
        write_sheet(sheet, queue)
    hint = (
        f"Fill in good or bad in {sheet}, then read it with `knowsim rubric grade --file`." if sheet else ""
    )
    show(queue, as_json, print_queue, hint)


@loop.command()
def grade(
    run: RunFolder,
    episode: Annotated[
        str | None, typer.Argument(help="An episode's id. Without one, you are asked.")
    ] = None,
    value: Annotated[str | None, typer.Argument(help="good, bad, a score, or withdraw.")] = None,
    rubric: RubricFile = DEFAULT_FILE,
    criterion: Annotated[str | None, typer.Option(metavar="ID", help="Grade this criterion only.")] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why you gave this grade.")] = "",
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Read grades from a table.")
    ] = None,
    judged_by: JudgedBy = None,
    as_json: Json = False,
) -> None:
    """Grade episodes: in the terminal, one by its id, or from a file."""
    from knowsim._cli.grading import show
    from knowsim._cli.hand_grading import ask_for_grades

    bench = _bench(run, rubric, judged_by)
    if file and (episode or criterion or note):
        raise InputError("--file names its own episodes, criteria and notes. Give it alone.")
    if file:
        done = dict(bench.import_grades(file))
    elif episode and value is not None:
        bench.grade(episode, None if value == "withdraw" else value, criterion=criterion, note=note)
        done = {"saved": 1}
    else:
        done = {"saved": ask_for_grades(bench, criterion, episode)}
    show(
        done,
        as_json,
        lambda _: print("Grades: " + ", ".join(f"{n} {what}" for what, n in done.items()) + "."),
    )


@loop.command()
def grades(
    run: RunFolder,
    superseded: Annotated[bool, typer.Option("--all", help="Include grades that were replaced.")] = False,
    rubric: RubricFile = DEFAULT_FILE,
    as_json: Json = False,
) -> None:
    """List a run's grades."""
    from knowsim._cli.grading import print_grades, show

    show(_bench(run, rubric).grades(superseded=superseded), as_json, print_grades)


@loop.command()
def mark(
    run: RunFolder,
    episode: Annotated[str, typer.Argument(help="An episode's id.")],
    snippet: Annotated[str, typer.Argument(help="A fragment of one of its replies.")],
    criterion: Annotated[str, typer.Option(metavar="ID", help="The criterion that it is an example for.")],
    kind: Annotated[str, typer.Option("--as", metavar="KIND", help="positive, negative or excluded.")],
    function: Annotated[str, typer.Option(metavar="TEXT", help="What the fragment does.")],
    rubric: RubricFile = DEFAULT_FILE,
    as_json: Json = False,
) -> None:
    """Add a fragment of a reply to a criterion's examples."""
    from knowsim._cli.grading import print_stamp, show

    show(_bench(run, rubric).mark(episode, criterion, kind, snippet, function), as_json, print_stamp)


@loop.command()
def check(
    run: RunFolder, rubric: RubricFile = DEFAULT_FILE, judged_by: JudgedBy = None, as_json: Json = False
) -> None:
    """Measure each criterion against your held-out grades."""
    from knowsim._cli.grading import print_check, show

    show(_bench(run, rubric, judged_by).check(), as_json, print_check)


@loop.command()
def disagreements(
    run: RunFolder, rubric: RubricFile = DEFAULT_FILE, judged_by: JudgedBy = None, as_json: Json = False
) -> None:
    """List where the judge and your tuning grades differ."""
    from knowsim._cli.grading import print_disagreements, show
    from knowsim._grading.checking import why_no_disagreement

    bench = _bench(run, rubric, judged_by)
    found = bench.disagreements()
    hint = "" if found else why_no_disagreement(bench.check()["tuning_compared"])
    show(found, as_json, print_disagreements, hint)


@loop.command()
@with_flags
def suggest(
    run: RunFolder,
    settings: WriterSettings,
    shown: Shown,
    rubric: RubricFile = DEFAULT_FILE,
    judged_by: JudgedBy = None,
) -> None:
    """Suggest revisions from the disagreements."""
    from knowsim._cli.grading import print_suggestions, show
    from knowsim._cli.running import print_estimate
    from knowsim._grading.suggestions import estimate
    from knowsim._models.roles import load_role

    bench, model = _bench(run, rubric, judged_by), load_role(settings.model)
    if settings.dry_run:
        disputed = {one["criterion"] for one in bench.disagreements()}
        return show(estimate(model, len(disputed), 1), shown.as_json, print_estimate)
    found = bench.suggest(model, budget=settings.budget, max_calls=settings.max_calls)
    show(found, shown.as_json, print_suggestions)
    if found["failed"]:
        raise RunStopped(
            "; ".join(f"No suggestion for {name}: {why}" for name, why in found["failed"].items())
        )


@loop.command()
def accept(
    run: RunFolder,
    suggestion: Annotated[str, typer.Argument(help="A suggestion's id.")],
    reason: Reason,
    rubric: RubricFile = DEFAULT_FILE,
    as_json: Json = False,
) -> None:
    """Apply a suggestion, and record why."""
    from knowsim._cli.grading import print_stamp, show

    hint = "See what it changes with `knowsim rubric judge`."
    show(_bench(run, rubric).accept(suggestion, reason), as_json, print_stamp, hint)


@loop.command()
def dismiss(
    run: RunFolder,
    suggestion: Annotated[str, typer.Argument(help="A suggestion's id.")],
    as_json: Json = False,
) -> None:
    """Set a suggestion aside, so that it is not offered again."""
    from knowsim._cli.grading import say, show

    _bench(run, DEFAULT_FILE).dismiss(suggestion)
    show({"dismissed": suggestion}, as_json, lambda _: say(f"{suggestion} will not be offered again."))


@loop.command()
def moved(
    run: RunFolder,
    rubric: RubricFile = DEFAULT_FILE,
    since: Annotated[int | None, typer.Option(metavar="N", help="Default: the last version judged.")] = None,
    judged_by: JudgedBy = None,
    as_json: Json = False,
) -> None:
    """Show how scores differ from those under an earlier version."""
    from knowsim._cli.grading import print_moved, show

    show(_bench(run, rubric, judged_by).moved(since), as_json, print_moved)
