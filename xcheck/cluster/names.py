"""Node sets, such as gpu[001-126,128]."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, product

from xcheck.cluster.buckets import grouped
from xcheck.errors import XcheckError
from xcheck.wording import install_extra

MOST_NODES = 1_000_000

_NUMBER = re.compile("([0-9]{1,18})")
_SPAN = "[0-9]{1,18}(?:-[0-9]{1,18})?"
_PLAIN_NAMES = re.compile(rf"(?:[\w.:-]|\[{_SPAN}(?:,{_SPAN})*\])+")
_NAMES = re.compile(r"(?:[^,\[]|\[[^\[\]]*\]|\[)+")


def natural(name: str) -> list[str | tuple[int, int]]:
    """A sort key that puts gpu9 before gpu10."""
    return [(len(part), int(part)) if n % 2 else part for n, part in enumerate(_NUMBER.split(name))]


def fold(names: Iterable[str]) -> str:
    """Any text may be a name, since a file's stem is one."""
    rows = [tuple(_NUMBER.split(name)) for name in sorted(set(names), key=natural)]
    for axis in range(max(map(len, rows), default=0) - 2, 0, -2):
        rows = list(_fold_axis(rows, axis))
    return ",".join(map("".join, rows))


def expand(node_set: str) -> list[str]:
    """Names and ranges need no extra. Groups, steps and set operations are ClusterShell's."""
    parts = [part.strip() for part in _NAMES.findall(node_set)]
    plain = all(map(_PLAIN_NAMES.fullmatch, parts))
    try:
        found = (name for part in parts for name in _expand_ranges(part)) if plain else _resolve(node_set)
        names = list(islice(found, MOST_NODES + 1))
    except ValueError as error:
        raise XcheckError(f"Can't read the node set {node_set!r}: {error}. Write it as gpu[001-126,128].") from error
    if not 0 < len(names) <= MOST_NODES:
        raise XcheckError(f"The node set {node_set!r} must name from 1 to {MOST_NODES:,} nodes.")
    return sorted(set(names), key=natural)


def _fold_axis(rows: list[tuple[str, ...]], axis: int) -> Iterator[tuple[str, ...]]:
    for (before, after), alike in grouped(rows, lambda row: (row[:axis], row[axis + 1 :])).items():
        yield alike[0] if len(alike) == 1 else (*before, f"[{_spans(row[axis] for row in alike)}]", *after)


def _spans(numbers: Iterable[str]) -> str:
    spans: list[list[str]] = []
    for number in sorted(numbers, key=natural):
        if spans and number == str(int(spans[-1][1]) + 1).zfill(len(spans[-1][0])):
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in spans)


def _expand_ranges(pattern: str) -> Iterator[str]:
    parts = re.split(r"[\[\]]", pattern)
    choices = (list(islice(_numbers(part), MOST_NODES + 1)) if n % 2 else [part] for n, part in enumerate(parts))
    return map("".join, product(*choices))


def _numbers(spans: str) -> Iterator[str]:
    for span in spans.split(","):
        first, _, last = span.partition("-")
        if int(last or first) < int(first):
            raise ValueError(f"{span} runs backwards")
        yield from (str(number).zfill(len(first)) for number in range(int(first), int(last or first) + 1))


def _resolve(node_set: str) -> Iterable[str]:
    try:
        from ClusterShell import NodeSet, NodeUtils, RangeSet
    except ImportError as error:
        raise XcheckError(
            f"The node set {node_set!r} is more than names and ranges, so it needs ClusterShell: "
            f"{install_extra('fleet')}."
        ) from error
    try:
        names: Iterable[str] = NodeSet.NodeSet(node_set)
    except (NodeUtils.GroupResolverError, NodeUtils.GroupSourceError) as error:
        raise XcheckError(f"Can't resolve {node_set!r} ({error}). Check ClusterShell's groups.conf.") from error
    except (NodeSet.NodeSetException, RangeSet.RangeSetException) as error:
        raise ValueError(error) from error
    return names
