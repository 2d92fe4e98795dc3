"""Runs each trial whose claim the device makes."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from xcheck.plugin import Busy, Value
from xcheck_opencl.objects import rows
from xcheck_opencl.objects.device import Device
from xcheck_opencl.trials import behaviour, compiling, limits
from xcheck_opencl.trials.bench import BUILT, Bench
from xcheck_opencl.trials.rows import TRIALS, compile_trial

_Trial: TypeAlias = tuple[str, Value, Callable[[Bench, Value], Value]]

_MOST_REQUIRED_SIZES = 6


def probe_trials(device: Device) -> None:
    target = device.target
    if (kernel := target.answers.get(f"kernel:{rows.KERNEL.name}")) and kernel.status == "answered":
        target.session.with_context(target, partial(_try_all, Bench(device)), alone=True)
    elif f"context:{rows.RELEASE.name}" in target.answers:
        target.skip("trials", "they need kernels, and its driver builds none")


def _try_all(bench: Bench) -> None:
    target = bench.device.target
    try:
        for name, claim, attempt in _plan(bench):
            target.trial(TRIALS[name], partial(attempt, bench, claim), claim)
            answer = target.answers[f"trial:{name}"]
            if answer.value != answer.expected:
                bench.release()  # a failure may spoil its context
    except Busy as busy:
        target.skip("trials", str(busy), blocked=True)
    bench.release()


def _plan(bench: Bench) -> Iterator[_Trial]:
    """A later claim stays within what an earlier trial achieved, so that one cause is one finding."""
    for name, source, language in compiling.promised(bench):
        yield compile_trial(name), BUILT, partial(compiling.build, source, language)
    yield "pointer_width", bench.device.claim("ADDRESS_BITS") or None, behaviour.pointer_width
    if bench.result("pointer_width") is None:
        bench.device.target.skip("trials", "the simplest kernel doesn't run, so no other was tried")
        return
    for trials in (_work_groups, _behaviour, _memory):
        yield from (trial for trial in trials(bench) if trial[1])
    if bench.device.version >= (2, 1) and (bench.builds("cl_khr_subgroups") or bench.builds("__opencl_c_subgroups")):
        yield "sub_group_size", None, behaviour.sub_group_size


def _work_groups(bench: Bench) -> Iterator[_Trial]:
    claim, longest = bench.device.claim("MAX_WORK_GROUP_SIZE") or 0, limits.dimension_limits(bench)
    yield "largest_work_group", min(claim, math.prod(longest)), limits.largest_work_group
    if reached := bench.result("largest_work_group"):
        yield "work_group_dimensions", [min(length, reached) for length in longest], limits.work_group_dimensions


def _behaviour(bench: Bench) -> Iterator[_Trial]:
    claim, extensions = bench.device.claim, bench.device.extensions
    yield "byte_order", {True: "little", False: "big"}.get(claim("ENDIAN_LITTLE")), behaviour.byte_order
    yield "type_layout", behaviour.layouts(bench), behaviour.type_layout
    yield "floating_point", behaviour.flagged(bench), behaviour.floating_point
    widest = behaviour.widest_group(bench)
    if "cl_nv_device_attribute_query" in extensions:
        yield "lockstep_width", min(claim("WARP_SIZE_NV") or 0, widest), behaviour.lockstep_width
    if "cl_intel_required_subgroup_size" in extensions:
        # PoCL lists every number up to its work-group size.
        sizes = [size for size in claim("SUB_GROUP_SIZES_INTEL") or () if size.bit_count() == 1 and size <= widest]
        yield "required_sub_group_sizes", sizes[-_MOST_REQUIRED_SIZES:], behaviour.required_sub_group_sizes


def _memory(bench: Bench) -> Iterator[_Trial]:
    claim = bench.device.claim
    yield "local_memory", claim("LOCAL_MEM_SIZE"), limits.local_memory
    yield "largest_allocation", claim("MAX_MEM_ALLOC_SIZE"), limits.largest_allocation
    largest = bench.result("largest_allocation") or claim("MAX_MEM_ALLOC_SIZE") or 0
    yield "constant_memory", min(claim("MAX_CONSTANT_BUFFER_SIZE") or 0, largest), limits.constant_memory
