"""Runs all workers at once, and resumes each behind the call that crashed or hung it."""

import os
import select
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import DecodeError, json

from xcheck.probing.messages import (
    Answered,
    AnyMessage,
    Declared,
    Ended,
    Fatal,
    Job,
    Loaded,
    Marker,
    Skipped,
)
from xcheck.probing.process import Process, memory_file, reap, reap_soon
from xcheck.snapshot.model import Answer, Device, Driver, Failure, Platform, Record

# How many times in a row a driver may do each before the rest of it is "not asked".
_PATIENCE = {"hung": 3, "crashed": 50}
_LEAST_IDLE_SECONDS = 30
_TICK_SECONDS = 0.05
_BATCH_SECONDS = 0.001
_CHATTER_KEPT = 400


class Task:
    """One driver's probe, over as many workers as it takes. It fills in `driver`."""

    def __init__(self, job: Job, driver: Driver, env: Mapping[str, str | None]) -> None:
        self.job, self.driver, self._env = job, driver, env
        self.process: Process | None = None
        self.ended: list[Process] = []
        self._records: list[Record] = []
        self._in_a_row = dict.fromkeys(_PATIENCE, 0)
        self._decoder: json.Decoder[AnyMessage] = json.Decoder(AnyMessage)

    def start(self, turn_lock: int) -> None:
        self._turn_lock, self._heard = turn_lock, time.monotonic()
        self._unfinished_line = self._chatter = b""
        self.process = Process(self.job, self._env, turn_lock)
        self.descriptors = [self.process.channel, self.process.chatter]

    def attend(self, timeout: float) -> None:
        """Takes what the worker has sent, and deals with its end."""
        process = self.process
        assert process
        exited = process.has_exited()
        self._chatter = (self._chatter + self._take(process.chatter))[-_CHATTER_KEPT:]
        try:
            while data := self._take(process.channel):
                if self._receive(data):
                    return self.stop()
        except DecodeError:
            return self._recover(Fatal("crashed", "it wrote on the worker's channel"))
        if exited or process.channel not in self.descriptors:
            reap([process])
            self._recover(Fatal("crashed", process.cause_of_death()))
        elif time.monotonic() - self._heard > _patience(process, timeout):
            self._recover(Fatal("hung", None))
        return None

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.close()
            self.ended.append(self.process)
            self.process = None

    def _take(self, descriptor: int) -> bytes:
        with suppress(BlockingIOError):
            data = os.read(descriptor, 1 << 16)
            if not data and descriptor in self.descriptors:
                self.descriptors.remove(descriptor)
            return data
        return b""

    def _receive(self, data: bytes) -> bool:
        """Whether the worker has said its last."""
        self._heard = time.monotonic()
        lines, _, self._unfinished_line = (self._unfinished_line + data).rpartition(b"\n")
        for message in self._decoder.decode_lines(lines):
            match message:
                case Answered(target, key, answer, identity):
                    self._store(target, key, answer, identity)
                case Declared(target, platform) if target == len(self._records):
                    self._declare(platform)
                case Skipped(target, skip) if skip not in self._records[target].skipped:
                    self._records[target].skipped.append(skip)
                case Loaded(libraries):
                    self.driver.loaded = libraries
                case Ended(start_failure, cut_short):
                    self.driver.cut_short = cut_short
                    if start_failure:
                        self._fail_to_start(start_failure)
                    return True
        return False

    def _declare(self, platform: int | None) -> None:
        if platform is None:
            self.driver.platforms.append(Platform())
            self._records.append(self.driver.platforms[-1])
        else:
            parent = self._records[platform]
            assert isinstance(parent, Platform)
            parent.devices.append(Device())
            self._records.append(parent.devices[-1])

    def _store(self, target: int, key: str, answer: Answer, identity: bool) -> None:
        record, done = self._records[target], self.job.done.setdefault(target, {})
        if self.job.fatal and key not in done and key not in self.job.fatal.get(target, ()):
            self._in_a_row = dict.fromkeys(_PATIENCE, 0)
        (record.identity if identity else record.answers)[key] = done[key] = answer

    def _recover(self, fatal: Fatal) -> None:
        assert self.process
        target, key, step = self.process.marker.read()
        self.stop()
        if not key and not self.job.fatal:
            said = " ".join(self._chatter.decode(errors="backslashreplace").split())
            return self._fail_to_start(Failure(fatal.status, fatal.code, said and f"it printed: {said}"))

        self._in_a_row[fatal.status] += 1
        if not key or step == Marker.IDLE:
            # No call can be left out to avoid this one, so it gets a single second chance.
            again = self.driver.stray_failure is not None
            self.driver.stray_failure = Failure(fatal.status, fatal.code, f"after {key}" if key else "on restart")
            self.job.fatal.setdefault(target, {})
            if again:
                self.driver.cut_short = f"it {fatal.status} twice between queries"
        else:
            self.job.fatal.setdefault(target, {}).setdefault(key, {})[step] = fatal
            if self._in_a_row[fatal.status] >= _PATIENCE[fatal.status]:
                self.driver.cut_short = f"it {fatal.status} {_PATIENCE[fatal.status]} times in a row"
                self._store(target, key, Answer(fatal.status, code=fatal.code, step=step or None), False)
        if not self.driver.cut_short:
            self.start(self._turn_lock)
        return None

    def _fail_to_start(self, failure: Failure) -> None:
        if self.job.done:
            self.driver.cut_short = f"it did not start again after a crash or hang: {failure.detail}"
        else:
            self.driver.start_failure, self.driver.platforms = failure, []


def _excuse_layers(drivers: Sequence[Driver]) -> None:
    """A layer that gives nothing over a driver that doesn't start is not at fault, and has lost nothing."""
    broken = {driver.library for driver in drivers if driver.start_failure and not driver.over}
    for layer in drivers:
        if layer.over and layer.over in broken and not layer.platforms:
            layer.start_failure, layer.cut_short = None, "the driver under it doesn't start"


def _patience(process: Process, timeout: float) -> float:
    # Between queries the time goes to our own imports, which a short timeout isn't meant for.
    return max(timeout, _LEAST_IDLE_SECONDS) if process.marker.read()[2] == Marker.IDLE else timeout


class Supervisor:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tasks = tasks
        self._turn_lock = memory_file()

    def start(self) -> None:
        for task in self.tasks:
            task.start(self._turn_lock)

    def wait(self, timeout: float) -> None:
        while running := [task for task in self.tasks if task.process]:
            poll = select.poll()
            for descriptor in (one for task in running for one in task.descriptors):
                poll.register(descriptor, select.POLLIN)
            poll.poll(_TICK_SECONDS * 1000)
            time.sleep(_BATCH_SECONDS)  # being woken for every answer would cost more than the queries
            for task in running:
                task.attend(timeout)
        _excuse_layers([task.driver for task in self.tasks])

    def close(self) -> None:
        for task in self.tasks:
            task.stop()
        reap_soon(process for task in self.tasks for process in task.ended)
        os.close(self._turn_lock)
