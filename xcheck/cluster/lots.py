"""Nodes that are judged alike: what a group is until it is reported."""

from collections.abc import Hashable

from msgspec import Struct
from msgspec.structs import replace

from xcheck.cluster.buckets import grouped
from xcheck.cluster.form import Node, digest_of
from xcheck.cluster.names import fold
from xcheck.cluster.verdicts import Judgement, is_new_error
from xcheck.wording import shortened

LONGEST_SET = 60  # inside a note or a message


class Lot(Struct, eq=False):
    nodes: list[Node]
    sample: Node
    reference: Node | str
    judgement: Judgement


def join_dumps(lots: list[Lot]) -> list[Lot]:
    """Dumps join the largest group of snapshots that differs from their reference just as they do."""

    def outcome(lot: Lot) -> Hashable:
        findings = lot.judgement.findings + lot.judgement.mirrored
        values = (digest_of(one.expected, one.actual) for one in findings if is_new_error(one))
        return lot.reference, lot.judgement.signature(), frozenset(values)

    if not any(lot.sample.shape.from_dump for lot in lots):
        return lots
    kept = []
    for alike in grouped(lots, outcome).values():
        whole = sorted((lot for lot in alike if not lot.sample.shape.from_dump), key=lambda lot: -len(lot.nodes))
        kept += whole
        for dumps in (lot for lot in alike if lot.sample.shape.from_dump):
            home = next((lot for lot in whole if _could_be(dumps.sample, lot.sample)), None)
            if home and not dumps.judgement.gaps:
                note = f"Of {shortened(fold(one.name for one in dumps.nodes), LONGEST_SET)} there are only dumps."
                home.nodes += dumps.nodes
                home.judgement = replace(home.judgement, notes=[*home.judgement.notes, note])
            else:
                kept.append(dumps)
    return kept


def _could_be(dump: Node, whole: Node) -> bool:
    return set(dump.shape.versions) <= set(whole.shape.versions)
