"""Standard output and standard error."""

import os
from contextlib import suppress

from xcheck.cli.signals import Interrupted
from xcheck.errors import XcheckError
from xcheck.reports.style import Style, printable


def explain_error(error: BaseException) -> str:
    match error:
        case XcheckError() | Interrupted():
            return str(error)
        case MemoryError():
            return "xcheck ran out of memory. Raise the job's limit, or give it smaller files."
        case OSError():
            return f"The system refused: {error}. Check the job's rights and limits."
    return f"{type(error).__name__}: {error}. That is a bug in xcheck or a plug-in; please report it."


def write_out(data: bytes) -> str | None:
    """Writes to standard output. Returns what went wrong, unless it is only that the reader has had enough."""
    view = memoryview(data)
    try:
        while view:
            view = view[os.write(1, view) :]
    except BrokenPipeError:
        pass
    except OSError as error:
        return f"Can't write the report to standard output: {error.strerror}. Send it elsewhere."
    return None


def complain(message: str) -> None:
    with suppress(OSError):
        os.write(2, f"xcheck: {printable(message)}\n".encode())


def terminal_style() -> Style:
    if not os.isatty(1):
        return Style()
    color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Style(color=color, width=os.get_terminal_size(1).columns)


def streams_are_one() -> bool:
    with suppress(OSError):
        return os.path.sameopenfile(1, 2)
    return False
