"""Gives a query function the arguments that the specification has it refuse or ignore."""

from collections.abc import Callable, Iterable

from xcheck.plugin import Row, Target
from xcheck_opencl.catalog import CATALOG, FUNCTIONS
from xcheck_opencl.icd import API, Function

_NO_SUCH_QUERY = 0


def try_bad_arguments(
    target: Target, scope: str, get_info: Function, handle: int, asked: Iterable[Row], on: str | None = None
) -> None:
    name, null_handle_error = FUNCTIONS[scope]
    reader = target.session.reader
    calls: dict[str, Callable[[], int]] = {
        "invalid_name": lambda: get_info(handle, _NO_SUCH_QUERY, 0, None, reader.size_pointer)
    }
    if query := _sound_query(target, asked, on):
        calls["zero_size"] = lambda: get_info(handle, query, 0, reader.buffer, None)
        calls["null_pointers"] = lambda: get_info(handle, query, 0, None, None)
        if null_handle_error:
            calls["null_handle"] = lambda: get_info(None, query, 0, None, reader.size_pointer)
    target.try_paths(CATALOG.rows[name], API, calls, on=on)


def _sound_query(target: Target, asked: Iterable[Row], on: str | None) -> int | None:
    """A query that works, so that a fault of its own isn't blamed on the function too."""
    for row in asked:
        answer = target.answers[f"{on}:{row.name}" if on else row.name]
        if answer.size and answer.paths == {"short_buffer": "CL_INVALID_VALUE"}:
            return row.id
    return None
