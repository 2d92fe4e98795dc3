"""The queries of depth `device`, none of which makes a context."""

import ctypes
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count

from xcheck.plugin import Answer, DriverError, FixedCall, Row, Target
from xcheck_cuda import catalog
from xcheck_cuda.attributes import ATTRIBUTES, unnamed
from xcheck_cuda.enums import API, result_name

_TEXT_ROOM = 256
_NO_SUCH_NUMBER = 0x7FFFFFF0
# Attribute ids have had no gaps so far, and a few refusals in a row cost nothing.
_REFUSALS_AT_THE_END, _MOST_UNNAMED = 16, 512


def function(cuda: ctypes.CDLL, *names: str) -> Callable[..., int] | None:
    """The first of these that the library has."""
    return next((getattr(cuda, name) for name in names if hasattr(cuda, name)), None)


def reading(call: Callable[..., int], *arguments: object) -> FixedCall:
    """For a function whose first argument receives the answer."""
    return lambda buffer: call(ctypes.c_void_p(buffer), *arguments)


def ask_all(cuda: ctypes.CDLL, platform: Target, devices: Mapping[int, Target]) -> None:
    _ask(platform, catalog.VERSION, function(cuda, "cuDriverGetVersion"))
    for handle, device in devices.items():
        _ask(device, catalog.NAME, function(cuda, "cuDeviceGetName"), _TEXT_ROOM, handle)
        _ask(device, catalog.UUID, function(cuda, "cuDeviceGetUuid_v2", "cuDeviceGetUuid"), handle)
        _ask(device, catalog.PCI_ADDRESS, function(cuda, "cuDeviceGetPCIBusId"), _TEXT_ROOM, handle)
        _ask(device, catalog.MEMORY, function(cuda, "cuDeviceTotalMem_v2"), handle)
        _ask_attributes(cuda, device, handle)
    by_address = sorted(devices, key=lambda handle: devices[handle].value(catalog.PCI_ADDRESS.name) or "")
    for handle, device in devices.items():
        device.observe(catalog.PEERS, partial(_peers, cuda, handle, by_address))
        _try_wrong_calls(cuda, device, handle)
    if get_version := function(cuda, "cuDriverGetVersion"):
        platform.try_paths(catalog.VERSION_FUNCTION, API, {"null_value": partial(get_version, None)})


def _ask(target: Target, row: Row, call: Callable[..., int] | None, *arguments: int) -> None:
    if call is None:
        target.put(row, Answer("unsupported", code="a function that the library lacks"))
    else:
        target.ask_fixed(row, API, reading(call, *arguments), room=_TEXT_ROOM)


def _ask_attributes(cuda: ctypes.CDLL, device: Target, handle: int) -> None:
    get = cuda.cuDeviceGetAttribute
    for row in ATTRIBUTES:
        device.ask_fixed(row, API, reading(get, row.id, handle))
    last_answered = last_named = ATTRIBUTES[-1].id or 0
    for number in count(last_named + 1):
        if number > min(last_answered + _REFUSALS_AT_THE_END, last_named + _MOST_UNNAMED):
            break
        if device.ask_fixed(unnamed(number), API, reading(get, number, handle), sweep=True) is not None:
            last_answered = number


def _peers(cuda: ctypes.CDLL, handle: int, by_address: list[int]) -> list[str]:
    reachable, can_access = [], ctypes.c_int()
    for rank, peer in enumerate(by_address):
        if peer == handle:
            continue
        if not hasattr(cuda, "cuDeviceCanAccessPeer"):
            raise DriverError(None, unsupported=True)
        if code := cuda.cuDeviceCanAccessPeer(ctypes.byref(can_access), handle, peer):
            raise DriverError(result_name(code), unsupported=code in API.unsupported)
        if can_access.value:
            reachable.append(f"GPU{rank}")
    return reachable


def _try_wrong_calls(cuda: ctypes.CDLL, device: Target, handle: int) -> None:
    get, buffer = cuda.cuDeviceGetAttribute, ctypes.c_void_p(device.session.reader.buffer)
    calls = {
        "invalid_name": partial(get, buffer, _NO_SUCH_NUMBER, handle),
        "invalid_device": partial(get, buffer, ATTRIBUTES[0].id, _NO_SUCH_NUMBER),
    }
    device.try_paths(catalog.ATTRIBUTE_FUNCTION, API, calls)
