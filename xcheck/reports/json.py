"""The report for programs."""

import json
from typing import Any

from msgspec import to_builtins

from xcheck.inventory import devices
from xcheck.reports.style import Style
from xcheck.result import Result


def render(result: Result, style: Style) -> str:
    snapshot = result.snapshot
    report: dict[str, Any] = {
        "verdict": result.verdict,
        "command": result.command,
        "host": snapshot and snapshot.host,
        "time": snapshot and snapshot.time,
        "source": result.source,
        "baseline": result.baseline_source,
        "compared": result.compared,
        "gaps": result.gaps,
        "notes": result.notes,
        "findings": result.findings,
    }
    if result.command == "show":
        report["devices"] = devices(snapshot) if snapshot else []
        report["absent"] = {name: why.reason for name, why in snapshot.environment.absent.items()} if snapshot else {}
    if result.command == "fleet":
        report |= {"groups": result.groups, "unread": result.unread}
    if result.command == "history":
        report["history"] = result.history
    # Escaping all but ASCII keeps a driver's text from steering a terminal.
    members = (f' "{name}": {_encoded(name, to_builtins(value))}' for name, value in report.items())
    return "{\n" + ",\n".join(members) + "\n}\n"


def _encoded(name: str, value: Any) -> str:
    """A finding or group is one line: `json` is several times slower when it indents."""
    if name in ("findings", "groups") and value:
        return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
    return json.dumps(value, indent=1).replace("\n", "\n ")
