"""Imports pyopencl so that it reaches this worker's driver alone, and leaves no files or threads."""

import os
from functools import cache
from importlib import import_module


@cache
def import_pyopencl(library: str) -> str | None:
    """Returns why it failed, if it did. Load the driver first: it may need its own, newer C++ library."""
    os.environ.update(
        PYOPENCL_NO_CACHE="1",
        OPENBLAS_NUM_THREADS="1",
        # Its ICD loader starts every driver that it finds. Some loaders read the first name, some the second.
        OCL_ICD_VENDORS=library,
        OCL_ICD_FILENAMES=library,
        OCL_ICD_PLATFORM_SORT="none",
        OPENCL_LAYERS="",
    )
    try:
        import_module("pyopencl")
    except Exception as error:
        return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
    # The import sets this, so that the loader adds the drivers that are bundled with pyopencl.
    os.environ.pop("PYOPENCL_HOME", None)
    return None
