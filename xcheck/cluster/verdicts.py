"""Judges one node: against a baseline as `check` does, against a peer in both directions, or alone."""

from collections.abc import Collection, Hashable, Iterable, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from xcheck.compare import rules
from xcheck.compare.comparison import Comparison
from xcheck.inputs.options import Settings
from xcheck.inputs.sources import named_backends
from xcheck.judging import compare_machines, judge
from xcheck.machine import Machine
from xcheck.result import Result
from xcheck.rules.driver import NEVER_KNOWN, broken_drivers
from xcheck.rules.finding import Finding

_EITHER_WAY = (rules.CHANGED.name, rules.RENAMED.name, rules.LAYOUT.name)
_GAINS = (rules.GAINED.name, rules.UPGRADED.name)


class Judgement(Struct, frozen=True, kw_only=True):
    findings: list[Finding] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    mirrored: list[Finding] = field(default_factory=list)  # where the peer is the worse side
    mirrored_gaps: list[str] = field(default_factory=list)
    standing: int = 0  # faults that were left out, as nothing shows that they are new
    compared: int = 0
    confinable: bool = False  # another confinement could change it

    def signature(self) -> Hashable:
        """Equal for two nodes of one cohort that a user needn't tell apart."""
        ours, theirs = (frozenset(map(_signature, _telling(side))) for side in (self.findings, self.mirrored))
        return ours, theirs, tuple(self.gaps), tuple(self.mirrored_gaps)


def alone(machine: Machine, settings: Settings) -> Judgement:
    """Nearly every driver has standing faults, so only a driver that won't start is a finding."""
    snapshot = machine.snapshot
    result = judge("fleet", snapshot, settings.config, settings.fail_on, named_backends(settings, snapshot))
    failures = broken_drivers(result.findings)
    standing = sum(one.state == "new" and one.severity != "info" and one not in failures for one in result.findings)
    return Judgement(findings=failures, gaps=result.gaps, notes=result.notes, standing=standing)


def against_baseline(baseline: Machine, machine: Machine, settings: Settings) -> Judgement:
    comparison, result = _judge(baseline, machine, settings)
    return Judgement(
        findings=result.findings,
        gaps=result.gaps,
        notes=result.notes,
        compared=result.compared,
        confinable=_has_loss(comparison),
    )


def against_peer(peer: Machine, machine: Machine, settings: Settings) -> Judgement:
    """The majority may be the broken side, so what only the peer lacks is a finding too."""
    comparison, result = _judge(peer, machine, settings)
    findings = [one for one in on_shared_devices(result.findings, comparison) if one.state != "known"]
    mirrored, mirrored_gaps, confinable = [], [], _has_loss(comparison)
    if any(one.state in ("fixed", "untracked") for one in findings) or _has_gain(comparison):
        reverse, back = _judge(machine, peer, settings)
        seen = {_place(one) for one in findings if one.state != "fixed"}
        mirrored = [one for one in on_shared_devices(back.findings, reverse) if _is_loss(one, seen)]
        mirrored_gaps, confinable = reverse.gaps, confinable or _has_loss(reverse)
    lost = {(one.backend, one.query, repr(one.expected)) for one in mirrored}
    return Judgement(
        findings=[
            one
            for one in findings
            if one.state != "fixed" and not (one.rule in _GAINS and (one.backend, one.query, repr(one.actual)) in lost)
        ],
        gaps=result.gaps,
        notes=result.notes,
        mirrored=mirrored,
        mirrored_gaps=mirrored_gaps,
        compared=result.compared,
        confinable=confinable,
    )


def without_cpus(machine: Machine) -> Machine:
    """For nodes with the same GPUs and other processors, which is no loss."""
    snapshot, devices = machine.snapshot, machine.devices
    only_cpus = {id(one.driver) for one in devices} - {id(one.driver) for one in devices if not one.is_cpu}
    return Machine(replace(snapshot, drivers=[one for one in snapshot.drivers if id(one) not in only_cpus]))


def without_drift(judgement: Judgement, amounts: Collection[str]) -> Judgement:
    """Real nodes all differ a little in memory. That is worth a line only where nothing else sets a group apart."""
    others = [one for one in judgement.findings if not (one.rule == rules.EXPECTED.name and one.query in amounts)]
    return replace(judgement, findings=others) if others or judgement.mirrored else judgement


def without_differences(judgement: Judgement) -> Judgement:
    """For a node that is known to describe the same as its peer. Pairing their devices by address could mix them up."""
    findings, mirrored = (
        [one for one in side if not one.rule.startswith("baseline.")]
        for side in (judgement.findings, judgement.mirrored)
    )
    return replace(judgement, findings=findings, mirrored=mirrored)


def is_new_error(finding: Finding) -> bool:
    return finding.state == "new" and finding.severity == "error"


def _judge(old: Machine, new: Machine, settings: Settings) -> tuple[Comparison, Result]:
    comparison = compare_machines(old, new, settings.config, visible_only=settings.visible_only)
    named = named_backends(settings, new.snapshot)
    return comparison, judge("fleet", comparison, settings.config, settings.fail_on, named)


def on_shared_devices(findings: Iterable[Finding], comparison: Comparison) -> Iterable[Finding]:
    """A device that one side lacks is the finding. Its standing faults on the other side are none."""
    extra = _unpaired(comparison)
    return (one for one in findings if one.rule.startswith("baseline.") or one.subject not in extra)


def _unpaired(comparison: Comparison) -> set[str]:
    return {one.id for one in comparison.new.subjects()} - {theirs.id for _, theirs in comparison.pairs}


def _has_loss(comparison: Comparison) -> bool:
    return bool(comparison.dropped) or any(cause.change.rule is rules.SHRUNK for cause in comparison.changes)


def _has_gain(comparison: Comparison) -> bool:
    """Also one that no finding shows, because it is folded under a loss or the peer didn't get as far."""
    asked_more = any(ours.answers.keys() != theirs.answers.keys() for ours, theirs in comparison.pairs)
    gained = any(cause.change.rule.name in _GAINS for cause in comparison.changes)
    return asked_more or gained or bool(_unpaired(comparison))


def _is_loss(finding: Finding, seen: set[Hashable]) -> bool:
    """Whether a finding of the reverse comparison says something bad that the forward one hasn't said."""
    if finding.state not in ("new", "waived") or finding.severity == "info" or finding.rule in NEVER_KNOWN:
        return False
    one_way = finding.rule.startswith("baseline.") and finding.rule not in _EITHER_WAY
    return one_way or _place(finding) not in seen


def _place(finding: Finding) -> Hashable:
    return finding.rule, finding.backend, finding.object, finding.query, finding.position


def _telling(findings: Sequence[Finding]) -> Iterable[Finding]:
    return (one for one in findings if one.state in ("new", "waived") and one.rule != rules.EXPECTED.name)


def _signature(finding: Finding) -> Hashable:
    # Which of a node's devices is gone is a matter of identity.
    position = None if finding.rule == rules.DEVICE_LOST.name else finding.position
    return finding.rule, finding.severity, finding.state, finding.backend, finding.object, finding.query, position
