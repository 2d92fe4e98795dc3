"""The commands that read many snapshots."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Argument, Option

import xcheck
from xcheck.cli import parameters as p
from xcheck.cli.output import Delivery, run
from xcheck.commands.fleet import DEFAULT_FANOUT

_LIVE = "With --nodes"


def fleet(
    folder: Annotated[str | None, Argument(metavar="[DIR]", help="One snapshot or dump for each node.")] = None,
    nodes: Annotated[str | None, Option(metavar="SET", help="Gather these over ssh: gpu[001-128], @group.")] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="PATH", help="A file, or a folder of them. Default: the largest group of the same hardware."),
    ] = None,
    expect: Annotated[str | None, Option(metavar="SET", help="Report those of these nodes that are missing.")] = None,
    max_age: Annotated[str | None, Option(metavar="AGE", help="Report snapshots older than this: 36h, 2d.")] = None,
    save: Annotated[
        str | None, Option(metavar="DIR", help="Keep the snapshots, as NODE.json.", rich_help_panel=_LIVE)
    ] = None,
    remote_command: Annotated[
        str, Option(metavar="COMMAND", help="How a node's shell starts xcheck.", rich_help_panel=_LIVE)
    ] = "xcheck",
    ssh_command: Annotated[
        str, Option(metavar="COMMAND", help="ssh, with any options of your own.", rich_help_panel=_LIVE)
    ] = "ssh",
    fanout: Annotated[int, Option(metavar="N", help="Nodes to ask at once.", rich_help_panel=_LIVE)] = DEFAULT_FANOUT,
    node_timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help="For each node. Default: 20 plus four times --timeout.", rich_help_panel=_LIVE),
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
    """Fold many machines into groups, and say how the odd ones differ."""

    def work(loaded: xcheck.Config) -> xcheck.Result:
        with _progress_bar(wanted=nodes is not None and os.isatty(2)) as progress:
            return xcheck.fleet(
                folder,
                nodes=nodes,
                baseline=baseline,
                expect=expect,
                max_age=max_age,
                save=save,
                remote_command=remote_command,
                ssh_command=ssh_command,
                fanout=fanout,
                node_timeout=node_timeout,
                progress=progress,
                **p.api_options(loaded, backends, drivers, depth, timeout, inject, fail_on, visible_only),
            )

    gc.enable()  # each decoded snapshot leaves cycles, and there may be thousands
    run("fleet", Delivery(format, outputs, verbose, config, baseline=baseline), work)


def history(
    folder: Annotated[str, Argument(metavar="DIR", help="One machine's snapshots, from `check --save`.")],
    only: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Just this property, query, rule or extension. Repeatable."),
    ] = None,
    host: Annotated[str | None, Option(metavar="NAME", help="The machine, if the folder has several.")] = None,
    backends: p.Backends = None,
    depth: p.Depth = None,
    format: p.Format = None,
    outputs: p.Outputs = None,
    verbose: p.Verbose = False,
    config: p.ConfigFile = None,
) -> None:
    """Say when each property of one machine changed, and with which driver."""
    gc.enable()  # as for a fleet
    run(
        "history",
        Delivery(format, outputs, verbose, config),
        lambda loaded: xcheck.history(
            folder, only=only or (), host=host, **p.api_options(loaded, backends, depth=depth)
        ),
    )


@contextmanager
def _progress_bar(*, wanted: bool) -> Iterator[Callable[[int, int], None] | None]:
    if not wanted:
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("Gathering", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
