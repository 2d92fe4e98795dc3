"""The sentences that every report for people opens with."""

import re
from collections import Counter
from collections.abc import Iterable

from xcheck import vocabulary
from xcheck.machine import Machine
from xcheck.result import EXIT_CODES, Group, Result
from xcheck.rules.finding import SEVERITIES, Severity
from xcheck.wording import count, listing, shortened

_RECORD_AGAIN = re.compile(r" ?If [^.`]{1,60}`xcheck record[^`]{0,30}`\.")
_MANY_GROUPS = 10
_LONGEST_SET = 200  # a group may have a baseline for each of its nodes
_WORDS = {
    "validate": {"pass": "SAFE", "fail": "NOT SAFE", "incomplete": "CAN'T BE JUDGED"},
    "history": {"pass": "HISTORY"},
    "show": {"pass": "DEVICES"},
    "record": {"pass": "RECORDED", "incomplete": "NOT RECORDED"},
}


def verdict_word(result: Result) -> str:
    return _WORDS.get(result.command, {}).get(result.verdict, result.verdict.upper())


def tally_line(result: Result) -> str:
    """'1 new error, 2 new warnings; 3 known'."""
    if result.groups or result.unread:
        return _fleet_tally(result)
    if result.history:
        return count(len(result.history.steps), "change") if result.history.steps else "nothing changed"
    severities = Counter(finding.severity for finding in result.in_state("new"))
    new = "new " if result.baseline else ""
    counts = [
        count(severities[name], f"{new}{name}", f"{new}info" if name == "info" else None)
        for name in reversed(SEVERITIES)
        if severities[name]
    ]
    if not counts and result.fail_on and not result.gaps:
        counts = [f"no {new}findings"]
    parts = [", ".join(counts)] if counts else []
    states = Counter(finding.state for finding in result.findings)
    parts += [f"{states[state]} {state}" for state in ("fixed", "known", "waived") if states[state]]
    if states["untracked"]:
        advice = "" if result.command == "validate" else ": record again to track them"
        parts.append(f"{states['untracked']} untracked, which the baseline couldn't show{advice}")
    if result.gaps and result.fail_on:
        parts.append("not everything could be checked")
    return "; ".join(parts)


def headline(result: Result) -> str:
    return ": ".join(filter(None, (verdict_word(result), tally_line(result))))


def scope_line(result: Result) -> str:
    """What was looked at, and against what."""
    if history := result.history:
        span = f"from {history.first_time} to {history.last_time}"
        return f"{history.host or result.source}: {count(history.snapshots, 'snapshot')}, {span}."
    if result.snapshot is None:
        return ""
    snapshot = result.snapshot
    devices = Counter(device.backend for device in Machine(snapshot).devices)
    seen = listing(f"{count(number, 'device')} in {backend}" for backend, number in devices.items()) or "no device"
    depth = "" if snapshot.from_dump else f", at depth {snapshot.environment.depth}"
    line = f"{result.source or snapshot.host or 'The snapshot'}: {seen}{depth}."
    if result.command == "record" and not result.gaps:
        return f"{line} The baseline is {result.baseline_source}."
    if result.baseline and result.compared:
        return f"{line} {count(result.compared, 'answer')} compared with {result.baseline_source or 'the baseline'}."
    return line


def group_line(group: Group) -> str:
    """What a fleet's group is, and what it was compared with."""
    if group.against:
        against = f"Compared with {shortened(group.against, _LONGEST_SET)}."
    elif group.is_reference:
        against = "It is the reference for its hardware."
    elif len(group.nodes) > 1:
        against = "They are alike, and were compared with nothing else."
    else:
        against = "It was compared with nothing."
    return f"{count(len(group.nodes), 'node')} with {group.hardware}; {group.driver_versions or 'no driver'}. {against}"


def group_notes(group: Group) -> list[str]:
    has_news = any(finding.state == "new" for finding in group.findings)
    names_sample = has_news and len(group.nodes) > 1 and group.sample
    return [f"As seen on {group.sample}.", *group.notes] if names_sample else group.notes


def worst_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: ("fail", "incomplete", "pass").index(group.verdict))


def common_findings(result: Result) -> list[tuple[str, ...]]:
    """A table of what is new on the most nodes, where a fleet has too many groups to read them all."""
    if len(result.groups) < _MANY_GROUPS:
        return []
    nodes: Counter[tuple[Severity, str, str]] = Counter()
    for group in result.groups:
        new = (one for one in group.findings if one.state == "new")
        kinds = ((one.severity, one.rule, one.query or one.backend or "") for one in new)
        nodes.update(dict.fromkeys(kinds, len(group.nodes)))
    ranked = sorted(nodes, key=lambda kind: (-SEVERITIES.index(kind[0]), -nodes[kind]))[:_MANY_GROUPS]
    return [("Nodes", "Severity", "Rule", "Query or backend"), *((f"{nodes[kind]:,}", *kind) for kind in ranked)]


def node_counts(result: Result) -> dict[str, int]:
    """A fleet's nodes by verdict, and those that gave no snapshot."""
    counts: dict[str, int] = dict.fromkeys(EXIT_CODES, 0)
    for group in result.groups:
        counts[group.verdict] += len(group.nodes)
    return counts | {"unread": sum(len(one.nodes) for one in result.unread)}


def _fleet_tally(result: Result) -> str:
    counts = node_counts(result)
    parts = ", ".join(f"{number:,} {word}" for word, number in counts.items() if number)
    line = f"{count(sum(counts.values()), 'node')} in {count(len(result.groups), 'group')}: {parts}"
    if untracked := len(result.in_state("untracked")):
        return f"{line}; {count(untracked, 'untracked finding')}, which the other side couldn't show"
    return line


def remedies(result: Result) -> dict[str, list[str]]:
    """What to do about the findings that fail the run, each with the rules that it is for."""
    failing = {(finding.backend, finding.rule) for finding in result.failures}
    advice: dict[str, list[str]] = {}
    for backend, name in sorted(failing, key=lambda pair: pair[1]):
        if rule := vocabulary.rule_of(backend, name):
            # Peers are not recorded.
            remedy = _RECORD_AGAIN.sub("", rule.remedy) if result.groups and not result.baseline_source else rule.remedy
            if result.command == "validate" and name.startswith("baseline."):
                remedy = "Hold the upgrade back if your programs rely on this. If they don't, waive it in xcheck.toml."
            if remedy and name not in advice.setdefault(remedy, []):
                advice[remedy].append(name)
    return advice
