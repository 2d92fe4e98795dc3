"""Sorts nodes by the limits that have a tolerance, such as memory."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import accumulate

from xcheck.cluster.buckets import grouped
from xcheck.cluster.form import Node


def cohorts(nodes: Sequence[Node]) -> list[list[Node]]:
    """Nodes of one shape whose amounts are all within tolerance of each other."""
    return [cohort for alike in grouped(nodes, lambda node: node.shape).values() for cohort in _by_amounts(alike)]


def typical(nodes: Sequence[Node]) -> Node:
    """A node of the commonest kind and confinement, with the median amounts."""
    for key in (lambda node: node.kind, lambda node: node.confinement):
        nodes = max(grouped(nodes, key).values(), key=lambda alike: (len(alike), max(one.name for one in alike)))
    return sorted(nodes, key=lambda node: (node.amounts, node.name))[len(nodes) // 2]


def within_tolerance(first: Node, second: Node) -> bool:
    """For two nodes of one shape."""
    pairs = zip(first.shape.amounts, first.amounts, second.amounts, strict=True)
    return not any(_side(ours, theirs, tolerance) for (_, tolerance), ours, theirs in pairs)


class Yardstick:
    """Nodes within tolerance of each other may still lie on both sides of the tolerance around a reference."""

    def __init__(self, reference: Node) -> None:
        self._amounts: dict[str, list[float]] = {}
        for (key, _), amount in zip(reference.shape.amounts, reference.amounts, strict=True):
            self._amounts.setdefault(key, []).append(amount)
        self._ranges = {key: (min(amounts), max(amounts)) for key, amounts in self._amounts.items()}

    def measure(self, node: Node) -> Hashable:
        """For each amount that is out of tolerance with any of the reference's devices, how it stands to each."""
        outside = []
        for place, ((key, tolerance), amount) in enumerate(zip(node.shape.amounts, node.amounts, strict=True)):
            least, most = self._ranges.get(key, (amount, amount))
            if amount - least > least * tolerance or most - amount > amount * tolerance:
                outside.append((place, *(_side(amount, other, tolerance) for other in self._amounts[key])))
        return tuple(outside)


def _side(amount: float, other: float, tolerance: float) -> int:
    """0 within tolerance, 1 outside it as measured from the smaller one, 2 from both; negative if below."""
    distance = abs(amount - other)
    outside = (distance > other * tolerance) + (distance > amount * tolerance)
    return outside if amount > other else -outside


def _by_amounts(nodes: list[Node]) -> list[list[Node]]:
    columns = zip(*(node.amounts for node in nodes), strict=True)
    bands = [
        (place, _bands(Counter(column), tolerance))
        for place, (column, (_, tolerance)) in enumerate(zip(columns, nodes[0].shape.amounts, strict=True))
        if max(column) > min(column) * (1 + tolerance)
    ]
    return list(grouped(nodes, lambda node: tuple(band[node.amounts[place]] for place, band in bands)).values())


def _bands(counts: Counter[float], tolerance: float) -> dict[float, float]:
    """Each amount's band, named by its top. No band is wider than the tolerance, so small steps never chain.

    The most crowded bands are drawn first, so that a stray amount doesn't cut the majority in two.
    """
    amounts = sorted(counts)
    below = [0, *accumulate(counts[amount] for amount in amounts)]
    bottoms = [bisect_left(amounts, top / (1 + tolerance)) for top in amounts]
    bands: dict[float, float] = {}
    for top in sorted(range(len(amounts)), key=lambda n: (below[n + 1] - below[bottoms[n]], n), reverse=True):
        for n in range(top, bottoms[top] - 1, -1):
            if amounts[n] in bands:
                break
            bands[amounts[n]] = amounts[top]
    return bands
