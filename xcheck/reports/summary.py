"""The sentences that every report for people opens with."""

from collections import Counter

from xcheck import vocabulary
from xcheck.machine import Machine
from xcheck.result import Result
from xcheck.rules.finding import SEVERITIES
from xcheck.wording import count, listing

_WORDS = {
    "validate": {"pass": "SAFE", "fail": "NOT SAFE", "incomplete": "CAN'T BE JUDGED"},
    "record": {"pass": "RECORDED", "incomplete": "NOT RECORDED"},
}


def verdict_word(result: Result) -> str:
    return _WORDS.get(result.command, {}).get(result.verdict, result.verdict.upper())


def tally_line(result: Result) -> str:
    """'1 new error, 2 new warnings; 3 known'."""
    severities = Counter(finding.severity for finding in result.in_state("new"))
    new = "new " if result.baseline else ""
    counts = [
        count(severities[name], f"{new}{name}", f"{new}info" if name == "info" else None)
        for name in reversed(SEVERITIES)
        if severities[name]
    ]
    parts = [", ".join(counts)] if counts else [] if result.gaps or not result.fail_on else [f"no {new}findings"]
    states = Counter(finding.state for finding in result.findings)
    parts += [f"{states[state]} {state}" for state in ("fixed", "known", "waived") if states[state]]
    if states["untracked"]:
        parts.append(f"{states['untracked']} untracked, which the baseline couldn't show: record again to track them")
    if result.gaps and result.fail_on:
        parts.append("not everything could be checked")
    return "; ".join(parts)


def scope_line(result: Result) -> str:
    """What was looked at, and against what."""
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


def remedies(result: Result) -> dict[str, list[str]]:
    """What to do about the findings that fail the run, each with the rules that it is for."""
    failing = {(finding.backend, finding.rule) for finding in result.failures}
    advice: dict[str, list[str]] = {}
    for backend, name in sorted(failing, key=lambda pair: pair[1]):
        if (rule := vocabulary.rule_of(backend, name)) and name not in advice.setdefault(rule.remedy, []):
            advice[rule.remedy].append(name)
    return advice
