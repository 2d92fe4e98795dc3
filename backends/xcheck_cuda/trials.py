"""Depth `trials`: what the driver claims, against what it does."""

import struct
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pycuda.driver as pycuda

from xcheck.plugin import (
    Answer,
    DriverError,
    NotAsked,
    Value,
    host_memory_available,
    human,
    most_that_works,
    telling_sums,
)
from xcheck_cuda import ptx
from xcheck_cuda.attributes import PREFIX
from xcheck_cuda.catalog import MEMORY
from xcheck_cuda.contexts import OUT_OF_MEMORY, Gpu
from xcheck_cuda.object_rows import TRIALS

_MIB = 1 << 20
_ALL_ONES = 2**64 - 1
_SHARE_OF_MEMORY = 0.9  # contexts and page tables take some of the rest
_MOST_THREADS, _MOST_BYTES = 1 << 20, 64 * _MIB  # a wild claim must not make a trial run for ever


def try_all(gpu: Gpu) -> None:
    for name, claim, attempt in _plan(gpu):
        row = TRIALS[name]
        if claim and f"trial:{name}" not in gpu.target.answers:
            # A context each, as a kernel's fault spoils everything after it.
            with gpu.context() as context:
                if context is None:
                    return
                gpu.target.trial(row, partial(attempt, gpu, claim), claim)


def _plan(gpu: Gpu) -> Iterator[tuple[str, Value, Callable[[Gpu, Value], Value]]]:
    def attribute(name: str) -> Value:
        return gpu.target.value(PREFIX + name)

    memory = int((gpu.target.value(MEMORY.name) or 0) * _SHARE_OF_MEMORY) // _MIB * _MIB
    threads = attribute("MAX_THREADS_PER_BLOCK") or 0
    dimensions = [min(attribute(f"MAX_BLOCK_DIM_{axis}") or 0, threads) for axis in "XYZ"]
    capability = 10 * (attribute("COMPUTE_CAPABILITY_MAJOR") or 0) + (attribute("COMPUTE_CAPABILITY_MINOR") or 0)
    promised = [name for name, (since, _, _) in ptx.INSTRUCTIONS.items() if since <= capability]
    yield "largest_allocation", memory, _largest_allocation
    yield "largest_block", threads, partial(_longest_block, 0)
    yield "block_dimensions", dimensions, lambda gpu, claim: [_longest_block(n, gpu, claim[n]) for n in range(3)]
    yield "shared_memory", attribute("MAX_SHARED_MEMORY_PER_BLOCK"), partial(_shared_memory, False)
    yield "optin_shared_memory", attribute("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"), partial(_shared_memory, True)
    yield "constant_memory", attribute("TOTAL_CONSTANT_MEMORY"), _constant_memory
    yield "pointer_width", 64, _pointer_width
    yield "byte_order", sys.byteorder, _byte_order
    yield "lockstep_width", attribute("WARP_SIZE"), _lockstep_width
    yield "type_layout", {name: _layout(size, True) for name, size in ptx.TYPE_BYTES.items()}, _type_layout
    yield "floating_point", dict.fromkeys(_SUMS, True), _floating_point
    yield "instructions", dict.fromkeys(promised, "compiles"), _instructions


def _kernel(gpu: Gpu, source: str, name: str) -> Any:
    return gpu.call(gpu.call(pycuda.module_from_buffer, source.encode()).get_function, name)


def _run(
    gpu: Gpu, kernel: Any, data: bytes = bytes(8), n: int = 0, block: tuple[int, ...] = (1, 1, 1), shared: int = 0
) -> bytes:
    """Launches one block on a copy of `data`, and gives back what it made of it."""
    out, result = gpu.allocate(pycuda.to_device, data), bytearray(len(data))
    gpu.call(kernel, out, np.uint64(n), block=block, shared=shared)
    gpu.call(pycuda.memcpy_dtoh, result, out)
    return bytes(result)


def _first_word(result: bytes) -> int:
    return int.from_bytes(result[:4], sys.byteorder)


def _largest_allocation(gpu: Gpu, claim: int) -> int:
    if gpu.target.value(f"{PREFIX}INTEGRATED") and claim > host_memory_available() // 2:
        raise NotAsked("the GPU shares the host's memory, and this would take too much of it")

    def require_room() -> None:
        if gpu.call(pycuda.mem_get_info)[0] < claim:
            raise NotAsked(f"others use its memory, so less than {human(claim, 'bytes')} is free")

    def works(size: int) -> bool:
        try:
            memory = gpu.call(pycuda.mem_alloc, size)
        except DriverError as error:
            if error.answer.code == OUT_OF_MEMORY:
                require_room()
            raise
        ends, seen = {0: b"head", size - 4: b"tail"}, bytearray(4)
        for offset, mark in ends.items():
            gpu.call(pycuda.memcpy_htod, int(memory) + offset, mark)
        intact = []
        for offset, mark in ends.items():
            gpu.call(pycuda.memcpy_dtoh, seen, int(memory) + offset)
            intact.append(seen == mark)
        return all(intact)

    require_room()
    return most_that_works(claim, works, step=max(claim // 64 // _MIB, 1) * _MIB, ceiling=claim)


def _longest_block(axis: int, gpu: Gpu, claim: int) -> int:
    kernel = _kernel(gpu, ptx.COUNT_THREADS, "count_threads")

    def works(threads: int) -> bool:
        block = tuple(threads if n == axis else 1 for n in range(3))
        return _first_word(_run(gpu, kernel, block=block)) == threads

    return most_that_works(claim, works, ceiling=_MOST_THREADS)


def _shared_memory(opt_in: bool, gpu: Gpu, claim: int) -> int:
    kernel = _kernel(gpu, ptx.FILL_SHARED, "fill_shared")

    def works(size: int) -> bool:
        if opt_in:
            gpu.call(kernel.set_attribute, pycuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, size)
        return _first_word(_run(gpu, kernel, n=size, shared=size)) == size

    return most_that_works(claim, works, step=256, ceiling=_MOST_BYTES)


def _constant_memory(gpu: Gpu, claim: int) -> int:
    def works(size: int) -> bool:
        module = gpu.call(pycuda.module_from_buffer, ptx.read_constant(size).encode())
        gpu.call(pycuda.memcpy_htod, gpu.call(module.get_global, "memory")[0], np.arange(0, size, 4, dtype=np.uint32))
        return _first_word(_run(gpu, gpu.call(module.get_function, "read_constant"), n=size)) == size

    return most_that_works(claim, works, step=256, ceiling=_MOST_BYTES)


def _pointer_width(gpu: Gpu, claim: int) -> int:
    echoed = _run(gpu, _kernel(gpu, ptx.ECHO_POINTER, "echo_pointer"), n=_ALL_ONES)
    return int.from_bytes(echoed).bit_count()


def _byte_order(gpu: Gpu, claim: str) -> str:
    first = _first_word(_run(gpu, _kernel(gpu, ptx.FIRST_BYTE, "first_byte")))
    return {4: "little", 1: "big"}.get(first, "neither")


def _lockstep_width(gpu: Gpu, claim: int) -> int:
    return _first_word(_run(gpu, _kernel(gpu, ptx.COUNT_LANES, "count_lanes"), block=(128, 1, 1)))


def _type_layout(gpu: Gpu, claim: Value) -> dict[str, str]:
    result = _run(gpu, _kernel(gpu, ptx.TYPE_LAYOUT, "type_layout"), bytes(32 * len(ptx.TYPE_BYTES)), _ALL_ONES)
    slots = zip(ptx.TYPE_BYTES.items(), struct.iter_unpack("24sQ", result), strict=True)
    return {name: _layout(stored.count(0xFF), address % size == 0) for (name, size), (stored, address) in slots}


def _layout(size: int, aligned: bool) -> str:
    return f"size {size}, {'aligned' if aligned else 'misaligned'}"


_SUMS = {
    f"{precision} {name}": (code, numbers)
    for precision, code, limits in (("single", "f4x", (24, -126, 127)), ("double", "d", (53, -1022, 1023)))
    for name, numbers in telling_sums(*limits).items()
}


def _floating_point(gpu: Gpu, claim: Value) -> dict[str, bool]:
    operands = b"".join(struct.pack("=" + code * 4, *numbers[:3], 0) for code, numbers in _SUMS.values())
    result = _run(gpu, _kernel(gpu, ptx.FLOATING_POINT, "floating_point"), operands)
    return {
        name: struct.unpack_from("=" + code, result, 32 * n + 24)[0] == numbers[3]
        for n, (name, (code, numbers)) in enumerate(_SUMS.items())
    }


def _instructions(gpu: Gpu, claim: dict[str, str]) -> Answer:
    outcomes = dict(claim)
    logs: list[str] = []
    for name in claim:
        try:
            _kernel(gpu, ptx.using(name), name)
        except DriverError as error:
            # A driver that is older than the PTX version promises nothing about it.
            if error.answer.code != "CUDA_ERROR_UNSUPPORTED_PTX_VERSION":
                outcomes[name] = str(error.answer.code)
                logs += filter(None, [error.answer.detail])
    return Answer(value=outcomes, detail="\n".join(logs) or None)
