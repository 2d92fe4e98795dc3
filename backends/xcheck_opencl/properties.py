"""How OpenCL's answers map onto the schema's properties."""

from xcheck.plugin import PROPERTIES, Derived, Value, pci_text, schema_word, schema_words
from xcheck_cuda.spelling import slice_profile
from xcheck_opencl.values import NOT_ON_PCI

_DIRECT = {
    "CL_PLATFORM_NAME": "platform_name",
    "CL_PLATFORM_VENDOR": "platform_vendor",
    "CL_PLATFORM_VERSION": "platform_version",
    "CL_DRIVER_VERSION": "driver_version",
    "CL_DEVICE_VERSION": "api_version",
    "CL_DEVICE_PCI_BUS_INFO_KHR": "pci_address",
    "CL_DEVICE_MAX_COMPUTE_UNITS": "compute_units",
    "CL_DEVICE_MAX_CLOCK_FREQUENCY": "max_clock_mhz",
    "CL_DEVICE_ENDIAN_LITTLE": "little_endian",
    "CL_DEVICE_GLOBAL_MEM_SIZE": "global_mem_bytes",
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE": "max_alloc_bytes",
    "CL_DEVICE_LOCAL_MEM_SIZE": "local_mem_bytes",
    "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": "constant_mem_bytes",
    "CL_DEVICE_MAX_PARAMETER_SIZE": "max_parameter_bytes",
    "CL_DEVICE_PRINTF_BUFFER_SIZE": "printf_buffer_bytes",
    "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE": "cache_bytes",
    "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE": "cache_line_bytes",
    "CL_DEVICE_MEM_BASE_ADDR_ALIGN": "base_alignment_bytes",
    "CL_DEVICE_ERROR_CORRECTION_SUPPORT": "ecc",
    "CL_DEVICE_MAX_WORK_GROUP_SIZES": "max_work_item_sizes",
    "CL_DEVICE_MAX_NUM_SUB_GROUPS": "max_sub_groups",
    "CL_DEVICE_SUB_GROUP_SIZES_INTEL": "sub_group_sizes",
    "CL_DEVICE_PROFILING_TIMER_RESOLUTION": "timer_resolution_ns",
    "CL_DEVICE_PARTITION_MAX_SUB_DEVICES": "max_sub_devices",
    "CL_DEVICE_WARP_SIZE_NV": "warp_size",
    "CL_DEVICE_WAVEFRONT_WIDTH_AMD": "warp_size",
    "CL_DEVICE_REGISTERS_PER_BLOCK_NV": "registers_per_block",
    "CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV": "copy_engines",
    "CL_DEVICE_GPU_OVERLAP_NV": "copy_overlap",
    "CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV": "kernel_timeout",
    "CL_DEVICE_INTEGRATED_MEMORY_NV": "integrated",
}
SCALES = {"CL_DEVICE_MEM_BASE_ADDR_ALIGN": 1 / 8}


def _device_type(flags: list[str]) -> str | None:
    kinds = ("cpu", "gpu", "accelerator", "custom")
    return next((kind for kind in kinds if f"CL_DEVICE_TYPE_{kind.upper()}" in flags), None)


def _pci_model(device_id: Value, vendor_id: Value, flags: list[str]) -> int | None:
    return int(device_id) << 16 | int(vendor_id) if "CL_DEVICE_TYPE_GPU" in flags and device_id else None


def _nvidia_address(bus: Value, slot: Value, domain: Value = 0) -> str:
    return pci_text(int(domain), int(bus), int(slot))


_NVIDIA_SLOT = ("CL_DEVICE_PCI_BUS_ID_NV", "CL_DEVICE_PCI_SLOT_ID_NV")
DERIVED = (
    Derived("device_type", ("CL_DEVICE_TYPE",), _device_type),
    Derived("slice_profile", ("CL_DEVICE_NAME",), slice_profile),
    Derived("pci_address", ("CL_DEVICE_TOPOLOGY_AMD",), lambda text: None if text == NOT_ON_PCI else text),
    Derived("pci_address", (*_NVIDIA_SLOT, "CL_DEVICE_PCI_DOMAIN_ID_NV"), _nvidia_address),
    Derived("pci_address", _NVIDIA_SLOT, _nvidia_address),
    Derived("pci_device_id", ("CL_DEVICE_PCIE_ID_AMD", "CL_DEVICE_VENDOR_ID", "CL_DEVICE_TYPE"), _pci_model),
    Derived("pci_device_id", ("CL_DEVICE_ID_INTEL", "CL_DEVICE_VENDOR_ID", "CL_DEVICE_TYPE"), _pci_model),
    Derived(
        "compute_capability",
        ("CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV"),
        "{}.{}".format,
    ),
    Derived("integrated", ("CL_DEVICE_HOST_UNIFIED_MEMORY",), bool),
    Derived("fp16", ("CL_DEVICE_EXTENSIONS",), lambda extensions: "cl_khr_fp16" in extensions),
    Derived("fp64", ("CL_DEVICE_EXTENSIONS",), lambda extensions: "cl_khr_fp64" in extensions),
    Derived("fp64", ("CL_DEVICE_DOUBLE_FP_CONFIG",), bool),
    *(
        Derived(f"{kind}_fp_config", (f"CL_DEVICE_{kind.upper()}_FP_CONFIG",), schema_words("CL_FP_"))
        for kind in ("half", "single", "double")
    ),
    Derived("cache_type", ("CL_DEVICE_GLOBAL_MEM_CACHE_TYPE",), schema_word("CL_|_CACHE")),
    Derived("local_mem_type", ("CL_DEVICE_LOCAL_MEM_TYPE",), schema_word("CL_")),
    Derived("execution_capabilities", ("CL_DEVICE_EXECUTION_CAPABILITIES",), schema_words("CL_EXEC_")),
    Derived("host_queue_properties", ("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES",), schema_words("CL_QUEUE_")),
    Derived("device_queue_properties", ("CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES",), schema_words("CL_QUEUE_")),
    Derived("partition_properties", ("CL_DEVICE_PARTITION_PROPERTIES",), schema_words("CL_DEVICE_PARTITION_")),
    Derived(
        "partition_affinity_domains",
        ("CL_DEVICE_PARTITION_AFFINITY_DOMAIN",),
        schema_words("CL_DEVICE_AFFINITY_DOMAIN_"),
    ),
)

_NAMED_ALIKE = PROPERTIES.keys() - {derived.property for derived in DERIVED}
PROPERTY_OF = {f"CL_DEVICE_{name.upper()}": name for name in _NAMED_ALIKE} | _DIRECT
"""Query -> the property that it gives as it stands. Many have the same name in both."""
