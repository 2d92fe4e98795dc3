"""Folds nodes into groups, and judges each by one of its nodes."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from xcheck.cluster import amounts, references, verdicts
from xcheck.cluster.buckets import grouped
from xcheck.cluster.form import Node, digest_of
from xcheck.cluster.hardware import name_versions
from xcheck.cluster.lots import LONGEST_SET, Lot, join_dumps
from xcheck.cluster.names import fold, natural
from xcheck.cluster.reading import Reader
from xcheck.cluster.verdicts import Judgement
from xcheck.errors import XcheckError
from xcheck.inputs.options import Settings
from xcheck.machine import Machine
from xcheck.result import Group, Result
from xcheck.rules.finding import SEVERITIES, Finding
from xcheck.wording import count, shortened

_LONGEST_AGAINST = 200  # thousands of groups may each name the same scattered one


class Grouping:
    def __init__(self, nodes: Sequence[Node], baselines: Sequence[Node], reader: Reader, settings: Settings) -> None:
        self._settings, self._by_peers = settings, not baselines
        self._machine = lru_cache(maxsize=4)(lambda node: Machine(reader.snapshot(node)))
        self._yardstick = lru_cache(maxsize=64)(amounts.Yardstick)
        self._findings: dict[bytes, Finding] = {}
        cohorts = amounts.cohorts(nodes)
        self._references = references.in_baselines(nodes, baselines) if baselines else references.among_peers(cohorts)
        self._lots = join_dumps([lot for cohort in cohorts for lot in self._lots_of(cohort)])
        self._lots.sort(key=lambda lot: (-len(lot.nodes), min(natural(node.name) for node in lot.nodes)))
        self._lot_of = {node.name: lot for lot in self._lots for node in lot.nodes}
        self._sets = {lot: fold(node.name for node in lot.nodes) for lot in self._lots}
        self._indices = {lot: index for index, lot in enumerate(self._lots)}

    @property
    def compared(self) -> int:
        return sum(lot.judgement.compared for lot in self._lots)

    def groups(self) -> list[Group]:
        """Largest first."""
        followers = grouped((lot for lot in self._lots if self._peer_of(lot) is not lot), self._peer_of)
        return [self._group(lot, followers.get(lot, [])) for lot in self._lots]

    def _lots_of(self, cohort: list[Node]) -> Iterator[Lot]:
        names = {node.name for node in cohort}
        lots = []
        for alike in grouped(cohort, self._case).values():
            lot = self._judged(alike, names)
            parts = list(grouped(alike, self._confinements).values()) if lot.judgement.confinable else [alike]
            lots += [lot] if len(parts) == 1 else [self._judged(part, names) for part in parts]
        for same in grouped(lots, lambda lot: (self._stands_for(lot), lot.judgement.signature())).values():
            first = max(same, key=lambda lot: (lot.sample is lot.reference, len(lot.nodes), lot.sample.name))
            yield replace(first, nodes=[node for lot in same for node in lot.nodes])

    def _case(self, node: Node) -> Hashable:
        """All that a judgement depends on, but for the confinement."""
        reference = self._references[node.name]
        if isinstance(reference, str):
            return node.kind, reference
        return node.kind, reference.kind, self._yardstick(reference).measure(node), self._by_peers and reference.name

    def _confinements(self, node: Node) -> Hashable:
        reference = self._references[node.name]
        return node.confinement, isinstance(reference, str) or reference.confinement

    def _stands_for(self, lot: Lot) -> Hashable:
        return lot.reference if self._by_peers or isinstance(lot.reference, str) else None

    def _judged(self, nodes: list[Node], cohort: set[str]) -> Lot:
        sample = next((node for node in nodes if node is self._references[node.name]), None) or amounts.typical(nodes)
        reference = self._references[sample.name]
        try:
            judgement = self._judge(sample, reference, cohort)
        except XcheckError as error:
            judgement = Judgement(gaps=[str(error)])
        # Most groups have the same known findings, and 10,000 copies of those wouldn't fit.
        findings = [self._findings.setdefault(digest_of(one), one) for one in judgement.findings]
        return Lot(nodes, sample, reference, replace(judgement, findings=findings))

    def _judge(self, node: Node, reference: Node | str, cohort: set[str]) -> Judgement:
        machine, settings = self._machine(node), self._settings
        if isinstance(reference, str):
            judgement = verdicts.alone(machine, settings)
            return replace(judgement, gaps=[reference, *judgement.gaps])
        if reference is node:
            return verdicts.alone(machine, settings)
        other = self._machine(reference)
        if not self._by_peers:
            return verdicts.against_baseline(other, machine, settings)
        ours, theirs = node.shape.hardware, reference.shape.hardware
        if ours.gpus and theirs.gpus and ours.cpus and theirs.cpus and not ours.cpus & theirs.cpus:
            judgement = verdicts.against_peer(verdicts.without_cpus(other), verdicts.without_cpus(machine), settings)
            return replace(judgement, notes=["The CPUs are of another model, and were not compared.", *judgement.notes])
        judgement = verdicts.against_peer(other, machine, settings)
        if reference.name in cohort:
            return verdicts.without_differences(judgement)
        return verdicts.without_drift(judgement, {key for key, _ in node.shape.amounts})

    def _peer_of(self, lot: Lot) -> Lot:
        return self._lot_of[lot.reference.name] if self._by_peers and isinstance(lot.reference, Node) else lot

    def _against(self, lot: Lot) -> str | None:
        if self._by_peers:
            return None if self._peer_of(lot) is lot else shortened(self._sets[self._peer_of(lot)], _LONGEST_AGAINST)
        used = (self._references[node.name] for node in lot.nodes)
        return fold(reference.paths[0] for reference in used if isinstance(reference, Node)) or None

    def _group(self, lot: Lot, followers: Sequence[Lot]) -> Group:
        judgement, against = lot.judgement, self._against(lot)
        peer = shortened(against or "", LONGEST_SET)
        findings = judgement.findings + [_from_the_other_side(one, peer) for one in judgement.mirrored]
        gaps = judgement.gaps + [f"On {peer}: {gap}" for gap in judgement.mirrored_gaps]
        notes = list(judgement.notes)
        if better := [one for one in followers if any(map(verdicts.is_new_error, one.judgement.mirrored))]:
            others = shortened(fold(node.name for one in better for node in one.nodes), LONGEST_SET)
            notes.insert(0, f"These nodes may be the broken ones: {others} does better. Its findings say where.")
        if judgement.standing:
            notes.append(
                f"{count(judgement.standing, 'standing fault')}, which only a baseline can show to be new. "
                "`xcheck lint FILE` lists them."
            )
        return Group(
            nodes=sorted((node.name for node in lot.nodes), key=natural),
            node_set=self._sets[lot],
            hardware=lot.sample.shape.devices,
            driver_versions=name_versions(lot.sample.shape.versions),
            against=against,
            against_group=None if self._peer_of(lot) is lot else self._indices[self._peer_of(lot)],
            findings=sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity)),
            gaps=gaps,
            verdict=Result(command="fleet", findings=findings, gaps=gaps, fail_on=self._settings.fail_on).verdict,
            notes=notes,
            is_reference=bool(followers),
            sample=lot.sample.name,
        )


def _from_the_other_side(finding: Finding, peer: str) -> Finding:
    lead = "is behind this group" if finding.rule.startswith("baseline.") else "has a fault that this group hasn't"
    return replace(finding, message=f"{peer} {lead}: {finding.message}")
