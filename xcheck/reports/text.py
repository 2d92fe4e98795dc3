"""The report for a terminal, a pipe or cron's mail."""

from collections.abc import Iterator

from xcheck.reports import summary, text_fleet, text_history
from xcheck.reports.style import VERDICT_COLORS, Style
from xcheck.reports.text_devices import device_lines
from xcheck.reports.text_findings import finding_blocks
from xcheck.result import Result


def render(result: Result, style: Style) -> str:
    blocks = [
        list(device_lines(result, style) if result.command == "show" else _verdict(result, style)),
        *_body(result, style),
        [style.hanging("Note: ", note, "dim") for note in result.notes],
        list(_advice(result, style)),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _verdict(result: Result, style: Style) -> Iterator[str]:
    word, tally = summary.verdict_word(result), summary.tally_line(result)
    yield style.hanging(f"{word}: " if tally else word, tally, VERDICT_COLORS[result.verdict])
    if scope := summary.scope_line(result):
        yield style.hanging("", scope)


def _body(result: Result, style: Style) -> Iterator[list[str]]:
    if result.groups or result.unread:
        yield from text_fleet.blocks(result, style)
    elif result.history:
        yield from text_history.blocks(result, style)
    else:
        yield from finding_blocks(result.findings, style)
        yield [style.hanging("Could not check: " if result.fail_on else "", gap, "yellow") for gap in result.gaps]


def _advice(result: Result, style: Style) -> Iterator[str]:
    for remedy, rules in summary.remedies(result).items():
        yield style.hanging("Next: ", f"{remedy} [{', '.join(rules)}]", "bold")
    if result.failures:
        yield style.hanging("More: ", "`xcheck explain NAME` describes any rule or query.", "dim")
