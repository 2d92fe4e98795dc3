"""Findings as text, under the devices that they concern."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from xcheck.reports.folding import Entry, Section, news_and_standing, sections
from xcheck.reports.style import Style, printable
from xcheck.rules.finding import Finding
from xcheck.wording import count

_SEVERITY_COLORS = {"error": "red", "warning": "yellow", "info": "blue"}
_MOST_INFO, _MOST_RELATED, _MOST_LOG_LINES = 12, 4, 12
_INDENT = " " * 11


def finding_blocks(findings: Sequence[Finding], style: Style) -> list[list[str]]:
    """The lines of each section."""
    shown = findings if style.verbose else news_and_standing(findings)[0]
    return [list(_section(section, style)) for section in sections(shown, verbose=style.verbose)]


def indented_findings(findings: Sequence[Finding], style: Style) -> Iterator[str]:
    """Those of a fleet's group or a history's step, to stand under its heading."""
    inner = replace(style, width=style.width and style.width - 2)
    lines = (line for block in finding_blocks(findings, inner) for line in block)
    return ("  " + line.replace("\n", "\n  ") for line in lines)


def _section(section: Section, style: Style) -> Iterator[str]:
    yield style.paint(printable(section.title), "bold")
    info = [entry for entry in section.entries if entry.sample.severity == "info" and entry.sample.state == "new"]
    hidden = set() if style.verbose or len(info) <= _MOST_INFO + 1 else set(map(id, info[_MOST_INFO:]))
    for entry in section.entries:
        if id(entry) not in hidden:
            yield from _entry(entry, style)
    if hidden:
        yield style.paint(f"{_INDENT}and {len(hidden)} more of severity info, which --verbose lists", "dim")


def _entry(entry: Entry, style: Style) -> Iterator[str]:
    sample = entry.sample
    is_new = sample.state == "new"
    color = _SEVERITY_COLORS[sample.severity] if is_new else "green" if sample.state == "fixed" else "dim"
    yield style.hanging(f"  {entry.label:<8} ", f"{entry.message} [{sample.rule}]", color)
    if sample.waiver:
        yield style.hanging(f"{_INDENT}because: ", sample.waiver, "dim")
    most = None if style.verbose else 0 if sample.severity == "info" else _MOST_RELATED
    yield from (style.hanging(f"{_INDENT}with it: ", text, "dim") for text in entry.related[:most])
    if most and len(entry.related) > most:
        yield style.paint(f"{_INDENT}and {count(len(entry.related) - most, 'more change')} with this cause", "dim")
    log = (sample.log or "").splitlines()
    yield from (f"{_INDENT}| {printable(line)}" for line in log[: None if style.verbose else _MOST_LOG_LINES])
