"""The rows of the depths `objects` and `trials`."""

from xcheck.plugin import POINTER_SIZE, Enum, Handle, Handles, Int, Row, Value, ValueType, Worse
from xcheck_cuda.attributes import BOOL, INT, PREFIX
from xcheck_cuda.enums import names


class _Ordinal(Int):
    """A device's ordinal depends on which devices a job sees, so only "is it this one?" is kept."""

    plain = (str,)

    def decode(self, raw: bytes, handles: Handles) -> Value:
        return "device" if handles.get(ordinal_handle(super().decode(raw, handles))) else "other"


def ordinal_handle(ordinal: int) -> int:
    """A key of `Target.handles` that no address has."""
    return -1 - abs(ordinal)


ORDINAL = _Ordinal("CUdevice", 4)
SIZE = Int("size_t", POINTER_SIZE)
UNSIGNED = Int("unsigned int", 4)
POINTER = Handle("pointer")
_API = "CUDA Driver API, "


def _make(name: str, scope: str, *follows: str) -> Row:
    meaning = f"Makes the {scope} that is then asked."
    return Row(name, scope=scope, kind="make", follows=follows, meaning=meaning, source=_API + name)


MAKE_CONTEXT = _make("cuCtxCreate", "context")
MAKE_STREAM = _make("cuStreamCreate", "stream")
MAKE_MODULE = _make("cuModuleLoadDataEx", "module")
MAKE_FUNCTION = _make("cuModuleGetFunction", "function")
MAKE_DEVICE_MEMORY = _make("cuMemAlloc", "allocation")
MAKE_MANAGED_MEMORY = _make("cuMemAllocManaged", "allocation", f"{PREFIX}MANAGED_MEMORY")
MAKE_HOST_MEMORY = _make("cuMemHostAlloc", "allocation")

# These are defaults that a program can change, and most vary with the driver's release.
LIMITS = [
    Row(
        name,
        number,
        SIZE,
        "context",
        worse=Worse.RENAMED,
        unit="bytes" if name.endswith("SIZE") else "",
        source=_API + "cuCtxGetLimit",
    )
    for number, name in names("CUlimit").items()
]


def _getter(name: str, scope: str, kind: ValueType, meaning: str, worse: Worse = Worse.CHANGED) -> Row:
    return Row(name, None, kind, scope, worse=worse, meaning=meaning, source=_API + name.partition("(")[0])


CONTEXT_DEVICE = _getter("cuCtxGetDevice", "context", ORDINAL, "The device that the context was made on.")
CONTEXT_VERSION = _getter("cuCtxGetApiVersion", "context", UNSIGNED, "The context's API version.", Worse.NEVER)
PRIORITIES = _getter(
    "cuCtxGetStreamPriorityRange",
    "context",
    INT,
    "The highest priority of a stream; less is higher.",
    Worse.HIGHER,
)
STREAM_FLAGS = _getter("cuStreamGetFlags", "stream", UNSIGNED, "The flags that the stream was made with.")
STREAM_PRIORITY = _getter("cuStreamGetPriority", "stream", INT, "The stream's priority, 0 by default.")
STREAM_CONTEXT = _getter("cuStreamGetCtx", "stream", POINTER, "The context that the stream was made in.")
GLOBAL_ADDRESS = _getter("cuModuleGetGlobal(address)", "module", POINTER, "The address of a module's variable.")
GLOBAL_SIZE = _getter("cuModuleGetGlobal(size)", "module", SIZE, "The size of a module's variable.")

_FUNCTION_LIMITS = {
    "CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK": f"{PREFIX}MAX_THREADS_PER_BLOCK",
    "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": f"{PREFIX}MAX_SHARED_MEMORY_PER_BLOCK",
}
FUNCTION_ATTRIBUTES = [
    Row(
        name,
        number,
        INT,
        "function",
        worse=Worse.LOWER if name in _FUNCTION_LIMITS else Worse.NEVER,  # the rest is the compiler's choice
        unit="bytes" if name.endswith("BYTES") else "",
        follows=(_FUNCTION_LIMITS[name],) if name in _FUNCTION_LIMITS else (),
        source=_API + "cuFuncGetAttribute",
    )
    for number, name in names("CUfunction_attribute").items()
]

# The header declares no width for the other attributes.
_POINTER_TYPES: dict[str, ValueType] = {
    "CONTEXT": POINTER,
    "MEMORY_TYPE": Enum("unsigned int", 4, names("CUmemorytype")),
    "DEVICE_POINTER": POINTER,
    "HOST_POINTER": POINTER,
    "IS_MANAGED": BOOL,
    "DEVICE_ORDINAL": ORDINAL,
    "RANGE_START_ADDR": POINTER,
    "RANGE_SIZE": SIZE,
}
POINTER_ATTRIBUTES = {
    short: Row(
        name,
        number,
        _POINTER_TYPES[short],
        "allocation",
        worse=Worse.CHANGED,
        source=_API + "cuPointerGetAttribute",
    )
    for number, name in names("CUpointer_attribute").items()
    if (short := name.removeprefix("CU_POINTER_ATTRIBUTE_")) in _POINTER_TYPES
}


def _trial(name: str, worse: Worse, meaning: str, unit: str = "") -> Row:
    return Row(name, kind="trial", worse=worse, unit=unit, meaning=meaning)


TRIALS = {
    row.name: row
    for row in (
        _trial("largest_allocation", Worse.LOWER, "Allocates 90% of the memory and touches both ends.", "bytes"),
        _trial("largest_block", Worse.LOWER, "Launches the largest block and counts its threads."),
        _trial("block_dimensions", Worse.LOWER, "Launches the longest block along each dimension."),
        _trial("shared_memory", Worse.LOWER, "Fills and reads back a block's default shared memory.", "bytes"),
        _trial("optin_shared_memory", Worse.LOWER, "The same, with all that a kernel can opt in to.", "bytes"),
        _trial("constant_memory", Worse.LOWER, "Fills all constant memory and has a kernel read it.", "bytes"),
        _trial("pointer_width", Worse.CHANGED, "A kernel reports the bits of a pointer that reach it.", "bits"),
        _trial("byte_order", Worse.CHANGED, "A kernel reports its byte order, which must be the host's."),
        _trial("lockstep_width", Worse.CHANGED, "A kernel counts the lanes of a warp."),
        _trial("type_layout", Worse.CHANGED, "A kernel reports each scalar and vector type's size and alignment."),
        _trial("floating_point", Worse.CHANGED, "A kernel meets denormals, infinities and a fused multiply-add."),
        _trial("instructions", Worse.CHANGED, "Compiles the instructions that the compute capability promises."),
    )
}

OBJECT_ROWS = [
    MAKE_CONTEXT,
    MAKE_STREAM,
    MAKE_MODULE,
    MAKE_FUNCTION,
    MAKE_DEVICE_MEMORY,
    MAKE_MANAGED_MEMORY,
    MAKE_HOST_MEMORY,
    CONTEXT_DEVICE,
    CONTEXT_VERSION,
    PRIORITIES,
    STREAM_FLAGS,
    STREAM_PRIORITY,
    STREAM_CONTEXT,
    GLOBAL_ADDRESS,
    GLOBAL_SIZE,
    *LIMITS,
    *FUNCTION_ATTRIBUTES,
    *POINTER_ATTRIBUTES.values(),
    *TRIALS.values(),
]
