"""The report for Jenkins and GitLab: a test case for each backend and rule, or for each node of a fleet.

A case's name holds nothing that a driver says, so its history survives upgrades, renames and lost devices.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec import Struct
from msgspec.structs import replace

from xcheck import vocabulary
from xcheck.reports import summary
from xcheck.reports.coverage import Coverage
from xcheck.reports.folding import sections
from xcheck.reports.style import Style, printable
from xcheck.result import Group, Result
from xcheck.rules.finding import Finding
from xcheck.wording import count

_MOST_MESSAGE = 300


class _Case(Struct, frozen=True):
    name: str
    outcome: Literal["failure", "error", "skipped"] | None = None
    message: str = ""
    details: Sequence[str] = ()  # GitLab shows only these, and not the message
    output: Sequence[str] = ()


def render(result: Result, style: Style) -> str:
    suites = {"run": [_completeness(result)]}
    if result.groups or result.unread:
        suites["nodes"] = sorted(_node_cases(result), key=lambda case: case.name)
    elif result.fail_on:
        for backend, cases in _rule_cases(result):
            suites.setdefault(backend, []).extend(cases)

    root = Element("testsuites", name=f"xcheck {result.command}")
    root.attrib |= _counts([case for cases in suites.values() for case in cases])
    root.extend(_suite(f"xcheck.{result.command}.{name}", cases) for name, cases in suites.items())
    indent(root, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _completeness(result: Result) -> _Case:
    output = [line for line in (summary.headline(result), summary.scope_line(result), *result.notes) if line]
    if result.gaps:
        return _Case("complete", "error", f"Could not check: {result.gaps[0]}", result.gaps, output)
    return _Case("complete", output=output)


def _rule_cases(result: Result) -> Iterator[tuple[str, list[_Case]]]:
    coverage = Coverage(result)
    found: dict[str, dict[str, list[Finding]]] = {backend: {} for backend in coverage.backends}
    for finding in result.findings:
        found.setdefault(finding.backend or "run", {}).setdefault(finding.rule, []).append(finding)
    for backend, by_rule in sorted(found.items()):
        cases = [_judged(name, replace(result, findings=findings)) for name, findings in by_rule.items()]
        for name in coverage.rules(backend) - by_rule.keys():
            reason = coverage.why_not_run(backend, name)
            cases.append(_Case(name, "skipped", reason, [reason]) if reason else _Case(name))
        yield backend, sorted(cases, key=lambda case: case.name)


def _judged(name: str, part: Result) -> _Case:
    """The case for some of a run's findings."""
    failures = part.failures
    failing = set(map(id, failures))
    output = list(_lines(one for one in part.findings if id(one) not in failing))
    if not failures:
        return _Case(name, output=output)
    details = list(_lines(failures))
    rules = (
        vocabulary.rule_of(backend, rule) for backend, rule in dict.fromkeys((f.backend, f.rule) for f in failures)
    )
    advice = dict.fromkeys(f"Next: {rule.remedy}" for rule in rules if rule)
    return _Case(name, "failure", details[0], [*details, *advice], output)


def _lines(findings: Iterable[Finding]) -> Iterator[str]:
    for section in sections(findings, verbose=True):
        for entry in section.entries:
            yield f"{entry.label}: {section.title}: {entry.message} [{entry.sample.rule}]"
            if entry.sample.waiver:
                yield f"  because: {entry.sample.waiver}"
            yield from (f"  with it: {text}" for text in entry.related)
            yield from (f"  | {line}" for line in (entry.sample.log or "").splitlines())


def _node_cases(result: Result) -> Iterator[_Case]:
    for group in result.groups:
        yield from _group_cases(group, result)
    for unread in result.unread:
        yield from (_Case(node, "error", unread.cause, [unread.cause]) for node in unread.nodes)


def _group_cases(group: Group, result: Result) -> Iterator[_Case]:
    """Only the first node carries the group's findings, or thousands of nodes would repeat them."""
    first = _judged(group.nodes[0], replace(result, findings=group.findings))
    if group.gaps and not first.outcome:
        first = replace(first, outcome="error", message=group.gaps[0], details=group.gaps)
    yield replace(first, output=[summary.group_line(group), *summary.group_notes(group), *first.output])
    pointer = f"One of {count(len(group.nodes), 'node')} that are alike. The case {first.name} has the details."
    details = [first.message[:_MOST_MESSAGE], pointer] if first.outcome else []
    yield from (_Case(node, first.outcome, first.message, details) for node in group.nodes[1:])


def _counts(cases: Sequence[_Case]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    return {"tests": str(len(cases)), "failures": str(outcomes["failure"]), "errors": str(outcomes["error"])}


def _suite(name: str, cases: Sequence[_Case]) -> Element:
    name, skipped = printable(name), sum(case.outcome == "skipped" for case in cases)
    suite = Element("testsuite", {"name": name, **_counts(cases), "skipped": str(skipped)})
    for case in cases:
        element = SubElement(suite, "testcase", classname=name, name=printable(case.name))
        if case.outcome:
            SubElement(element, case.outcome, message=_text([case.message[:_MOST_MESSAGE]])).text = _text(case.details)
        if case.output:
            SubElement(element, "system-out").text = _text(case.output)
    return suite


def _text(lines: Iterable[str]) -> str:
    # Jenkins and GitLab would publish the file that such a tag names.
    return "\n".join(map(printable, lines)).replace("[[ATTACHMENT|", "[[ATTACHMENT\\x7c")
