"""Imports pyopencl so that it reaches this worker's driver alone, and leaves no files or threads."""

import os
import threading
from contextlib import suppress
from importlib import import_module

from xcheck.plugin import Runtime, host_memory_available, memory_is_limited, prepare_for_numpy
from xcheck_opencl.layers import only_this_driver

ROOM_FOR_OBJECTS = 256 << 20


class Binding:
    """Make it once the driver is loaded, as that may need its own, newer C++ library.

    The import takes about as long as a GPU's driver waits for its kernel module, so the two overlap.
    """

    def __init__(self) -> None:
        prepare_for_numpy()
        # The import would add the last one, and a driver's getenv can't survive the environment growing.
        os.environ.update(PYOPENCL_NO_CACHE="1", PYOPENCL_HOME="")
        if not memory_is_limited():  # or the driver might not start, for want of what numpy took
            threading.Thread(target=_import_early, daemon=True).start()

    def obstacle(self, runtime: Runtime) -> str | None:
        """Makes pyopencl ready for use, or says why it can't be used."""
        if host_memory_available() < ROOM_FOR_OBJECTS:
            return "this job has too little memory left for a compiler. Give it more, or use --depth device"
        try:
            import_module("pyopencl")
        except Exception as error:
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            return f"pyopencl can't be imported ({cause}). Reinstall it, or use --depth device"
        # At its first call, pyopencl's ICD loader starts every driver that it finds, its bundled ones too.
        os.environ["PYOPENCL_HOME"] = os.devnull  # older loaders crash if it is unset
        os.environ.update({name: value or "" for name, value in only_this_driver(runtime).items()})
        os.environ.update(OCL_ICD_PLATFORM_SORT="none", OPENCL_LAYERS="")
        return None


def _import_early() -> None:
    with suppress(Exception):  # `obstacle` meets it again
        import_module("pyopencl")
