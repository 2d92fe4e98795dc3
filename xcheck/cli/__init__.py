"""The command line: a thin layer over the Python API."""

import gc
import os
import signal
import sys
from typing import NoReturn

from xcheck.cli.output import Interrupted, complain
from xcheck.probing.process import allow_fork


def main() -> NoReturn:
    gc.disable()  # a run is short and makes few cycles, and collecting would cost a tenth of it
    allow_fork()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    code = 2
    try:
        code = _run()
        sys.stdout.flush()
    except (Interrupted, OSError) as error:
        code = code or 2
        complain(str(error))
    # Everything is written and every worker is gone. Tearing the interpreter down would only take time.
    os._exit(code)


def _run() -> int:
    from xcheck.cli.app import app

    try:
        app(prog_name="xcheck")
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


def _interrupt(number: int, frame: object) -> NoReturn:
    for other in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(other, signal.SIG_IGN)  # so that the cleaning up is not interrupted in turn
    raise Interrupted(
        f"Stopped by {signal.Signals(number).name} before the end. Nothing was half written; run it again."
    )
