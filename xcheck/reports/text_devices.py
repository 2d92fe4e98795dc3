"""`show` for a terminal: each physical device, with its backends side by side."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap

from msgspec.structs import replace

from xcheck.inventory import Line, Table, alike, is_identity, native_answers, tables, twins_title, without_devices
from xcheck.machine import Machine
from xcheck.reports.style import Style, printable
from xcheck.reports.summary import scope_line
from xcheck.result import Result

_DEFAULT_WIDTH = 120


def device_lines(result: Result, style: Style) -> Iterator[str]:
    if result.snapshot is None:
        return
    machine = Machine(result.snapshot)
    yield style.hanging("", scope_line(result))
    for twins in [[table] for table in tables(machine)] if style.verbose else alike(tables(machine)):
        yield ""
        yield from _table(twins, style)
    if idle := without_devices(machine):
        yield ""
        yield from (style.hanging("", line) for line in idle)


def _table(twins: Sequence[Table], style: Style) -> Iterator[str]:
    table = twins[0]
    yield style.paint(printable(twins_title(twins)), "bold") + " (paired only by name or position)" * table.guessed
    label_width = max((len(line.property) for line in table.lines), default=0)
    wrapping = replace(style, width=style.width or _DEFAULT_WIDTH)

    def plain(label: str, text: str) -> str:
        return wrapping.hanging(f"  {label:<{label_width}}  ", text)

    for n, line in enumerate(table.lines):
        if is_identity(line):
            yield plain(line.property, ", ".join(next(filter(None, twin.lines[n].cells)) for twin in twins))
    lines = [line for line in table.lines if not is_identity(line)]
    shared = [line for line in lines if sum(map(bool, line.cells)) > 1]
    if shared:
        yield from _side_by_side(shared, [view.backend for view in table.views], label_width, style)
    for n, view in enumerate(table.views):
        if own := [line for line in lines if line.cells[n] and line not in shared]:
            yield style.paint(f"  {'':<{label_width}}  {'only ' * bool(shared)}{printable(view.backend)}", "bold")
            yield from (plain(line.property, line.cells[n]) for line in own)
    if style.verbose:
        yield from _native(table, style)


def _side_by_side(lines: Sequence[Line], backends: Sequence[str], label_width: int, style: Style) -> Iterator[str]:
    room = max(((style.width or _DEFAULT_WIDTH) - label_width - 8) // len(backends) - 2, 20)
    columns = zip(backends, *(line.cells for line in lines), strict=True)
    widths = [min(room, max(len(printable(cell)) for cell in column)) for column in columns]
    reasons = list(dict.fromkeys(reason for line in lines for reason in line.reasons))

    def row(label: str, cells: Sequence[str], mark: str = "") -> Iterator[str]:
        wrapped = (
            wrap(printable(cell), width, break_on_hyphens=False) for cell, width in zip(cells, widths, strict=True)
        )
        for left, *parts, right in zip_longest([label], *wrapped, [mark], fillvalue=""):
            yield f"  {left:<{label_width}}  {'  '.join(map(str.ljust, parts, widths))}  {right}".rstrip()

    yield from (style.paint(text, "bold") for text in row("", backends))
    for line in lines:
        notes = "".join(f"[{reasons.index(reason) + 1}]" for reason in line.reasons)
        yield from row(line.property, line.cells, style.paint("CONFLICT", "red") if line.conflict else notes)
    yield from (style.hanging(f"  [{n}] ", reason, "dim") for n, reason in enumerate(reasons, 1))


def _native(table: Table, style: Style) -> Iterator[str]:
    for view in table.views:
        answers = [(printable(key), text) for one in (view.platform, view) for key, text in native_answers(one)]
        width = max((len(key) for key, _ in answers), default=0)
        yield from ("", style.paint(f"  Every answer of {printable(view.backend)}", "dim"))
        yield from (style.hanging(f"  {key:<{width}}  ", text) for key, text in answers)
