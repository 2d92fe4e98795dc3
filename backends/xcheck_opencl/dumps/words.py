"""clinfo's words for constants, by the type that they belong to. Constants' own names are in the catalog."""


def _bits(words: str) -> dict[str, int]:
    return {word: 1 << bit for bit, names in enumerate(words.split("|")) for word in names.strip().split("=")}


def _from(first: int, words: str) -> dict[str, int]:
    return {word: first + n for n, names in enumerate(words.split("|")) for word in names.strip().split("=")}


_DOMAINS = "NUMA | L4 cache | L3 cache | L2 cache | L1 cache"
_NO_PARTITION = _from(0, "None=none=CL_NONE=none specified=NONE SPECIFIED")
_BY_NAMES = "by names (Intel)=by names=by name (Intel extension)=CL_DEVICE_PARTITION_BY_NAMES_INTEL_EXT"
_SVM = _bits(
    """Coarse-grained buffer sharing=Coarse grain buffer | Fine-grained buffer sharing=Fine grain buffer
    | Fine-grained system sharing=Fine grain system | Atomics"""
)

# Each is printed on a line of its own, with Yes or No. After "=" come other versions' words, or AMD's.
TICKED = {
    "cl_device_fp_config": _bits(
        """Denormals=Denorms | Infinity and NANs=Quiet NaNs | Round to nearest=Round to nearest even | Round to zero
        | Round to infinity=Round to +ve and infinity | IEEE754-2008 fused multiply-add
        | Support is emulated in software | Correctly-rounded divide and sqrt operations"""
    ),
    "cl_device_fp_atomic_capabilities_ext": _bits("Global Load/Store | Global Add | Global Min/Max")
    | {word: bit << 16 for word, bit in _bits("Local Load/Store | Local Add | Local Min/Max").items()},
    "cl_command_queue_properties": _bits("Out-of-order execution=Out-of-Order | Profiling"),
    "cl_device_exec_capabilities": _bits(
        "Run OpenCL kernels=Execute OpenCL kernels | Run native kernels=Execute native function"
    ),
    "cl_device_svm_capabilities": _SVM,
    "cl_device_svm_capabilities_arm": _SVM,
}

# These are listed on one line.
LISTED = {
    "cl_bool": _from(0, "No=CL_FALSE=Big | Yes=CL_TRUE=Little"),
    "cl_device_type": _bits("Default | CPU | GPU | Accelerator=CL_DEVICE_TYPE_ACCRLERATOR | Custom | All"),
    "cl_device_mem_cache_type": _from(0, "None | Read-Only=Read only | Read/Write"),
    "cl_device_local_mem_type": _from(0, "None=CL_NONE | Local=Scratchpad | Global"),
    "cl_device_partition_property": _NO_PARTITION
    | _from(0x1086, "equally | by counts | by affinity domain")
    | _from(0x4052, _BY_NAMES),
    "cl_device_partition_property_ext": _NO_PARTITION
    | _from(0x4050, f"equally | by counts | {_BY_NAMES} | by affinity domain"),
    "cl_device_affinity_domain": _bits(f"{_DOMAINS} | next partitionable=next partitionalbe"),
    "cl_affinity_domain_ext": _from(1, "L1 cache | L2 cache | L3 cache | L4 cache")
    | {"NUMA": 0x10, "next fissionable": 0x100},
    "cl_device_atomic_capabilities": _bits(
        """relaxed | acquire/release | sequentially-consistent | work-item scope | work-group scope | device scope
        | all-devices scope"""
    ),
    "cl_device_device_enqueue_capabilities": _bits("supported | replaceable default queue"),
    "cl_device_command_buffer_capabilities_khr": _bits(
        "kernel printf | device side enqueue | simultaneous use | out of order"
    ),
    "cl_mutable_dispatch_fields_khr": _bits(
        "Global Offset | Global Size=Local Offset | Local Size | Arguments | Exec Info"
    ),
    "cl_device_terminate_capability_khr": _bits("Context"),
    "cl_device_controlled_termination_capabilities_arm": _bits(
        "Controlled Success | Controlled Failure=Controlled Failurure | Query"
    ),
    "cl_device_unified_shared_memory_capabilities_intel": _bits(
        "USM access | USM atomic access | USM concurrent access | USM concurrent atomic access"
    ),
    "cl_device_scheduling_controls_capabilities_arm": _bits(
        """Kernel batching | Work-group batch size | Work-group batch size modifier | Deferred flush
        | Register allocation | Warp throttling | Compute unit batch queue size | Compute unit limit"""
    ),
    "cl_device_feature_capabilities_intel": _bits("DP4A | DPAS"),
    "cl_external_memory_handle_type_khr": _from(
        0x2060,
        """Opaque FD | Opaque Win32=Opaqe Win32 | Opaque Win32 KMT
        | D3D11 Texture=CL_EXTERNAL_MEMORY_HANDLE_D3D11_TEXTURE_KHR
        | D3D11 Texture KMT=CL_EXTERNAL_MEMORY_HANDLE_D3D11_TEXTURE_KMT_KHR
        | D3D12 Heap=CL_EXTERNAL_MEMORY_HANDLE_D3D12_HEAP_KHR
        | D3D12 Resource=CL_EXTERNAL_MEMORY_HANDLE_D3D12_RESOURCE_KHR | DMA buffer""",
    ),
    "cl_semaphore_type_khr": {"Binary": 1},
    "cl_external_semaphore_handle_type_khr": _from(
        0x2055, "Opaque FD | Opaque Win32 | Opaque Win32 KMT | Sync FD | D3D12 Fence"
    ),
}

# The context properties in CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL.
INTEROPS = (
    _from(
        0x2008,
        """GL=CL_GL_CONTEXT_KHR | EGL=CL_EGL_DISPALY_KHR=CL_EGL_DISPLAY_KHR | GLX=CL_GLX_DISPLAY_KHR
        | WGL=CL_WGL_HDC_KHR | CGL=CL_CGL_SHAREGROUP_KHR""",
    )
    | _from(
        0x2025,
        """D3D9 (KHR)=CL_CONTEXT_ADAPTER_D3D9_KHR | D3D9Ex (KHR)=CL_CONTEXT_ADAPTER_D3D9EX_KHR
        | DXVA (KHR)=CL_CONTEXT_ADAPTER_DXVA_KHR""",
    )
    | _from(0x4014, "D3D10=CL_CONTEXT_D3D10_DEVICE_KHR")
    | _from(0x401D, "D3D11=CL_CONTEXT_D3D11_DEVICE_KHR")
    | _from(0x4026, "D3D9 (INTEL)=CL_CONTEXT_D3D9_DEVICE_INTEL")
    | _from(0x4072, "D3D9Ex (INTEL)=CL_CONTEXT_D3D9EX_DEVICE_INTEL | DXVA (INTEL)=CL_CONTEXT_DXVA_DEVICE_INTEL")
    | _from(0x4097, "VA-API=CL_CONTEXT_VA_API_DISPLAY_INTEL")
)
