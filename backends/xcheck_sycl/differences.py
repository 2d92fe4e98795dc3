"""Where SYCL legitimately differs from the native API, about one device."""

from xcheck.plugin import PROPERTIES, Difference
from xcheck_sycl.catalog import BACKEND, IMAGE_LIMITS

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
        lambda sycl, opencl, ours, theirs: (ours, theirs) == (1, 0),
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
        lambda sycl, cuda, ours, theirs: ours == cuda.get("local_mem_optin_bytes"),
    ),
    Difference(
        "cuda",
        IMAGE_LIMITS,
        "A SYCL image must also be writable, so it has the lesser of the texture and the surface limit.",
        lambda sycl, cuda, ours, theirs: 0 < ours < theirs,
    ),
    Difference(
        "cuda",
        ("driver_version",),
        "SYCL puts the name CUDA before the version.",
        lambda sycl, cuda, ours, theirs: ours == f"CUDA {theirs}",
    ),
)
