"""The `knowsim` command. Each module in `commands` registers its own, and imports heavy code late."""

import importlib
import logging
import pkgutil
import sys

import typer

from knowsim._cli import commands
from knowsim._cli.conventions import Jobs, apply_conventions
from knowsim._util.errors import InputError, RunStopped


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="knowsim",
        cls=Jobs,
        help="Measure whether an assistant fits its answers to what the user knows.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 120, "help_option_names": ["--help", "-h"]},
    )

    @app.callback()
    def options(
        version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
    ) -> None: ...

    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    apply_conventions(app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("knowsim"))
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when all is done, 1 when something failed or stopped early, and 2 on bad input."""
    logging.basicConfig(format="warning: %(message)s", level=logging.WARNING)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        build_app()(arguments)
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(
            f"{error.filename}: {error.strerror}" if error.filename else str(error),
            2 if error.filename else 1,
        )
    except Exception as error:
        from knowsim._models.types import ModelError

        if not isinstance(error, ModelError | RunStopped):
            raise
        _fail(str(error), 1)


def _fail(message: str, status: int) -> None:
    print(f"error: {message}", file=sys.stderr)
    raise SystemExit(status)
