"""NVML's queries. None of them varies with load. A name is the function, with the part of its answer in brackets."""

from xcheck.plugin import (
    Bool,
    Catalog,
    Derived,
    Enum,
    Int,
    Row,
    Standing,
    Subject,
    Text,
    ValueType,
    Words,
    Worse,
    pci_from_text,
)

_TEXT, _UINT, _BYTES = Text("char[]"), Int("unsigned int", 4), Int("unsigned long long", 8)
_SWITCH = Bool("nvmlEnableState_t", 4)
COMPUTE_MODE = Enum(
    "nvmlComputeMode_t",
    4,
    {
        0: "NVML_COMPUTEMODE_DEFAULT",
        1: "NVML_COMPUTEMODE_EXCLUSIVE_THREAD",
        2: "NVML_COMPUTEMODE_PROHIBITED",
        3: "NVML_COMPUTEMODE_EXCLUSIVE_PROCESS",
    },
)
_MODES = {COMPUTE_MODE.names[0]: "default", COMPUTE_MODE.names[2]: "prohibited"}

NAME, DRIVER = "nvmlDeviceGetName", "nvmlSystemGetDriverVersion"
TOTAL, RESERVED = "nvmlDeviceGetMemoryInfo(total)", "nvmlDeviceGetMemoryInfo(reserved)"
MIG_MODE, MIG_LAYOUT = "nvmlDeviceGetMigMode(current)", "nvmlDeviceGetMigDeviceHandleByIndex"
_ECC, _SM_CLOCK = "nvmlDeviceGetEccMode(current)", "nvmlDeviceGetMaxClockInfo(SM)"


def _row(
    name: str, kind: ValueType, sense: str | Worse, meaning: str = "", unit: str = "", follows: tuple[str, ...] = ()
) -> Row:
    """`sense` is the schema's property, or which way is worse where there is none."""
    function = name.partition("(")[0]
    return Row(
        name,
        type=kind,
        scope="platform" if name.startswith("nvmlSystem") else "device",
        worse=sense if isinstance(sense, Worse) else None,
        property=sense if isinstance(sense, str) else None,
        unit=unit,
        follows=follows,
        meaning=meaning,
        source=f"NVML API Reference, {function}",
    )


_ROWS = (
    _row(DRIVER, _TEXT, "driver_version", "The kernel driver's release."),
    _row("nvmlSystemGetNVMLVersion", _TEXT, Worse.OLDER_RELEASE, "The library's release.", follows=(DRIVER,)),
    _row(NAME, _TEXT, "name"),
    _row("nvmlDeviceGetUUID", _TEXT, Worse.IDENTITY, "The GPU's UUID."),
    _row("nvmlDeviceGetPciInfo(busId)", _TEXT, Worse.IDENTITY, "The GPU's PCI address."),
    _row("nvmlDeviceGetPciInfo(pciDeviceId)", _UINT, "pci_device_id"),
    _row("nvmlDeviceGetPciInfo(pciSubSystemId)", _UINT, "pci_subsystem_id"),
    _row("nvmlDeviceGetVbiosVersion", _TEXT, "firmware_version", "The release of the board's VBIOS."),
    _row("nvmlDeviceGetCudaComputeCapability", _TEXT, "compute_capability"),
    _row("nvmlDeviceGetComputeMode", COMPUTE_MODE, Worse.RENAMED, "Who may make a context."),
    _row(_ECC, _SWITCH, "ecc"),
    _row("nvmlDeviceGetEccMode(pending)", _SWITCH, Worse.RENAMED, "ECC after the next reset.", follows=(_ECC,)),
    _row(MIG_MODE, _SWITCH, Worse.RENAMED, "Whether the GPU can be cut into slices.", follows=(MIG_LAYOUT,)),
    _row(
        "nvmlDeviceGetMigMode(pending)",
        _SWITCH,
        Worse.RENAMED,
        "MIG after the next reset.",
        follows=(MIG_LAYOUT, MIG_MODE),
    ),
    _row(MIG_LAYOUT, Words("nvmlDevice_t[]"), "slice_layout"),
    _row(TOTAL, _BYTES, "installed_mem_bytes"),
    _row(RESERVED, _BYTES, Worse.NEVER, "Memory that the driver and the firmware keep.", "bytes"),
    _row("nvmlDeviceGetBAR1MemoryInfo(total)", _BYTES, Worse.LOWER, "Memory that other devices can map.", "bytes"),
    _row("nvmlDeviceGetMemoryBusWidth", _UINT, "memory_bus_bits"),
    _row("nvmlDeviceGetNumGpuCores", _UINT, Worse.LOWER, "CUDA cores."),
    _row(_SM_CLOCK, _UINT, "max_clock_mhz"),
    _row("nvmlDeviceGetMaxClockInfo(MEM)", _UINT, "memory_clock_mhz"),
    _row("nvmlDeviceGetMaxClockInfo(GRAPHICS)", _UINT, Worse.LOWER, "The highest graphics clock.", "MHz", (_SM_CLOCK,)),
    _row("nvmlDeviceGetMaxClockInfo(VIDEO)", _UINT, Worse.LOWER, "The highest video clock.", "MHz", (_SM_CLOCK,)),
    _row("nvmlDeviceGetMaxPcieLinkGeneration", _UINT, "pcie_max_generation"),
    _row("nvmlDeviceGetMaxPcieLinkWidth", _UINT, "pcie_max_width"),
    _row("nvmlDeviceGetPowerManagementDefaultLimit", _UINT, Worse.LOWER, "The board's default power limit.", "mW"),
)


_DERIVED = (
    Derived("device_type", (NAME,), lambda _: "gpu"),
    Derived("uuid", ("nvmlDeviceGetUUID",), lambda text: text.removeprefix("GPU-").lower()),
    Derived("pci_address", ("nvmlDeviceGetPciInfo(busId)",), pci_from_text),
    Derived("vendor_id", ("nvmlDeviceGetPciInfo(pciDeviceId)",), lambda ids: int(ids) & 0xFFFF),
    Derived("global_mem_bytes", (TOTAL, RESERVED), lambda total, reserved: total - reserved),
    Derived("compute_mode", ("nvmlDeviceGetComputeMode",), lambda mode: _MODES.get(mode, "exclusive")),
    # A dump says that MIG is on, but not which profiles the slices have.
    Derived("slice_layout", (MIG_MODE,), lambda enabled: ["unknown"] if enabled else None),
)


class NvmlCatalog(Catalog):
    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        return Standing.REQUIRED if key in (NAME, DRIVER) else Standing.OPTIONAL

    def causes(self, subject: Subject, key: str, row: Row) -> tuple[str, ...]:
        # A GPU that has fallen off the bus fails every query.
        return (*row.follows, NAME) if subject.value(NAME) is None else row.follows


CATALOG = NvmlCatalog(_ROWS, _DERIVED)
