"""Reports. Each format is a module with `render(result, style)`, and sees only results."""

from importlib import import_module

from xcheck.errors import XcheckError, suggestion
from xcheck.reports.style import Style
from xcheck.result import Result

FORMATS = ("text", "json")


def require_format(name: str) -> None:
    if name not in FORMATS:
        raise XcheckError(f"There is no format {name!r}.{suggestion(name, FORMATS)} Choose from {', '.join(FORMATS)}.")


def render(result: Result, format: str = "text", *, verbose: bool = False, color: bool = False, width: int = 0) -> str:
    """A result as a report. With `verbose`, reports for people leave nothing out."""
    require_format(format)
    report: str = import_module(f"{__name__}.{format}").render(result, Style(verbose, color, width))
    return report
