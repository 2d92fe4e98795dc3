"""What a backend's probe works with, inside a worker."""

from __future__ import annotations

import ctypes
import fcntl
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from msgspec import json
from msgspec.structs import replace

from xcheck.catalog.schema import Worse
from xcheck.catalog.table import Row, worse_of
from xcheck.probing.confinement import memory_is_limited
from xcheck.probing.messages import Answered, Declared, Job, Marker, Message, Skipped, Waiting
from xcheck.probing.protocol import NULL_SIZE, SHORT_BUFFER, Api, FixedCall, Reader, SizedCall
from xcheck.snapshot.model import TRIAL, Answer, Depth, Failure, Skip, Value, answer_key, reaches

_Made = TypeVar("_Made")


class StartFailure(Exception):
    """The driver won't start. With `denied`, the cause is the job's rights or limits and not the driver."""

    def __init__(
        self, code: str | None, detail: str, *, denied: bool = False, needs_other_kernel_module: bool = False
    ) -> None:
        super().__init__(detail)
        self.failure = Failure("failed", code, detail, denied, needs_other_kernel_module)


class CannotProbe(Exception):
    """xcheck can't ask this driver, which is not the driver's fault. The run is incomplete."""


class DriverError(Exception):
    """A call made through a Python library gave an error."""

    def __init__(self, code: str | None, detail: str | None = None, *, unsupported: bool = False) -> None:
        super().__init__(code)
        self.answer = Answer("unsupported" if unsupported else "failed", code=code, detail=detail)


class NotAsked(Exception):
    """This query or trial can't be made now. The message says why."""


class Busy(Exception):
    """The device gives no context because others use it. The message says why, and what to do."""


class Session:
    """Declare every platform and device before the first query: what goes wrong until then is a failed start."""

    def __init__(self, job: Job, channel: int, marker: Marker, turn_lock: int) -> None:
        self.job, self.runtime, self.marker = job, job.runtime, marker
        self.reader = Reader()
        self._channel, self._turn_lock = channel, turn_lock
        self._encoder = json.Encoder()
        self._targets = 0

    def reaches(self, depth: Depth) -> bool:
        return reaches(self.job.depth, depth)

    def load_library(self) -> ctypes.CDLL:
        try:
            return ctypes.CDLL(self.runtime.library)
        except OSError as error:
            no_room = memory_is_limited() and any(sign in str(error) for sign in ("map segment", "allocate"))
            raise StartFailure(None, f"it can't be loaded: {error}", denied=no_room) from error

    def platform(self) -> Target:
        return self.declare(None)

    def declare(self, platform: int | None) -> Target:
        target = Target(self, self._targets)
        self._targets += 1
        self.send(Declared(target.number, platform))
        return target

    def send(self, message: Message) -> None:
        line = self._encoder.encode(message) + b"\n"
        while line:
            line = line[os.write(self._channel, line) :]

    def still_working(self) -> None:
        """Starts the timeout anew, between the steps of a long trial."""
        self.send(Waiting())

    def with_context(self, device: Target, work: Callable[[], None], *, alone: bool = False) -> None:
        """Runs work that makes a context, and that releases it before it returns or raises.

        A device in exclusive mode takes one context at a time. So if the work raises Busy, it is run again
        while no other worker has one. Trials ask to be `alone` at once, as they need the device's memory.
        """
        try:
            with self.turn(alone=alone):
                work()
            return
        except Busy as busy:
            reason = str(busy)
        if alone:
            device.skip("objects", reason, blocked=True)
        else:
            self.with_context(device, work, alone=True)

    @contextmanager
    def turn(self, *, alone: bool) -> Iterator[None]:
        """For a library that makes its contexts when it starts, before there is a device for `with_context`."""
        try:
            self._take_turn(fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
            yield
        finally:
            fcntl.lockf(self._turn_lock, fcntl.LOCK_UN)

    def _take_turn(self, mode: int) -> None:
        while True:
            try:
                fcntl.lockf(self._turn_lock, mode | fcntl.LOCK_NB)
                return
            except (BlockingIOError, PermissionError):
                self.send(Waiting())
                time.sleep(0.02)


class Target:
    """A platform or device being probed. `on` names the object that is asked, if it is not the target itself.

    Each method makes its calls at most once in a run: after a crash or hang, the next worker gets the
    earlier answers back, and the fatal call is recorded instead of repeated.
    """

    def __init__(self, session: Session, number: int) -> None:
        self.session, self.number = session, number
        self.answers = session.job.done.get(number, {})
        self.handles: dict[int, str] = {}  # see Handles
        self._fatal = session.job.fatal.get(number, {})
        self._key = ""

    def device(self) -> Target:
        return self.session.declare(self.number)

    def value(self, key: str) -> Value:
        answer = self.answers.get(key)
        return None if answer is None else answer.value

    def ask(self, row: Row, api: Api, call: SizedCall, *, on: str | None = None, expected: Value = None) -> Value:
        """Asks for the size, then reads. `expected` is what the object was made with."""
        key, query = answer_key(row.name, on), row.id or 0
        if self._begin(row, key):
            answer = self.session.reader.sized(api, call, query, row.type, self.handles, self._guard)
            self._finish(row, key, answer, expected)
        return self.value(key)

    def ask_fixed(
        self,
        row: Row,
        api: Api,
        call: FixedCall,
        *,
        on: str | None = None,
        expected: Value = None,
        room: int = 0,
        sweep: bool = False,
    ) -> Value:
        """Reads from an API that reports no size. `room` is the buffer's size where the type has none.

        In a `sweep` over ids that may not exist, "unsupported" is not stored: see Catalog.sweeps.
        """
        key = answer_key(row.name, on)
        if self._begin(row, key):
            answer = self.session.reader.fixed(api, call, row.type, row.type.size or room, self.handles)
            if sweep and answer.status == "unsupported":
                return None
            self._finish(row, key, answer, expected)
        return self.value(key)

    def observe(self, row: Row, get: Callable[[], Value], *, on: str | None = None, expected: Value = None) -> Value:
        """Records what a Python call returns, a value or a whole Answer. It may raise DriverError or NotAsked."""
        key = answer_key(row.name, on)
        if self._begin(row, key):
            got, refusal = _attempt(get)
            answer = refusal or (got if isinstance(got, Answer) else Answer(value=got))
            self._finish(row, key, answer, expected)
        return self.value(key)

    def trial(self, row: Row, attempt: Callable[[], Value], claim: Value) -> None:
        """Records what `attempt` achieved or saw. The trial passes if that equals the claim."""
        self.observe(row, attempt, on=TRIAL, expected=claim)

    def make(self, row: Row, create: Callable[[], _Made], *, on: str) -> _Made | None:
        """Makes the object `on`, or records why not. Unlike a query, this is done again by each worker."""
        key = answer_key(row.name, on)
        if self.answers.get(key) == Answer():
            del self.answers[key]
        if not self._begin(row, key):
            return None
        made, refusal = _attempt(create)
        self._finish(row, key, refusal or Answer(), None)
        return made

    def try_paths(self, row: Row, api: Api, calls: Mapping[str, Callable[[], int]], *, on: str | None = None) -> None:
        """Makes calls that the query function `row` must refuse, and records the result of each."""
        key = answer_key(row.name, on)
        if self._begin(row, key, survivable=tuple(calls)):
            paths = {path: self._guard(path) or api.outcome(call()) for path, call in calls.items()}
            self._finish(row, key, Answer(paths=paths), None)

    def put(self, row: Row, answer: Answer, *, on: str | None = None) -> None:
        """Records an answer that takes no call, such as "this release has no such query"."""
        self.observe(row, lambda: answer, on=on)

    def skip(self, depth: Depth, reason: str, *, blocked: bool = False) -> None:
        self.session.send(Skipped(self.number, Skip(depth, reason, blocked)))

    def _begin(self, row: Row, key: str, survivable: tuple[str, ...] = (NULL_SIZE, SHORT_BUFFER)) -> bool:
        """Whether the query has yet to be made."""
        if key in self.answers:
            return False
        for step, fatal in self._fatal.get(key, {}).items():
            if step not in survivable:
                self._finish(row, key, Answer(fatal.status, code=fatal.code, step=step or None), None)
                return False
        self._key = key
        self.session.marker.begin(self.number, key)
        return True

    def _guard(self, step: str) -> str | None:
        if fatal := self._fatal.get(self._key, {}).get(step):
            return str(fatal)
        self.session.marker.step(step)
        return None

    def _finish(self, row: Row, key: str, answer: Answer, expected: Value) -> None:
        self.session.marker.step(Marker.IDLE)
        worse = worse_of(row)
        if worse is Worse.VOLATILE:
            answer = replace(answer, value=None, raw=None)
        if expected is not None:
            answer = replace(answer, expected=expected)
        self.answers[key] = answer
        self.session.send(Answered(self.number, key, answer, worse is Worse.IDENTITY))


def _attempt(call: Callable[[], _Made]) -> tuple[_Made | None, Answer | None]:
    try:
        return call(), None
    except DriverError as error:
        return None, error.answer
    except NotAsked as reason:
        return None, Answer("not_asked", detail=str(reason))
