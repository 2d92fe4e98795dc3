"""Reads the output of clinfo (text, --raw and --json) and of AMD's program of the same name."""

import re

from msgspec.structs import replace

from xcheck.plugin import Driver, Failure, XcheckError
from xcheck_opencl.dumps import amd, human, json, raw
from xcheck_opencl.dumps.runs import Run
from xcheck_opencl.tables import error_name

_NO_PLATFORM = -1001
_START_ERROR = r"(?:number of platforms : error |ERROR: clGetPlatformIDs ?\()(-\d{1,9})"
_TOO_LITTLE = r'Platform #0: |\n0\.0: |"platforms" : \[ ["{]|\[\w{1,40}/\d{1,4}\]\s{1,60}CL_'


def read(text: str) -> list[Driver]:
    runs = [run for form in (human, raw, json, amd) if form.SIGN.search(text) for run in form.read(text)]
    # Other programs print a count of platforms too.
    runs = [run for run in runs if not run.is_empty or run.announced == 0] or [run for run in runs if run.announced][:1]
    found = [run.drivers() for run in runs]
    if failed := re.search(_START_ERROR, text):
        found.append(_without_platforms(int(failed[1])))
    if not found and re.search(_TOO_LITTLE, text):
        raise XcheckError("clinfo's --list and --prop show too little to check. Run clinfo without them")
    return [replace(driver, run=number) for number, drivers in enumerate(found, 1) for driver in drivers]


def _without_platforms(code: int) -> list[Driver]:
    [driver] = Run("clinfo", announced=0).drivers()
    failure = Failure("failed", error_name(code), f"clGetPlatformIDs failed with {error_name(code)}")
    return [driver if code == _NO_PLATFORM else replace(driver, start_failure=failure)]
