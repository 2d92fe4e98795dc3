"""Says what each node is compared with: a baseline, or a typical node of the largest group of its hardware."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from xcheck import files
from xcheck.cluster.amounts import typical
from xcheck.cluster.buckets import grouped
from xcheck.cluster.form import Node
from xcheck.cluster.hardware import Families, Family
from xcheck.cluster.reading import Reader, files_in
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.nightly import file_stem
from xcheck.wording import listing

References = dict[str, Node | str]
"""By the node's name. A text says why there is none."""


def read_baselines(location: StrPath, reader: Reader) -> list[Node]:
    paths = [path for path in files_in(location) if path.endswith(".json")] if os.path.isdir(location) else [location]
    if not paths or not os.path.exists(location):
        raise XcheckError(f"There is no baseline at {files.label(location)}. Run `xcheck record` on a sound node.")
    # One that can't be read may be the one that was meant, and then taking another would be a guess.
    return [reader.read(PurePath(path).stem, (os.fspath(path),)) for path in paths]


def in_baselines(nodes: Sequence[Node], baselines: Sequence[Node]) -> References:
    """As `check` chooses: the file with the node's name, else the only one of its hardware."""
    families = _families([*nodes, *baselines])
    by_name = {baseline.name: baseline for baseline in baselines}
    by_family = grouped(baselines, lambda one: families.of(one.name, one.shape.hardware))
    choices: dict[tuple[Family, Family], Node | str] = {}

    def choose(node: Node) -> Node | str:
        family, models = families.of(node.name, node.shape.hardware), node.shape.hardware.models
        if (family, models) not in choices:
            related = by_family.get(family, [])
            choices[family, models] = _only([one for one in related if one.shape.hardware.models == models] or related)
        return choices[family, models]

    return {node.name: by_name.get(node.name) or _own(node, by_name) or choose(node) for node in nodes}


def among_peers(cohorts: Sequence[list[Node]]) -> References:
    families = _families([node for cohort in cohorts for node in cohort])
    parts = [
        (family, part)
        for cohort in cohorts
        for family, part in grouped(cohort, lambda node: families.of(node.name, node.shape.hardware)).items()
    ]
    references: References = {}
    for relatives in grouped(parts, lambda part: part[0]).values():
        reference = typical(min((nodes for _, nodes in relatives), key=_rank))
        references |= {node.name: reference for _, nodes in relatives for node in nodes}
    return references


def _rank(cohort: list[Node]) -> tuple[bool, int, int, str]:
    """A dump shows too little to compare two snapshots through it."""
    shape = cohort[0].shape
    return shape.from_dump, -len(cohort), -shape.device_count, min(node.name for node in cohort)


def _families(nodes: Sequence[Node]) -> Families:
    return Families((node.name, node.shape.hardware) for node in nodes)


def _own(node: Node, by_name: dict[str, Node]) -> Node | None:
    """`record` names a baseline after the host, which a node's name may be short for."""
    is_short = node.host is not None and node.host.startswith(f"{node.name}.")
    return by_name.get(file_stem(node.host or "")) if is_short else None


def _only(fitting: Sequence[Node]) -> Node | str:
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        return "There is no baseline for this hardware. Record one on a sound node, and keep all in one folder."
    names = listing((os.path.basename(one.paths[0]) for one in fitting), 4)
    return f"Several baselines are for this hardware ({names}), and none has the node's name. Keep one of them."
