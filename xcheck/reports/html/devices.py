"""Each physical device, with its backends side by side and their differences marked."""

from collections.abc import Iterator, Mapping, Sequence

from xcheck import inventory
from xcheck.catalog.schema import PROPERTIES
from xcheck.inventory import Line, Table
from xcheck.machine import Machine, Subject
from xcheck.reports.folding import ranges
from xcheck.reports.html.markup import Content, Html, badge, bullets, plain_table, table, tag
from xcheck.result import Result
from xcheck.rules.finding import Finding
from xcheck.wording import count, human

_MOST_OPEN = 4
_Changes = Mapping[tuple[str | None, str | None], Finding]  # by subject and property


def part(result: Result) -> Content:
    if result.snapshot is None:
        return None
    machine = Machine(result.snapshot)
    # Findings come most severe first, and the first is the one to keep.
    changed = (one for one in reversed(result.findings) if one.state == "new" and one.rule.startswith("baseline."))
    changes = {(one.subject, one.property): one for one in changed}
    kinds = inventory.alike(inventory.tables(machine))
    few = result.command == "show" and len(kinds) <= _MOST_OPEN
    cards = [_card(twins, changes, len(kinds) == 1 or (few and len(twins[0].views) > 1)) for twins in kinds]
    return [cards, bullets(inventory.without_devices(machine), "notes")]


def _card(twins: Sequence[Table], changes: _Changes, is_open: bool) -> Html:
    first, lines = twins[0], [line for line in twins[0].lines if not inventory.is_identity(line)]
    lines.sort(key=lambda line: sum(map(bool, line.cells)) == 1)  # what can be compared comes first
    marks = [[_change(twins, column, line, changes) for column in range(len(first.views))] for line in lines]
    conflicts = sum(line.conflict for line in lines)
    by_design = sum(bool(line.reasons) and not line.conflict for line in lines)
    changed = sum(map(any, marks))
    positions = ranges(sorted(twin.views[0].position for twin in twins))
    title = [
        tag("strong", inventory.twins_title(twins)),
        tag("span.aside", f"device{'s' * (len(twins) > 1)} {positions} in {', '.join(v.backend for v in first.views)}"),
        badge("error", count(conflicts, "conflict")) if conflicts else None,
        badge("changed", f"{changed} changed") if changed else None,
        badge("design", f"{by_design} by design") if by_design else None,
        tag("span.aside", "paired only by name or position") if first.guessed else None,
    ]
    only_marked = tag("label.only", tag("input", type="checkbox"), "Only the marked rows")
    head = ["Property", *map(_column_head, first.views)]
    return tag(
        "details.card.device",
        tag("summary", ([one, " "] for one in title if one)),
        only_marked if conflicts or by_design or changed else None,
        table(head, (row for line, found in zip(lines, marks, strict=True) for row in _rows(line, first.views, found))),
        _identities(twins),
        (_answers(view, len(twins) > 1) for view in first.views),
        open=is_open or bool(conflicts),
    )


def _column_head(view: Subject) -> Content:
    return [view.backend, tag("small", view.platform.name) if view.platform.name != view.backend else None]


def _was(change: Finding) -> Html:
    is_amount = isinstance(change.expected, int | float) and change.actual is not None
    label = f"was {human(change.expected, change.unit)}" if is_amount else "changed"
    return tag(f"span.badge.{change.severity}", label, title=change.message)


def _change(twins: Sequence[Table], column: int, line: Line, changes: _Changes) -> Finding | None:
    places = ((one.id, line.property) for twin in twins for one in (twin.views[column], twin.views[column].platform))
    return next((changes[place] for place in places if place in changes), None)


def _rows(line: Line, views: Sequence[Subject], changes: Sequence[Finding | None]) -> Iterator[Html]:
    kind = "conflict" if line.conflict else "design" if line.reasons else "changed" if any(changes) else "same"
    mark = badge("error", "conflict") if line.conflict else badge("design", "by design") if line.reasons else None
    cells = (
        tag(
            "td",
            cell,
            [" ", _was(change)] if change else None,
            title=view.readings[line.property].query if line.property in view.readings else None,
        )
        for view, cell, change in zip(views, line.cells, changes, strict=True)
    )
    name = tag("th", line.property, " ", mark, scope="row", title=PROPERTIES[line.property].meaning)
    yield tag(f"tr.{kind}", name, cells)
    if line.reasons:
        yield tag(f"tr.{kind}.reason", tag("td"), tag("td", line.why(), colspan=str(len(views))))


def _identities(twins: Sequence[Table]) -> Html | None:
    rows = [
        (f"{line.property} of device {twin.views[0].position}", next(filter(None, line.cells)))
        for twin in twins
        for line in filter(inventory.is_identity, twin.lines)
    ]
    listed = plain_table([("Property", "Value"), *rows])
    return listed and tag("details.answers", tag("summary", "Identities"), listed)


def _answers(view: Subject, has_twins: bool) -> Html:
    rows = [pair for subject in (view.platform, view) for pair in inventory.native_answers(subject)]
    title = f"Every answer of {view.backend}{f', for device {view.position}' * has_twins} ({len(rows):,})"
    return tag("details.answers", tag("summary", title), plain_table([("Query", "Answer"), *rows]))
