"""The findings, and the controls that filter them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from xcheck.reports.folding import Entry, news_and_standing, sections
from xcheck.reports.html.markup import Content, Html, bullets, prose, tag
from xcheck.reports.style import Style
from xcheck.result import Result
from xcheck.rules.finding import SEVERITIES, STATES, Finding
from xcheck.wording import count

_MOST_RELATED = 4


def part(result: Result, style: Style) -> Content:
    if not result.findings:
        return None
    news, standing = news_and_standing(result.findings)
    return [controls(result.findings, "Search findings"), by_device(news), folded(standing, style.verbose or not news)]


def controls(findings: Sequence[Finding], prompt: str) -> Html:
    """Hidden until the script, without which they would do nothing, shows them."""
    return tag(
        "div.controls",
        tag("input", type="search", id="search", placeholder=prompt, aria_label=prompt),
        _choices("severity", SEVERITIES[::-1], Counter(one.severity for one in findings)),
        _choices("state", STATES, Counter(one.state for one in findings)),
        tag("output", id="shown", aria_live="polite"),
        hidden=True,
    )


def _choices(name: str, values: Sequence[str], counts: Counter[str]) -> Html:
    boxes = (
        tag(
            "label",
            tag("input", type="checkbox", name=name, value=one, checked=True),
            one,
            tag("small", f"{counts[one]:,}"),
        )
        for one in values
        if counts[one]
    )
    return tag("div.choices", boxes, role="group", aria_label=name)


def folded(standing: Sequence[Finding], is_open: bool, most: int | None = None) -> Html | None:
    """The findings that don't bear on this run."""
    if not standing:
        return None
    states = Counter(one.state for one in standing)
    title = ", ".join(f"{states[state]:,} {state}" for state in STATES if states[state])
    return tag("details.standing", tag("summary", f"Not new: {title}"), by_device(standing, most), open=is_open)


def by_device(findings: Sequence[Finding], most: int | None = None) -> Iterator[Html]:
    """`most` limits the lines."""
    room, shown = most or len(findings), 0
    for section in sections(findings, verbose=True):
        if entries := section.entries[:room]:
            yield tag("div.place", tag("h3", section.title), tag("ul", map(_entry, entries)))
            room -= len(entries)
            shown += sum(len(entry.findings) for entry in entries)
    if left_out := len(findings) - shown:
        yield tag("p.hint", f"And {count(left_out, 'more finding')}, which --verbose lists.")


def _entry(entry: Entry) -> Html:
    sample = entry.sample
    details: list[Content] = [tag("p.aside", f"Waived because: {sample.waiver}") if sample.waiver else None]
    if related := bullets(entry.related, "related"):
        title = tag("summary", f"{count(len(entry.related), 'change')} with this cause")
        is_short = len(entry.related) <= _MOST_RELATED and sample.severity != "info"
        details.append(tag("details", title, related, open=is_short))
    if sample.log:
        details.append(tag("pre", ([line, Html("\n")] for line in sample.log.splitlines())))
    return tag(
        "li.finding",
        tag(f"span.badge.{entry.label}", entry.full_label),
        tag("div", " ", prose(entry.message), " ", tag("code.rule", sample.rule), " ", details),
        data_severity=sample.severity,
        data_state=sample.state,
        data_count=str(len(entry.findings)) if len(entry.findings) > 1 else None,
        data_property=sample.property,
    )
