"""Programs with one kernel and one global variable, made without a compiler. The kernel is never run."""

import ctypes
import struct
import sys

from xcheck.plugin import POINTER_SIZE, NotAsked
from xcheck_offload import CUDA
from xcheck_offload.catalog import HOST

KERNEL, VARIABLE, VARIABLE_BYTES = "sample", "table", 64

_PTX = f"""
.version 6.0
.target sm_50
.address_size 64
.visible .global .align 4 .b8 {VARIABLE}[{VARIABLE_BYTES}];
.visible .entry {KERNEL}()
{{
  .reg .b32 %r;
  mov.u32 %r, %tid.x;
  st.global.u32 [{VARIABLE}], %r;
  ret;
}}
"""
_CU_JIT_INPUT_PTX = 1


def image(native: str | None) -> bytes:
    if native == CUDA:
        return _cubin()
    if native == HOST and POINTER_SIZE == 8:
        return _shared_object()
    raise NotAsked("xcheck has no compiler for this device")


def _cubin() -> bytes:
    """liboffload takes no PTX, so CUDA's linker assembles it, in the context that liboffload left current."""
    state, start, size, source = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(), _PTX.encode()
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
        code = (
            cuda.cuLinkCreate_v2(0, None, None, ctypes.byref(state))
            or cuda.cuLinkAddData_v2(
                state, _CU_JIT_INPUT_PTX, source, ctypes.c_size_t(len(source) + 1), b"sample.ptx", 0, None, None
            )
            or cuda.cuLinkComplete(state, ctypes.byref(start), ctypes.byref(size))
        )
    except (OSError, AttributeError) as error:
        raise NotAsked("CUDA's linker can't be loaded") from error
    if code:
        raise NotAsked(f"CUDA's linker returns {code}")
    cubin = ctypes.string_at(start, size.value)
    cuda.cuLinkDestroy(state)
    return cubin


def _shared_object() -> bytes:
    """The least that a 64-bit ELF loader accepts: one segment, with the dynamic section and two symbols."""
    names = f"\0{KERNEL}\0{VARIABLE}\0".encode()
    header_bytes, segment_bytes, symbol_bytes = 64, 56, 24
    dynamic, hashes, symbols, strings, data, end = 256, 384, 512, 640, 768, 768 + 2 * VARIABLE_BYTES
    tags = (4, hashes, 5, strings, 6, symbols, 10, len(names), 11, symbol_bytes, 0, 0)  # DT_HASH ... DT_NULL
    with open(sys.executable, "rb") as python:
        own = python.read(header_bytes)

    def segment(kind: int, start: int, size: int, alignment: int) -> bytes:
        return struct.pack("=II6Q", kind, 6, start, start, start, size, size, alignment)  # read and write

    def symbol(name: str, kind: int, address: int) -> bytes:
        return struct.pack("=IBBHQQ", names.index(name.encode()), 0x10 | kind, 0, 1, address, VARIABLE_BYTES)

    machine, flags = own[18:20], own[48:52]
    parts = {
        0: own[:16]
        + struct.pack("=H2sI3Q4s6H", 3, machine, 1, 0, header_bytes, 0, flags, 64, segment_bytes, 3, 64, 0, 0),
        # PT_LOAD, PT_DYNAMIC and PT_GNU_STACK, without which the loader wants an executable stack
        header_bytes: segment(1, 0, end, 1 << 16)
        + segment(2, dynamic, 8 * len(tags), 8)
        + segment(0x6474E551, 0, 0, 16),
        dynamic: struct.pack(f"={len(tags)}Q", *tags),
        hashes: struct.pack("=6I", 1, 3, 1, 0, 2, 0),  # one bucket, which chains both symbols
        symbols: bytes(symbol_bytes) + symbol(KERNEL, 2, data) + symbol(VARIABLE, 1, data + VARIABLE_BYTES),
        strings: names,
    }
    file = bytearray(end)
    for start, part in parts.items():
        file[start : start + len(part)] = part
    return bytes(file)
