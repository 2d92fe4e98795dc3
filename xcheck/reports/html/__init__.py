"""One page that needs no network, and can be read without its script."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from xcheck.reports import environment, summary
from xcheck.reports.html import devices, findings, fleet
from xcheck.reports.html.markup import Content, Html, bullets, joined, plain_table, prose, tag
from xcheck.reports.style import Style
from xcheck.result import Result
from xcheck.version import __version__

_MOST_GAPS = 8


def render(result: Result, style: Style) -> str:
    css, script = (Html(Path(__file__).with_name(name).read_text("utf-8")) for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_hash(css)}; script-src {_hash(script)}; base-uri 'none'; form-action 'none'"
    )
    subject = result.source or (result.snapshot and result.snapshot.host)
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{summary.verdict_word(result)}: xcheck {result.command} {subject or ''}".rstrip()),
        tag("style", css),
    ]
    parts = _parts(result, style)
    links = [tag("a", title, href=f"#{name}") for name, (title, _) in parts.items()]
    body = [
        _banner(result),
        tag("nav", links, aria_label="Sections") if len(links) > 1 else None,
        tag("main", (tag("section", tag("h2", title), part, id=name) for name, (title, part) in parts.items())),
        tag("footer", f"xcheck {__version__}. ", tag("code", "xcheck explain NAME"), " describes any rule or query."),
        tag("script", script),
    ]
    return f"<!DOCTYPE html>\n{tag('html', tag('head', head), tag('body', body), lang='en')}\n"


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _banner(result: Result) -> Html:
    taken = result.snapshot.time if result.snapshot else None
    return tag(
        f"header.{result.verdict if result.fail_on or result.gaps else 'info'}",  # green only for what was judged
        tag("p.command", " · ".join(filter(None, (f"xcheck {result.command}", taken, f"exit {result.exit_code}")))),
        tag("h1", tag("span.word", summary.verdict_word(result)), " ", tag("span.tally", summary.tally_line(result))),
        tag("p", summary.scope_line(result)),
        bullets(result.notes, "notes"),
    )


def _parts(result: Result, style: Style) -> dict[str, tuple[str, Html]]:
    advice = (
        [prose(remedy), [[" ", tag("code.rule", rule)] for rule in rules]]
        for remedy, rules in summary.remedies(result).items()
    )
    is_fleet = bool(result.groups or result.unread)
    surroundings = (environment.driver_rows(result), environment.setting_rows(result))
    parts: dict[str, tuple[str, Content]] = {
        "gaps": ("Could not check", _gaps(result.gaps)),
        "nodes": ("Nodes", fleet.node_map(result)),
        "common": ("Most common findings", plain_table(summary.common_findings(result))),
        "findings": ("Groups", fleet.groups(result, style)) if is_fleet else ("Findings", findings.part(result, style)),
        "advice": ("What to do", bullets(advice)),
        "devices": ("Devices", devices.part(result)),
        "environment": ("Environment", map(plain_table, surroundings)),
    }
    return {name: (title, Html(markup)) for name, (title, part) in parts.items() if (markup := joined(part))}


def _gaps(gaps: list[str]) -> Content:
    rest = gaps[_MOST_GAPS:]
    more = tag("details", tag("summary", f"{len(rest):,} more"), bullets(rest, "gaps")) if rest else None
    return [bullets(gaps[:_MOST_GAPS], "gaps"), more]
