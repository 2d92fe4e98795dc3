"""The labels of the forms for people. After "=" come the spellings of older versions."""

from xcheck_opencl.catalog import CATALOG

SCALARS = ("char", "short", "int", "long", "half", "float", "double")


def query(short: str) -> str:
    """Today's name of a query, which is written here without CL_DEVICE_."""
    row = CATALOG.find(short) or CATALOG.find(f"CL_DEVICE_{short}")
    assert row, short
    return row.name


def _table(text: str, end: str = "") -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in text.strip().splitlines())
    return {label + end: query(short) for short, labels in rows for label in labels.split("=")}


_PLATFORM = """
CL_PLATFORM_NAME Platform Name
CL_PLATFORM_VENDOR Platform Vendor
CL_PLATFORM_VERSION Platform Version
CL_PLATFORM_PROFILE Platform Profile
CL_PLATFORM_EXTENSIONS Platform Extensions"""

HUMAN = _table(f"""{_PLATFORM}
CL_PLATFORM_EXTENSIONS_WITH_VERSION Platform Extensions with Version=Platform Extensions' versions
CL_PLATFORM_NUMERIC_VERSION Platform Numeric Version
CL_PLATFORM_ICD_SUFFIX_KHR Platform Extensions function suffix
CL_PLATFORM_MAX_KEYS_AMD Platform Max metadata object keys (AMD)
CL_PLATFORM_HOST_TIMER_RESOLUTION Platform Host timer resolution
CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR Platform External memory handle types
CL_PLATFORM_SEMAPHORE_TYPES_KHR Platform Semaphore types
CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR Platform External semaphore import types
CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR Platform External semaphore export types
NAME Device Name
VENDOR Device Vendor
VENDOR_ID Device Vendor ID
VERSION Device Version
EXTENSIONS Device Extensions
EXTENSIONS_WITH_VERSION Device Extensions with Version
UUID Device UUID
CL_DRIVER_UUID Driver UUID
LUID_VALID Valid Device LUID
LUID Device LUID
NODE_MASK Device Node Mask
NUMERIC_VERSION Device Numeric Version
CL_DRIVER_VERSION Driver Version
OPENCL_C_VERSION Device OpenCL C Version=OpenCL C Version
OPENCL_C_NUMERIC_VERSION_KHR Device OpenCL C Numeric Version
OPENCL_C_ALL_VERSIONS Device OpenCL C all versions
OPENCL_C_FEATURES Device OpenCL C features
CXX_FOR_OPENCL_NUMERIC_VERSION_EXT Device C++ for OpenCL Numeric Version
LATEST_CONFORMANCE_VERSION_PASSED Latest conformance test passed=Latest comfornace test passed
TYPE Device Type
BOARD_NAME_AMD Device Board Name (AMD)=Board Name (AMD)=Board Name
PCIE_ID_AMD Device PCI-e ID (AMD)
TOPOLOGY_AMD Device Topology (AMD)
PCI_BUS_INFO_KHR Device PCI bus info (KHR)
PROFILE Device Profile
AVAILABLE Device Available
COMPILER_AVAILABLE Compiler Available
LINKER_AVAILABLE Linker Available
MAX_COMPUTE_UNITS Max compute units
COMPUTE_UNITS_BITFIELD_ARM Available core IDs (ARM)=Available core IDs
JOB_SLOTS_ARM Available job slots (ARM)
SIMD_PER_COMPUTE_UNIT_AMD SIMD per compute unit (AMD)=SIMD per compute units (AMD)
SIMD_WIDTH_AMD SIMD width (AMD)
SIMD_INSTRUCTION_WIDTH_AMD SIMD instruction width (AMD)
MAX_CLOCK_FREQUENCY Max clock frequency
IP_VERSION_INTEL Device IP (Intel)
ID_INTEL Device ID (Intel)
NUM_SLICES_INTEL Slices (Intel)
NUM_SUB_SLICES_PER_SLICE_INTEL Sub-slices per slice (Intel)
NUM_EUS_PER_SUB_SLICE_INTEL EUs per sub-slice (Intel)
NUM_THREADS_PER_EU_INTEL Threads per EU (Intel)
FEATURE_CAPABILITIES_INTEL Feature capabilities (Intel)
CORE_TEMPERATURE_ALTERA Core Temperature (Altera)=Core temperature (Altera)
PARTITION_MAX_SUB_DEVICES Max number of sub-devices
PARTITION_PROPERTIES Supported partition types
PARTITION_AFFINITY_DOMAIN Supported affinity domains
PARTITION_TYPES_EXT Supported partition types (ext)
AFFINITY_DOMAINS_EXT Supported affinity domains (ext)
MAX_WORK_ITEM_DIMENSIONS Max work item dimensions
MAX_WORK_ITEM_SIZES Max work item sizes
MAX_WORK_GROUP_SIZE Max work group size
PREFERRED_WORK_GROUP_SIZE_AMD Preferred work group size (AMD)
MAX_WORK_GROUP_SIZE_AMD Max work group size (AMD)
PREFERRED_WORK_GROUP_SIZE_MULTIPLE Preferred work group size multiple (device)
WARP_SIZE_NV Warp size (NV)=Warp size (NVIDIA)
WAVEFRONT_WIDTH_AMD Wavefront width (AMD)
MAX_NUM_SUB_GROUPS Max sub-groups per work group
MAX_NAMED_BARRIER_COUNT_KHR Max named sub-group barriers
SUB_GROUP_SIZES_INTEL Sub-group sizes (Intel)
HALF_FP_CONFIG Half-precision Floating-point support
SINGLE_FP_CONFIG Single-precision Floating-point support
DOUBLE_FP_CONFIG Double-precision Floating-point support
EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR External memory handle types
EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR External memory assume linear img handle types
SEMAPHORE_TYPES_KHR Semaphore types
SEMAPHORE_IMPORT_HANDLE_TYPES_KHR External semaphore import types
SEMAPHORE_EXPORT_HANDLE_TYPES_KHR External semaphore export types
GLOBAL_MEM_SIZE Global memory size
GLOBAL_FREE_MEMORY_AMD Global free memory (AMD)
GLOBAL_MEM_CHANNELS_AMD Global memory channels (AMD)
GLOBAL_MEM_CHANNEL_BANKS_AMD Global memory banks per channel (AMD)
GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD Global memory bank width (AMD)
ERROR_CORRECTION_SUPPORT Error Correction support
MAX_MEM_ALLOC_SIZE Max memory allocation
HOST_UNIFIED_MEMORY Unified memory for Host and Device
INTEGRATED_MEMORY_NV Integrated memory (NV)=NVIDIA integrated memory
SVM_CAPABILITIES Shared Virtual Memory (SVM) capabilities
SVM_CAPABILITIES_ARM Shared Virtual Memory (SVM) capabilities (ARM)
HOST_MEM_CAPABILITIES_INTEL Host USM capabilities (Intel)
DEVICE_MEM_CAPABILITIES_INTEL Device USM capabilities (Intel)
SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL Single-Device USM caps (Intel)
CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL Cross-Device USM caps (Intel)
SHARED_SYSTEM_MEM_CAPABILITIES_INTEL Shared System USM caps (Intel)
MIN_DATA_TYPE_ALIGN_SIZE Minimum alignment for any data type
MEM_BASE_ADDR_ALIGN Alignment of base address
PAGE_SIZE_QCOM Page size (QCOM)=Page size (QUALCOMM)
EXT_MEM_PADDING_IN_BYTES_QCOM External memory padding (QCOM)=Externa memory padding (QCOM)
EXT_MEM_PADDING_IN_BYTES_QCOM Externa memory padding (QUALCOMM)
PREFERRED_PLATFORM_ATOMIC_ALIGNMENT SVM
PREFERRED_GLOBAL_ATOMIC_ALIGNMENT Global
PREFERRED_LOCAL_ATOMIC_ALIGNMENT Local
ATOMIC_MEMORY_CAPABILITIES Atomic memory capabilities
ATOMIC_FENCE_CAPABILITIES Atomic fence capabilities
HALF_FP_ATOMIC_CAPABILITIES_EXT Half-precision Floating-point atomic capabilities
SINGLE_FP_ATOMIC_CAPABILITIES_EXT Single-precision Floating-point atomic capabilities
DOUBLE_FP_ATOMIC_CAPABILITIES_EXT Double-precision Floating-point atomic capabilities
MAX_GLOBAL_VARIABLE_SIZE Max size for global variable
GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE Preferred total size of global vars
GLOBAL_MEM_CACHE_TYPE Global Memory cache type
GLOBAL_MEM_CACHE_SIZE Global Memory cache size
GLOBAL_MEM_CACHELINE_SIZE Global Memory cache line size=Global Memory cache line
IMAGE_SUPPORT Image support
MAX_SAMPLERS Max number of samplers per kernel
IMAGE_MAX_BUFFER_SIZE Max size for 1D images from buffer=Max 1D image size
IMAGE_MAX_ARRAY_SIZE Max 1D or 2D image array size
IMAGE_BASE_ADDRESS_ALIGNMENT Base address alignment for 2D image buffers=Base address for 2D image buffer
IMAGE_PITCH_ALIGNMENT Pitch alignment for 2D image buffers=Pitch alignment for 2D image buffer
MAX_READ_IMAGE_ARGS Max number of read image args
MAX_WRITE_IMAGE_ARGS Max number of write image args
MAX_READ_WRITE_IMAGE_ARGS Max number of read/write image args
PIPE_SUPPORT Pipe support
MAX_PIPE_ARGS Max number of pipe args
PIPE_MAX_ACTIVE_RESERVATIONS Max active pipe reservations
PIPE_MAX_PACKET_SIZE Max pipe packet size
LOCAL_MEM_TYPE Local memory type
LOCAL_MEM_SIZE Local memory size=Local Memory size=Local memory syze
LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD Local memory size per CU (AMD)=Local memory syze per CU (AMD)
LOCAL_MEM_BANKS_AMD Local memory banks (AMD)
REGISTERS_PER_BLOCK_NV Registers per block (NV)=NVIDIA registers per CU
MAX_CONSTANT_ARGS Max number of constant args
MAX_CONSTANT_BUFFER_SIZE Max constant buffer size
PREFERRED_CONSTANT_BUFFER_SIZE_AMD Preferred constant buffer size (AMD)
GENERIC_ADDRESS_SPACE_SUPPORT Generic address space support
MAX_PARAMETER_SIZE Max size of kernel argument
MAX_ATOMIC_COUNTERS_EXT Max number of atomic counters
QUEUE_PROPERTIES Queue properties=Queue properties (on host)
DEVICE_ENQUEUE_CAPABILITIES Device enqueue capabilities
QUEUE_ON_DEVICE_PROPERTIES Queue properties (on device)
QUEUE_ON_DEVICE_PREFERRED_SIZE Preferred size
QUEUE_ON_DEVICE_MAX_SIZE Max size
MAX_ON_DEVICE_QUEUES Max queues on device
MAX_ON_DEVICE_EVENTS Max events on device
QUEUE_FAMILY_PROPERTIES_INTEL Device queue families
COMMAND_BUFFER_CAPABILITIES_KHR Command buffer capabilities
COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR Required queue properties for command buffer
MUTABLE_DISPATCH_CAPABILITIES_KHR Mutable dispatch capabilities
TERMINATE_CAPABILITY_KHR Terminate capability (2.x and later)=Terminate capability (2.x define)
CONTROLLED_TERMINATION_CAPABILITIES_ARM Controlled termination caps. (ARM)
PREFERRED_INTEROP_USER_SYNC Prefer user sync for interop=Prefer user sync for interops
NUM_SIMULTANEOUS_INTEROPS_INTEL Number of simultaneous interops (Intel)=Number of simulataneous interops (Intel)
SIMULTANEOUS_INTEROPS_INTEL Simultaneous interops=Simulataneous interops
NUM_P2P_DEVICES_AMD Number of P2P devices (AMD)
P2P_DEVICES_AMD P2P devices (AMD)
PROFILING_TIMER_RESOLUTION Profiling timer resolution
PROFILING_TIMER_OFFSET_AMD Profiling timer offset since Epoch (AMD)
EXECUTION_CAPABILITIES Execution capabilities
NON_UNIFORM_WORK_GROUP_SUPPORT Non-uniform work-groups
WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT Work-group collective functions
SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS Sub-group independent forward progress
THREAD_TRACE_SUPPORTED_AMD Thread trace supported (AMD)
KERNEL_EXEC_TIMEOUT_NV Kernel execution timeout (NV)=NVIDIA kernel execution timeout
GPU_OVERLAP_NV Concurrent copy and kernel execution (NV)=NVIDIA concurrent copy and kernel execution
ATTRIBUTE_ASYNC_ENGINE_COUNT_NV Number of async copy engines=Number of async copy engines (NV)=Number of copy engines
AVAILABLE_ASYNC_QUEUES_AMD Number of async queues (AMD)
MAX_REAL_TIME_COMPUTE_QUEUES_AMD Max real-time compute queues (AMD)
MAX_REAL_TIME_COMPUTE_UNITS_AMD Max real-time compute units (AMD)
SCHEDULING_CONTROLS_CAPABILITIES_ARM Scheduling controls (ARM)
SUPPORTED_REGISTER_ALLOCATIONS_ARM Supported reg allocs (ARM)
MAX_WARP_COUNT_ARM Max warps/CU (ARM)
IL_VERSION IL version
ILS_WITH_VERSION ILs with version
SPIR_VERSIONS SPIR versions
PRINTF_BUFFER_SIZE printf() buffer size
BUILT_IN_KERNELS Built-in kernels
BUILT_IN_KERNELS_WITH_VERSION Built-in kernels with version
ME_VERSION_INTEL Motion Estimation accelerator version (Intel)
AVC_ME_VERSION_INTEL Device-side AVC Motion Estimation version
AVC_ME_SUPPORTS_TEXTURE_SAMPLER_USE_INTEL Supports texture sampler use
AVC_ME_SUPPORTS_PREEMPTION_INTEL Supports preemption""")

_AMD = f"""{_PLATFORM}
TYPE Device Type
VENDOR_ID Vendor ID=Device ID
BOARD_NAME_AMD Board name
TOPOLOGY_AMD Device Topology
MAX_COMPUTE_UNITS Max compute units
MAX_WORK_ITEM_DIMENSIONS Max work items dimensions
MAX_WORK_GROUP_SIZE Max work group size
MAX_CLOCK_FREQUENCY Max clock frequency
ADDRESS_BITS Address bits
MAX_MEM_ALLOC_SIZE Max memory allocation=Max memeory allocation
IMAGE_SUPPORT Image support
MAX_READ_IMAGE_ARGS Max number of images read arguments
MAX_WRITE_IMAGE_ARGS Max number of images write arguments
IMAGE2D_MAX_WIDTH Max image 2D width
IMAGE2D_MAX_HEIGHT Max image 2D height
IMAGE3D_MAX_WIDTH Max image 3D width
IMAGE3D_MAX_HEIGHT Max image 3D height
IMAGE3D_MAX_DEPTH Max image 3D depth
MAX_SAMPLERS Max samplers within kernel
MAX_PARAMETER_SIZE Max size of kernel argument
MEM_BASE_ADDR_ALIGN Alignment (bits) of base address
MIN_DATA_TYPE_ALIGN_SIZE Minimum alignment (bytes) for any datatype
GLOBAL_MEM_CACHE_TYPE Cache type
GLOBAL_MEM_CACHELINE_SIZE Cache line size
GLOBAL_MEM_CACHE_SIZE Cache size
GLOBAL_MEM_SIZE Global memory size
MAX_CONSTANT_BUFFER_SIZE Constant buffer size
MAX_CONSTANT_ARGS Max number of constant args
LOCAL_MEM_TYPE Local memory type
LOCAL_MEM_SIZE Local memory size
MAX_PIPE_ARGS Max pipe arguments
PIPE_MAX_ACTIVE_RESERVATIONS Max pipe active reservations
PIPE_MAX_PACKET_SIZE Max pipe packet size
MAX_GLOBAL_VARIABLE_SIZE Max global variable size
GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE Max global variable preferred total size
MAX_READ_WRITE_IMAGE_ARGS Max read/write image args
MAX_ON_DEVICE_EVENTS Max on device events
QUEUE_ON_DEVICE_MAX_SIZE Queue on device max size
MAX_ON_DEVICE_QUEUES Max on device queues
QUEUE_ON_DEVICE_PREFERRED_SIZE Queue on device preferred size
SVM_CAPABILITIES SVM capabilities
PREFERRED_PLATFORM_ATOMIC_ALIGNMENT Preferred platform atomic alignment
PREFERRED_GLOBAL_ATOMIC_ALIGNMENT Preferred global atomic alignment
PREFERRED_LOCAL_ATOMIC_ALIGNMENT Preferred local atomic alignment
ERROR_CORRECTION_SUPPORT Error correction support
HOST_UNIFIED_MEMORY Unified memory for Host and Device
PROFILING_TIMER_RESOLUTION Profiling timer resolution
ENDIAN_LITTLE Device endianess
AVAILABLE Available
COMPILER_AVAILABLE Compiler available
EXECUTION_CAPABILITIES Execution capabilities
QUEUE_PROPERTIES Queue properties=Queue on Host properties
QUEUE_ON_DEVICE_PROPERTIES Queue on Device properties
NAME Name
VENDOR Vendor
OPENCL_C_VERSION Device OpenCL C version
CL_DRIVER_VERSION Driver version
PROFILE Profile
VERSION Version
EXTENSIONS Extensions"""
AMD = (
    _table(_AMD, ":")
    | {"Single precision floating point capability": query("SINGLE_FP_CONFIG")}
    | {
        f"{kind} vector width {scalar}:": query(f"{kind}_VECTOR_WIDTH_{scalar}".upper())
        for kind in ("Preferred", "Native")
        for scalar in SCALARS
    }
)
