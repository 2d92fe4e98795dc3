"""Runs a command, delivers its reports, and ends with its exit code."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from msgspec import Struct
from msgspec.structs import replace

from xcheck import files, reports
from xcheck.cli.signals import Interrupted, heeded
from xcheck.cli.streams import complain, explain_error, streams_are_one, terminal_style, write_out
from xcheck.config import Config, load_config
from xcheck.errors import XcheckError
from xcheck.inputs import baselines
from xcheck.inputs.options import Settings
from xcheck.loading import parse
from xcheck.result import Result
from xcheck.snapshot import codec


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
        outputs, _ = _outputs(command, delivery, Config())
        with heeded():
            config = load_config(delivery.config)
        outputs, refusal = _outputs(command, delivery, config)
        reports.require_format(delivery.format or config.defaults.format, command)
        format = delivery.format or config.defaults.format
        if refusal:
            raise refusal
        with heeded():
            result = work(config)
    except (Exception, Interrupted) as error:
        result = Result(command=command, gaps=[explain_error(error)])

    problems = [_write_file(result, name, path, delivery.verbose) for name, path in outputs]
    written, result = result, replace(result, gaps=[*result.gaps, *filter(None, problems)])
    # A run that never began has nothing to tell people but its cause.
    began = any((result.snapshot, result.findings, result.groups, result.unread, result.history))
    in_report = format == "text" and began
    if format != "text" or in_report:
        problem = _print_report(result, format, delivery.verbose)
        if problem:
            result, in_report = replace(result, gaps=[problem, *result.gaps]), False
    # A report that couldn't be delivered changes the verdict, and no file may go on saying otherwise.
    for (name, path), failed in zip(outputs, problems, strict=True):
        if result.gaps != written.gaps and os.path.isfile(path):
            _write_file(Result(command=command, gaps=[failed]) if failed else result, name, path, delivery.verbose)
    if result.verdict == "incomplete" and not (in_report and streams_are_one()):
        complain(result.gaps[0])
    sys.exit(result.exit_code)


def run_plain(work: Callable[[], bytes]) -> NoReturn:
    """For a command that prints something other than a report."""
    try:
        with heeded():
            problem = write_out(work())
    except (Exception, Interrupted) as error:
        problem = explain_error(error)
    if problem:
        complain(problem)
    sys.exit(2 if problem else 0)


def pairs(option: str, shape: str, values: Sequence[str] | None) -> list[tuple[str, str]]:
    """The parts of options that are given as NAME=VALUE."""
    parts = [value.partition("=") for value in values or ()]
    for name, equals, value in parts:
        if not (name and value):
            raise XcheckError(f"{option} takes {shape}, not {name + equals + value!r}.")
    return [(name, os.path.expanduser(value)) for name, _, value in parts]


def _write_file(result: Result, format: str, path: Path, verbose: bool) -> str | None:
    """Returns what went wrong."""
    try:
        with heeded():  # a pipe may have no reader
            files.write_atomically(path, reports.render(result, format, verbose=verbose).encode())
    except (Exception, Interrupted) as error:
        return explain_error(error)
    return None


def _print_report(result: Result, format: str, verbose: bool) -> str | None:
    """Returns what went wrong."""
    style = terminal_style()
    try:
        with heeded():
            report = reports.render(result, format, verbose=verbose, color=style.color, width=style.width)
            encoding = sys.stdout.encoding if format == "text" and sys.stdout else "utf-8"
            return write_out(report.encode(encoding, "backslashreplace"))
    except (Exception, Interrupted) as error:
        return explain_error(error)


def _outputs(command: str, delivery: Delivery, config: Config) -> tuple[list[tuple[str, Path]], XcheckError | None]:
    """The files that may be written, and why the first of the others may not."""
    # A command that judges nothing must not turn the configured reports green.
    configured = {} if command in ("record", "show", "history") else config.defaults.output
    wanted = pairs("--output", "FORMAT=FILE", delivery.outputs) or list(configured.items())
    inputs = {os.path.realpath(path) for path in (*delivery.inputs, delivery.config) if path}
    allowed: list[tuple[str, Path]] = []
    refusal = None
    for name, path in wanted:
        try:
            reports.require_format(name, command)
            baselines.protect(path, *Settings({"config": config}).baseline_places(delivery.baseline))
            target = os.path.realpath(path)
            if path == files.STANDARD_INPUT:
                raise XcheckError(f"--output {name}=- names no file. For standard output, use --format {name}.")
            if target in inputs or _holds_answers(path):
                raise XcheckError(f"--output {name}={path} would overwrite an input or a snapshot. Give another path.")
            if any(target == os.path.realpath(other) for _, other in allowed):
                raise XcheckError(f"--output {name}={path} is another report's file too. Give each its own.")
            allowed.append((name, Path(path)))
        except XcheckError as error:
            refusal = refusal or error
    return allowed, refusal


def _holds_answers(path: str) -> bool:
    """Whether it is a snapshot, even a damaged one, or another tool's dump."""
    with suppress(XcheckError):
        text = files.read_text(path) if os.path.isfile(path) else ""
        return codec.is_snapshot(text) or bool(text and parse(text, path).drivers)
    return False
