"""What one of deviceQuery's lines about a device says."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from xcheck.plugin import Answer, Int, Row
from xcheck_cuda import catalog
from xcheck_cuda.attributes import PREFIX

Answers: TypeAlias = Iterator[tuple[Row, Answer]]

_TEXTURES = "1D_WIDTH 2D_WIDTH 2D_HEIGHT 3D_WIDTH 3D_HEIGHT 3D_DEPTH"
_LAYERED_1D, _LAYERED_2D = "1D_LAYERED_WIDTH 1D_LAYERED_LAYERS", "2D_LAYERED_WIDTH 2D_LAYERED_HEIGHT 2D_LAYERED_LAYERS"


def _textures(names: str) -> str:
    return " ".join(f"MAXIMUM_TEXTURE{name}" for name in names.split())


# The attributes on a line, in their order, and the line's labels in the releases so far.
_ATTRIBUTES = {
    "COMPUTE_CAPABILITY_MAJOR COMPUTE_CAPABILITY_MINOR": "CUDA Capability Major/Minor version number:",
    "COMPUTE_CAPABILITY_MAJOR": "CUDA Capability Major revision number:|Major revision number:",
    "COMPUTE_CAPABILITY_MINOR": "CUDA Capability Minor revision number:|Minor revision number:",
    "MULTIPROCESSOR_COUNT": "Number of multiprocessors:|Multiprocessors x Cores/MP = Cores:",
    "GLOBAL_MEMORY_BUS_WIDTH": "Memory Bus Width:",
    "L2_CACHE_SIZE": "L2 Cache Size:",
    _textures(_TEXTURES): "Maximum Texture Dimension Size (x,y,z)|Max Texture Dimension Size (x,y,z)"
    "|Max Texture Dimension Sizes",
    _textures(_LAYERED_1D): "Maximum Layered 1D Texture Size, (num) layers",
    _textures(_LAYERED_2D): "Maximum Layered 2D Texture Size, (num) layers",
    _textures(f"{_LAYERED_1D} {_LAYERED_2D}"): "Max Layered Texture Size (dim) x layers",
    "TOTAL_CONSTANT_MEMORY": "Total amount of constant memory:",
    "MAX_SHARED_MEMORY_PER_BLOCK": "Total amount of shared memory per block:",
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": "Total shared memory per multiprocessor:",
    "MAX_REGISTERS_PER_BLOCK": "Total number of registers available per block:",
    "WARP_SIZE": "Warp size:",
    "MAX_THREADS_PER_MULTIPROCESSOR": "Maximum number of threads per multiprocessor:",
    "MAX_THREADS_PER_BLOCK": "Maximum number of threads per block:",
    "MAX_BLOCK_DIM_X MAX_BLOCK_DIM_Y MAX_BLOCK_DIM_Z": "Max dimension size of a thread block (x,y,z):"
    "|Maximum sizes of each dimension of a block:",
    "MAX_GRID_DIM_X MAX_GRID_DIM_Y MAX_GRID_DIM_Z": "Max dimension size of a grid size (x,y,z):"
    "|Maximum sizes of each dimension of a grid:",
    "MAX_PITCH": "Maximum memory pitch:",
    "TEXTURE_ALIGNMENT": "Texture alignment:",
    "GPU_OVERLAP ASYNC_ENGINE_COUNT": "Concurrent copy and kernel execution:|Concurrent copy and execution:",
    "ASYNC_ENGINE_COUNT": "# of Asynchronous Copy Engines:|of Asynchronous Copy Engines:",
    "KERNEL_EXEC_TIMEOUT": "Run time limit on kernels:",
    "INTEGRATED": "Integrated GPU sharing Host Memory:|Integrated:",
    "CAN_MAP_HOST_MEMORY": "Support host page-locked memory mapping:",
    "CONCURRENT_KERNELS": "Concurrent kernel execution:",
    "ECC_ENABLED": "Device has ECC support:|Device has ECC support enabled:",
    "TCC_DRIVER": "CUDA Device Driver Mode (TCC or WDDM):|Device is using TCC driver mode:",
    "UNIFIED_ADDRESSING": "Device supports Unified Addressing (UVA):",
    "MANAGED_MEMORY": "Device supports Managed Memory:",
    "COMPUTE_PREEMPTION_SUPPORTED": "Device supports Compute Preemption:",
    "COOPERATIVE_LAUNCH": "Supports Cooperative Kernel Launch:",
    "COOPERATIVE_MULTI_DEVICE_LAUNCH": "Supports MultiDevice Co-op Kernel Launch:",
    "PCI_DOMAIN_ID PCI_BUS_ID PCI_DEVICE_ID": "Device PCI Domain ID / Bus ID / location ID:",
    "PCI_BUS_ID PCI_DEVICE_ID": "Device PCI Bus ID / PCI location ID:",
}
_WORDS = {"No": 0, "Yes": 1, "Disabled": 0, "Enabled": 1, "WDDM": 0, "TCC": 1}
_TOKEN = re.compile(rf"(?<![\w-])(?:\d{{1,10}}|{'|'.join(_WORDS)})\b")
_GROUPED_DIGITS = re.compile(r"\d[,.' ]\d{3}(?: bytes|$)")
_MODES = ("Default", "Exclusive (", "Prohibited", "Exclusive Process")
_MULTIPROCESSORS = re.compile(r"\(\s*+(\d{1,9})\)\s++Multiprocessors")
_CLOCK = re.compile(r"(\d{1,9})(?:\.(\d{1,3}))?\s*+(kilohertz|[KMG]Hz)", re.IGNORECASE)
_KILOHERTZ = {"k": 1, "m": 1000, "g": 1000_000}
_MEMORY = re.compile(r"(?:(\d{1,9}(?:\.\d{1,9})?)\s++[MG]Bytes\s++\()?(\d{1,20})\s++bytes")
_MIB, _WRAP = 1 << 20, 1 << 32


def _attribute(short: str, number: int, precision: float = 0) -> tuple[Row, Answer]:
    row = catalog.CATALOG.find(PREFIX + short)
    assert row
    assert isinstance(row.type, Int)
    return row, Answer(value=row.type.from_number(number), precision=precision)


def _numbers(shorts: list[str], value: str) -> Answers:
    if len(shorts) > 1 or not _GROUPED_DIGITS.search(value):
        for short, token in zip(shorts, _TOKEN.findall(value[:200]), strict=False):
            yield _attribute(short, _WORDS[token] if token in _WORDS else int(token))


def _clock(short: str, value: str) -> Answers:
    if found := _CLOCK.match(value):
        whole, fraction, unit = found.groups("")
        step = _KILOHERTZ[unit[0].lower()] / 10 ** len(fraction)
        # Half a step, and 1 kHz for the sample's single-precision arithmetic.
        yield _attribute(short, round(int(whole + fraction) * step), step // 2 + 1 if step > 1 else 0)


def _memory(value: str) -> Answers:
    """Old releases, and 32-bit builds, cut the size down to 32 bits."""
    if not (found := _MEMORY.match(value)) or (exact := int(found[2])) == _WRAP - 1:
        return
    rounded = int(float(found[1] or 0)) * _MIB
    wraps = round((rounded - exact) / _WRAP) if exact < _WRAP <= rounded else 0
    if not wraps or abs(exact + wraps * _WRAP - rounded) <= _MIB:
        yield catalog.MEMORY, Answer(value=exact + wraps * _WRAP)
    else:
        yield catalog.MEMORY, Answer(value=rounded, precision=_MIB)


def _version(value: str) -> Answers:
    if (found := re.match(r"(\d{1,3})\.(\d{1,2})\b", value)) and (major := int(found[1])):
        minor = int(found[2])
        if major < 4 and minor >= 10:  # those releases print 3.2 as "3.20"
            minor //= 10
        yield catalog.VERSION, Answer(value=f"{major}.{minor}")


def _compute_mode(value: str) -> Answers:
    for number, words in enumerate(_MODES):
        if value.startswith(words):
            yield _attribute("COMPUTE_MODE", number)


LABELS: dict[str, Callable[[str], Answers]] = {
    **{
        label: partial(_numbers, shorts.split())
        for shorts, labels in _ATTRIBUTES.items()
        for label in labels.split("|")
    },
    **dict.fromkeys(
        ("GPU Max Clock rate:", "GPU Clock rate:", "GPU Clock Speed:", "Clock rate:"), partial(_clock, "CLOCK_RATE")
    ),
    "Memory Clock rate:": partial(_clock, "MEMORY_CLOCK_RATE"),
    "Total amount of global memory:": _memory,
    "CUDA Driver Version / Runtime Version": _version,
    "CUDA Driver Version:": _version,
    "Compute mode:": _compute_mode,
    "<": _compute_mode,  # on the line below "Compute Mode:"
}


def answers_of(label: str | None, value: str) -> Answers:
    if label:
        yield from LABELS[label](value)
    elif found := _MULTIPROCESSORS.match(value):
        yield _attribute("MULTIPROCESSOR_COUNT", int(found[1]))
