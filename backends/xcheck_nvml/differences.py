"""Where NVML legitimately differs from CUDA and OpenCL about one GPU."""

import re

from xcheck.plugin import Difference, Subject, Value

_DATA_CENTRE = re.compile(r"\b(Tesla|G?[ABHL]\d{1,3}S?)\b")


def _can_boost(nvml: Subject, other: Subject, ours: Value, theirs: Value) -> bool:
    return bool(ours > theirs and not _DATA_CENTRE.search(nvml.name))


def _within_a_percent(nvml: Subject, other: Subject, ours: Value, theirs: Value) -> bool:
    return bool(abs(ours - theirs) <= ours / 100)


def _another_vendors_platform(nvml: Subject, opencl: Subject, ours: Value, theirs: Value) -> bool:
    return "NVIDIA" not in f"{opencl.get('platform_vendor')} {opencl.platform.name}"


DIFFERENCES = (
    Difference(
        "cuda",
        ("driver_version",),
        "NVML reports the driver's release. CUDA reports the newest toolkit that it supports.",
    ),
    Difference(
        "opencl",
        ("name", "uuid", "global_mem_bytes", "driver_version"),
        "This OpenCL platform is another project's, built on CUDA. It chooses its own names and limits.",
        _another_vendors_platform,
    ),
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
