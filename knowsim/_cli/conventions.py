"""What holds for every command: its place in --help, singular and plural flags, and no dropped repeats."""

from collections import Counter
from typing import Any

from typer import Typer
from typer.core import TyperCommand, TyperGroup

from knowsim._runner.settings.base import other_number
from knowsim._util.errors import InputError

JOBS = {
    "Test an assistant": ("run", "cues", "iqa", "curate", "suite", "play"),
    "Read the results": ("compare", "view", "report", "export"),
    "Find and fix failures": ("diagnose", "search", "fork", "improve"),
    "Judge conversations": ("judge", "rubric", "agree", "audit"),
    "Set up and check the simulation": ("init", "topic", "fit", "check", "replay"),
}
# These take both numbers even in a command that wants only one.
_NOUNS = ("--assistant", "--judge", "--level", "--metric", "--persona", "--topic")
# A later number or folder overrides an earlier one, as scripts that append flags expect.
_OVERRIDABLE = ("N", "USD", "T", "SCORE", "DIR")


class Jobs(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        placed = {name for names in JOBS.values() for name in names}
        for job, names in {**JOBS, "Other commands": sorted(self.commands.keys() - placed)}.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(formatter.width - width - 6))
                for name in names
                if name in self.commands
            ]
            if rows:
                with formatter.section(job):
                    formatter.write_dl(rows)


class _Command(TyperCommand):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        taken = {flag for one in self.params for flag in one.opts}
        for one in self.params:
            if one.param_type_name == "option":
                flag, other = one.opts[0], other_number(one.opts[0])
                if (one.multiple or flag in _NOUNS or other in _NOUNS) and other not in taken:
                    one.opts = [*one.opts, other]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for one, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            takes_one = one.param_type_name == "option" and not (
                one.multiple or getattr(one, "is_flag", False)
            )
            if count > 1 and takes_one and one.metavar not in _OVERRIDABLE and one.name != "out":
                raise InputError(f"{one.opts[0]} is given {count} times, and this command takes only one.")
        return super().parse_args(ctx, args)


def apply_conventions(app: Typer) -> None:
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            apply_conventions(group.typer_instance)
