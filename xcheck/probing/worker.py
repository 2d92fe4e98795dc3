"""The body of a worker process."""

import ctypes
import os
import resource
import signal
import sys
from typing import NoReturn

from msgspec import json

from xcheck.probing.messages import Ended, Job, Loaded, Marker
from xcheck.probing.session import CannotProbe, Session, StartFailure
from xcheck.registry import load_entry_point

_PR_SET_PDEATHSIG = 1


def serve(job: Job, parent: int, channel: int, marker: int, turn_lock: int) -> NoReturn:
    try:
        _leave_nothing_behind(parent)
        session = Session(job, channel, Marker(marker), turn_lock)
        before = _mapped_libraries() if job.list_loaded else set()
        ended = _probe(session)
        if job.list_loaded:
            session.send(Loaded(sorted(_mapped_libraries() - before)))
        session.send(ended)
    finally:
        # A driver's exit handlers are slow, and some of them crash.
        os._exit(0)


def _probe(session: Session) -> Ended:
    try:
        load_entry_point(session.job.entry_point).probe(session)
    except StartFailure as error:
        return Ended(start_failure=error.failure)
    except CannotProbe as error:
        return Ended(cut_short=str(error))
    except Exception as error:
        return Ended(cut_short=f"the backend failed with {type(error).__name__}: {error}")
    return Ended()


def _leave_nothing_behind(parent: int) -> None:
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(0)
    # Where cores are piped to a collector, the kernel ignores a limit of 0 but honours one of 1.
    hard_limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (min(1, abs(hard_limit)), hard_limit))


def _mapped_libraries() -> set[str]:
    with open("/proc/self/maps", errors="backslashreplace") as maps:
        paths = {line.rstrip("\n").split(maxsplit=5)[-1] for line in maps}
    return {path for path in paths if path.startswith("/") and ".so" in os.path.basename(path)}


if __name__ == "__main__":
    serve(json.decode(sys.stdin.buffer.read(), type=Job), *map(int, sys.argv[1:]))
