"""The report for a job summary, or for a bug report to a vendor. It leaves out what identifies the machine."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from xcheck import inventory
from xcheck.machine import Machine
from xcheck.reports import environment, summary
from xcheck.reports.anonymity import Hide, hider
from xcheck.reports.folding import Entry, news_and_standing, sections
from xcheck.reports.markdown_text import fenced, paragraph, table, text
from xcheck.reports.style import Style
from xcheck.result import Group, Result, Unread
from xcheck.rules.finding import Finding
from xcheck.wording import count, shortened

# GitHub drops a step's summary that is over 1 MiB. Each part has a share, so that none crowds out another.
_SMALL_PART, _LARGE_PART = 40_000, 300_000
_CUT = "\n*Cut here, to fit a job summary. `--format html` and `--format json` have the rest.*"
_MOST_LOG_LINES, _MOST_RELATED, _LONGEST_SET = 40, 8, 300


def render(result: Result, style: Style) -> str:
    hide = hider(result)
    news, standing = news_and_standing([] if result.groups else result.findings)
    found = _group_findings(result, style, hide) if result.groups else _findings(news, style, hide)
    advice = (f"{remedy} ({', '.join(rules)})" for remedy, rules in summary.remedies(result).items())
    parts = [
        (f"# {text(f'xcheck {result.command}: {summary.verdict_word(result)}')}", _opening(result, hide), _SMALL_PART),
        ("## Could not check", _bullets(map(hide, result.gaps)), _SMALL_PART),
        ("## Most common findings", _table(summary.common_findings(result), hide), _SMALL_PART),
        ("## Groups", _group_table(result), _SMALL_PART),
        ("## Findings", found, _LARGE_PART),
        ("## What to do", _bullets(advice), _SMALL_PART),
        ("## Known, waived and untracked findings", _findings(standing, style, hide), _SMALL_PART * 2),
        ("## Devices", _devices(result), _LARGE_PART),
        ("## Drivers", _table(environment.driver_rows(result), hide), _SMALL_PART),
        ("## Environment", _table(environment.setting_rows(result), hide), _SMALL_PART),
        ("## Notes", _bullets(map(hide, result.notes)), _SMALL_PART),
    ]
    bodies = ((title, "\n".join(_within(most, blocks)).strip("\n")) for title, blocks, most in parts)
    shown = [f"{title}\n\n{body}".rstrip("\n") for n, (title, body) in enumerate(bodies) if body or n == 0]
    return "\n\n".join(shown) + "\n"


def _within(most_bytes: int, blocks: Iterable[str]) -> Iterator[str]:
    for block in blocks:
        most_bytes -= len(block.encode()) + 1
        if most_bytes < 0:
            yield _CUT
            return
        yield block


def _opening(result: Result, hide: Hide) -> Iterator[str]:
    nameless = replace(result, snapshot=result.snapshot and replace(result.snapshot, host="This machine"))
    tally = summary.tally_line(result)
    lines = (tally and f"{tally[0].upper()}{tally[1:]}.", summary.scope_line(nameless))
    return (f"{paragraph(hide(line))}\n" for line in lines if line)


def _bullets(lines: Iterable[str]) -> Iterator[str]:
    return (f"- {paragraph(line)}" for line in lines)


def _table(rows: environment.Rows, hide: Hide) -> Iterable[str]:
    return table([hide(cell) for cell in row] for row in rows) if len(rows) > 1 else ()


def _findings(findings: Sequence[Finding], style: Style, hide: Hide, level: str = "###") -> Iterator[str]:
    for section in sections(findings, verbose=style.verbose):
        yield f"\n{level} {text(section.title)}\n"
        yield from (block for entry in section.entries for block in _entry(entry, style, hide))


def _entry(entry: Entry, style: Style, hide: Hide) -> Iterator[str]:
    sample = entry.sample
    # Where two UUIDs are the finding, they are needed.
    message = entry.message if sample.property == "uuid" else hide(entry.message)
    yield f"- **{entry.full_label}** {text(f'{message} ({sample.rule})')}"
    if sample.waiver:
        yield f"  - Waived because: {text(sample.waiver)}"
    related = entry.related[: None if style.verbose else _MOST_RELATED]
    yield from (f"  - With it: {text(hide(one))}" for one in related)
    if left_out := len(entry.related) - len(related):
        yield f"  - And {count(left_out, 'more change')} with this cause."
    if log := hide(sample.log or "").splitlines():
        yield fenced(log[: None if style.verbose else _MOST_LOG_LINES], "  ")


def _group_table(result: Result) -> Iterable[str]:
    def row(verdict: str, one: Group | Unread, *rest: str) -> tuple[str, ...]:
        return verdict.upper(), shortened(one.node_set, _LONGEST_SET), f"{len(one.nodes):,}", *rest

    rows = [row(one.verdict, one, one.hardware, one.driver_versions) for one in summary.worst_first(result.groups)]
    rows += [row("unread", one, "", "") for one in result.unread]
    return table([("Verdict", "Nodes", "Count", "Hardware", "Drivers"), *rows]) if rows else ()


def _group_findings(result: Result, style: Style, hide: Hide) -> Iterator[str]:
    for group in summary.worst_first(result.groups):
        if findings := group.findings if style.verbose else news_and_standing(group.findings)[0]:
            about = " ".join([summary.group_line(group), *summary.group_notes(group)])
            yield f"\n### {text(f'{group.verdict.upper()}: {group.node_set}')}\n\n{paragraph(hide(about))}"
            yield from _findings(findings, style, hide, "####")


def _devices(result: Result) -> Iterator[str]:
    if result.command != "show" or result.snapshot is None:
        return
    machine = Machine(result.snapshot)
    for twins in inventory.alike(inventory.tables(machine)):
        first = twins[0]
        yield f"\n### {text(inventory.twins_title(twins))}{' (paired only by name or position)' * first.guessed}\n"
        rows = [("Property", *(view.backend for view in first.views), "Remark")]
        rows += [
            (line.property, *line.cells, "CONFLICT" if line.conflict else line.why())
            for line in first.lines
            if not inventory.is_identity(line)
        ]
        yield from table(row if len(first.views) > 1 else row[:-1] for row in rows)
    yield ""
    yield from _bullets(inventory.without_devices(machine))
