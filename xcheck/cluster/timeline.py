"""What changed from each of one machine's snapshots to the next."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from xcheck import policy
from xcheck.cluster.amounts import within_tolerance
from xcheck.cluster.form import Node
from xcheck.cluster.hardware import name_versions
from xcheck.cluster.reading import Reader
from xcheck.cluster.verdicts import on_shared_devices
from xcheck.compare import rules
from xcheck.compare.comparison import Comparison
from xcheck.compare.confinement import differing
from xcheck.compare.states import with_states
from xcheck.inputs.options import Settings
from xcheck.judging import compare_machines
from xcheck.machine import Machine
from xcheck.result import Step
from xcheck.rules import driver
from xcheck.rules.finding import Fault, Finding
from xcheck.rules.lint import lint
from xcheck.snapshot.model import answer_key, reaches

_IDENTITIES = ("uuid", "pci_address")


def steps(nights: Sequence[Node], reader: Reader, settings: Settings) -> Iterator[Step]:
    """Each night is held against the last one that changed, so that a slow drift shows once it passes the tolerance."""
    anchor, old = nights[0], Machine(reader.snapshot(nights[0]))
    before_loss: Machine | None = None
    for previous, night in pairwise(nights):
        same = (night.kind, night.circumstances) == (anchor.kind, anchor.circumstances)
        if same and within_tolerance(anchor, night):
            continue
        new = Machine(reader.snapshot(night))
        before, after = old.snapshot.environment, new.snapshot.environment
        comparison = compare_machines(old, new, settings.config)
        findings = list(_findings(comparison))
        across = before_loss and compare_machines(before_loss, new, settings.config)
        if across and (missed := list(_changed_meanwhile(across, comparison))):
            findings, before_loss = findings + missed, None
        if comparison.dropped or not reaches(after.depth, before.depth):
            before_loss = old
        elif _regained(comparison):
            before_loss = None
        yield Step(
            time=night.time or "",
            source=night.paths[0],
            previous_time=previous.time or "",
            previous_source=previous.paths[0],
            driver_versions=name_versions(night.shape.versions),
            previous_driver_versions=name_versions(previous.shape.versions),
            kernel=after.kernel,
            previous_kernel=before.kernel,
            findings=policy.apply(settings.config, findings)[0],
            notes=list(_notes(comparison)),
        )
        anchor, old = night, new


def _findings(comparison: Comparison) -> Iterator[Finding]:
    """Unlike `check`, this lists a change that follows from another on its own, so that a search finds it."""
    yield from (one for one in comparison.findings if one.query is None)
    yield from _of_answers(comparison)
    # `check` reports a driver that won't start every night. Here only the first and the last count.
    before, after = (driver.broken_drivers(driver.findings(side.snapshot)) for side in (comparison.old, comparison.new))
    yield from (one for one in after if one not in before)
    yield from (replace(one, state="fixed") for one in before if one not in after)


def _of_answers(comparison: Comparison) -> Iterator[Finding]:
    yield from (cause.change.rule.on(cause.subject, cause.change.fault) for cause in comparison.changes)
    yield from _replaced(comparison)
    faults = on_shared_devices(with_states(lint(comparison.new), comparison), comparison)
    yield from (one for one in faults if one.state in ("new", "fixed") and one.rule not in driver.NEVER_KNOWN)


def _replaced(comparison: Comparison) -> Iterator[Finding]:
    """Twins differ in their identities, but one machine's change only when a device is swapped or moved."""
    for old, new in comparison.pairs:
        for name in _IDENTITIES:
            before, after = old.get(name), new.get(name)
            if before and after and before != after and not new.is_cpu:
                query = new.readings[name].query
                fault = Fault(query, f"{query} changed from {before} to {after}.", before, after)
                yield replace(rules.EXPECTED.on(new, fault), property=name)


def _changed_meanwhile(across: Comparison, latest: Comparison) -> Iterator[Finding]:
    """What changed while it couldn't be seen, as when an upgrade kept a driver from starting for a night."""
    seen = {new.id: old.answers for old, new in latest.pairs}
    for finding in _of_answers(across):
        if finding.query and answer_key(finding.query, finding.object) not in seen.get(finding.subject or "", ()):
            yield finding


def _regained(comparison: Comparison) -> bool:
    return len(comparison.new.devices) > len(comparison.old.devices)


def _notes(comparison: Comparison) -> Iterator[str]:
    before, after = (
        {"the depth": side.depth, **side.tuning, **side.confinement}
        for side in (comparison.old.snapshot.environment, comparison.new.snapshot.environment)
    )
    for name in differing(before, after):
        yield f"The environment changed: {name} went from {before.get(name, 'unset')} to {after.get(name, 'unset')}."
    if comparison.dropped:
        yield f"From here on, the snapshots lack {', '.join(dict.fromkeys(comparison.dropped))}."
