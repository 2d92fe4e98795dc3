"""Limits against each other, and values that are legal but can't be true."""

from math import prod

from xcheck.plugin import Severity
from xcheck_opencl.rules.evidence import KERNEL_GROUP_SIZE, KERNEL_MULTIPLE, Claim, Evidence
from xcheck_opencl.rules.reference import IMPLAUSIBLE, LIMITS, ZERO

_GROUP_SIZE = "CL_DEVICE_MAX_WORK_GROUP_SIZE"
_ALLOCATION = "CL_DEVICE_MAX_MEM_ALLOC_SIZE"
_MEMORY = "CL_DEVICE_GLOBAL_MEM_SIZE"
_CACHE, _CACHE_TYPE = "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE"
_CACHE_LINE = "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE"

_NEVER_EMPTY: dict[str, Severity] = {
    "CL_DEVICE_NAME": "error",
    "CL_DEVICE_VENDOR": "warning",
    "CL_DRIVER_VERSION": "warning",
    "CL_PLATFORM_NAME": "warning",
    "CL_PLATFORM_VENDOR": "warning",
    "CL_PLATFORM_ICD_SUFFIX_KHR": "warning",
}
# The work-item sizes are not bounded by the work-group size: a driver may give its hardware's and a safer total.
_AT_MOST: tuple[tuple[str, str, Severity], ...] = (
    (_ALLOCATION, _MEMORY, "error"),
    ("CL_DEVICE_PARTITION_MAX_SUB_DEVICES", "CL_DEVICE_MAX_COMPUTE_UNITS", "error"),
    ("CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE", "CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE", "error"),
    (KERNEL_GROUP_SIZE, _GROUP_SIZE, "error"),
    (KERNEL_MULTIPLE, KERNEL_GROUP_SIZE, "warning"),
    ("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", _MEMORY, "warning"),
    ("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", _MEMORY, "warning"),
    ("CL_DEVICE_LOCAL_MEM_SIZE", _MEMORY, "warning"),
    ("CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE", _GROUP_SIZE, "warning"),
    ("CL_DEVICE_MAX_NUM_SUB_GROUPS", _GROUP_SIZE, "warning"),
    (_CACHE_LINE, _CACHE, "warning"),
)

_WIDTHS = [
    f"CL_DEVICE_{which}_VECTOR_WIDTH_{kind}"
    for which in ("PREFERRED", "NATIVE")
    for kind in ("CHAR", "SHORT", "INT", "FLOAT", "LONG", "HALF", "DOUBLE")
]
# Wide enough for any device so far.
_PLAUSIBLE = {
    "CL_DEVICE_MAX_COMPUTE_UNITS": (0, 2**16),
    _MEMORY: (0, 2**52),
    "CL_DEVICE_LOCAL_MEM_SIZE": (0, 2**36),
    "CL_DEVICE_PROFILING_TIMER_RESOLUTION": (1, 10**9),
    "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": (1, 2**16),
    KERNEL_MULTIPLE: (1, 2**16),
    KERNEL_GROUP_SIZE: (1, 2**32),
    "CL_DEVICE_WARP_SIZE_NV": (1, 1024),
    **{query: (0 if query.endswith(("LONG", "HALF", "DOUBLE")) else 1, 1024) for query in _WIDTHS},
}
# A CPU's clock varies and may be unknown. FPGAs and emulators have all kinds of clocks and work-groups.
_PLAUSIBLE_FOR_A_GPU = _PLAUSIBLE | {"CL_DEVICE_MAX_CLOCK_FREQUENCY": (50, 10_000), _GROUP_SIZE: (0, 2**16)}
_POWERS_OF_TWO = (
    *_WIDTHS,
    *(f"CL_DEVICE_PREFERRED_{space}_ATOMIC_ALIGNMENT" for space in ("PLATFORM", "GLOBAL", "LOCAL")),
    *(f"CL_DEVICE_{name}" for name in ("MEM_BASE_ADDR_ALIGN", "MIN_DATA_TYPE_ALIGN_SIZE")),
    *(_CACHE_LINE, "CL_DEVICE_WARP_SIZE_NV", "CL_DEVICE_WAVEFRONT_WIDTH_AMD"),
)


def empty_answers(it: Evidence) -> None:
    for query, severity in _NEVER_EMPTY.items():
        if query in it.values and not it.values[query].strip():
            it.report(ZERO, query, f"{query} is empty", "a name", "", severity=severity)
    if it.must_conform and it.exact(_MEMORY) == 0:
        it.blame(ZERO, _MEMORY, "every device has global memory", "more than zero")


def plausibility(it: Evidence) -> None:
    if not it.must_conform:
        return
    is_gpu = it.values.get("CL_DEVICE_TYPE") == ["CL_DEVICE_TYPE_GPU"]
    for query, (least, most) in (_PLAUSIBLE_FOR_A_GPU if is_gpu else _PLAUSIBLE).items():
        if not least <= it.values.get(query, least) <= most:
            real = "GPUs" if is_gpu else "devices"
            it.blame(IMPLAUSIBLE, query, f"real {real} have {least} to {most}", f"{least} to {most}")
    for query in _POWERS_OF_TWO:
        if int(it.values.get(query, 0)).bit_count() > 1 and it.is_exact(query):
            it.blame(IMPLAUSIBLE, query, "real devices have a power of two", "a power of two")
    if it.values.get(_CACHE_TYPE) == "CL_NONE" and it.values.get(_CACHE):
        it.blame(IMPLAUSIBLE, _CACHE_TYPE, it.says(Claim(_CACHE)), "a type of cache")


def sub_group_sizes(it: Evidence) -> None:
    query = "CL_DEVICE_SUB_GROUP_SIZES_INTEL"
    sizes, group = it.values.get(query) or [1], it.values.get(_GROUP_SIZE)
    if min(sizes) < 1:
        it.report(IMPLAUSIBLE, query, f"{query} lists a size of {min(sizes)}", "at least 1", min(sizes))
    if group is not None and min(sizes) > group:
        message = f"{query} starts at {min(sizes)}, but {_GROUP_SIZE} is {group}"
        it.report(LIMITS, query, message, f"at most {group}", min(sizes), severity="warning")


def bounds(it: Evidence) -> None:
    for query, bound, severity in _AT_MOST:
        ours, theirs = it.span(query), it.span(bound)
        # A bound of 0 is something that the device lacks, or is another rule's.
        if ours and theirs and 0 < theirs[1] < ours[0]:
            objection = f"{it.says(Claim(bound))}, and bounds it"
            it.blame(LIMITS, query, objection, f"at most {it.values[bound]}", severity=severity)
            it.dismiss(Claim(bound))  # it may be the one that is wrong


def reach(it: Evidence) -> None:
    """Limits that the other limits keep every program from reaching."""
    query = "CL_DEVICE_MAX_WORK_GROUP_SIZES"
    sizes = it.values.get(query, ())
    if len(sizes) == 3 and 0 < (most := prod(map(int, sizes))) < it.values.get(_GROUP_SIZE, 0):
        objection = f"{it.says(Claim(query))}, which allows {most} work-items"
        it.blame(LIMITS, _GROUP_SIZE, objection, f"at most {most}", severity="warning")
    if it.values.get("CL_DEVICE_ADDRESS_BITS") == 32 and (span := it.span(_ALLOCATION)) and span[0] > 2**32:
        it.blame(LIMITS, _ALLOCATION, "the device has 32-bit addresses", f"at most {2**32}", severity="warning")
