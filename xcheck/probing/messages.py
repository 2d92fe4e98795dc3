"""What passes between the parent and a worker."""

import mmap
import struct
from typing import Literal, TypeAlias

from msgspec import Struct, field

from xcheck.backend import Runtime
from xcheck.snapshot.model import Answer, Depth, Failure, Skip


class Fatal(Struct, frozen=True):
    """A call that ended an earlier worker."""

    status: Literal["crashed", "hung"]
    code: str | None

    def __str__(self) -> str:
        return f"{self.status}: {self.code}" if self.code else self.status


class Job(Struct):
    """Targets are the platforms and devices, numbered in the order that the backend declares them."""

    entry_point: str
    runtime: Runtime
    depth: Depth
    list_loaded: bool = False
    done: dict[int, dict[str, Answer]] = field(default_factory=dict)  # target -> key -> answer
    fatal: dict[int, dict[str, dict[str, Fatal]]] = field(default_factory=dict)  # target -> key -> step


class Message(Struct, array_like=True, tag=True, frozen=True):
    pass


class Declared(Message, frozen=True):
    target: int
    platform: int | None  # for a device


class Answered(Message, frozen=True):
    target: int
    key: str
    answer: Answer
    identity: bool


class Skipped(Message, frozen=True):
    target: int
    skip: Skip


class Loaded(Message, frozen=True):
    libraries: list[str]


class Waiting(Message, frozen=True):
    """The worker waits for its turn at a device, so its silence is no hang."""


class Ended(Message, frozen=True):
    start_failure: Failure | None = None
    cut_short: str | None = None


AnyMessage: TypeAlias = Declared | Answered | Skipped | Loaded | Waiting | Ended


class Marker:
    """The call that a worker is in. It lies in shared memory, so it outlives the worker and costs no I/O."""

    SIZE = 256
    _QUERY = struct.Struct("I200p")
    _STEP = struct.Struct("40p")
    IDLE = "idle"

    def __init__(self, descriptor: int) -> None:
        self._memory = mmap.mmap(descriptor, self.SIZE)

    def begin(self, target: int, key: str) -> None:
        self._QUERY.pack_into(self._memory, 0, target, key.encode())
        self._memory[self._QUERY.size] = 0

    def step(self, name: str) -> None:
        self._STEP.pack_into(self._memory, self._QUERY.size, name.encode())

    def read(self) -> tuple[int, str, str]:
        """The target, the key ("" before the first query) and the step ("" for the first call)."""
        target, key = self._QUERY.unpack_from(self._memory)
        (step,) = self._STEP.unpack_from(self._memory, self._QUERY.size)
        return target, key.decode(errors="replace"), step.decode(errors="replace")

    def close(self) -> None:
        self._memory.close()
