"""For the backends that reach OpenCL through an ICD loader, and are probed over one driver at a time."""

import os

from xcheck.plugin import Runtime


def only_this_driver(runtime: Runtime | None) -> dict[str, str | None]:
    """The environment in which an ICD loader lists this driver alone, or with None no driver at all.

    ocl-icd takes a library in OCL_ICD_VENDORS and ignores OCL_ICD_FILENAMES. Khronos' loader reads
    OCL_ICD_FILENAMES, and finds no further driver when OCL_ICD_VENDORS is not a folder.
    """
    if runtime is None or runtime.options.get("problem"):  # an .icd file that leads to no library
        return {"OCL_ICD_VENDORS": os.devnull, "OCL_ICD_FILENAMES": None}
    return {**runtime.env, "OCL_ICD_VENDORS": runtime.library, "OCL_ICD_FILENAMES": runtime.library}
