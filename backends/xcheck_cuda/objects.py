"""Depth `objects`: a context, a stream, a module with its function and variable, and three kinds of memory."""

import ctypes
from functools import partial
from typing import Any

import pycuda.driver as pycuda

from xcheck.plugin import DriverError, Row, Value
from xcheck_cuda import object_rows as rows
from xcheck_cuda import ptx
from xcheck_cuda.attributes import PREFIX
from xcheck_cuda.contexts import Gpu
from xcheck_cuda.devices import function, reading
from xcheck_cuda.enums import API, result_name

_ALLOCATION_BYTES = 1024
_NON_BLOCKING = 1
_JIT_ERROR_LOG, _JIT_ERROR_LOG_SIZE, _LOG_BYTES = 5, 6, 8192
_Pointer = ctypes.c_void_p


def ask_all(gpu: Gpu) -> None:
    with gpu.context() as context:
        if context is not None:
            gpu.target.handles = {context.handle: "context", rows.ordinal_handle(gpu.ordinal): "device"}
            _ask_context(gpu)
            _ask_stream(gpu)
            _ask_module(gpu)
            _ask_allocations(gpu)


def _ask(gpu: Gpu, row: Row, on: str, call: Any, expected: Value = None) -> None:
    gpu.target.ask_fixed(row, API, call, on=on, expected=expected)


def _ask_context(gpu: Gpu) -> None:
    cuda = gpu.cuda
    _ask(gpu, rows.CONTEXT_DEVICE, "context", reading(cuda.cuCtxGetDevice), "device")
    _ask(gpu, rows.CONTEXT_VERSION, "context", lambda buffer: cuda.cuCtxGetApiVersion(None, _Pointer(buffer)))
    _ask(gpu, rows.PRIORITIES, "context", lambda buffer: cuda.cuCtxGetStreamPriorityRange(None, _Pointer(buffer)))
    for row in rows.LIMITS:
        _ask(gpu, row, "context", reading(cuda.cuCtxGetLimit, row.id))


def _ask_stream(gpu: Gpu) -> None:
    stream = gpu.target.make(rows.MAKE_STREAM, partial(gpu.allocate, pycuda.Stream, _NON_BLOCKING), on="stream")
    if stream is None:
        return
    expected = {
        rows.STREAM_FLAGS.name: _NON_BLOCKING,
        rows.STREAM_PRIORITY.name: 0,
        rows.STREAM_CONTEXT.name: "context",
    }
    for row in (rows.STREAM_FLAGS, rows.STREAM_PRIORITY, rows.STREAM_CONTEXT):
        if get := function(gpu.cuda, row.name):
            _ask(gpu, row, "stream", partial(_into, get, _Pointer(stream.handle)), expected[row.name])


def _into(get: Any, handle: _Pointer, buffer: int) -> int:
    return int(get(handle, _Pointer(buffer)))


def _ask_module(gpu: Gpu) -> None:
    """pycuda doesn't give out the handles of modules and functions, so these two are made directly."""
    cuda, target = gpu.cuda, gpu.target
    module = target.make(rows.MAKE_MODULE, partial(_load_module, cuda), on="module")
    if module is None:
        return
    get_global, address = cuda.cuModuleGetGlobal_v2, _Pointer()
    _ask(
        gpu, rows.GLOBAL_SIZE, "module", lambda out: get_global(None, _Pointer(out), module, b"table"), ptx.TABLE_BYTES
    )

    def get_address(buffer: int) -> int:
        # The same address each time is all that can be expected of it.
        get_global(ctypes.byref(address), None, module, b"table")
        target.handles[address.value or 0] = "variable"
        return int(get_global(_Pointer(buffer), None, module, b"table"))

    _ask(gpu, rows.GLOBAL_ADDRESS, "module", get_address, "variable")
    kernel = target.make(rows.MAKE_FUNCTION, partial(_get_function, cuda, module), on="function")
    for row in rows.FUNCTION_ATTRIBUTES if kernel else ():
        expected = ptx.STATIC_SHARED_BYTES if row.name == "CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES" else None
        _ask(gpu, row, "function", reading(cuda.cuFuncGetAttribute, row.id, kernel), expected)


def _load_module(cuda: ctypes.CDLL) -> _Pointer:
    module, log = _Pointer(), ctypes.create_string_buffer(_LOG_BYTES)
    options = (ctypes.c_int * 2)(_JIT_ERROR_LOG, _JIT_ERROR_LOG_SIZE)
    values = (_Pointer * 2)(ctypes.addressof(log), _LOG_BYTES)
    if code := cuda.cuModuleLoadDataEx(ctypes.byref(module), ptx.SAMPLE.encode(), 2, options, values):
        raise DriverError(result_name(code), log.value.decode(errors="backslashreplace").strip() or None)
    return module


def _get_function(cuda: ctypes.CDLL, module: _Pointer) -> _Pointer:
    kernel = _Pointer()
    if code := cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"sample"):
        raise DriverError(result_name(code))
    return kernel


def _ask_allocations(gpu: Gpu) -> None:
    target, size = gpu.target, _ALLOCATION_BYTES

    def managed() -> Any:
        if not target.value(f"{PREFIX}MANAGED_MEMORY"):
            raise DriverError(None, unsupported=True)
        return gpu.allocate(pycuda.managed_empty, size, "u1", mem_flags=pycuda.mem_attach_flags.GLOBAL)

    if memory := target.make(
        rows.MAKE_DEVICE_MEMORY, partial(gpu.allocate, pycuda.mem_alloc, size), on="device_memory"
    ):
        _ask_pointer(gpu, "device_memory", int(memory), "CU_MEMORYTYPE_DEVICE")
    if (array := target.make(rows.MAKE_MANAGED_MEMORY, managed, on="managed_memory")) is not None:
        _ask_pointer(gpu, "managed_memory", array.ctypes.data, "CU_MEMORYTYPE_DEVICE")
    pinned = partial(gpu.allocate, pycuda.pagelocked_empty, size, "u1")
    if (array := target.make(rows.MAKE_HOST_MEMORY, pinned, on="host_memory")) is not None:
        _ask_pointer(gpu, "host_memory", array.ctypes.data, "CU_MEMORYTYPE_HOST")


def _ask_pointer(gpu: Gpu, on: str, base: int, memory_type: str) -> None:
    inside = base + _ALLOCATION_BYTES // 2
    gpu.target.handles |= {base: "base", inside: "pointer"}
    expected: dict[str, Value] = {
        "CONTEXT": "context",
        "MEMORY_TYPE": memory_type,
        "IS_MANAGED": on == "managed_memory",
        "DEVICE_ORDINAL": "device",
        "RANGE_START_ADDR": "base",
        "RANGE_SIZE": _ALLOCATION_BYTES,
        # Only unified addressing promises that both sides use one address.
        "DEVICE_POINTER": "pointer" if gpu.target.value(f"{PREFIX}UNIFIED_ADDRESSING") else None,
        "HOST_POINTER": "pointer",
    }
    if on == "device_memory":
        del expected["HOST_POINTER"]
    for name, value in expected.items():
        row = rows.POINTER_ATTRIBUTES[name]
        _ask(gpu, row, on, reading(gpu.cuda.cuPointerGetAttribute, row.id, ctypes.c_uint64(inside)), value)
