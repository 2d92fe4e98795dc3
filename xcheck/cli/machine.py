"""The commands that always probe this machine."""

from typing import Annotated

from typer import Option

import xcheck
from xcheck.cli import parameters as p
from xcheck.cli.output import Delivery, run, run_plain
from xcheck.snapshot import codec


def record(
    baseline: p.Baseline = None,
    update: Annotated[bool, Option("--update", help="Replace a baseline that differs by a warning or worse.")] = False,
    force: Annotated[
        bool, Option("--force", help="With --update: even if a device, backend or depth is dropped.")
    ] = False,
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
    """Probe this machine and store its baseline."""
    run(
        "record",
        Delivery(format, outputs, verbose, config, baseline=baseline),
        lambda loaded: xcheck.record(
            baseline,
            update=update,
            force=force,
            **p.api_options(loaded, backends, drivers, depth, timeout, inject),
        ),
    )


def check(
    baseline: p.Baseline = None,
    save: Annotated[
        str | None, Option(metavar="PATH", help="Also keep the snapshot; in a folder, as HOSTNAME-TIME.json.")
    ] = None,
    backends: p.Backends = None,
    drivers: p.Drivers = None,
    depth: p.Depth = None,
    timeout: p.Timeout = None,
    visible_only: p.VisibleOnly = False,
    inject: p.Inject = None,
    format: p.Format = None,
    outputs: p.Outputs = None,
    fail_on: p.FailOn = None,
    verbose: p.Verbose = False,
    config: p.ConfigFile = None,
) -> None:
    """Compare this machine with its baseline and run every rule. The nightly command."""
    run(
        "check",
        Delivery(format, outputs, verbose, config, [save], baseline),
        lambda loaded: xcheck.check(
            baseline,
            save=save,
            **p.api_options(loaded, backends, drivers, depth, timeout, inject, fail_on, visible_only),
        ),
    )


def validate(
    drivers: p.Drivers = None,
    backends: p.Backends = None,
    depth: p.Depth = None,
    timeout: p.Timeout = None,
    visible_only: p.VisibleOnly = False,
    format: p.Format = None,
    outputs: p.Outputs = None,
    fail_on: p.FailOn = None,
    verbose: p.Verbose = False,
    config: p.ConfigFile = None,
) -> None:
    """Say whether an upgrade to the --driver that isn't installed yet is safe."""
    run(
        "validate",
        Delivery(format, outputs, verbose, config),
        lambda loaded: xcheck.validate(
            **p.api_options(loaded, backends, drivers, depth, timeout, None, fail_on, visible_only)
        ),
    )


def snapshot(
    backends: p.Backends = None,
    drivers: p.Drivers = None,
    depth: p.Depth = None,
    timeout: p.Timeout = None,
    inject: p.Inject = None,
    config: p.ConfigFile = None,
) -> None:
    """Print a snapshot of this machine, healthy or not, without judging it."""
    run_plain(
        lambda: codec.encode(
            xcheck.probe(**p.api_options(xcheck.load_config(config), backends, drivers, depth, timeout, inject))
        )
    )
