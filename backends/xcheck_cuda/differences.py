"""Where CUDA and OpenCL legitimately differ about one GPU."""

from xcheck.plugin import Difference, Subject, Value


def on_another_projects_platform(*properties: str) -> Difference:
    reason = "This OpenCL platform is another project's, built on CUDA. It chooses its own names and limits."
    return Difference("opencl", properties, reason, _is_not_nvidias)


def _is_not_nvidias(native: Subject, opencl: Subject, ours: Value, theirs: Value) -> bool:
    return "NVIDIA" not in f"{opencl.get('platform_vendor')} {opencl.platform.name}"


DIFFERENCES = (
    Difference(
        "opencl",
        ("max_alloc_bytes",),
        "CUDA can allocate all free memory at once. OpenCL's limit is its own, usually a quarter of the total.",
    ),
    Difference(
        "opencl",
        ("cache_bytes",),
        "CUDA reports the L2 cache. OpenCL reports the multiprocessors' own caches, added up.",
        lambda cuda, opencl, ours, theirs: bool(ours) == bool(theirs),
    ),
    Difference(
        "opencl",
        (
            "image2d_max_width",
            "image2d_max_height",
            "image3d_max_width",
            "image3d_max_height",
            "image3d_max_depth",
        ),
        "An OpenCL image must also be writable, so it has other limits than a CUDA texture.",
    ),
    Difference(
        "opencl",
        ("driver_version",),
        "CUDA reports the newest toolkit that it supports. OpenCL reports the driver's release.",
    ),
    on_another_projects_platform(
        "name", "uuid", "global_mem_bytes", "constant_mem_bytes", "base_alignment_bytes", "local_mem_bytes"
    ),
)
