"""Asks a driver for every platform and device query."""

from collections.abc import Callable
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from xcheck.plugin import Row, Session, Target, Worse
from xcheck_opencl.catalog import CATALOG, FUNCTIONS
from xcheck_opencl.icd import API, Function, Library, PlatformCalls

# If the rest is cut short, these still say which device it was, and what it owed.
_FIRST = ("NAME", "VERSION", "EXTENSIONS", "VENDOR", "TYPE", "UUID", "PCI_BUS_INFO_KHR")
_NEED_VALID_LUID = ("CL_DEVICE_LUID", "CL_DEVICE_NODE_MASK")
_NO_SUCH_QUERY = 0


class Probed(Struct, frozen=True):
    """A platform or device: where its answers go, and how to call it."""

    target: Target
    scope: str
    handle: int
    calls: PlatformCalls
    get_info: Function


def probe(session: Session) -> None:
    everything = [one for platform in Library(session).platforms() for one in _declare(session, platform)]
    for probed in everything:
        _ask_all(probed)
    # Bad arguments come last, as they may leave a driver in a state that no program would see.
    for probed in everything:
        _try_bad_arguments(probed)


def _declare(session: Session, calls: PlatformCalls) -> list[Probed]:
    def probed(target: Target, scope: str, handle: int) -> Probed:
        target.handles = names | {handle: scope}
        return Probed(target, scope, handle, calls, calls.function(FUNCTIONS[scope][0], handle))

    devices = calls.devices()
    # Positions would change with the devices that a job is given.
    names = {calls.handle: "platform"} | dict.fromkeys(devices, "another device")
    platform = probed(session.platform(), "platform", calls.handle)
    return [platform, *(probed(platform.target.device(), "device", device) for device in devices)]


@cache
def _rows(scope: str) -> list[Row]:
    first = (CATALOG.rows.get(f"CL_{scope.upper()}_{name}") for name in _FIRST)
    return list({row.name: row for row in (*filter(None, first), *CATALOG.in_scope(scope))}.values())


def _ask_all(probed: Probed) -> None:
    target, call = probed.target, probed.calls.query(FUNCTIONS[probed.scope][0], probed.handle)
    for row in _rows(probed.scope):
        is_garbage = row.name in _NEED_VALID_LUID and not target.value("CL_DEVICE_LUID_VALID")
        target.ask(replace(row, worse=Worse.VOLATILE) if is_garbage else row, API, call)


def _try_bad_arguments(probed: Probed) -> None:
    name, null_handle_error = FUNCTIONS[probed.scope]
    get_info, handle, reader = probed.get_info, probed.handle, probed.target.session.reader
    calls: dict[str, Callable[[], int]] = {
        "invalid_name": lambda: get_info(handle, _NO_SUCH_QUERY, 0, None, reader.size_pointer)
    }
    if query := _sound_query(probed):
        calls["zero_size"] = lambda: get_info(handle, query, 0, reader.buffer, None)
        calls["null_pointers"] = lambda: get_info(handle, query, 0, None, None)
        if null_handle_error:
            calls["null_handle"] = lambda: get_info(None, query, 0, None, reader.size_pointer)
    probed.target.try_paths(CATALOG.rows[name], API, calls)


def _sound_query(probed: Probed) -> int | None:
    """A query that works, so that a fault of its own isn't blamed on the function too."""
    for row in _rows(probed.scope):
        answer = probed.target.answers[row.name]
        if answer.value and answer.paths == {"short_buffer": "CL_INVALID_VALUE"}:
            return row.id
    return None
