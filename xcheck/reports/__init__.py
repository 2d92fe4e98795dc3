"""Reports. Each format is a module with `render(result, style)`, and sees only results."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from xcheck.errors import XcheckError, suggestion
from xcheck.reports.style import Style

if TYPE_CHECKING:
    from xcheck.result import Result

FORMATS = ("text", "json", "junit", "markdown", "html", "prometheus")


def require_format(name: str, command: str | None = None) -> None:
    if name not in FORMATS:
        raise XcheckError(f"There is no format {name!r}.{suggestion(name, FORMATS)} Choose from {', '.join(FORMATS)}.")
    if command == "history" and name not in ("text", "json"):
        raise XcheckError(f"A history has no {name} report. Use text or json, or `xcheck diff` for two of its files.")


def render(result: Result, format: str = "text", *, verbose: bool = False, color: bool = False, width: int = 0) -> str:
    """A result as a report. With `verbose`, reports for people leave nothing out."""
    require_format(format, result.command)
    report: str = import_module(f"{__name__}.{format}").render(result, Style(verbose, color, width))
    return report
