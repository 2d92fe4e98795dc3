"""The command line: a thin layer over the Python API."""

import gc
import os
import signal
import sys
from typing import NoReturn

from xcheck.cli import signals


def main() -> NoReturn:
    gc.disable()  # a run is short and makes few cycles, and collecting would cost a tenth of it
    signals.hold()  # before the imports, where Ctrl-C would give a traceback
    from xcheck.cli.streams import complain, explain_error
    from xcheck.probing.probe import abandon_early
    from xcheck.probing.process import reap, run_as_cli

    run_as_cli()
    # A daemon may start us without standard streams, or with children ignored, and workers need both.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        code = _run()
    except Exception as error:  # Python's own ending would be exit 1, which means a finding
        code = 2
        complain(explain_error(error))
    abandon_early()
    reap()
    # Everything is written and every worker is gone. Tearing the interpreter down would only take time.
    os._exit(code)


def _run() -> int:
    command = sys.argv[1] if len(sys.argv) > 1 else None
    if command == "check":
        from xcheck.cli.head_start import take_head_start

        take_head_start(sys.argv[2:])
    from xcheck.cli.app import application

    code = 0
    try:
        application(command)(prog_name="xcheck")
    except SystemExit as ending:
        code = int(ending.code or 0)
    if sys.stdout:
        sys.stdout.flush()  # what Typer printed
    return code
