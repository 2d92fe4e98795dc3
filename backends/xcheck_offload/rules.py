"""liboffload's own rules."""

from collections.abc import Iterator

from xcheck.plugin import Bool, Fault, Subject, Value, human, rule
from xcheck_offload.catalog import ALLOCATION_BYTES, CATALOG, DEVICE, SOURCE

_TESTS = "llvm-project, offload/unittests/OffloadAPI/common/Properties.hpp"

# Zero is right where the device lacks that precision, as a host does with half precision.
_NEEDS = {
    f"{DEVICE}HALF_FP_CONFIG": f"{DEVICE}HALF_FP_SUPPORT",
    f"{DEVICE}DOUBLE_FP_CONFIG": f"{DEVICE}DOUBLE_FP_SUPPORT",
    f"{DEVICE}NATIVE_VECTOR_WIDTH_DOUBLE": f"{DEVICE}DOUBLE_FP_SUPPORT",
}
# The library gives every device a half-precision width of 0, and the first driver has the id 0.
_ALWAYS_EXEMPT = (f"{DEVICE}NATIVE_VECTOR_WIDTH_HALF", f"{DEVICE}DRIVER_ID")
_EXEMPT_ON_HOST = (f"{DEVICE}HALF_FP_CONFIG", f"{DEVICE}WORK_GROUP_LOCAL_MEM_SIZE")
# The host of LLVM 22 only stands for "host memory" in copies. It can't allocate, so these zeros mislead nobody.
_HARMLESS_ON_HOST = (f"{DEVICE}VENDOR_ID", f"{DEVICE}GLOBAL_MEM_SIZE", f"{DEVICE}MAX_MEM_ALLOC_SIZE")
# Wide enough for every processor and GPU, in MHz.
_PLAUSIBLE_CLOCKS = {f"{DEVICE}MAX_CLOCK_FREQUENCY": (100, 10_000), f"{DEVICE}MEMORY_CLOCK_RATE": (100, 50_000)}
_MISUSES = {"foreign_pointer": "a pointer that it didn't allocate", "wrong_kind": "a variable's query on a kernel"}


def _is_zero(value: Value) -> bool:
    return value in (0, "", [], "null") or (isinstance(value, list) and 0 in value)


def _may_be_zero(subject: Subject, key: str) -> bool:
    if key in _ALWAYS_EXEMPT or (subject.is_cpu and key in _EXEMPT_ON_HOST):
        return True
    if key in _NEEDS:
        claimed = subject.value(_NEEDS[key])
        return "HALF" in key if claimed is None else not claimed
    # A host's loader doesn't tell a variable's size.
    return isinstance(subject.row(key).type, Bool) or (subject.is_cpu and key.endswith("VARIABLE_SIZE"))


@rule(
    "consistency.zero",
    "error",
    "A name, limit or handle is empty or zero. Exempt are booleans, the driver's id, a precision that the device "
    "doesn't claim, and a host's local memory. For a host's vendor id and memory sizes it is a warning.",
    source=_TESTS,
)
def zero(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.answers.items():
        # An answer that has an expected value is the rule consistency.echo's.
        if answer.expected is None and _is_zero(answer.value) and not _may_be_zero(subject, key):
            harmless = subject.get("device_type") == "host" and key in _HARMLESS_ON_HOST
            message = f"{subject.row(key).name} is {human(answer.value) if answer.value != '' else 'empty'}."
            yield Fault(key, message, "more than zero", answer.value, "warning" if harmless else None)


@rule("consistency.implausible", "warning", "A value is legal, but no real device has it.", source=SOURCE)
def implausible(device: Subject) -> Iterator[Fault]:
    for key, (least, most) in _PLAUSIBLE_CLOCKS.items():
        if (clock := device.value(key)) and not least <= clock <= most:
            copied = f" It equals {DEVICE}ADDRESS_BITS." if clock == device.get("address_bits") else ""
            yield Fault(key, f"{key} is {clock} MHz, outside {least} to {most}.{copied}", f"{least} to {most}", clock)
    for key in (f"{DEVICE}ADDRESS_BITS", f"{DEVICE}NUM_LANES"):
        if (value := device.value(key)) and int(value).bit_count() != 1:
            yield Fault(key, f"{key} is {value}, which is not a power of two.", "a power of two", value)


@rule("consistency.limits", "error", "A size is outside what another answer or the request allows.", source=SOURCE)
def limits(device: Subject) -> Iterator[Fault]:
    key, largest, total = f"{DEVICE}MAX_MEM_ALLOC_SIZE", device.get("max_alloc_bytes"), device.get("global_mem_bytes")
    if largest and total and largest > total:
        yield Fault(key, f"{key} is {largest}, more than {DEVICE}GLOBAL_MEM_SIZE.", f"at most {total}", largest)
    for key, answer in device.answers.items():
        if key.endswith(":OL_MEM_INFO_SIZE") and answer.value and answer.value < ALLOCATION_BYTES:
            message = f"OL_MEM_INFO_SIZE is {answer.value} for an allocation of {ALLOCATION_BYTES} bytes."
            yield Fault(key, message, f"at least {ALLOCATION_BYTES}", answer.value)


@rule(
    "protocol.wrong_object",
    "error",
    f"Given {', or '.join(_MISUSES.values())}, the library doesn't give the result that its API defines. "
    "Only a wrong error code is a warning, unless the baseline's was right.",
    source=SOURCE,
)
def wrong_object(device: Subject) -> Iterator[Fault]:
    for key, answer in device.answers.items():
        for path in _MISUSES.keys() & answer.paths.keys():
            row, outcome = device.row(key), answer.paths[path]
            (wanted,) = CATALOG.error_codes(row, path)
            if outcome == "accepted":
                yield Fault(key, f"{row.name} accepts {_MISUSES[path]}; the API says {wanted}.", wanted, outcome)
            elif outcome != wanted and not outcome.startswith(("crashed", "hung")):
                message = f"{row.name} gives {outcome} for {_MISUSES[path]}; the API says {wanted}."
                yield Fault(key, message, wanted, outcome, "warning")


RULES = (zero, implausible, limits, wrong_object)
