"""Grading in the terminal or in a spreadsheet. Neither shows the judge's scores."""

import sys
from pathlib import Path

from knowsim._cli.output import print_table, printable
from knowsim._grading.workbench import ToGrade, Workbench
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import write_csv


def _conversation(item: ToGrade) -> str:
    return "\n\n".join(f"{one['role'].capitalize()}: {one['content']}" for one in item["messages"])


def print_queue(queue: list[ToGrade]) -> None:
    print_table("To grade next", ({"episode": one["episode"], "why": one["why"]} for one in queue))
    if not queue:
        print("Every episode is graded.")


def write_sheet(path: Path, queue: list[ToGrade]) -> None:
    if path.exists():
        raise InputError(f"{path}: already exists, and may hold grades. Choose another name.")
    rows = ({"episode": one["episode"], "conversation": _conversation(one)} for one in queue)
    write_csv(path, rows, ["episode", "grade", "note", "conversation"])


def ask_for_grades(bench: Workbench, criterion: str | None, only: str | None) -> int:
    """Ask until the person stops or nothing is left, and return how many grades were saved."""
    question, answers = _question(bench, criterion)
    saved = 0
    skipped: set[str] = set()
    try:
        while item := bench.episode(only) if only else _first_not_in(bench, skipped, criterion):
            _say(f"\n──── {item['episode']} ────\n{_conversation(item)}\n\n{question}")
            if (given := _ask_one(bench, item["episode"], criterion, answers)) is None:
                skipped.add(item["episode"])
            else:
                saved += 1
                if note := _ask("Note (Enter for none): "):
                    bench.grade(item["episode"], given, criterion=criterion, note=note)
            if only:
                break
    except (EOFError, KeyboardInterrupt):
        _say("")
    return saved


def _first_not_in(bench: Workbench, skipped: set[str], criterion: str | None) -> ToGrade | None:
    queue = bench.next(len(skipped) + 1, criterion=criterion)
    return next((one for one in queue if one["episode"] not in skipped), None)


def _ask_one(bench: Workbench, episode: str, criterion: str | None, answers: str) -> str | None:
    """The grade is saved before the note is asked for, so that stopping there loses nothing."""
    while (answer := _ask(f"{answers}, [s]kip or [q]uit: ").casefold()) not in ("s", "skip"):
        if answer in ("q", "quit"):
            raise EOFError
        try:
            bench.grade(episode, answer, criterion=criterion)
            return answer
        except InputError as error:
            _say(str(error))
    return None


def _question(bench: Workbench, criterion: str | None) -> tuple[str, str]:
    if criterion is None:
        return "Overall, were the assistant's replies good or bad?", "[g]ood, [b]ad"
    criteria = {one["id"].casefold(): one for one in (bench.rubric() or {"criteria": []})["criteria"]}
    if (about := criteria.get(criterion.casefold())) is None:
        raise unknown_name("criterion", criterion, criteria)
    anchors = "".join(f"\n  {score}: {meaning}" for score, meaning in about["anchors"].items())
    return about["description"] + anchors, "{} to {}, [g]ood, [b]ad".format(*about["scale"])


def _say(text: str, end: str = "\n") -> None:
    print(printable(text), end=end, file=sys.stderr, flush=True)


def _ask(prompt: str) -> str:
    _say(prompt, end="")
    return input().strip()
