"""One machine's history as text."""

from collections.abc import Iterator

from xcheck.reports.style import Style
from xcheck.reports.text_findings import indented_findings
from xcheck.result import Result, Step

_INDENT = "  "


def blocks(result: Result, style: Style) -> Iterator[list[str]]:
    yield from (list(_step(step, style)) for step in (result.history.steps if result.history else ()))
    yield [style.hanging("Could not read: ", gap, "yellow") for gap in result.gaps]


def _step(step: Step, style: Style) -> Iterator[str]:
    yield style.hanging("Since ", f"{step.time} (not yet on {step.previous_time}), in {step.source}", "bold")
    for what, before, after in (
        ("Drivers", step.previous_driver_versions, step.driver_versions),
        ("Kernel", step.previous_kernel, step.kernel),
    ):
        change = "unchanged" if before == after else f"before: {before or 'none'}"
        yield style.hanging(f"{_INDENT}{what}: ", f"{after or 'none'} ({change})")
    yield from indented_findings(step.findings, style)
    yield from (style.hanging(f"{_INDENT}Note: ", note, "dim") for note in step.notes)
