"""The command line: a thin layer over the Python API."""

import gc
import os
import signal
import sys
from typing import NoReturn

from xcheck.cli.streams import Interrupted, complain
from xcheck.probing.probe import abandon_early
from xcheck.probing.process import run_as_cli


def main() -> NoReturn:
    gc.disable()  # a run is short and makes few cycles, and collecting would cost a tenth of it
    run_as_cli()
    # A daemon may start us without standard streams, or with children ignored, and workers need both.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    code = 2
    try:
        code = _run()
        if sys.stdout:
            sys.stdout.flush()
    except (Interrupted, OSError) as error:
        code = code or 2
        complain(str(error))
    abandon_early()
    # Everything is written and every worker is gone. Tearing the interpreter down would only take time.
    os._exit(code)


def _run() -> int:
    command = sys.argv[1] if len(sys.argv) > 1 else None
    if command == "check":
        from xcheck.cli.head_start import take_head_start

        take_head_start(sys.argv[2:])
    from xcheck.cli.app import application

    try:
        application(command)(prog_name="xcheck")
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


def _interrupt(number: int, frame: object) -> NoReturn:
    for other in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(other, signal.SIG_IGN)  # so that the cleaning up is not interrupted in turn
    raise Interrupted(
        f"Stopped by {signal.Signals(number).name} before the end. Nothing was half written; run it again."
    )
