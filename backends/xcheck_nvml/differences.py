"""Where NVML legitimately differs from CUDA and OpenCL about one GPU."""

import re

from xcheck.plugin import Difference, Subject, Value
from xcheck_cuda.differences import on_another_projects_platform

_DATA_CENTRE = re.compile(r"\b(Tesla|G?[ABHL]\d{1,3}S?)\b")


def _can_boost(nvml: Subject, other: Subject, ours: Value, theirs: Value) -> bool:
    return bool(ours > theirs and not _DATA_CENTRE.search(nvml.name))


def _within_a_percent(nvml: Subject, other: Subject, ours: Value, theirs: Value) -> bool:
    return bool(abs(ours - theirs) <= ours / 100)


DIFFERENCES = (
    Difference(
        "cuda",
        ("driver_version",),
        "NVML reports the driver's release. CUDA reports the newest toolkit that it supports.",
    ),
    on_another_projects_platform("name", "uuid", "global_mem_bytes", "driver_version"),
    *(
        difference
        for other in ("cuda", "opencl")
        for difference in (
            Difference(
                other,
                ("max_clock_mhz", "memory_clock_mhz"),
                "On a desktop or laptop GPU, NVML reports the top of the clock table, and the others the rated boost.",
                _can_boost,
            ),
            Difference(
                other,
                ("global_mem_bytes",),
                "NVML's total less its reserved memory is what programs get, to within 1% on some boards.",
                _within_a_percent,
            ),
        )
    ),
)
