"""What rules can see of a machine's own values: not the values, but how they stand to each other."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from types import UnionType

from xcheck.catalog.schema import Worse
from xcheck.catalog.table import scaled
from xcheck.cluster.own_values import OwnValues
from xcheck.machine import Machine, Subject
from xcheck.snapshot.model import Value
from xcheck.witnesses import physical_devices

_LARGEST_PERCENTAGE = 800  # specs tie one limit to a half or a quarter of another, and to nothing as small as an eighth

_Formula = Callable[[Sequence[Value]], Value]
"""Works out an answer, or a property that is derived from answers, from a file's own values."""


class Relations:
    def __init__(self, machine: Machine, own: OwnValues) -> None:
        self._identities = _giving(str, (_formulas(one, own) for one in machine.subjects()), own)
        self._measures = [
            _giving(int | float, (_formulas(view, own, but=Worse.IDENTITY) for view in views), own)
            for views in physical_devices(machine)
        ]

    def identities(self, values: Sequence[Value]) -> list[str | None]:
        return [formula(values) for formula in self._identities]

    def proportions(self, values: Sequence[Value]) -> list[tuple[int, ...]]:
        """For each physical device."""
        return [_proportions(*[formula(values) for formula in formulas]) for formulas in self._measures]


def sameness(identities: Sequence[str | None]) -> list[int]:
    """Which identities are equal, and which are null."""
    labels: dict[str, int] = {}
    return [labels.setdefault(one, len(labels)) if one and one.strip("0-:.") else -1 for one in identities]


@lru_cache(maxsize=256)
def _proportions(*measures: float | None) -> tuple[int, ...]:
    """Which amounts are equal, their powers of two, and each in percent of each other."""
    numbers = [max(int(measure or 0), 0) for measure in measures]
    distinct = list(dict.fromkeys(numbers))
    return (
        *map(distinct.index, numbers),
        *(number.bit_length() for number in distinct),
        *(min(100 * one // (other + 1), _LARGEST_PERCENTAGE) for one in distinct for other in distinct),
    )


def _formulas(subject: Subject, own: OwnValues, but: Worse | None = None) -> Iterable[_Formula]:
    rows = {key: (subject.row(key), place) for key, place in own.places(subject).items()}
    places = {key: place for key, (row, place) in rows.items() if subject.catalog.worse(subject, row) is not but}
    for row, place in (rows[key] for key in places):
        yield itemgetter(place) if row.scale == 1 else _applied(partial(scaled, row), [place])
    for derived in subject.catalog.derived:
        if all(query in places for query in derived.queries):
            yield _applied(derived.compute, [places[query] for query in derived.queries])


def _applied(compute: Callable[..., Value], places: Sequence[int]) -> _Formula:
    return lambda values: compute(*[values[place] for place in places])


def _giving(kind: type | UnionType, formulas: Iterable[Iterable[_Formula]], own: OwnValues) -> list[_Formula]:
    return [formula for some in formulas for formula in some if isinstance(formula(own.values), kind)]
