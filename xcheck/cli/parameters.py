"""The options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from xcheck import registry, reports
from xcheck.cli.output import pairs
from xcheck.config import Config
from xcheck.inputs.options import Options
from xcheck.rules.finding import Severity
from xcheck.snapshot.model import Depth as DepthName

_PROBE, _REPORT = "What to probe", "The report"

Baseline = Annotated[
    str | None,
    Option(metavar="PATH", help="A file, or a folder of them. Default: $XCHECK_BASELINE, else baselines/."),
]
Files = Annotated[
    list[str] | None,
    Argument(
        metavar="[FILE]...",
        help="Snapshots or dumps of one machine; - is standard input. Default: this machine.",
    ),
]
Backends = Annotated[
    list[str] | None,
    Option(
        "--backend",
        metavar="NAME",
        help="Only this backend. Repeatable.",
        autocompletion=lambda: list(registry.entry_points()),
        rich_help_panel=_PROBE,
    ),
]
Drivers = Annotated[
    list[str] | None,
    Option(
        "--driver",
        metavar="BACKEND=PATH",
        help="Use this library, .icd file or unpacked package in place of the installed drivers. "
        "For host, a snapshot to replay. Repeatable.",
        rich_help_panel=_PROBE,
    ),
]
Depth = Annotated[
    Literal["device", "objects", "trials"] | None,
    Option(
        help="device makes no context; objects also asks contexts, queues and kernels; trials also tries the limits.",
        rich_help_panel=_PROBE,
    ),
]
Timeout = Annotated[
    float | None,
    Option(metavar="SECONDS", help="Silence after which a driver has hung. Default: 30.", rich_help_panel=_PROBE),
]
Inject = Annotated[
    list[str] | None,
    Option(
        metavar="FAULT:QUERY[=VALUE]",
        help="Make the simulated host or a replay misbehave: size, value, unterminated, unwritten, overrun, "
        "fail, crash or hang. Repeatable.",
        rich_help_panel=_PROBE,
    ),
]
VisibleOnly = Annotated[
    bool,
    Option("--visible-only", help="Compare just the devices that this job was given.", rich_help_panel=_PROBE),
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="FORMAT",
        help=f"{', '.join(reports.FORMATS)}. Default: text.",
        autocompletion=lambda: list(reports.FORMATS),
        rich_help_panel=_REPORT,
    ),
]
Outputs = Annotated[
    list[str] | None,
    Option("--output", metavar="FORMAT=FILE", help="Also write this report. Repeatable.", rich_help_panel=_REPORT),
]
FailOn = Annotated[
    Literal["error", "warning", "info"] | None,
    Option(help="The mildest new finding that fails the run. Default: error.", rich_help_panel=_REPORT),
]
Verbose = Annotated[
    bool,
    Option("--verbose", "-v", help="Leave nothing out: known findings, every query.", rich_help_panel=_REPORT),
]
ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="Defaults and waivers. Default: xcheck.toml, if there is one."),
]


def api_options(
    config: Config,
    backends: list[str] | None = None,
    drivers: list[str] | None = None,
    depth: DepthName | None = None,
    timeout: float | None = None,
    inject: list[str] | None = None,
    fail_on: Severity | None = None,
    visible_only: bool = False,
) -> Options:
    chosen: dict[str, list[str]] = {}
    for backend, path in pairs("--driver", "BACKEND=PATH", drivers):
        chosen.setdefault(backend, []).append(path)
    return Options(
        config=config,
        backends=backends,
        drivers=chosen,
        depth=depth,
        timeout=timeout,
        inject=inject,
        fail_on=fail_on,
        visible_only=visible_only,
    )
