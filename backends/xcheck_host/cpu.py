"""Presents this machine's CPU as a device."""

import os
import resource
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from xcheck.plugin import POINTER_SIZE, Runtime, Session, Target, Value
from xcheck_host.catalog import CATALOG, INFO, SCALAR_BYTES
from xcheck_host.simulator import API, encode, injections, require_all_used, serve

_CPU = Path("/sys/devices/system/cpu/cpu0")
_VECTOR_BYTES = {"avx512f": 64, "avx2": 32, "sse2": 16, "asimd": 16}
# The instruction sets that kernels compute with. The other flags come and go with kernel mitigations.
_FEATURE_PREFIXES = (
    "sse",
    "ssse",
    "avx",
    "amx",
    "fma",
    "f16c",
    "bmi",
    "asimd",
    "sve",
    "fphp",
    "bf16",
    "i8mm",
)
_IEEE = ["denorm", "inf_nan", "round_to_inf", "round_to_nearest", "round_to_zero"]
_PLATFORM = {"HOST_PLATFORM_NAME": "Simulated host", "HOST_PLATFORM_VENDOR": "xcheck"}
_QUERIES = [row.name for scope in ("platform", "device") for row in CATALOG.in_scope(scope)]


def runtime(faults: Sequence[str]) -> Runtime:
    require_all_used(faults, [(CATALOG, _QUERIES)])
    return Runtime(options={"faults": list(faults)})


def probe(session: Session) -> None:
    platform = session.platform()
    device = platform.device()
    _ask_all(platform, "platform", dict(_PLATFORM))
    _ask_all(device, "device", {f"HOST_DEVICE_{name}": value for name, value in _facts().items()})
    buffer, size_pointer = session.reader.buffer, session.reader.size_pointer
    wrong_calls = {
        "invalid_name": partial(serve, None, {}, 0, 0, None, size_pointer),
        "zero_size": partial(serve, bytes(4), {}, 0, 0, buffer, None),
        "null_pointers": partial(serve, bytes(4), {}, 0, 0, None, None),
    }
    device.try_paths(INFO, API, wrong_calls)


def _ask_all(target: Target, scope: str, facts: dict[str, Value]) -> None:
    injected = injections(target.session.runtime.options["faults"], CATALOG, _QUERIES)
    for row in CATALOG.in_scope(scope):
        faults = {one.fault: one.value for one in injected if one.key == row.name}
        value = faults.get("value", facts[row.name])
        target.ask(row, API, partial(serve, None if value is None else encode(row.type, value), faults))


def _facts() -> dict[str, Value]:
    """None where the kernel doesn't tell."""
    lines = (line.partition(":") for line in _read(Path("/proc/cpuinfo")).partition("\n\n")[0].splitlines())
    cpu = {name.strip(): value.strip() for name, _, value in lines}
    flags = (cpu.get("flags") or cpu.get("Features", "")).split()
    vector_bytes = next((size for flag, size in _VECTOR_BYTES.items() if flag in flags), POINTER_SIZE)
    fp_config = [*_IEEE, "fma"] if "fma" in flags or "asimd" in flags else _IEEE
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [resource.getrlimit(which)[0] for which in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    memory = min(size for size in (memory, *limits) if size != resource.RLIM_INFINITY)
    caches = [int(size[:-1]) << 10 for file in _CPU.glob("cache/index*/size") if (size := _read(file)).endswith("K")]
    clock_khz = _read(_CPU / "cpufreq/cpuinfo_max_freq")
    return {
        "NAME": cpu.get("model name") or os.uname().machine,
        "TYPE": "host",
        "VENDOR": cpu.get("vendor_id") or cpu.get("CPU implementer") or os.uname().machine,
        "DRIVER_VERSION": os.uname().release,
        "DRIVER_ID": 0,
        "NUM_COMPUTE_UNITS": len(os.sched_getaffinity(0)),
        "MAX_CLOCK_FREQUENCY": int(clock_khz) // 1000 if clock_khz else round(float(cpu.get("cpu MHz", 0))) or None,
        "ADDRESS_BITS": 8 * POINTER_SIZE,
        "LITTLE_ENDIAN": sys.byteorder == "little",
        "GLOBAL_MEM_SIZE": memory,
        "MAX_MEM_ALLOC_SIZE": memory,
        "LOCAL_MEM_SIZE": min(caches, default=os.sysconf("SC_PAGE_SIZE")),
        "CACHE_SIZE": max(caches, default=None),
        "CACHE_LINE_SIZE": int(_read(_CPU / "cache/index0/coherency_line_size") or 0) or None,
        # A host runs one work-item at a time on each core.
        "MAX_WORK_GROUP_SIZE": 1,
        "MAX_WORK_GROUP_SIZE_PER_DIMENSION": [1, 1, 1],
        "HALF_FP_SUPPORT": False,
        "DOUBLE_FP_SUPPORT": True,
        "HALF_FP_CONFIG": [],
        "SINGLE_FP_CONFIG": fp_config,
        "DOUBLE_FP_CONFIG": fp_config,
        **{f"NATIVE_VECTOR_WIDTH_{kind.upper()}": vector_bytes // size for kind, size in SCALAR_BYTES.items()},
        "NATIVE_VECTOR_WIDTH_HALF": 0,
        "FEATURES": [flag for flag in flags if flag.startswith(_FEATURE_PREFIXES)],
    }


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace").strip()
    return ""
