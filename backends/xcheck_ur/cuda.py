"""Surrounds the CUDA adapter's probe. That adapter makes a context on every GPU when it starts, and keeps them."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from xcheck.plugin import Busy, CannotProbe, Session
from xcheck_ur.loader import ListingFailed, load_native

_COMPUTE_MODE = 20  # CU_DEVICE_ATTRIBUTE_COMPUTE_MODE; 0 is the mode that takes any number of contexts


@contextmanager
def all_gpus(session: Session) -> Iterator[None]:
    # The adapter asks for the driver by its soname, and so gets the one that is loaded here.
    driver = load_native(session.runtime)
    try:
        with session.turn(alone=True):
            yield
    except Busy as busy:
        raise CannotProbe(str(busy)) from busy
    except ListingFailed as error:
        if any(_compute_modes(driver)):
            raise CannotProbe(f"{error}, and a GPU is in exclusive mode. Run again when it is free") from error
        raise


def _compute_modes(driver: ctypes.CDLL) -> Iterator[int]:
    count, device, mode = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if not driver.cuInit(0):
        driver.cuDeviceGetCount(ctypes.byref(count))
    for ordinal in range(count.value):
        driver.cuDeviceGet(ctypes.byref(device), ordinal)
        driver.cuDeviceGetAttribute(ctypes.byref(mode), _COMPUTE_MODE, device)
        yield mode.value
