"""Applies the user's severities and waivers to findings."""

import datetime
from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from xcheck import registry
from xcheck.config import Config, Waiver
from xcheck.rules.finding import Finding


def apply(config: Config, findings: Sequence[Finding]) -> tuple[list[Finding], list[str]]:
    """The findings as the user rates them, and a note for each waiver that did nothing."""
    today = datetime.date.today()
    expired = [waiver for waiver in config.waiver if waiver.expires and waiver.expires < today]
    live = [waiver for waiver in config.waiver if waiver not in expired]
    used: set[Waiver] = set()
    rated = []
    for finding in findings:
        if patterns := [pattern for pattern in config.severity if _fits(finding.rule, pattern)]:
            finding = replace(finding, severity=config.severity[max(patterns, key=len)])
        if finding.state != "fixed" and (waivers := [waiver for waiver in live if _matches(waiver, finding)]):
            used.update(waivers)
            finding = replace(finding, state="waived", waiver=waivers[0].reason)
        rated.append(finding)
    notes = [f"The waiver for {_label(waiver)} expired on {waiver.expires}." for waiver in expired]
    notes += [f"The waiver for {_label(waiver)} matches nothing." for waiver in live if waiver not in used]
    return rated, notes


def _matches(waiver: Waiver, finding: Finding) -> bool:
    conditions = waiver.conditions.items()
    return all(any(_fits(text, pattern) for text in _texts(finding, name)) for name, pattern in conditions)


def _texts(finding: Finding, condition: str) -> list[object]:
    if condition == "value":
        return [finding.expected, finding.actual]
    if condition == "query":
        row = registry.catalog(finding.backend or "").find(finding.query or "")
        return [finding.query, finding.property, *(row.aliases if row else ())]
    return [getattr(finding, condition)]


def _fits(text: object, pattern: str) -> bool:
    # Device names hold brackets, which a pattern would read as a set.
    return text is not None and (str(text) == pattern or fnmatchcase(str(text), pattern))


def _label(waiver: Waiver) -> str:
    return f"{', '.join(waiver.conditions.values())} ({waiver.reason})"
