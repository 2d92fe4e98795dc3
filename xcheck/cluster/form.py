"""Parts a snapshot into what twin machines share and the few values that they don't.

One form serves every file that differs from its snapshot only in those values. It turns them into a `Node`:
all that is kept of a file, and enough to say which files every rule would judge alike.
"""

import sys
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from xcheck.cluster.hardware import Hardware, driver_versions, hardware_of
from xcheck.cluster.own_values import OwnValues
from xcheck.cluster.relations import Relations, sameness
from xcheck.inputs.baselines import describe
from xcheck.machine import Machine, Subject, library_stem
from xcheck.snapshot.model import Answer, Depth, Driver, Snapshot, Value

_EXACT_IN_A_FLOAT = 2**53
_encode = json.Encoder(order="deterministic").encode


class Shape(Struct, frozen=True, eq=False):
    """What a snapshot describes, less its identity, its environment and its amounts. There is one for each digest."""

    digest: bytes
    hardware: Hardware
    devices: str
    device_count: int
    versions: tuple[tuple[str, str], ...]
    backends: tuple[str, ...]
    depth: Depth
    from_dump: bool
    amounts: tuple[tuple[str, float], ...]  # each limit that has a tolerance: its key, and that as a fraction


class Node(Struct, frozen=True, gc=False):
    name: str
    paths: tuple[str, ...]
    host: str | None
    time: str | None
    shape: Shape
    kind: bytes  # the shape, and all else that a rule can see but for the amounts and the confinement's values
    amounts: tuple[float, ...]
    confinement: bytes
    circumstances: bytes  # the identities, the kernel and the tuning


class Form:
    def __init__(self, whole: Snapshot, selected: Snapshot, tolerances: Mapping[str, float]) -> None:
        """`selected` is what the options leave of the `whole` file."""
        machine = Machine(selected)
        self.own = own = OwnValues(machine if whole.drivers is selected.drivers else Machine(whole), tolerances)
        digests = {subject.id: self._digest(subject) for subject in machine.devices}
        digests |= {one.id: self._digest(one, sorted(digests[d.id] for d in one.devices)) for one in machine.platforms}
        subjects = sorted(machine.subjects(), key=lambda one: (digests[one.platform.id], digests[one.id]))
        self._amounts = [place for one in subjects for place in own.places(one).values() if place in own.tolerances]
        self._relations = Relations(machine, own)
        self.shape = Shape(
            digest=digest_of(
                sorted(digests[one.id] for one in machine.platforms), sorted(map(_health, selected.drivers))
            ),
            hardware=_shared(hardware_of(machine)),
            devices=describe(machine),
            device_count=len(machine.devices),
            versions=_shared(driver_versions(machine)),
            backends=tuple(selected.backends),
            depth=selected.environment.depth,
            from_dump=selected.from_dump,
            amounts=_shared(tuple((own.keys[place], own.tolerances[place]) for place in self._amounts)),
        )
        self._sameness = sameness(self._relations.identities(own.values))
        self._setup = digest_of(self.shape.digest, list(digests.values()), self._sameness, _setup(selected))

    def node(self, name: str, paths: tuple[str, ...], values: Sequence[Value]) -> Node | None:
        """None if these values tie the devices together in another way than the form's own do."""
        identities = self._relations.identities(values)
        if sameness(identities) != self._sameness:
            return None
        host, time = values[self.own.host_and_time]
        return Node(
            name,
            paths,
            host=host,
            time=time,
            shape=self.shape,
            kind=digest_of(self._setup, self._relations.proportions(values)),
            amounts=tuple([values[place] for place in self._amounts]),
            confinement=digest_of(values[self.own.confinement]),
            circumstances=digest_of(identities, values[self.own.environment]),
        )

    def _digest(self, subject: Subject, devices: Sequence[bytes] = ()) -> bytes:
        own = self.own.places(subject)
        answers = {
            key: _without_value(answer) if key in own else _as_any_tool_saves(answer)
            for key, answer in subject.answers.items()
        }
        return digest_of(subject.backend, subject.driver.origin, answers, subject.record.skipped, devices)


@lru_cache(maxsize=256)
def _shared(value: Hashable) -> Any:
    """An earlier equal object, if there is one. Where every node has its own shape, copies would fill the memory."""
    return value


def _without_value(answer: Answer) -> Answer:
    # The size of a text goes with its length, that of a binary UUID doesn't.
    is_text = isinstance(answer.value, str) and answer.size == len(answer.value) + 1
    return replace(answer, value="its own", size=None if is_text else answer.size)


def _as_any_tool_saves(answer: Answer) -> Answer:
    value, expected = _rounded(answer.value), _rounded(answer.expected)
    same = value is answer.value and expected is answer.expected
    return answer if same else replace(answer, value=value, expected=expected)


def _rounded(value: Value) -> Value:
    """jq holds every number as a float, and editors trim the spaces that drivers leave around a text."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float) and abs(value) > _EXACT_IN_A_FLOAT:
        return float(min(max(value, -sys.float_info.max), sys.float_info.max))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, dict):
        return {name: _rounded(member) for name, member in value.items()}
    return list(map(_rounded, value)) if isinstance(value, list) and value and not isinstance(value[0], str) else value


def _health(driver: Driver) -> bytes:
    both = (driver.start_failure, driver.stray_failure)
    failures = [replace(one, detail=None) if one and one.code else one for one in both]
    which = library_stem(driver.library) if any(failures) else None
    return digest_of(driver.backend, which, failures, driver.cut_short, driver.registrations)


def _setup(snapshot: Snapshot) -> object:
    environment = snapshot.environment
    drivers = [replace(driver, platforms=[], loaded=[]) for driver in snapshot.drivers]
    return drivers, environment.depth, environment.absent, environment.injected, list(environment.confinement)


def digest_of(*parts: object) -> bytes:
    return blake2b(_encode(parts), digest_size=16).digest()
