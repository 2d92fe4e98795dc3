"""What each device attribute means. One that isn't listed is a limit or capability: less is worse."""

import re

from xcheck.plugin import Bool, Enum, Flags, Int, Row, ValueType, Worse
from xcheck_cuda.enums import SPELLINGS, names

PREFIX = "CU_DEVICE_ATTRIBUTE_"
INT = Int("int", 4, signed=True)
BOOL = Bool("int", 4, signed=True)
SOURCE = "CUDA Driver API, Device Management, cuDeviceGetAttribute"

_PROPERTIES = {
    "MAX_THREADS_PER_BLOCK": "max_work_group_size",
    "MAX_SHARED_MEMORY_PER_BLOCK": "local_mem_bytes",
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": "local_mem_optin_bytes",
    "TOTAL_CONSTANT_MEMORY": "constant_mem_bytes",
    "WARP_SIZE": "warp_size",
    "MAX_REGISTERS_PER_BLOCK": "registers_per_block",
    "CLOCK_RATE": "max_clock_mhz",
    "MEMORY_CLOCK_RATE": "memory_clock_mhz",
    "GLOBAL_MEMORY_BUS_WIDTH": "memory_bus_bits",
    "TEXTURE_ALIGNMENT": "base_alignment_bytes",
    "GPU_OVERLAP": "copy_overlap",
    "ASYNC_ENGINE_COUNT": "copy_engines",
    "MULTIPROCESSOR_COUNT": "compute_units",
    "KERNEL_EXEC_TIMEOUT": "kernel_timeout",
    "INTEGRATED": "integrated",
    "ECC_ENABLED": "ecc",
    "L2_CACHE_SIZE": "cache_bytes",
    "MAXIMUM_TEXTURE2D_WIDTH": "image2d_max_width",
    "MAXIMUM_TEXTURE2D_HEIGHT": "image2d_max_height",
    "MAXIMUM_TEXTURE3D_WIDTH": "image3d_max_width",
    "MAXIMUM_TEXTURE3D_HEIGHT": "image3d_max_height",
    "MAXIMUM_TEXTURE3D_DEPTH": "image3d_max_depth",
    "GPU_PCI_DEVICE_ID": "pci_device_id",
    "GPU_PCI_SUBSYSTEM_ID": "pci_subsystem_id",
}
_WORSE = {
    name: worse
    for worse, listed in {
        Worse.IDENTITY: "PCI_BUS_ID PCI_DEVICE_ID PCI_DOMAIN_ID MULTI_GPU_BOARD_GROUP_ID NUMA_ID HOST_NUMA_ID",
        Worse.HIGHER: "SURFACE_ALIGNMENT TEXTURE_PITCH_ALIGNMENT RESERVED_SHARED_MEMORY_PER_BLOCK "
        "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO TENSOR_MAP_LARGE_TENSOR_MIN_SIZE",
        Worse.CHANGED: "COMPUTE_CAPABILITY_MAJOR COMPUTE_CAPABILITY_MINOR",
        Worse.RENAMED: "COMPUTE_MODE TCC_DRIVER MULTI_GPU_BOARD NUMA_CONFIG MPS_ENABLED LOCALITY_DOMAIN_COUNT "
        "LOCALITY_DOMAIN_MULTIPROCESSOR_COUNT PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES",
        Worse.NEVER: "ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED",
    }.items()
    for name in listed.split()
}
_HANDLE_TYPES = Flags("int", 4, names("CUmemAllocationHandleType"))
_TYPES: dict[str, ValueType] = {
    "COMPUTE_MODE": Enum("int", 4, names("CUcomputemode")),
    "NUMA_CONFIG": Enum("int", 4, names("CUdeviceNumaConfig")),
    "GPU_DIRECT_RDMA_WRITES_ORDERING": Enum("int", 4, names("CUGPUDirectRDMAWritesOrdering")),
    "GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS": Flags("int", 4, names("CUflushGPUDirectRDMAWritesOptions")),
    "MEM_DECOMPRESS_ALGORITHM_MASK": Flags("int", 4, names("CUmemDecompressAlgorithm")),
    "MEMPOOL_SUPPORTED_HANDLE_TYPES": _HANDLE_TYPES,
    "LOGICAL_ENDPOINT_SUPPORTED_HANDLE_TYPES": Flags("int", 4, {}),
    "GPU_PCI_DEVICE_ID": Int("int", 4),
    "GPU_PCI_SUBSYSTEM_ID": Int("int", 4),
}
_FOLLOWS = {
    "MAX_BLOCK_DIM_X": "MAX_THREADS_PER_BLOCK",
    "MAX_BLOCK_DIM_Y": "MAX_THREADS_PER_BLOCK",
    "GPU_OVERLAP": "ASYNC_ENGINE_COUNT",
    "COMPUTE_CAPABILITY_MINOR": "COMPUTE_CAPABILITY_MAJOR",
    "MAX_PERSISTING_L2_CACHE_SIZE": "L2_CACHE_SIZE",
    "CONCURRENT_MANAGED_ACCESS": "MANAGED_MEMORY",
    "MEMPOOL_SUPPORTED_HANDLE_TYPES": "MEMORY_POOLS_SUPPORTED",
    "HOST_MEMORY_POOLS_SUPPORTED": "MEMORY_POOLS_SUPPORTED",
    "GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED": "GPU_DIRECT_RDMA_SUPPORTED",
    "GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS": "GPU_DIRECT_RDMA_SUPPORTED",
    "GPU_DIRECT_RDMA_WRITES_ORDERING": "GPU_DIRECT_RDMA_SUPPORTED",
}
_SWITCH = re.compile(
    "SUPPORTED$|^CAN_|ENABLED|LAUNCH$|^CONCURRENT|^PAGEABLE|^DIRECT|^UNIFIED|OVERLAP|TIMEOUT|INTEGRATED|^TCC"
    "|^MANAGED|BOARD$"
)
_BYTES = re.compile("SHARED_MEMORY|ALIGNMENT|SIZE$|PITCH$|MAXIMUM_LENGTH")


def unnamed(number: int) -> Row:
    """An attribute that is newer than the table. Which way is worse is unknown, so a change is a warning."""
    meaning = "An attribute that is newer than this xcheck. The toolkit's cuda.h names it."
    return Row(f"{PREFIX}{number}", number, INT, worse=Worse.RENAMED, meaning=meaning, source=SOURCE)


def _row(number: int, name: str, *aliases: str) -> Row:
    short = name.removeprefix(PREFIX)
    kind = _TYPES.get(short) or (BOOL if _SWITCH.search(short) else INT)
    by_type = Worse.MISSING if isinstance(kind, Flags) else Worse.LOWER
    return Row(
        name,
        number,
        kind,
        worse=_WORSE.get(short, None if short in _PROPERTIES else by_type),
        property=_PROPERTIES.get(short),
        scale=0.001 if short.endswith("CLOCK_RATE") else 1,
        unit="bytes" if _BYTES.search(short) else "",
        follows=(PREFIX + _FOLLOWS[short],) if short in _FOLLOWS else (),
        aliases=(*aliases, f"{PREFIX}{number}"),  # as an xcheck with an older table stored it
        source=SOURCE,
    )


ATTRIBUTES = [_row(number, *spellings) for number, spellings in SPELLINGS["CUdevice_attribute"].items()]
