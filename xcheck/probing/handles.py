"""Lists platforms or devices through a C function that gives their count, and then their handles."""

import ctypes
from collections.abc import Callable

from xcheck.probing.session import StartFailure

_MOST_HANDLES = 4096


def list_handles(
    name: str,
    listing: Callable[..., int],
    *,
    none_found: Callable[[int], bool],
    failure: Callable[[str, int], StartFailure],
) -> list[int]:
    """`listing` takes the room, the array and the address of a 32-bit count. `failure` takes `name` and a result."""
    count = ctypes.c_uint32()
    code = listing(0, None, ctypes.byref(count))
    if none_found(code):
        return []
    if code:
        raise failure(name, code)
    if count.value > _MOST_HANDLES:
        raise StartFailure(None, f"{name} gave a count of {count.value}")
    if not count.value:
        return []
    handles = (ctypes.c_void_p * count.value)()
    if code := listing(len(handles), handles, None):
        raise failure(name, code)
    if not all(handles):
        raise StartFailure(None, f"{name} gave a null handle")
    return list(handles)
