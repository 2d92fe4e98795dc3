"""How Unified Runtime's answers map onto the schema's properties."""

from collections.abc import Callable

from xcheck.plugin import PROPERTIES, Derived, Value, pci_from_text, schema_word, schema_words
from xcheck_cuda.spelling import slice_profile

_INTEL = 0x8086
_DIRECT = {
    "VERSION": "api_version",
    "MAX_COMPUTE_UNITS": "compute_units",
    "MAX_CLOCK_FREQUENCY": "max_clock_mhz",
    "MEMORY_CLOCK_RATE": "memory_clock_mhz",
    "MEMORY_BUS_WIDTH": "memory_bus_bits",
    "ENDIAN_LITTLE": "little_endian",
    "GLOBAL_MEM_SIZE": "global_mem_bytes",
    "MAX_MEM_ALLOC_SIZE": "max_alloc_bytes",
    "LOCAL_MEM_SIZE": "local_mem_bytes",
    "MAX_CONSTANT_BUFFER_SIZE": "constant_mem_bytes",
    "MAX_PARAMETER_SIZE": "max_parameter_bytes",
    "PRINTF_BUFFER_SIZE": "printf_buffer_bytes",
    "GLOBAL_MEM_CACHE_SIZE": "cache_bytes",
    "GLOBAL_MEM_CACHELINE_SIZE": "cache_line_bytes",
    "MEM_BASE_ADDR_ALIGN": "base_alignment_bytes",
    "ERROR_CORRECTION_SUPPORT": "ecc",
    "MAX_NUM_SUB_GROUPS": "max_sub_groups",
    "SUB_GROUP_SIZES_INTEL": "sub_group_sizes",
    "PROFILING_TIMER_RESOLUTION": "timer_resolution_ns",
    "PARTITION_MAX_SUB_DEVICES": "max_sub_devices",
    "MAX_REGISTERS_PER_WORK_GROUP": "registers_per_block",
}
SCALES = {"UR_DEVICE_INFO_MEM_BASE_ADDR_ALIGN": 1 / 8}


def _derived(name: str, queries: str, compute: Callable[..., Value]) -> Derived:
    return Derived(name, tuple(f"UR_DEVICE_INFO_{query}" for query in queries.split()), compute)


def _device_type(name: str) -> str:
    kind = schema_word("UR_DEVICE_TYPE_")(name)
    return "accelerator" if kind in ("fpga", "mca", "vpu") else kind


def _pci_model(device_id: Value, vendor_id: Value, kind: str) -> int | None:
    """Other vendors' adapters give the slot on the bus as the device's id."""
    return int(device_id) << 16 | _INTEL if (vendor_id, kind) == (_INTEL, "UR_DEVICE_TYPE_GPU") else None


DERIVED = (
    Derived("platform_name", ("UR_ADAPTER_INFO_BACKEND",), lambda name: f"{schema_word('UR_BACKEND_')(name)} adapter"),
    _derived("device_type", "TYPE", _device_type),
    _derived("slice_profile", "NAME", slice_profile),
    _derived("pci_address", "PCI_ADDRESS", pci_from_text),
    _derived("pci_device_id", "DEVICE_ID VENDOR_ID TYPE", _pci_model),
    _derived("compute_capability", "VERSION PROFILE", lambda version, profile: version if profile == "CUDA" else None),
    _derived("integrated", "HOST_UNIFIED_MEMORY", bool),
    _derived("fp16", "EXTENSIONS", lambda extensions: "cl_khr_fp16" in extensions),
    _derived("fp64", "EXTENSIONS", lambda extensions: "cl_khr_fp64" in extensions),
    *(
        _derived(f"{kind}_fp_config", f"{kind.upper()}_FP_CONFIG", schema_words("UR_DEVICE_FP_CAPABILITY_FLAG_"))
        for kind in ("half", "single", "double")
    ),
    _derived("partition_properties", "SUPPORTED_PARTITIONS", schema_words("UR_DEVICE_PARTITION_")),
    _derived(
        "partition_affinity_domains", "PARTITION_AFFINITY_DOMAIN", schema_words("UR_DEVICE_AFFINITY_DOMAIN_FLAG_")
    ),
    _derived("cache_type", "GLOBAL_MEM_CACHE_TYPE", schema_word("UR_DEVICE_MEM_CACHE_TYPE_|_CACHE$")),
    _derived("local_mem_type", "LOCAL_MEM_TYPE", schema_word("UR_DEVICE_LOCAL_MEM_TYPE_")),
    _derived("execution_capabilities", "EXECUTION_CAPABILITIES", schema_words("UR_DEVICE_EXEC_CAPABILITY_FLAG_")),
    _derived("host_queue_properties", "QUEUE_ON_HOST_PROPERTIES", schema_words("UR_QUEUE_FLAG_")),
    _derived("device_queue_properties", "QUEUE_ON_DEVICE_PROPERTIES", schema_words("UR_QUEUE_FLAG_")),
)

_NAMED_ALIKE = PROPERTIES.keys() - {derived.property for derived in DERIVED}
PROPERTY_OF = {
    **{f"UR_DEVICE_INFO_{name.upper()}": name for name in _NAMED_ALIKE},
    **{f"UR_DEVICE_INFO_{query}": name for query, name in _DIRECT.items()},
    "UR_PLATFORM_INFO_NAME": "platform_name",
    "UR_PLATFORM_INFO_VENDOR_NAME": "platform_vendor",
    "UR_PLATFORM_INFO_VERSION": "platform_version",
}
"""Query -> the property that it gives as it stands. Many have the same name in both."""
