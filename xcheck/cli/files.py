"""The commands that can work from files alone."""

from typing import Annotated

from typer import Argument

import xcheck
from xcheck.cli import parameters as p
from xcheck.cli.output import Delivery, run, run_plain
from xcheck.cli.streams import terminal_style


def diff(
    old: Annotated[str, Argument(metavar="OLD", help="The baseline: a snapshot or a dump; - is standard input.")],
    new: Annotated[str, Argument(metavar="NEW", help="The snapshot or dump to judge.")],
    backends: p.Backends = None,
    depth: p.Depth = None,
    visible_only: p.VisibleOnly = False,
    format: p.Format = None,
    outputs: p.Outputs = None,
    fail_on: p.FailOn = None,
    verbose: p.Verbose = False,
    config: p.ConfigFile = None,
) -> None:
    """Do what check does, between two files."""
    run(
        "diff",
        Delivery(format, outputs, verbose, config, [old, new]),
        lambda loaded: xcheck.diff(
            old,
            new,
            **p.api_options(loaded, backends, depth=depth, fail_on=fail_on, visible_only=visible_only),
        ),
    )


def lint(
    files: p.Files = None,
    backends: p.Backends = None,
    drivers: p.Drivers = None,
    depth: p.Depth = None,
    timeout: p.Timeout = None,
    inject: p.Inject = None,
    format: p.Format = None,
    outputs: p.Outputs = None,
    fail_on: p.FailOn = None,
    verbose: p.Verbose = False,
    config: p.ConfigFile = None,
) -> None:
    """Run every rule that needs no baseline, on this machine or on files."""
    run(
        "lint",
        Delivery(format, outputs, verbose, config, files or ()),
        lambda loaded: xcheck.lint(
            *files or (), **p.api_options(loaded, backends, drivers, depth, timeout, inject, fail_on)
        ),
    )


def show(
    files: p.Files = None,
    backends: p.Backends = None,
    drivers: p.Drivers = None,
    depth: p.Depth = None,
    timeout: p.Timeout = None,
    inject: p.Inject = None,
    format: p.Format = None,
    outputs: p.Outputs = None,
    verbose: p.Verbose = False,
    config: p.ConfigFile = None,
) -> None:
    """List the devices and their properties, with the backends of each side by side."""
    run(
        "show",
        Delivery(format, outputs, verbose, config, files or ()),
        lambda loaded: xcheck.show(*files or (), **p.api_options(loaded, backends, drivers, depth, timeout, inject)),
    )


def explain(
    name: Annotated[str, Argument(metavar="NAME", help="A rule or its family, a property, or a native query.")],
) -> None:
    """Say what a rule, property or native query means, and what to do about it."""
    style = terminal_style()

    def paragraph(found: xcheck.Explanation) -> str:
        width = max(map(len, found.facts)) + 1
        facts = (style.hanging(f"  {label + ':':<{width}} ", text, "dim") for label, text in found.facts.items())
        return "\n".join([f"{style.paint(found.name, 'bold')} ({found.kind})", *facts, ""])

    run_plain(lambda: "\n".join(map(paragraph, xcheck.explain(name))).encode())
