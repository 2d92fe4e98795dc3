"""Trials of the limits on memory and work-groups. Each returns the most that worked."""

import math
from collections.abc import Sequence

import numpy as np
import pyopencl as cl

from xcheck.plugin import DriverError, NotAsked, host_memory_available, most_that_works
from xcheck_opencl.objects.device import OUT_OF_MEMORY, driver_errors
from xcheck_opencl.trials.bench import Bench, set_argument

_MIB = 1 << 20
_MOST_ITEMS, _MOST_LOCAL = 1 << 20, 64 * _MIB  # a wild claim must not make a trial run for ever
_SHARE_OF_HOST = 0.75  # of what is available; most drivers commit only the pages that are touched
_PIECES = 16
_LARGEST_TYPE = 128

_READ = """
__kernel void trial(__global uint *out, %s const uint *memory, uint high, uint low) {
    out[get_global_id(0)] = memory[((size_t)high << 16 << 16 | low) + get_global_id(0)];
}"""
_MARK_ITEMS = """
__kernel void trial(__global uint *out) {
    out[get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2))] = 1;
}"""
_FILL_LOCAL = """
__kernel void trial(__global uint *out, __local volatile uint *memory, uint words) {
    uint intact = 0;
    for (uint n = 0; n < words; n++) memory[n] = n + 1;
    for (uint n = 0; n < words; n++) intact += memory[n] == n + 1;
    *out = intact;
}"""


def largest_allocation(bench: Bench, claim: int) -> int:
    return _largest_buffer(bench, claim, "__global", edge=4096)


def constant_memory(bench: Bench, claim: int) -> int:
    return _largest_buffer(bench, claim, "__constant", edge=_MIB // 2)


def _largest_buffer(bench: Bench, claim: int, space: str, edge: int) -> int:
    """`edge` is how many bytes at each end are written by the host, and read by a kernel."""
    device = bench.device
    shares_host = device.is_cpu or device.claim("HOST_UNIFIED_MEMORY") or device.claim("INTEGRATED_MEMORY_NV")
    if shares_host and claim > _SHARE_OF_HOST * host_memory_available():
        raise NotAsked("the device uses the host's memory, and this could take too much of what is available")
    source = _READ % space
    bench.kernel(source)  # if this fails, the result is its log and not a limit of 0

    def works(size: int) -> bool:
        try:
            return _ends_hold(bench, bench.kernel(source), size, edge)
        except DriverError as error:
            refused = error.answer.code in OUT_OF_MEMORY
        bench.release()  # a kernel's fault spoils its context
        if refused and size == claim and not _fits_in_pieces(bench, claim):
            raise NotAsked("the device hasn't that much memory free, even in small buffers, so others use it")
        return False

    step = max(256, 2 ** claim.bit_length() // 128)  # a power of two, about 1% of the claim
    return most_that_works(claim, works, step=step, ceiling=2**62)


def _ends_hold(bench: Bench, kernel: cl.Kernel, size: int, edge: int) -> bool:
    words, edge_words = size // 4, edge // 4
    spans = [(0, words)] if words <= 2 * edge_words else [(0, edge_words), (words - edge_words, edge_words)]
    ends = {start: np.random.default_rng(start).bytes(4 * count) for start, count in spans}
    with driver_errors():
        buffer = cl.Buffer(bench.context, cl.mem_flags.READ_ONLY, size)
        for start, data in ends.items():
            cl.enqueue_copy(bench.queue, buffer, data, dst_offset=4 * start)
    return all(
        bench.run(kernel, bytes(len(data)), buffer, *divmod(start, 2**32), items=len(data) // 4) == data
        for start, data in ends.items()
    )


def _fits_in_pieces(bench: Bench, size: int) -> bool:
    """OpenCL has no query for free memory. But if the same amount fits in pieces, the size was the trouble."""
    pieces = []
    try:
        for _ in range(_PIECES):
            bench.device.target.session.still_working()
            pieces.append(cl.Buffer(bench.context, cl.mem_flags.READ_WRITE, max(4, size // _PIECES)))
            cl.enqueue_copy(bench.queue, pieces[-1], bytes(4))  # drivers allocate at the first use
    except cl.Error as error:
        return error.code == cl.status_code.INVALID_BUFFER_SIZE  # even a piece is over its real limit
    return True


def local_memory(bench: Bench, claim: int) -> int:
    kernel = bench.kernel(_FILL_LOCAL)
    # The limit includes what the driver says that it needs itself, and the padding behind that.
    with driver_errors():
        set_argument(kernel, 1, cl.LocalMemory(256))
        used = int(kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, bench.device.native))
    own = math.ceil(min(max(used - 256, 0), claim // 8) / _LARGEST_TYPE) * _LARGEST_TYPE

    def works(size: int) -> bool:
        words = max(1, (size - own) // 4)
        return bench.words(kernel, 1, cl.LocalMemory(4 * words), words) == [words]

    return most_that_works(claim, works, step=256, ceiling=_MOST_LOCAL)


def largest_work_group(bench: Bench, claim: int) -> int:
    kernel, limits = bench.kernel(_MARK_ITEMS), dimension_limits(bench)
    return most_that_works(claim, lambda items: _runs(bench, kernel, _shape(items, limits)), ceiling=_MOST_ITEMS)


def work_group_dimensions(bench: Bench, claim: list[int]) -> list[int]:
    kernel = bench.kernel(_MARK_ITEMS)

    def longest(axis: int) -> int:
        return most_that_works(
            claim[axis], lambda items: _runs(bench, kernel, (*[1] * axis, items)), ceiling=_MOST_ITEMS
        )

    return [longest(axis) for axis in range(len(claim))]


def dimension_limits(bench: Bench) -> list[int]:
    return list(bench.device.claim("MAX_WORK_GROUP_SIZES") or ())[:3]


def _shape(items: int, limits: Sequence[int]) -> tuple[int, ...]:
    """That many work-items, spread over further dimensions where the first is too short for them."""
    if len(limits) < 2 or items <= limits[0]:
        return (items,)
    first = next((length for length in range(limits[0], 0, -1) if items % length == 0), 1)
    return (first, *_shape(items // first, limits[1:]))


def _runs(bench: Bench, kernel: cl.Kernel, group: tuple[int, ...]) -> bool:
    return all(mark == 1 for mark in bench.words(kernel, math.prod(group), group=group))
