"""A fleet as text: one screen, however many nodes and groups there are."""

from collections.abc import Iterator

from msgspec.structs import replace

from xcheck.reports import summary
from xcheck.reports.style import VERDICT_COLORS, Style
from xcheck.reports.text_findings import indented_findings
from xcheck.result import Group, Result
from xcheck.wording import count, shortened

_MOST_GROUPS, _MOST_CAUSES, _MOST_NOTES = 7, 6, 2
_LINES_FOR_FINDINGS, _FEWEST_LINES = 24, 3
_LONGEST_SET = 160
_INDENT = "  "


def blocks(result: Result, style: Style) -> Iterator[list[str]]:
    shown = _worth_showing(result.groups, style)
    with_news = sum(any(one.state in ("new", "fixed") for one in group.findings) for group in shown)
    room = max(_LINES_FOR_FINDINGS // max(with_news, 1), _FEWEST_LINES)
    yield from (list(_group(group, room, style)) for group in shown)
    if hidden := len(result.groups) - len(shown):
        failing = sum(group.verdict == "fail" for group in result.groups) - sum(g.verdict == "fail" for g in shown)
        yield [style.paint(f"and {count(hidden, 'more group')} ({failing:,} failing), which --verbose lists", "dim")]
    yield list(_unread(result, style))


def _worth_showing(groups: list[Group], style: Style) -> list[Group]:
    """The largest and then the worst, in the order of their size."""
    chosen = {id(group) for group in [*groups[:1], *summary.worst_first(groups[1:])][:_MOST_GROUPS]}
    return [group for group in groups if style.verbose or id(group) in chosen]


def _group(group: Group, room: int, style: Style) -> Iterator[str]:
    yield style.hanging(f"{group.verdict.upper()} ", _set(group.node_set, style), VERDICT_COLORS[group.verdict])
    described = replace(group, against=group.against and _set(group.against, style))
    yield style.hanging(_INDENT, summary.group_line(described))
    entries = list(indented_findings(group.findings, style))
    if len(entries) > room and not style.verbose:
        entries = list(indented_findings([replace(one, related=()) for one in group.findings], style))
    kept = entries if style.verbose or len(entries) <= room + 1 else entries[:room]
    yield from kept
    if len(kept) < len(entries):
        yield style.paint(f"{_INDENT}and {count(len(entries) - len(kept), 'more line')}, which --verbose shows", "dim")
    if entries and len(group.nodes) > 1:
        yield style.hanging(f"{_INDENT}As seen on ", f"{group.sample}.", "dim")
    most = None if style.verbose else _MOST_NOTES
    yield from (style.hanging(f"{_INDENT}Could not check: ", gap, "yellow") for gap in group.gaps[:most])
    yield from (style.hanging(f"{_INDENT}Note: ", note, "dim") for note in group.notes[:most])


def _unread(result: Result, style: Style) -> Iterator[str]:
    unread = sorted(result.unread, key=lambda one: -len(one.nodes))
    most = len(unread) if style.verbose else _MOST_CAUSES
    for one in unread[:most]:
        yield style.hanging("Could not check: ", f"{_set(one.node_set, style)}: {one.cause}", "yellow")
    if rest := sum(len(one.nodes) for one in unread[most:]):
        yield style.paint(f"and {count(rest, 'more node')} with other causes, which --verbose lists", "dim")
    # The gaps of the whole run come after those of the nodes.
    of_nodes = len(result.unread) + sum(len(group.gaps) for group in result.groups)
    yield from (style.hanging("Could not check: ", gap, "yellow") for gap in result.gaps[of_nodes:])


def _set(node_set: str, style: Style) -> str:
    return node_set if style.verbose else shortened(node_set, _LONGEST_SET)
