"""What a change of each answer means: which way is worse, and which other change would explain it."""

from xcheck.plugin import DEVICE_SET, Array, Enum, Flags, Int, ValueType, Words, Worse
from xcheck_ur.tables import QUERIES, Query


def _full(name: str) -> str:
    """In these tables, a device query lacks its prefix."""
    return query if (query := f"UR_DEVICE_INFO_{name}") in QUERIES else name


def _names(text: str) -> list[str]:
    return [_full(name) for name in text.split()]


_EXCEPTIONS = {
    Worse.IDENTITY: "PCI_ADDRESS LUID NODE_MASK",
    Worse.VOLATILE: "GLOBAL_MEM_FREE CURRENT_CLOCK_THROTTLE_REASONS FAN_SPEED UR_QUEUE_INFO_EMPTY",
    Worse.CHANGED: "TYPE UR_PLATFORM_INFO_PROFILE UR_PLATFORM_INFO_BACKEND UR_ADAPTER_INFO_BACKEND",
    Worse.HIGHER: "IMAGE_PITCH_ALIGN_EXP",
    Worse.OLDER_API: "BACKEND_RUNTIME_VERSION",
    Worse.OLDER_RELEASE: "UR_ADAPTER_INFO_VERSION",
    Worse.RENAMED: """
        DEVICE_ID IP_VERSION HOST_UNIFIED_MEMORY IS_INTEGRATED_GPU GPU_EU_SIMD_WIDTH GPU_EU_SLICES
        GPU_EU_COUNT_PER_SUBSLICE GPU_SUBSLICES_PER_SLICE GPU_HW_THREADS_PER_EU XE_STACK_COUNT XE_REGIONS_PER_STACK
        XE_CLUSTERS_PER_REGION XE_CORES_PER_CLUSTER EUS_PER_XE_CORE MAX_LANES_PER_HW_THREAD
        MIN_POWER_LIMIT MAX_POWER_LIMIT
    """,
    Worse.NEVER: """
        PREFERRED_VECTOR_WIDTH_LONG_LONG NATIVE_VECTOR_WIDTH_LONG_LONG USE_NATIVE_ASSERT BUILD_ON_SUBDEVICE
        UR_QUEUE_INFO_SIZE UR_USM_ALLOC_INFO_SIZE UR_USM_ALLOC_INFO_POOL UR_USM_ALLOC_INFO_DEVICE
    """,
}
_WORSE = {name: worse for worse, names in _EXCEPTIONS.items() for name in _names(names)}

_IN_UNIT = {
    "bytes": "GLOBAL_MEM_FREE UR_QUEUE_INFO_SIZE UR_MEM_INFO_SIZE UR_USM_ALLOC_INFO_SIZE",
    "hex": "DEVICE_ID NODE_MASK",
    "mW": "MIN_POWER_LIMIT MAX_POWER_LIMIT",
}
UNITS = {name: unit for unit, names in _IN_UNIT.items() for name in _names(names)}

# A cause is a query, or a member of a set.
_FOLLOWERS = {
    "GLOBAL_MEM_SIZE": """
        MAX_MEM_ALLOC_SIZE IMAGE_MAX_BUFFER_SIZE IMAGE2D_MAX_WIDTH IMAGE2D_MAX_HEIGHT MAX_CONSTANT_BUFFER_SIZE
    """,
    "MAX_COMPUTE_UNITS": """
        NUM_COMPUTE_UNITS PARTITION_MAX_SUB_DEVICES SUPPORTED_PARTITIONS PARTITION_AFFINITY_DOMAIN
        GLOBAL_MEM_CACHE_SIZE GPU_EU_COUNT GPU_EU_SLICES GPU_EU_COUNT_PER_SUBSLICE GPU_SUBSLICES_PER_SLICE
        XE_STACK_COUNT XE_REGIONS_PER_STACK XE_CLUSTERS_PER_REGION XE_CORES_PER_CLUSTER
    """,
    "MAX_WORK_GROUP_SIZE": "MAX_WORK_ITEM_SIZES MAX_NUM_SUB_GROUPS SUB_GROUP_SIZES_INTEL",
    "MAX_WORK_ITEM_DIMENSIONS": "MAX_WORK_ITEM_SIZES",
    "MAX_WORK_GROUPS_3D": "MAX_WORK_GROUPS",
    "IMAGE_SUPPORT": """
        MAX_READ_IMAGE_ARGS MAX_WRITE_IMAGE_ARGS MAX_READ_WRITE_IMAGE_ARGS MAX_SAMPLERS IMAGE2D_MAX_WIDTH
        IMAGE2D_MAX_HEIGHT IMAGE3D_MAX_WIDTH IMAGE3D_MAX_HEIGHT IMAGE3D_MAX_DEPTH IMAGE_MAX_BUFFER_SIZE
        IMAGE_MAX_ARRAY_SIZE IMAGE_SRGB
    """,
    "BINDLESS_IMAGES_SUPPORT_EXP": " ".join(name for name, one in QUERIES.items() if "bindless" in one.file),
    "COMMAND_BUFFER_SUPPORT_EXP": " ".join(name for name, one in QUERIES.items() if "command-buffer" in one.file),
    "MAX_NUM_SUB_GROUPS": "SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS",
    "GLOBAL_MEM_CACHE_TYPE": "GLOBAL_MEM_CACHE_SIZE GLOBAL_MEM_CACHELINE_SIZE",
    "MEMORY_CLOCK_RATE": "MAX_MEMORY_BANDWIDTH",
    "MEMORY_BUS_WIDTH": "MAX_MEMORY_BANDWIDTH",
    "PARTITION_MAX_SUB_DEVICES": "SUPPORTED_PARTITIONS",
    "SUPPORTED_PARTITIONS": "PARTITION_AFFINITY_DOMAIN",
    "COMPILER_AVAILABLE": "LINKER_AVAILABLE",
    "QUEUE_ON_HOST_PROPERTIES": "QUEUE_PROPERTIES urQueueCreate",
    "QUEUE_ON_DEVICE_PROPERTIES": "urQueueCreate",
    "USM_HOST_SUPPORT": "urUSMHostAlloc",
    "USM_DEVICE_SUPPORT": "urUSMDeviceAlloc",
    "USM_SINGLE_SHARED_SUPPORT": "urUSMSharedAlloc",
    "VERSION": "BACKEND_RUNTIME_VERSION UR_PLATFORM_INFO_VERSION",
    "DRIVER_VERSION": "UR_PLATFORM_INFO_VERSION",
    "PROFILE": "UR_PLATFORM_INFO_PROFILE",
    "EXTENSIONS": "UR_PLATFORM_INFO_EXTENSIONS",
    "UR_ADAPTER_INFO_BACKEND": "UR_PLATFORM_INFO_BACKEND",
    "cl_khr_fp64": "DOUBLE_FP_CONFIG PREFERRED_VECTOR_WIDTH_DOUBLE NATIVE_VECTOR_WIDTH_DOUBLE",
    "cl_khr_fp16": "HALF_FP_CONFIG PREFERRED_VECTOR_WIDTH_HALF NATIVE_VECTOR_WIDTH_HALF",
    "cl_khr_int64_base_atomics": "ATOMIC_64",
    "cl_khr_int64_extended_atomics": "ATOMIC_64",
    "cl_khr_device_uuid": "UUID",
    "cl_khr_pci_bus_info": "PCI_ADDRESS",
    "cl_khr_command_buffer": "COMMAND_BUFFER_SUPPORT_EXP",
    "cl_intel_required_subgroup_size": "SUB_GROUP_SIZES_INTEL",
    "cl_intel_device_attribute_query": "DEVICE_ID IP_VERSION GPU_EU_COUNT",
    "cl_intel_unified_shared_memory": """
        USM_HOST_SUPPORT USM_DEVICE_SUPPORT USM_SINGLE_SHARED_SUPPORT USM_CROSS_SHARED_SUPPORT
        USM_SYSTEM_SHARED_SUPPORT
    """,
    DEVICE_SET: "UR_PLATFORM_INFO_EXTENSIONS COMPONENT_DEVICES COMPOSITE_DEVICE",
}


def _by_follower() -> dict[str, tuple[str, ...]]:
    causes: dict[str, tuple[str, ...]] = {}
    for short_name, followers in _FOLLOWERS.items():
        cause = _full(short_name)
        for name in _names(followers):
            if name != cause:  # a feature's file also lists the query for the feature itself
                causes[name] = (*causes.get(name, ()), cause)
    return causes


FOLLOWS = _by_follower()


def worse_for(query: Query, kind: ValueType) -> Worse:
    """For a query that has no schema property to say so."""
    if query.name in _WORSE:
        return _WORSE[query.name]
    if isinstance(kind, Flags | Words) or (isinstance(kind, Array) and kind.unordered):
        return Worse.MISSING
    number = kind.element if isinstance(kind, Array) else kind
    return Worse.LOWER if isinstance(number, Int) and not isinstance(number, Enum) else Worse.RENAMED
