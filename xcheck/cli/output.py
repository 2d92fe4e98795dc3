"""Runs a command, delivers its reports, and ends with its exit code."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from msgspec import Struct
from msgspec.structs import replace

from xcheck import files, reports
from xcheck.commands import baselines
from xcheck.commands.options import Settings
from xcheck.config import Config, load_config
from xcheck.errors import XcheckError
from xcheck.reports.style import Style, printable
from xcheck.result import Result
from xcheck.snapshot import codec


class Interrupted(BaseException):
    """Ctrl-C, or a signal to end."""


class Delivery(Struct, frozen=True):
    """Where the user wants the reports."""

    format: str | None
    outputs: Sequence[str] | None  # FORMAT=FILE
    verbose: bool
    config: Path | None
    inputs: Sequence[str | None] = ()  # files that a report must not overwrite
    baseline: str | None = None


def run(command: str, delivery: Delivery, work: Callable[[Config], Result]) -> NoReturn:
    """Whatever goes wrong, each report is still written: a stale one would go on saying "pass"."""
    format = delivery.format if delivery.format in reports.FORMATS else "text"
    outputs: list[tuple[str, Path]] = []
    try:
        outputs = _outputs(delivery, Config())
        config = load_config(delivery.config)
        reports.require_format(delivery.format or config.defaults.format)
        format, outputs = delivery.format or config.defaults.format, []
        outputs = _outputs(delivery, config)
        result = work(config)
    except (Exception, Interrupted) as error:
        result = Result(command=command, gaps=[explain_error(error)])

    for name, path in outputs:
        try:
            files.write_atomically(path, reports.render(result, name, verbose=delivery.verbose).encode())
        except XcheckError as error:
            result = replace(result, gaps=[*result.gaps, str(error)])
    # A run that never began has nothing to tell people but its cause.
    in_report = format == "text" and (result.snapshot is not None or bool(result.findings))
    if format != "text" or in_report:
        style = terminal_style()
        report = reports.render(result, format, verbose=delivery.verbose, color=style.color, width=style.width)
        if problem := write_out(
            report.encode(sys.stdout.encoding if format == "text" else "utf-8", "backslashreplace")
        ):
            result, in_report = replace(result, gaps=[problem, *result.gaps]), False
    if result.verdict == "incomplete" and not (in_report and _streams_are_one()):
        complain(result.gaps[0])
    sys.exit(result.exit_code)


def run_plain(work: Callable[[], bytes]) -> NoReturn:
    """For a command that prints something other than a report."""
    try:
        problem = write_out(work())
    except (Exception, Interrupted) as error:
        problem = explain_error(error)
    if problem:
        complain(problem)
    sys.exit(2 if problem else 0)


def explain_error(error: BaseException) -> str:
    match error:
        case XcheckError() | Interrupted():
            return str(error)
        case MemoryError():
            return "xcheck ran out of memory. Raise the job's limit, or give it smaller files."
        case OSError():
            return f"The system refused: {error}. Check the job's rights and limits."
    return f"{type(error).__name__}: {error}. That is a bug in xcheck or a plug-in; please report it."


def write_out(data: bytes) -> str | None:
    """Writes to standard output. Returns what went wrong, unless it is only that the reader has had enough."""
    view = memoryview(data)
    try:
        while view:
            view = view[os.write(1, view) :]
    except BrokenPipeError:
        pass
    except OSError as error:
        return f"Can't write the report to standard output: {error.strerror}. Send it elsewhere."
    return None


def complain(message: str) -> None:
    with suppress(OSError):
        os.write(2, f"xcheck: {printable(message)}\n".encode())


def terminal_style() -> Style:
    if not os.isatty(1):
        return Style()
    color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Style(color=color, width=shutil.get_terminal_size().columns)


def pairs(option: str, shape: str, values: Sequence[str] | None) -> list[tuple[str, str]]:
    """The parts of options that are given as NAME=VALUE."""
    parts = [value.partition("=") for value in values or ()]
    for name, equals, value in parts:
        if not (name and value):
            raise XcheckError(f"{option} takes {shape}, not {name + equals + value!r}.")
    return [(name, os.path.expanduser(value)) for name, _, value in parts]


def _outputs(delivery: Delivery, config: Config) -> list[tuple[str, Path]]:
    wanted = pairs("--output", "FORMAT=FILE", delivery.outputs) or list(config.defaults.output.items())
    inputs = {os.path.realpath(path) for path in (*delivery.inputs, delivery.config) if path}
    for name, path in wanted:
        reports.require_format(name)
        baselines.protect(path, Settings({"config": config}).baseline(delivery.baseline))
        if os.path.realpath(path) in inputs or _holds_snapshot(path):
            raise XcheckError(f"--output {name}={path} would overwrite an input or a snapshot. Give another path.")
        inputs.add(os.path.realpath(path))
    return [(name, Path(path)) for name, path in wanted]


def _holds_snapshot(path: str) -> bool:
    with suppress(OSError, XcheckError):
        return os.path.isfile(path) and codec.is_snapshot(files.read_text(path))
    return False


def _streams_are_one() -> bool:
    with suppress(OSError):
        return os.path.sameopenfile(1, 2)
    return False
