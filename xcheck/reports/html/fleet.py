"""A fleet: a map of its nodes, and its groups."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from xcheck.cluster.names import natural
from xcheck.reports import summary
from xcheck.reports.folding import news_and_standing
from xcheck.reports.html import findings
from xcheck.reports.html.markup import Content, Html, badge, bullets, quoted, tag
from xcheck.reports.style import Style
from xcheck.result import Group, Result, Unread
from xcheck.rules.finding import SEVERITIES
from xcheck.wording import count, shortened

_SHADES = 4  # for the largest groups of each verdict; the rest share one more, as repeats would fake a pattern
_MOST_NUMBERED, _WIDE_ROW, _NARROW_ROW = 600, 100, 25
_PAGE = 50  # groups that are laid out at a time
_MOST_LINES, _FEWEST_LINES = 20_000, 2  # of findings: on the whole page, and for one group
_MOST_TITLE, _MOST_GIST = 90, 140
_MEANINGS = {"pass": "passed", "fail": "failed", "incomplete": "partly checked", "unread": "not read"}


class _Place(Struct, frozen=True):
    """A group, or the nodes that weren't read for one cause, as the page shows it."""

    number: int
    kind: str
    shade: int
    source: Group | Unread


def _places(result: Result) -> list[_Place]:
    by_kind: dict[str, list[Group | Unread]] = {"fail": [], "incomplete": [], "unread": [*result.unread], "pass": []}
    for group in result.groups:
        by_kind[group.verdict].append(group)
    ranked = ((kind, min(n, _SHADES), source) for kind, sources in by_kind.items() for n, source in enumerate(sources))
    return [_Place(number, *rest) for number, rest in enumerate(ranked, 1)]


def node_map(result: Result) -> Content:
    """In the order of their names, so that a bad rack shows as a block."""
    nodes = sorted(
        ((node, one) for one in _places(result) for node in one.source.nodes), key=lambda pair: natural(pair[0])
    )
    if not nodes:
        return None
    numbered = len(nodes) <= _MOST_NUMBERED
    width = _NARROW_ROW if numbered else _WIDE_ROW
    legend = [
        tag("li", tag(f"span.node.{kind}.s0"), f"{number:,} {_MEANINGS[kind]}")
        for kind, number in summary.node_counts(result).items()
        if number
    ]
    rows = (_row(nodes[start : start + width], numbered) for start in range(0, len(nodes), width))
    hint = f"One mark for each node, {width} to a row, shaded by group. Click one to see its group."
    if any(one.shade == _SHADES for _, one in nodes):
        hint += f" All but the {_SHADES} largest groups of each verdict share one shade."
    return [
        tag("ul.legend", legend),
        tag(f"div.map.{'roomy' if numbered else 'dense'}", rows, aria_hidden="true"),  # the groups say it in words
        tag("p.hint", hint),
    ]


def _row(nodes: Sequence[tuple[str, _Place]], numbered: bool) -> Html:
    cells = "".join(
        f'<a class="node {one.kind} s{one.shade}" href="#g{one.number}" title="{quoted(name)}" tabindex="-1">'
        f"{one.number if numbered else ''}</a>"
        for name, one in nodes
    )
    return tag("div.row", tag("span", nodes[0][0]), Html(cells))


def groups(result: Result, style: Style) -> Iterator[Html]:
    places = _places(result)
    most = None if style.verbose else max(_MOST_LINES // len(places), _FEWEST_LINES)
    yield findings.controls(result.findings, "Search nodes and findings")
    for start in range(0, len(places), _PAGE):
        page = places[start : start + _PAGE]
        cards = [_card(one, most, style) for one in page]
        if len(places) <= _PAGE:
            yield from cards
        else:
            kinds = ", ".join(_MEANINGS[kind] for kind in dict.fromkeys(one.kind for one in page))
            title = tag("summary", f"{page[0].number:,} to {page[-1].number:,} ", tag("span.aside", kinds))
            yield tag("details.page", title, cards, open=start == 0)


def _card(place: _Place, most: int | None, style: Style) -> Html:
    source = place.source
    body: list[Content] = [tag("p.names", source.node_set) if len(source.node_set) > _MOST_TITLE else None]
    if isinstance(source, Group):
        about, gist = source.driver_versions, _gist(source)
        news, standing = news_and_standing(source.findings)
        body += [tag("p.about", summary.group_line(source)), bullets(source.gaps, "gaps")]
        body += [findings.by_device(news, most), findings.folded(standing, style.verbose, most)]
        body.append(bullets(summary.group_notes(source), "notes"))
    else:
        about, gist = "", source.cause
        body.append(tag("p.about", source.cause))
    title = [
        tag(f"span.node.{place.kind}.s{place.shade}", str(place.number)),
        badge(place.kind, _MEANINGS[place.kind]),
        tag("strong", shortened(source.node_set, _MOST_TITLE)),
        tag("span.aside", " · ".join(filter(None, (count(len(source.nodes), "node"), about)))),
        tag("span.gist", shortened(gist, _MOST_GIST)) if gist else None,
    ]
    # A link to something inside closed <details> opens them, without a script.
    content = tag("div", body, id=f"g{place.number}")
    return tag("details.card.group", tag("summary", ([one, " "] for one in title if one)), content)


def _gist(group: Group) -> str:
    """The worst that there is to say of a group, for while it is closed."""
    new = [one for one in group.findings if one.state == "new"]
    if group.verdict == "incomplete" or not new:
        return next(iter(group.gaps), "")
    worst = max(new, key=lambda one: SEVERITIES.index(one.severity))
    return f"{count(len(new), 'finding')}, such as: {worst.message}" if len(new) > 1 else worst.message
