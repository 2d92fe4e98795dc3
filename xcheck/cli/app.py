"""The Typer application."""

from typing import Annotated

import typer

from xcheck.cli import files, fleet, machine
from xcheck.cli.output import run_plain
from xcheck.version import __version__

_COMMANDS = (
    machine.record,
    machine.check,
    machine.validate,
    files.diff,
    files.lint,
    files.show,
    fleet.fleet,
    fleet.history,
    machine.snapshot,
    files.explain,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        run_plain(lambda: f"xcheck {__version__}\n".encode())


def xcheck(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Catch regressions and wrong answers in GPU and accelerator drivers.

    Exit codes: 0 checked and passed, 1 a new finding, 2 could not check.
    """


def application(wanted: str | None = None) -> typer.Typer:
    """Typer takes a while over each command's options, so a run of one command is given only that one."""
    settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(callback=xcheck, no_args_is_help=True, pretty_exceptions_enable=False, context_settings=settings)
    for command in [one for one in _COMMANDS if one.__name__ == wanted] or _COMMANDS:
        app.command()(command)
    return app
