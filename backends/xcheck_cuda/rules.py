"""CUDA's `consistency` rules: one device's attributes against each other, and plausibility."""

from collections.abc import Iterator

from xcheck.plugin import Bool, Fault, Subject, rule
from xcheck_cuda.attributes import PREFIX
from xcheck_cuda.catalog import MEMORY, NAME, PCI_ADDRESS

_SOURCE = "CUDA Driver API, cuDeviceGetAttribute; CUDA Programming Guide, Compute Capabilities"

_AT_MOST = (
    ("MAX_BLOCK_DIM_X", "MAX_THREADS_PER_BLOCK"),
    ("MAX_BLOCK_DIM_Y", "MAX_THREADS_PER_BLOCK"),
    ("MAX_BLOCK_DIM_Z", "MAX_THREADS_PER_BLOCK"),
    ("WARP_SIZE", "MAX_THREADS_PER_BLOCK"),
    ("MAX_THREADS_PER_BLOCK", "MAX_THREADS_PER_MULTIPROCESSOR"),
    ("MAX_SHARED_MEMORY_PER_BLOCK", "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"),
    ("MAX_SHARED_MEMORY_PER_BLOCK", "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
    ("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"),
    ("MAX_REGISTERS_PER_BLOCK", "MAX_REGISTERS_PER_MULTIPROCESSOR"),
    ("MAX_PERSISTING_L2_CACHE_SIZE", "L2_CACHE_SIZE"),
)
_NEEDS = (
    ("CONCURRENT_MANAGED_ACCESS", "MANAGED_MEMORY"),
    ("MANAGED_MEMORY", "UNIFIED_ADDRESSING"),
    ("GPU_OVERLAP", "ASYNC_ENGINE_COUNT"),
    ("ASYNC_ENGINE_COUNT", "GPU_OVERLAP"),
    ("PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES", "PAGEABLE_MEMORY_ACCESS"),
    ("COOPERATIVE_MULTI_DEVICE_LAUNCH", "COOPERATIVE_LAUNCH"),
    ("MEMPOOL_SUPPORTED_HANDLE_TYPES", "MEMORY_POOLS_SUPPORTED"),
    ("GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED", "VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED"),
)
_POSITIVE = (
    *("MAX_THREADS_PER_BLOCK", "MULTIPROCESSOR_COUNT", "WARP_SIZE", "COMPUTE_CAPABILITY_MAJOR"),
    *("MAX_SHARED_MEMORY_PER_BLOCK", "TOTAL_CONSTANT_MEMORY", "MAX_REGISTERS_PER_BLOCK"),
    *(f"MAX_{kind}_DIM_{axis}" for kind in ("BLOCK", "GRID") for axis in "XYZ"),
)
# Wide enough for every GPU that CUDA has run on, in the attribute's own unit.
_PLAUSIBLE = {
    "CLOCK_RATE": (50_000, 10_000_000),
    "MEMORY_CLOCK_RATE": (50_000, 50_000_000),
    "GLOBAL_MEMORY_BUS_WIDTH": (16, 65_536),
    "MULTIPROCESSOR_COUNT": (1, 4096),
    "WARP_SIZE": (32, 64),
}
_POWERS_OF_TWO = ("WARP_SIZE", "TEXTURE_ALIGNMENT", "SURFACE_ALIGNMENT", "TEXTURE_PITCH_ALIGNMENT")


@rule("consistency.limits", "error", "A limit is larger than another one that bounds it.", source=_SOURCE)
def limits(device: Subject) -> Iterator[Fault]:
    for smaller, larger in _AT_MOST:
        value, bound = device.value(PREFIX + smaller), device.value(PREFIX + larger)
        # A bound of 0 is a feature that the device lacks, or is the rule consistency.zero's.
        if value and bound and value > bound:
            message = f"{PREFIX}{smaller} is {value}, more than {PREFIX}{larger}, which is {bound}."
            yield Fault(PREFIX + smaller, message, f"at most {bound}", value)
    kernel, block = "function:CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", device.get("max_work_group_size")
    if block and (threads := device.value(kernel)) is not None and not 0 < threads <= block:
        yield Fault(kernel, f"A kernel may have {threads} threads in a block, but the device {block}.", block, threads)


@rule(
    "consistency.feature",
    "error",
    "A feature is claimed without another one that it rests on.",
    source=_SOURCE,
)
def feature(device: Subject) -> Iterator[Fault]:
    for claimed, needed in _NEEDS:
        if device.value(PREFIX + claimed) and device.value(PREFIX + needed) == 0:
            yield Fault(PREFIX + claimed, f"{PREFIX}{claimed} is set, but {PREFIX}{needed} is 0.", needed, 0)


@rule(
    "consistency.zero",
    "error",
    "A name or limit that every GPU has is empty, zero or negative.",
    source=_SOURCE,
)
def zero(device: Subject) -> Iterator[Fault]:
    for key in (MEMORY.name, *(PREFIX + name for name in _POSITIVE)):
        if (value := device.value(key)) is not None and value <= 0:
            yield Fault(key, f"{key} is {value}.", "more than zero", value)
    if device.get("name") == "":
        yield Fault(NAME.name, f"{NAME.name} gives an empty name.", "a name", "")


@rule("consistency.implausible", "warning", "A value is legal, but no real GPU has it.", source=_SOURCE)
def implausible(device: Subject) -> Iterator[Fault]:
    for name, (least, most) in _PLAUSIBLE.items():
        value = device.value(key := PREFIX + name)
        unknown = value == 0 and (name in _POSITIVE or device.get("integrated"))
        if value is not None and not unknown and not least <= value <= most:
            yield Fault(key, f"{key} is {value}, outside {least} to {most}.", f"{least} to {most}", value)
    for key in (PREFIX + name for name in _POWERS_OF_TWO):
        if (value := device.value(key)) and int(value).bit_count() != 1:
            yield Fault(key, f"{key} is {value}, which is not a power of two.", "a power of two", value)
    for key, answer in device.answers.items():
        if type(answer.value) is int and answer.value not in (0, 1) and isinstance(device.row(key).type, Bool):
            yield Fault(key, f"{device.row(key).name} is {answer.value}, but is a yes or no.", "0 or 1", answer.value)


@rule("consistency.pci_address", "error", "The PCI attributes and the PCI string name different places.")
def pci_address(device: Subject) -> Iterator[Fault]:
    parts = [device.value(f"{PREFIX}PCI_{name}_ID") for name in ("DOMAIN", "BUS", "DEVICE")]
    reading = device.readings.get("pci_address")
    if reading and reading.query == PCI_ADDRESS.name and None not in parts:
        in_text = [int(part, 16) for part in reading.value.partition(".")[0].split(":")]
        if in_text != parts:
            yield Fault(
                PCI_ADDRESS.name,
                f"{PCI_ADDRESS.name} disagrees with the PCI attributes.",
                "equal",
                "different",
            )


RULES = (limits, feature, zero, implausible, pci_address)
