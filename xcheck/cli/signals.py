"""Ctrl-C and its kin. They take effect only while a command works, so that its end is always reported."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(BaseException):
    pass


def hold() -> None:
    """Keeps the signals waiting until `heeded`."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    for number in _ENDINGS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)


@contextmanager
def heeded() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _interrupt(number: int, frame: object) -> NoReturn:
    name = signal.Signals(number).name
    raise Interrupted(f"Stopped by {name} before the end. Nothing was half written; run it again.")
