"""Which answers change because another one did, so that one cause is one finding."""

from collections.abc import Iterator

from xcheck.plugin import DEVICE_SET

# A cause is a query, or a member of a set. The names that follow it lack their CL_DEVICE_ prefix.
_FOLLOWERS = {
    "CL_DEVICE_GLOBAL_MEM_SIZE": """
        MAX_MEM_ALLOC_SIZE IMAGE_MAX_BUFFER_SIZE IMAGE2D_MAX_WIDTH IMAGE2D_MAX_HEIGHT MAX_CONSTANT_BUFFER_SIZE
        MAX_GLOBAL_VARIABLE_SIZE GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE PIPE_MAX_PACKET_SIZE
    """,
    "CL_DEVICE_MAX_COMPUTE_UNITS": """
        PARTITION_MAX_SUB_DEVICES PARTITION_PROPERTIES PARTITION_AFFINITY_DOMAIN PIPE_MAX_ACTIVE_RESERVATIONS
        GLOBAL_MEM_CACHE_SIZE NUM_SLICES_INTEL NUM_SUB_SLICES_PER_SLICE_INTEL NUM_EUS_PER_SUB_SLICE_INTEL
        NUM_THREADS_PER_EU_INTEL COMPUTE_UNITS_BITFIELD_ARM MAX_REAL_TIME_COMPUTE_UNITS_AMD
    """,
    "CL_DEVICE_MAX_WORK_GROUP_SIZE": """
        MAX_WORK_GROUP_SIZES MAX_NUM_SUB_GROUPS SUB_GROUP_SIZES_INTEL PREFERRED_WORK_GROUP_SIZE_MULTIPLE
        PREFERRED_WORK_GROUP_SIZE_AMD MAX_WORK_GROUP_SIZE_AMD CL_KERNEL_WORK_GROUP_SIZE
        CL_KERNEL_MAX_NUM_SUB_GROUPS CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
    """,
    "CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS": "MAX_WORK_GROUP_SIZES",
    "CL_DEVICE_IMAGE_SUPPORT": """
        MAX_READ_IMAGE_ARGS MAX_WRITE_IMAGE_ARGS MAX_READ_WRITE_IMAGE_ARGS MAX_SAMPLERS IMAGE2D_MAX_WIDTH
        IMAGE2D_MAX_HEIGHT IMAGE3D_MAX_WIDTH IMAGE3D_MAX_HEIGHT IMAGE3D_MAX_DEPTH IMAGE_MAX_BUFFER_SIZE
        IMAGE_MAX_ARRAY_SIZE IMAGE_PITCH_ALIGNMENT IMAGE_BASE_ADDRESS_ALIGNMENT
    """,
    "CL_DEVICE_PIPE_SUPPORT": "MAX_PIPE_ARGS PIPE_MAX_ACTIVE_RESERVATIONS PIPE_MAX_PACKET_SIZE",
    "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES": """
        QUEUE_ON_DEVICE_PROPERTIES QUEUE_ON_DEVICE_PREFERRED_SIZE QUEUE_ON_DEVICE_MAX_SIZE
        MAX_ON_DEVICE_QUEUES MAX_ON_DEVICE_EVENTS
    """,
    "CL_DEVICE_MAX_NUM_SUB_GROUPS": "SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS CL_KERNEL_MAX_NUM_SUB_GROUPS",
    "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE": "GLOBAL_MEM_CACHE_SIZE GLOBAL_MEM_CACHELINE_SIZE",
    "CL_DEVICE_PARTITION_MAX_SUB_DEVICES": "PARTITION_PROPERTIES",
    "CL_DEVICE_PARTITION_PROPERTIES": "PARTITION_AFFINITY_DOMAIN",
    "CL_DEVICE_COMPILER_AVAILABLE": "LINKER_AVAILABLE",
    "CL_DEVICE_MEM_BASE_ADDR_ALIGN": "MIN_DATA_TYPE_ALIGN_SIZE",
    "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV": "COMPUTE_CAPABILITY_MINOR_NV",
    "CL_DEVICE_GFXIP_MAJOR_AMD": "GFXIP_MINOR_AMD",
    "CL_DEVICE_NAME": "BOARD_NAME_AMD",
    "CL_DEVICE_VERSION": "NUMERIC_VERSION OPENCL_C_VERSION OPENCL_C_ALL_VERSIONS CL_PLATFORM_VERSION",
    "CL_DEVICE_OPENCL_C_VERSION": "OPENCL_C_NUMERIC_VERSION_KHR",
    "CL_DRIVER_VERSION": "CL_PLATFORM_VERSION LATEST_CONFORMANCE_VERSION_PASSED",
    "CL_PLATFORM_VERSION": "CL_PLATFORM_NUMERIC_VERSION",
    "CL_DEVICE_PROFILE": "CL_PLATFORM_PROFILE",
    "CL_DEVICE_EXTENSIONS": """
        EXTENSIONS_WITH_VERSION CL_PLATFORM_EXTENSIONS CL_PLATFORM_EXTENSIONS_WITH_VERSION
    """,
    "CL_PLATFORM_EXTENSIONS": "CL_PLATFORM_EXTENSIONS_WITH_VERSION",
    "CL_DEVICE_BUILT_IN_KERNELS": "BUILT_IN_KERNELS_WITH_VERSION",
    "CL_DEVICE_IL_VERSION": """
        ILS_WITH_VERSION SPIRV_EXTENDED_INSTRUCTION_SETS SPIRV_EXTENSIONS SPIRV_CAPABILITIES
    """,
    "CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR": "COMMAND_BUFFER_SYNC_DEVICES_KHR",
    "CL_DEVICE_NUM_P2P_DEVICES_AMD": "P2P_DEVICES_AMD",
    "CL_DEVICE_NUM_SIMULTANEOUS_INTEROPS_INTEL": "SIMULTANEOUS_INTEROPS_INTEL",
    "cl_khr_fp64": """
        PREFERRED_VECTOR_WIDTH_DOUBLE NATIVE_VECTOR_WIDTH_DOUBLE DOUBLE_FP_ATOMIC_CAPABILITIES_EXT
    """,
    "cl_khr_fp16": "PREFERRED_VECTOR_WIDTH_HALF NATIVE_VECTOR_WIDTH_HALF HALF_FP_ATOMIC_CAPABILITIES_EXT",
    "cl_khr_subgroups": "MAX_NUM_SUB_GROUPS SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS",
    DEVICE_SET: """
        CL_PLATFORM_EXTENSIONS CL_PLATFORM_EXTENSIONS_WITH_VERSION NUM_P2P_DEVICES_AMD P2P_DEVICES_AMD
        COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR COMMAND_BUFFER_SYNC_DEVICES_KHR
    """,
    # A platform offers what all its devices do.
    **{
        f"CL_DEVICE_{name}_KHR": f"CL_PLATFORM_{name}_KHR"
        for name in (
            "SVM_TYPE_CAPABILITIES",
            "SEMAPHORE_TYPES",
            "SEMAPHORE_IMPORT_HANDLE_TYPES",
            "SEMAPHORE_EXPORT_HANDLE_TYPES",
            "EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES",
        )
    },
}

# The same for members of a set: OpenCL C features and extensions that mirror another answer.
_MIRRORS = {
    "cl_khr_fp64": "__opencl_c_fp64 cl_amd_fp64",
    "cl_khr_fp16": "__opencl_c_fp16",
    "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes",
    "cl_khr_subgroups": "__opencl_c_subgroups",
    "cl_khr_external_memory_dma_buf": "CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR",
    "cl_khr_external_memory_opaque_fd": "CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR",
    "cl_khr_external_semaphore_opaque_fd": "CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR",
    "cl_khr_external_semaphore_sync_fd": "CL_SEMAPHORE_HANDLE_SYNC_FD_KHR",
    "CL_DEVICE_IMAGE_SUPPORT": """
        __opencl_c_images __opencl_c_read_write_images __opencl_c_3d_image_writes cl_khr_3d_image_writes
        cl_khr_image2d_from_buffer cl_khr_depth_images cl_khr_mipmap_image cl_khr_mipmap_image_writes
    """,
    "CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS": "__opencl_c_read_write_images",
    "CL_DEVICE_PIPE_SUPPORT": "__opencl_c_pipes",
    "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES": "__opencl_c_device_enqueue",
    "CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT": "__opencl_c_generic_address_space",
    "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE": "__opencl_c_program_scope_global_variables",
    "CL_DEVICE_MAX_NUM_SUB_GROUPS": "__opencl_c_subgroups",
    "CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT": "__opencl_c_work_group_collective_functions",
    "CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES": """
        __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device
        __opencl_c_atomic_scope_all_devices
    """,
    "CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES": """
        __opencl_c_integer_dot_product_input_4x8bit __opencl_c_integer_dot_product_input_4x8bit_packed
    """,
    "CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR": """
        __opencl_c_kernel_clock_scope_device __opencl_c_kernel_clock_scope_work_group
        __opencl_c_kernel_clock_scope_sub_group
    """,
}


def _float_atomics() -> Iterator[tuple[str, str]]:
    for precision, bits in (("HALF", 16), ("SINGLE", 32), ("DOUBLE", 64)):
        for memory in ("global", "local"):
            for operation in ("add", "min_max", "load_store"):
                feature = f"__opencl_c_ext_fp{bits}_{memory}_atomic_{operation}"
                yield feature, f"CL_DEVICE_{precision}_FP_ATOMIC_CAPABILITIES_EXT"


def _by_follower(table: dict[str, str], prefix: str = "") -> dict[str, tuple[str, ...]]:
    causes: dict[str, tuple[str, ...]] = {}
    for cause, followers in table.items():
        for word in followers.split():
            name = word if word.startswith("CL_") else prefix + word
            causes[name] = (*causes.get(name, ()), cause)
    return causes


FOLLOWS = _by_follower(_FOLLOWERS, "CL_DEVICE_")
MEMBER_CAUSES = _by_follower(_MIRRORS) | {feature: (query,) for feature, query in _float_atomics()}
