"""Where Unified Runtime legitimately differs from the native API, about one device."""

from xcheck.plugin import PROPERTIES, Difference, Subject, Value

_IMAGE_LIMITS = tuple(name for name in PROPERTIES if name.startswith(("image2d_", "image3d_")))
# What any two drivers of one device must agree on.
_HARDWARE = ("device_type", "vendor_id", "uuid", "pci_address", "pci_device_id", "little_endian", "compute_capability")


def _adapter(device: Subject) -> str:
    return str(device.platform.value("UR_ADAPTER_INFO_BACKEND")).removeprefix("UR_BACKEND_").lower()


def _lacks_only_by_names(ur: Subject, opencl: Subject, ours: Value, theirs: Value) -> bool:
    return bool(ours == [kind for kind in theirs if not kind.startswith("by_names")])


# SYCL is built on the adapters, and inherits these four.
def one_sub_group_for_none(layer: Subject, opencl: Subject, ours: Value, theirs: Value) -> bool:
    return (ours, theirs) == (1, 0)


def is_the_opt_in_limit(layer: Subject, cuda: Subject, ours: Value, theirs: Value) -> bool:
    return bool(ours == cuda.get("local_mem_optin_bytes"))


def is_a_lesser_limit(layer: Subject, cuda: Subject, ours: Value, theirs: Value) -> bool:
    return bool(0 < ours < theirs)


def has_cudas_name_first(layer: Subject, cuda: Subject, ours: Value, theirs: Value) -> bool:
    return bool(ours == f"CUDA {theirs}")


DIFFERENCES = (
    Difference(
        "opencl",
        ("max_sub_groups",),
        "Without sub-groups OpenCL reports 0. SYCL's least is 1, so Unified Runtime reports that.",
        one_sub_group_for_none,
    ),
    Difference(
        "opencl",
        ("partition_properties",),
        "Unified Runtime has no way to partition by names, so it leaves that out.",
        _lacks_only_by_names,
    ),
    Difference(
        "opencl",
        ("half_fp_config",),
        "Without cl_khr_fp16, Unified Runtime reports no half precision, whatever OpenCL's query gives.",
        lambda ur, opencl, ours, theirs: not ours and not opencl.get("fp16"),
    ),
    Difference(
        "opencl",
        tuple(name for name, entry in PROPERTIES.items() if entry.crossed and name not in _HARDWARE),
        "Through an adapter other than OpenCL's, the device has another driver, with its own names and limits.",
        lambda ur, opencl, ours, theirs: _adapter(ur) != "opencl",
    ),
    Difference(
        "cuda",
        ("local_mem_bytes",),
        "CUDA reports a block's default shared memory. The adapter reports what a block may opt in to.",
        is_the_opt_in_limit,
    ),
    Difference(
        "cuda",
        _IMAGE_LIMITS,
        "An image must also be writable, so the adapter reports the lesser of the texture and the surface limit.",
        is_a_lesser_limit,
    ),
    Difference(
        "cuda",
        ("driver_version",),
        "The adapter puts the name CUDA before the version.",
        has_cudas_name_first,
    ),
)
