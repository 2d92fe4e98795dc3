"""What SYCL 2020 requires of a device's answers."""

from collections.abc import Iterator

from xcheck.plugin import Fault, Subject, rule
from xcheck_sycl.catalog import ASPECT, DEVICE, SIZES, SOURCE, TYPE

_MINIMUMS = {"max_compute_units": 1, "max_work_group_size": 1, "global_mem_size": 1, "max_mem_alloc_size": 1}
_UNLESS_CUSTOM = {"max_work_item_dimensions": 3, "local_mem_size": 32 << 10}
_NEEDS = {
    "online_linker": "online_compiler",
    "usm_atomic_host_allocations": "usm_host_allocations",
    "usm_atomic_shared_allocations": "usm_shared_allocations",
}
_PRECISIONS = {"fp16": "half", "fp64": "double"}


@rule("spec.minimum", "error", "A limit is below the least that SYCL allows.", source=SOURCE)
def minimum(device: Subject) -> Iterator[Fault]:
    for name, least in (_MINIMUMS | ({} if device.value(TYPE) == "custom" else _UNLESS_CUSTOM)).items():
        if (value := device.value(key := DEVICE + name)) is not None and value < least:
            yield Fault(key, f"{key} is {value}; SYCL requires at least {least}.", least, value)
    if 0 in (sizes := device.value(SIZES) or ()):
        yield Fault(SIZES, f"{SIZES} has a dimension of 0; SYCL requires at least 1.", 1, sizes)


@rule("consistency.zero", "error", "The device's name is empty, or it lists a sub-group size of 0.", source=SOURCE)
def zero(device: Subject) -> Iterator[Fault]:
    if device.get("name") == "":
        yield Fault(f"{DEVICE}name", f"{DEVICE}name is empty.", "a name", "")
    if 0 in (sizes := device.value(key := f"{DEVICE}sub_group_sizes") or ()):
        yield Fault(key, f"{key} lists a size of 0.", "more than zero", sizes)


@rule("consistency.aspect", "error", "An aspect contradicts another aspect or a descriptor.", source=SOURCE)
def aspect(device: Subject) -> Iterator[Fault]:
    kind = device.value(TYPE)
    for name in ("cpu", "gpu", "accelerator", "custom"):
        has = device.value(key := ASPECT + name)
        if None not in (has, kind) and has != (kind == name):
            yield Fault(key, f"The device {'has' if has else 'lacks'} {key}, but its type is {kind}.", not has, has)
    for name, needed in _NEEDS.items():
        if device.value(key := ASPECT + name) and device.value(ASPECT + needed) is False:
            yield Fault(key, f"The device has {key} without {ASPECT}{needed}.", False, True)
    for name, scalar in _PRECISIONS.items():
        for key in (f"{DEVICE}{which}_vector_width_{scalar}" for which in ("native", "preferred")):
            if device.value(ASPECT + name) is False and (width := device.value(key)):
                yield Fault(key, f"{key} is {width}, but must be 0 without {ASPECT}{name}.", 0, width)


RULES = (minimum, zero, aspect)
