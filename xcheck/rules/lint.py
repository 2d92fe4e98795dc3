"""Runs every rule that needs no baseline."""

from xcheck import registry
from xcheck.machine import Machine, Subject
from xcheck.rules import cross, driver, promises, protocol, size
from xcheck.rules.finding import Finding, Rule

COMMON_RULES = (*driver.RULES, *size.RULES, *protocol.RULES, *promises.RULES, *cross.RULES)


def lint(machine: Machine) -> list[Finding]:
    on_subjects = [finding for subject in machine.subjects() for finding in _lint_subject(subject)]
    return [*driver.findings(machine.snapshot), *on_subjects, *cross.findings(machine)]


def _lint_subject(subject: Subject) -> list[Finding]:
    found: list[Finding] | None = subject.memo.get(__name__)
    if found is None:
        found = [finding for rule in COMMON_RULES for finding in _run(rule, subject)]
        for rule in registry.rules(subject.backend):
            try:
                found += _run(rule, subject)
            except Exception as error:  # one plug-in's bug must not end the others' checks
                bug = registry.bug(subject.backend, f"its rule {rule.name}", error)
                found.append(driver.PLUGIN.on(subject, driver.broken_plugin(subject.backend, bug)))
        subject.memo[__name__] = found
    return found


def _run(rule: Rule, subject: Subject) -> list[Finding]:
    return [rule.on(subject, fault) for fault in rule.check(subject)] if rule.check else []
