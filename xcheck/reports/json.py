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
    return json.dumps(to_builtins(report), indent=1) + "\n"
