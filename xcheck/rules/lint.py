"""Runs every rule that needs no baseline."""

from collections.abc import Sequence
from functools import cache

from xcheck import registry
from xcheck.machine import Machine, Subject
from xcheck.rules import cross, driver, promises, protocol, size
from xcheck.rules.finding import Finding, Rule

COMMON_RULES = (*driver.RULES, *size.RULES, *protocol.RULES, *promises.RULES, *cross.RULES)


def lint(machine: Machine) -> list[Finding]:
    on_subjects = [finding for subject in machine.subjects() for finding in _lint_subject(subject)]
    return [*driver.findings(machine.snapshot), *on_subjects, *cross.findings(machine)]


@cache
def backend_rules(name: str) -> Sequence[Rule]:
    backend = registry.working(name)
    return backend.rules() if backend else ()


def _lint_subject(subject: Subject) -> list[Finding]:
    found: list[Finding] | None = subject.memo.get(__name__)
    if found is None:
        rules = (*COMMON_RULES, *backend_rules(subject.backend))
        found = [rule.on(subject, fault) for rule in rules if rule.check for fault in rule.check(subject)]
        subject.memo[__name__] = found
    return found
