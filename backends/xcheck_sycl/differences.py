"""Where SYCL legitimately differs from the native API, about one device."""

from xcheck.plugin import PROPERTIES, Difference
from xcheck_sycl.catalog import BACKEND, IMAGE_LIMITS
from xcheck_ur.differences import has_cudas_name_first, is_a_lesser_limit, is_the_opt_in_limit, one_sub_group_for_none

_HARDWARE = ("device_type", "vendor_id", "pci_device_id")  # what any two drivers of one device must agree on


DIFFERENCES = (
    Difference(
        "opencl",
        ("image_support",),
        "aspect::image means SYCL 2020's own images, which DPC++ doesn't offer on any device.",
        lambda sycl, opencl, ours, theirs: not ours,
    ),
    Difference(
        "opencl",
        ("max_sub_groups",),
        "Without sub-groups OpenCL reports 0. In SYCL each work-group has at least one.",
        one_sub_group_for_none,
    ),
    Difference(
        "opencl",
        tuple(name for name, entry in PROPERTIES.items() if entry.crossed and name not in _HARDWARE),
        "This SYCL platform isn't built on OpenCL, so the device has another driver, with its own names and limits.",
        lambda sycl, opencl, ours, theirs: sycl.platform.value(BACKEND) != "opencl",
    ),
    Difference(
        "cuda",
        ("local_mem_bytes",),
        "CUDA reports a block's default shared memory, and SYCL what a block may opt in to.",
        is_the_opt_in_limit,
    ),
    Difference(
        "cuda",
        IMAGE_LIMITS,
        "A SYCL image must also be writable, so it has the lesser of the texture and the surface limit.",
        is_a_lesser_limit,
    ),
    Difference(
        "cuda",
        ("driver_version",),
        "SYCL puts the name CUDA before the version.",
        has_cudas_name_first,
    ),
)
