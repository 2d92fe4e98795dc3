"""`show` for a terminal: each physical device, with its backends side by side."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from xcheck.catalog.schema import PROPERTIES, Worse
from xcheck.inventory import Line, Table, native_answers, tables
from xcheck.machine import Machine
from xcheck.reports.style import Style, printable
from xcheck.reports.summary import scope_line
from xcheck.result import Result
from xcheck.rules.driver import driver_name

_DEFAULT_WIDTH = 120


def device_lines(result: Result, style: Style) -> Iterator[str]:
    if result.snapshot is None:
        return
    machine = Machine(result.snapshot)
    yield style.hanging("", scope_line(result))
    for twins in _alike(list(tables(machine)), style):
        yield ""
        yield from _table(twins, style)
    idle = [
        f"{driver_name(one)} lists no platform."
        for one in result.snapshot.drivers
        if not (one.platforms or one.start_failure)
    ]
    idle += [f"The {one.backend} platform {one.name} has no device." for one in machine.platforms if not one.devices]
    idle += [f"{name} is absent: {why.reason}." for name, why in result.snapshot.environment.absent.items()]
    yield from [""] * bool(idle) + [style.hanging("", line) for line in idle]


def _alike(found: Sequence[Table], style: Style) -> list[list[Table]]:
    """Devices that differ only in their identity are shown once."""
    groups: dict[object, list[Table]] = {}
    for n, table in enumerate(found):
        key = (
            tuple(view.platform.id for view in table.views),
            *(one for one in table.lines if not _is_identity(one)),
        )
        groups.setdefault(n if style.verbose else key, []).append(table)
    return list(groups.values())


def _is_identity(line: Line) -> bool:
    return PROPERTIES[line.property].worse is Worse.IDENTITY and not line.conflict


def _table(twins: Sequence[Table], style: Style) -> Iterator[str]:
    table = twins[0]
    title = f"{len(twins)} x " * (len(twins) > 1) + table.views[0].name
    yield style.paint(printable(title), "bold") + " (paired only by name or position)" * table.guessed
    lines = [line for line in table.lines if not _is_identity(line)]
    lines += [line for twin in twins for line in twin.lines if _is_identity(line)]
    label_width = max((len(line.property) for line in lines), default=0)
    room = max(((style.width or _DEFAULT_WIDTH) - label_width - 8) // len(table.views) - 2, 20)
    columns = zip(*(line.cells for line in lines), (view.backend for view in table.views), strict=True)
    widths = [min(room, max(len(printable(cell)) for cell in column)) for column in columns]
    reasons = list(dict.fromkeys(reason for line in lines for reason in line.reasons))

    def row(label: str, cells: Sequence[str], mark: str = "") -> Iterator[str]:
        wrapped = [
            wrap(printable(cell), width, break_long_words=False, break_on_hyphens=False)
            for cell, width in zip(cells, widths, strict=True)
        ]
        for n in range(max(map(len, wrapped)) or 1):
            parts = [
                (cell[n] if n < len(cell) else "").ljust(width) for cell, width in zip(wrapped, widths, strict=True)
            ]
            yield f"  {label if n == 0 else '':<{label_width}}  {'  '.join(parts)}  {mark if n == 0 else ''}".rstrip()

    yield from (style.paint(text, "dim") for text in row("", [view.backend for view in table.views]))
    for line in lines:
        notes = "".join(f"[{reasons.index(reason) + 1}]" for reason in line.reasons)
        yield from row(line.property, line.cells, style.paint("CONFLICT", "red") if line.conflict else notes)
    yield from (style.hanging(f"  [{n}] ", reason, "dim") for n, reason in enumerate(reasons, 1))
    if style.verbose:
        yield from _native(table, style)


def _native(table: Table, style: Style) -> Iterator[str]:
    for view in table.views:
        answers = [(printable(key), text) for one in (view.platform, view) for key, text in native_answers(one)]
        width = max((len(key) for key, _ in answers), default=0)
        yield from ("", style.paint(f"  Every answer of {printable(view.backend)}", "dim"))
        yield from (style.hanging(f"  {key:<{width}}  ", text) for key, text in answers)
