"""Where liboffload legitimately differs from OpenCL, for one GPU. It passes on CUDA's answers as they are."""

from xcheck.plugin import PROPERTIES, Difference, Subject, Value


def _same_vendor(offload: Subject, opencl: Subject, ours: Value, theirs: Value) -> bool:
    return bool(offload.get("vendor_id") == opencl.get("vendor_id"))


def _only_in_rounding(offload: Subject, opencl: Subject, ours: Value, theirs: Value) -> bool:
    return set(ours) ^ set(theirs) == {"correctly_rounded_divide_sqrt"}


def _in_pairs_on_amd(offload: Subject, opencl: Subject, ours: Value, theirs: Value) -> bool:
    return offload.name.startswith("gfx1") and bool(ours == 2 * theirs)


DIFFERENCES = (
    Difference(
        "opencl",
        ("vendor", "driver_version"),
        "liboffload spells the vendor in its own way, and gives the version of CUDA, HSA or Level Zero.",
        _same_vendor,
    ),
    Difference(
        "opencl",
        ("max_alloc_bytes",),
        "liboffload has no limit of its own on one allocation, and gives the size of global memory.",
        lambda offload, opencl, ours, theirs: bool(ours == offload.get("global_mem_bytes")),
    ),
    Difference(
        "opencl",
        tuple(name for name in PROPERTIES if name.startswith("native_vector_width_")),
        "liboffload doesn't ask the driver: it gives every device the width 1, and 0 for half precision.",
        lambda offload, opencl, ours, theirs: ours in (0, 1),
    ),
    Difference(
        "opencl",
        ("fp16", "half_fp_config"),
        "liboffload claims no half precision for most GPUs that have it.",
        lambda offload, opencl, ours, theirs: not ours,
    ),
    Difference(
        "opencl",
        ("half_fp_config", "double_fp_config"),
        "OpenCL defines the flag for correctly rounded division only for single precision.",
        _only_in_rounding,
    ),
    Difference(
        "opencl",
        ("compute_units",),
        "On AMD's RDNA GPUs, OpenCL counts work-group processors, each of which has two compute units.",
        _in_pairs_on_amd,
    ),
    Difference(
        "opencl",
        ("max_work_group_size",),
        "AMD's OpenCL gives the size that it allows by default, and HSA the hardware's limit.",
        lambda offload, opencl, ours, theirs: offload.name.startswith("gfx") and (ours, theirs) == (1024, 256),
    ),
)
