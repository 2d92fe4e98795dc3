"""The one schema that every backend puts its answers into."""

import enum
from typing import Literal

from msgspec import Struct


class Worse(enum.Enum):
    """Which change of a value is the bad one."""

    LOWER = "a limit or capability: less is a loss"
    HIGHER = "a requirement: more is a loss"
    MISSING = "a set: a member that goes is a loss"
    CHANGED = "an exact value that programs build on: any change is a loss"
    RENAMED = "a name or setting: a change is suspicious but harmless"
    OLDER_API = "an API version: an older one is a loss"
    OLDER_RELEASE = "a release number: an older one is suspicious"
    NEVER = "a hint: a change is only information"
    IDENTITY = "an identity: it differs between twin machines and is not compared"
    DRIFTS = "a value that drifts by itself: it is stored but not compared"
    VOLATILE = "a volatile value: its size is checked, but it is not stored"


class Property(Struct, frozen=True):
    name: str
    worse: Worse
    meaning: str
    unit: str = ""
    crossed: bool = True  # backends that see one device must agree on it
    tolerance: float = 0  # in percent; limits that follow this property share it
    confined_by: Literal["cpus", "memory"] | None = None  # on a CPU, what in a job's confinement cuts it
    on_cpu: Worse | None = None  # where a CPU device's value says more about its host than about the driver


_W = Worse
_SCALARS = ("char", "short", "int", "long", "half", "float", "double")
_TABLE = (
    Property("name", _W.RENAMED, "The device's name."),
    Property("device_type", _W.CHANGED, "gpu, cpu, accelerator, custom, or host for the simulated host."),
    Property("vendor", _W.RENAMED, "The vendor's name."),
    Property("vendor_id", _W.RENAMED, "The vendor's PCI or Khronos number.", "hex"),
    Property("platform_name", _W.RENAMED, "The name of the platform that lists the device.", crossed=False),
    Property("platform_vendor", _W.RENAMED, "The platform's vendor.", crossed=False),
    Property("platform_version", _W.OLDER_API, "The platform's version string.", crossed=False),
    Property("driver_version", _W.OLDER_RELEASE, "The driver's release."),
    Property("api_version", _W.OLDER_API, "The version of the API that the device supports.", crossed=False),
    Property("firmware_version", _W.NEVER, "The release of the board's firmware, which differs between twins."),
    Property("uuid", _W.IDENTITY, "The device's UUID."),
    Property("pci_address", _W.IDENTITY, "The device's PCI address, as domain:bus:device.function."),
    Property("pci_device_id", _W.RENAMED, "The PCI device and vendor ids of the model.", "hex"),
    Property("pci_subsystem_id", _W.NEVER, "The PCI subsystem ids of the board, which differ between twins.", "hex"),
    Property("slice_profile", _W.CHANGED, "For a slice of a larger device, its profile.", crossed=False),
    Property("slice_layout", _W.CHANGED, "For a device cut into slices, their profiles.", crossed=False),
    Property("available", _W.LOWER, "Whether the device can take work."),
    Property("compiler_available", _W.LOWER, "Whether programs can be built from source."),
    Property("linker_available", _W.LOWER, "Whether programs can be linked."),
    Property("profile", _W.CHANGED, "The profile of the API that the device supports."),
    Property("il_version", _W.MISSING, "The intermediate languages that programs can be given in."),
    Property("built_in_kernels", _W.MISSING, "The kernels that the device has without a program."),
    Property("execution_capabilities", _W.MISSING, "What the device can run: kernel, native_kernel."),
    Property("host_queue_properties", _W.MISSING, "What a queue on the host offers: profiling_enable and so on."),
    Property("device_queue_properties", _W.MISSING, "What a queue on the device offers."),
    Property("preferred_interop_user_sync", _W.NEVER, "Whether the user should synchronise shared objects."),
    Property("compute_capability", _W.CHANGED, "The generation of the instruction set, as major.minor."),
    Property("compute_mode", _W.RENAMED, "default, exclusive or prohibited: who may make a context."),
    Property("compute_units", _W.LOWER, "Parallel compute units, or multiprocessors.", confined_by="cpus"),
    Property("max_clock_mhz", _W.LOWER, "The highest clock of the compute units.", "MHz", on_cpu=_W.DRIFTS),
    Property("memory_clock_mhz", _W.LOWER, "The highest clock of global memory.", "MHz", on_cpu=_W.DRIFTS),
    Property("memory_bus_bits", _W.LOWER, "The width of the bus to global memory.", "bits"),
    Property("address_bits", _W.CHANGED, "The width of a pointer on the device.", "bits"),
    Property("little_endian", _W.CHANGED, "Whether the device is little-endian."),
    Property("global_mem_bytes", _W.LOWER, "Memory that programs can use.", "bytes", True, 1, "memory"),
    Property("installed_mem_bytes", _W.LOWER, "Memory, with the driver's reserve.", "bytes", tolerance=1),
    Property("max_alloc_bytes", _W.LOWER, "The largest single allocation.", "bytes", True, 1, "memory"),
    Property("local_mem_bytes", _W.LOWER, "Local (shared) memory of a work-group, by default.", "bytes"),
    Property("local_mem_optin_bytes", _W.LOWER, "Local memory of a work-group that opts in to more.", "bytes"),
    Property("local_mem_type", _W.RENAMED, "Where local memory lies: local (its own), global, or none."),
    Property("constant_mem_bytes", _W.LOWER, "The largest constant buffer.", "bytes"),
    Property("max_constant_args", _W.LOWER, "Constant arguments of one kernel."),
    Property("max_parameter_bytes", _W.LOWER, "All the arguments of one kernel.", "bytes"),
    Property("printf_buffer_bytes", _W.LOWER, "The buffer for a kernel's printf output.", "bytes"),
    Property("cache_bytes", _W.LOWER, "The cache of global memory.", "bytes", on_cpu=_W.NEVER),
    Property("cache_line_bytes", _W.RENAMED, "One line of that cache.", "bytes"),
    Property("cache_type", _W.LOWER, "What that cache serves: none, read_only or read_write."),
    Property("base_alignment_bytes", _W.HIGHER, "The alignment that a buffer's start needs.", "bytes"),
    Property("ecc", _W.LOWER, "Whether memory errors are corrected."),
    Property("integrated", _W.CHANGED, "Whether the device shares the host's memory."),
    Property("max_work_group_size", _W.LOWER, "Work-items (threads) in one work-group (block)."),
    Property("max_work_item_dimensions", _W.LOWER, "Dimensions of a work-group."),
    Property("max_work_item_sizes", _W.LOWER, "Work-items along each dimension of a work-group."),
    Property("max_sub_groups", _W.LOWER, "Sub-groups in one work-group."),
    Property("sub_group_sizes", _W.MISSING, "The sizes that a sub-group can have."),
    Property("sub_group_independent_forward_progress", _W.LOWER, "Whether sub-groups can wait for each other."),
    Property("warp_size", _W.CHANGED, "Work-items that run in lockstep: a warp or wavefront."),
    Property("registers_per_block", _W.LOWER, "32-bit registers of one work-group."),
    Property("copy_engines", _W.LOWER, "Engines that copy while kernels run."),
    Property("copy_overlap", _W.LOWER, "Whether a copy and a kernel can run together."),
    Property("kernel_timeout", _W.HIGHER, "Whether a watchdog ends long kernels."),
    Property("timer_resolution_ns", _W.NEVER, "One tick of the profiling timer.", "ns"),
    Property("max_sub_devices", _W.LOWER, "The parts that the device can be split into.", confined_by="cpus"),
    Property("partition_properties", _W.MISSING, "Ways to split it: equally, by_counts, by_affinity_domain."),
    Property("partition_affinity_domains", _W.MISSING, "Domains to split it by: numa, l1_cache and so on."),
    Property("image_support", _W.LOWER, "Whether kernels can use images."),
    Property("image2d_max_width", _W.LOWER, "The widest 2D image or texture."),
    Property("image2d_max_height", _W.LOWER, "The tallest 2D image or texture."),
    Property("image3d_max_width", _W.LOWER, "The widest 3D image or texture."),
    Property("image3d_max_height", _W.LOWER, "The tallest 3D image or texture."),
    Property("image3d_max_depth", _W.LOWER, "The deepest 3D image or texture."),
    Property("image_max_buffer_size", _W.LOWER, "Pixels in an image made from a buffer."),
    Property("image_max_array_size", _W.LOWER, "Images in an image array."),
    Property("max_read_image_args", _W.LOWER, "Read-only image arguments of one kernel."),
    Property("max_write_image_args", _W.LOWER, "Write-only image arguments of one kernel."),
    Property("max_read_write_image_args", _W.LOWER, "Read-write image arguments of one kernel."),
    Property("max_samplers", _W.LOWER, "Samplers of one kernel."),
    Property("fp16", _W.LOWER, "Whether kernels can use half precision."),
    Property("fp64", _W.LOWER, "Whether kernels can use double precision."),
    *(
        Property(f"{kind}_fp_config", _W.MISSING, f"What {kind} precision offers: denorm, fma and so on.")
        for kind in ("half", "single", "double")
    ),
    *(
        Property(f"{kind}_vector_width_{scalar}", _W.NEVER, f"The {kind} length of a vector of {scalar}.")
        for kind in ("native", "preferred")
        for scalar in _SCALARS
    ),
    Property("extensions", _W.MISSING, "The extensions that the device lists.", crossed=False),
    Property("pcie_max_generation", _W.LOWER, "The newest PCIe generation that the link can use."),
    Property("pcie_max_width", _W.LOWER, "The most PCIe lanes that the link can use."),
)

PROPERTIES = {entry.name: entry for entry in _TABLE}
