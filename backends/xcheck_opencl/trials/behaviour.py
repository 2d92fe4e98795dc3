"""Trials in which a kernel reports what it sees."""

import math
import struct
from collections.abc import Iterator

import pyopencl as cl
from msgspec.structs import replace

from xcheck.plugin import Answer, DriverError, NotAsked, Value, telling_sums
from xcheck_opencl.objects.device import driver_errors
from xcheck_opencl.trials.bench import Bench
from xcheck_opencl.trials.compiling import pragmas

_SCALAR_BYTES = {"char": 1, "short": 2, "int": 4, "long": 8, "half": 2, "float": 4, "double": 8}
_EXTENSION_OF = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}
_POINTER_SIZED = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")
# Each precision's type, its code for `struct`, and its digits and exponents.
_PRECISIONS = {
    "half": ("half", "e", (11, -14, 15)),
    "single": ("float", "f", (24, -126, 127)),
    "double": ("double", "d", (53, -1022, 1023)),
}
_FLAGS_FOR = {
    "denormals": {"CL_FP_DENORM"},
    "infinities": {"CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST"},  # rounding to zero never overflows
    "NaNs": {"CL_FP_INF_NAN"},
    "fused multiply-add": {"CL_FP_FMA"},
}
_WIDEST_GROUP = 128


def _kernel(body: str, attribute: str = "") -> str:
    return f"{attribute} __kernel void trial(__global uint *out) {{ {body} }}"


def pointer_width(bench: Bench, claim: int) -> int:
    return bench.words(bench.kernel(_kernel("*out = 8 * sizeof(out);")), 1)[0]


def byte_order(bench: Bench, claim: str) -> str:
    # All four bytes of the report are alike, so it reads the same in either order.
    body = "out[1] = 0x01020304; *out = 0x01010101 * *(__global volatile uchar *)(out + 1);"
    return {4: "little", 1: "big"}.get(bench.words(bench.kernel(_kernel(body)), 2)[0] & 0xFF, "neither")


def lockstep_width(bench: Bench, claim: int) -> int:
    body = 'uint lane; asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane)); out[get_local_id(0)] = lane;'
    try:
        kernel = bench.kernel(_kernel(body))
    except DriverError:
        raise NotAsked("its compiler takes no inline PTX, and nothing else shows a warp's lanes") from None
    items = widest_group(bench)
    return len(set(bench.words(kernel, items, group=(items,))))


def widest_group(bench: Bench) -> int:
    """A work-group that is known to run, and is wider than any warp."""
    return int(min(_WIDEST_GROUP, (bench.result("work_group_dimensions") or [1])[0] or 1))


def sub_group_size(bench: Bench, claim: None) -> Answer:
    """The size depends on the kernel, so the claim is that kernel's own answer."""
    items = widest_group(bench)
    try:
        kernel, seen = _sub_group_size(bench, items)
        with driver_errors():
            query = cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE
            return Answer(value=seen, expected=kernel.get_sub_group_info(bench.device.native, query, (items,)))
    except DriverError as error:
        return replace(error.answer, expected="a size")


def required_sub_group_sizes(bench: Bench, claim: list[int]) -> list[int]:
    required = "__attribute__((intel_reqd_sub_group_size({})))"
    return [_sub_group_size(bench, size, required.format(size))[1] for size in claim]


def _sub_group_size(bench: Bench, items: int, attribute: str = "") -> tuple[cl.Kernel, int]:
    enabled = pragmas(name for name in ("cl_khr_subgroups",) if name in bench.device.extensions)
    source = enabled + _kernel("out[get_local_id(0)] = get_max_sub_group_size();", attribute)
    kernel = bench.kernel(source, bench.newest_language)
    return kernel, bench.words(kernel, items, group=(items,))[0]


def layouts(bench: Bench) -> dict[str, str]:
    """What the specification says of each type that the device has."""
    sizes = {
        f"{sign}{scalar}{count if count > 1 else ''}": size * (4 if count == 3 else count)
        for scalar, size in _SCALAR_BYTES.items()
        if _has(bench, scalar)
        for sign in (("",) if scalar in ("half", "float", "double") else ("", "u"))
        for count in (1, 2, 3, 4, 8, 16)
        if count != 3 or bench.languages  # they came with OpenCL C 1.1
    }
    if bits := bench.result("pointer_width"):
        sizes |= dict.fromkeys(_POINTER_SIZED, bits // 8)
    return {name: _layout(size, size) for name, size in sizes.items()}


def type_layout(bench: Bench, claim: dict[str, str]) -> dict[str, str]:
    structs = "".join(f"struct with_{name} {{ char before; {name} member; }};\n" for name in claim)
    body = "".join(
        f"*out++ = sizeof({name}); *out++ = sizeof(struct with_{name}) - sizeof({name});\n" for name in claim
    )
    enabled = pragmas(extension for scalar, extension in _EXTENSION_OF.items() if scalar in claim)
    words = bench.words(bench.kernel(enabled + structs + _kernel(body)), 2 * len(claim))
    return dict(zip(claim, map(_layout, words[::2], words[1::2]), strict=True))


def _layout(size: int, alignment: int) -> str:
    return f"{size} bytes, aligned to {alignment}"


def _has(bench: Bench, scalar: str) -> bool:
    if scalar == "long":
        return bench.device.claim("PROFILE") != "EMBEDDED_PROFILE" or "cles_khr_int64" in bench.device.extensions
    return scalar not in _EXTENSION_OF or bench.builds(_EXTENSION_OF[scalar])


def flagged(bench: Bench) -> dict[str, bool]:
    return {
        f"{precision} {name}": True
        for precision, (scalar, _, _) in _PRECISIONS.items()
        for name, flags in _FLAGS_FOR.items()
        if _has(bench, scalar) and flags <= set(bench.device.claim(f"{precision.upper()}_FP_CONFIG") or ())
    }


def floating_point(bench: Bench, claim: Value) -> dict[str, bool]:
    tried = [precision for precision in _PRECISIONS if any(name.startswith(precision) for name in claim)]
    return {name: right for precision in tried for name, right in _sums_right(bench, precision) if name in claim}


def _sums_right(bench: Bench, precision: str) -> Iterator[tuple[str, bool]]:
    scalar, code, limits = _PRECISIONS[precision]
    sums = telling_sums(*limits) | {"NaNs": (math.inf, 0.0, 1.0, math.nan)}
    steps = (
        f"v[3] = {'fma(v[0], v[1], v[2])' if name.startswith('fused') else 'v[0] * v[1] + v[2]'}; v += 4;"
        for name in sums
    )
    enabled = pragmas(filter(None, [_EXTENSION_OF.get(scalar)]))
    kernel = bench.kernel(f"{enabled}__kernel void trial(__global {scalar} *v) {{ {' '.join(steps)} }}")
    layout = struct.Struct("=" + 4 * code)
    results = layout.iter_unpack(bench.run(kernel, b"".join(layout.pack(*one[:3], 0) for one in sums.values())))
    for (name, (*_, right)), (*_, result) in zip(sums.items(), results, strict=True):
        yield f"{precision} {name}", repr(result) == repr(right)  # a NaN equals nothing
