"""Starts and ends one worker process."""

import ctypes
import fcntl
import gc
import os
import signal
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from msgspec import json

from xcheck.probing.messages import Job, Marker

if TYPE_CHECKING:
    import subprocess

_KILL_PATIENCE_SECONDS = 2.0  # a process stuck in the kernel can't be killed, and is left
_PIPE_BYTES = 1 << 20
_CLOSE_ON_EXEC = 1

_is_cli = False
_dying: list["Process"] = []


def run_as_cli() -> None:
    """Lets workers start as forks, which saves an interpreter's start-up for each. Call `reap` at the end.

    Only the CLI may: another program may have threads, or a driver loaded, and neither survives a fork.
    """
    global _is_cli
    _is_cli = True


def memory_file() -> int:
    """A file that needs no disk. The Pythons of conda and uv are built without `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"xcheck", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


class Process:
    """A worker in a process group of its own. `channel` has its answers, `chatter` what the driver prints."""

    def __init__(self, job: Job, env: Mapping[str, str | None], turn_lock: int) -> None:
        marker = memory_file()
        os.ftruncate(marker, Marker.SIZE)
        self.marker = Marker(marker)
        self.channel, channel = os.pipe()
        with suppress(OSError):  # room for all its answers, so that it needn't wait for a busy parent
            fcntl.fcntl(channel, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self.chatter, chatter = os.pipe()
        self.status: int | None = None
        self._spawned: subprocess.Popen[bytes] | None = None
        arguments = (os.getpid(), channel, marker, turn_lock)
        try:
            # The dynamic loader reads its search path only when a program starts.
            if _is_cli and "LD_LIBRARY_PATH" not in env:
                from xcheck.probing import worker  # noqa: F401  (once, for all the forks)

                self.pid = os.fork() or _run_forked(job, env, chatter, arguments)
            else:
                self._spawned = _spawn(job, env, chatter, arguments)
                self.pid = self._spawned.pid
        finally:
            for descriptor in (marker, channel, chatter):
                os.close(descriptor)
        os.set_blocking(self.channel, False)
        os.set_blocking(self.chatter, False)

    def has_exited(self) -> bool:
        if self.status is None and self._spawned:
            self.status = self._spawned.poll()
        elif self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        return self.status is not None

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        if self.status is None:
            os.kill(self.pid, signal.SIGKILL)  # it may not have its own group yet

    def close(self) -> None:
        self.marker.close()
        os.close(self.channel)
        os.close(self.chatter)

    def cause_of_death(self) -> str:
        if self.status is None:
            return "it closed the worker's channel"
        if self.status >= 0:
            return f"exit status {self.status}"
        return next((one.name for one in signal.Signals if one == -self.status), f"signal {-self.status}")


def reap(processes: Iterable[Process] = _dying) -> None:
    """Waits for killed workers, so that none outlives the run."""
    deadline = time.monotonic() + _KILL_PATIENCE_SECONDS
    for process in processes:
        while not process.has_exited() and time.monotonic() < deadline:
            time.sleep(0.0005)


def reap_soon(processes: Iterable[Process]) -> None:
    """A GPU's kernel module is slow to close a worker's files, so the CLI writes its report first."""
    if _is_cli:
        _dying.extend(processes)
    else:
        reap(processes)


def _run_forked(job: Job, env: Mapping[str, str | None], chatter: int, arguments: tuple[int, ...]) -> NoReturn:
    from xcheck.probing.worker import serve

    try:
        os.setsid()
        gc.freeze()
        gc.enable()  # a driver's buffers must not stay alive in a cycle
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(chatter, 1)
        os.dup2(chatter, 2)
        for name, value in env.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        serve(job, *arguments)
    finally:
        os._exit(1)


def _spawn(
    job: Job, env: Mapping[str, str | None], chatter: int, arguments: tuple[int, ...]
) -> "subprocess.Popen[bytes]":
    import subprocess

    merged = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), **env}
    spawned = subprocess.Popen(
        [sys.executable, "-P", "-m", "xcheck.probing.worker", *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=chatter,
        stderr=chatter,
        pass_fds=arguments[1:],
        env={name: value for name, value in merged.items() if value is not None},
        start_new_session=True,
    )
    assert spawned.stdin
    with suppress(BrokenPipeError), spawned.stdin:
        spawned.stdin.write(json.encode(job))
    return spawned
