"""What the specification and its conformance tests say about values. Sizes and error paths are the core's."""

from collections.abc import Iterator

from xcheck.plugin import Array, Bool, Enum, Fault, Subject, rule

_POSITIVE = (
    "UR_DEVICE_INFO_MAX_COMPUTE_UNITS",
    "UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE",
    "UR_DEVICE_INFO_MAX_WORK_ITEM_DIMENSIONS",
    "UR_DEVICE_INFO_GLOBAL_MEM_SIZE",
    "UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE",
    "device_queue:UR_QUEUE_INFO_SIZE",
    *(f"{kind}_usm:UR_USM_ALLOC_INFO_SIZE" for kind in ("host", "device", "shared")),
)
_WORK_ITEM_SIZES = "UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES"
_SUB_GROUPS = "UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL"
_SIZE_LISTS = (_WORK_ITEM_SIZES, _SUB_GROUPS, "UR_DEVICE_INFO_MAX_WORK_GROUPS_3D")


@rule(
    "spec.ur_value",
    "error",
    "A value is none of its type's: a boolean other than 0 or 1, or a constant that the loader itself can't name.",
    source="Unified Runtime specification, the query's declared type",
)
def undefined_value(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.answers.items():
        row, value = subject.row(key), answer.value
        kind = row.type.element if isinstance(row.type, Array) else row.type
        if isinstance(kind, Bool) and not isinstance(value, bool | None):
            yield Fault(key, f"{row.name} is {value}, which is neither true nor false.", "0 or 1", value)
        elif isinstance(kind, Enum) and value:
            members = [value] if isinstance(value, str) else value
            if unnamed := [member for member in members if member.startswith("0x")]:
                message = f"{row.name} has {', '.join(unnamed)}, which {kind.name} doesn't define."
                yield Fault(key, message, "a defined constant", unnamed)


@rule("consistency.ur_zero", "error", "A count or size is 0, or a name is empty, where no working device has that.")
def zero(subject: Subject) -> Iterator[Fault]:
    for key in _POSITIVE:
        if subject.value(key) == 0:
            yield Fault(key, f"{subject.row(key).name} is 0.", "more than 0", 0)
    if subject.is_device and subject.get("name") == "":
        yield Fault("UR_DEVICE_INFO_NAME", "UR_DEVICE_INFO_NAME is empty.", "a name", "")


@rule(
    "consistency.ur_array",
    "error",
    "A list of sizes has zeros, or the wrong length, as it does when its elements have another type's width. "
    "A stray 0 among the sub-group sizes is a warning.",
)
def array(subject: Subject) -> Iterator[Fault]:
    dimensions = subject.get("max_work_item_dimensions")
    for key in _SIZE_LISTS:
        sizes = subject.value(key) or []
        if zeros := sizes.count(0):
            message = f"{key} lists 0 as {zeros} of its {len(sizes)} sizes."
            is_stray = key == _SUB_GROUPS and 2 * zeros < len(sizes)
            yield Fault(key, message, "no 0", zeros, "warning" if is_stray else None)
        elif key == _WORK_ITEM_SIZES and sizes and dimensions and len(sizes) != dimensions:
            yield Fault(key, f"{key} has {len(sizes)} sizes for {dimensions} dimensions.", dimensions, len(sizes))


RULES = (undefined_value, zero, array)
