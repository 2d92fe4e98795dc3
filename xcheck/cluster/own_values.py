"""The values that are a machine's own: twins may differ in these, and in nothing else."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from xcheck.catalog.schema import Worse
from xcheck.compare.values import tolerance_of
from xcheck.machine import Machine, Subject
from xcheck.snapshot.model import Answer, Value

_LARGEST_AMOUNT = 2**53  # jq rounds larger ones, and they mean "no limit"


class _Own(Struct, frozen=True):
    key: str
    answer: Answer
    is_identity: bool
    tolerance: float


class OwnValues:
    """Host and time, identities, the environment, drifting values and amounts, in the order that a file has them."""

    def __init__(self, machine: Machine, tolerances: Mapping[str, float]) -> None:
        self.keys: list[str] = []
        self.values: list[Value] = []
        self.tolerances: dict[int, float] = {}  # of the amounts, by their place among the values
        self._places: dict[int, int] = {}  # by the answer's id
        snapshot, environment = machine.snapshot, machine.snapshot.environment
        found = [one for subject in machine.subjects() for one in _own_answers(subject, tolerances)]
        self._answers = [one.answer for one in found]  # an id is unique only while its object lives

        self.host_and_time = self._add({"host": snapshot.host, "time": snapshot.time})
        self._add_answers(one for one in found if one.is_identity)
        kernel = self._add({"kernel": environment.kernel})
        self.confinement = self._add(environment.confinement)
        self.environment = slice(kernel.start, self._add(environment.tuning).stop)
        self._add_answers(one for one in found if not one.is_identity)

    def places(self, subject: Subject) -> dict[str, int]:
        """Where the subject's own values are, by key."""
        places = self._places
        return dict(sorted((key, places[id(one)]) for key, one in subject.answers.items() if id(one) in places))

    def _add(self, values: Mapping[str, Value]) -> slice:
        self.keys += values
        self.values += values.values()
        return slice(len(self.values) - len(values), len(self.values))

    def _add_answers(self, answers: Iterable[_Own]) -> None:
        for one in answers:
            place = self._places[id(one.answer)] = self._add({one.key: one.answer.value}).start
            if one.tolerance:
                self.tolerances[place] = one.tolerance


def _own_answers(subject: Subject, tolerances: Mapping[str, float]) -> Iterator[_Own]:
    catalog = subject.catalog
    for key, answer in subject.answers.items():
        if answer.value is None or answer.expected is not None:
            continue
        row = subject.row(key)
        worse = catalog.worse(subject, row)
        if worse is Worse.IDENTITY or worse is Worse.DRIFTS:
            yield _Own(key, answer, worse is Worse.IDENTITY, 0)
        elif worse in (Worse.LOWER, Worse.HIGHER) and type(answer.value) in (int, float):
            tolerance = tolerance_of(catalog, row, tolerances)
            if tolerance and 0 <= answer.value < _LARGEST_AMOUNT:
                yield _Own(key, answer, False, tolerance)
