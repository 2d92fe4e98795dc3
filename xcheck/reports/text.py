"""The report for a terminal, a pipe or cron's mail."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from xcheck.reports import summary
from xcheck.reports.folding import Entry, Section, news_and_standing, sections
from xcheck.reports.style import Style, printable
from xcheck.reports.text_devices import device_lines
from xcheck.result import Result
from xcheck.rules.finding import Finding
from xcheck.wording import count

VERDICT_COLORS = {"pass": "green", "fail": "red", "incomplete": "yellow"}
_SEVERITY_COLORS = {"error": "red", "warning": "yellow", "info": "blue"}
_MOST_INFO, _MOST_RELATED, _MOST_LOG_LINES = 12, 4, 12
_INDENT = " " * 11


def render(result: Result, style: Style) -> str:
    blocks = [
        *([list(device_lines(result, style))] if result.command == "show" else [list(_verdict(result, style))]),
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
    if result.groups or result.unread or result.history:
        yield from import_module(f"{__name__}_{result.command}").blocks(result, style)
        return
    yield from (list(_section(section, style)) for section in _sections(result.findings, style))
    yield [style.hanging("Could not check: " if result.fail_on else "", gap, "yellow") for gap in result.gaps]


def indented_findings(findings: Sequence[Finding], style: Style) -> Iterator[str]:
    """Those of a fleet's group or a history's step, to stand under its heading."""
    inner = Style(style.verbose, style.color, style.width and style.width - 2)
    lines = (line for section in _sections(findings, inner) for line in _section(section, inner))
    return ("  " + line.replace("\n", "\n  ") for line in lines)


def _sections(findings: Sequence[Finding], style: Style) -> list[Section]:
    shown = findings if style.verbose else news_and_standing(findings)[0]
    return sections(shown, verbose=style.verbose)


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


def _advice(result: Result, style: Style) -> Iterator[str]:
    for remedy, rules in summary.remedies(result).items():
        yield style.hanging("Next: ", f"{remedy} [{', '.join(rules)}]", "bold")
    if result.failures:
        yield style.hanging("More: ", "`xcheck explain NAME` describes any rule or query.", "dim")
