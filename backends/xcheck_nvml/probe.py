"""Asks NVML."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pynvml as nvml

from xcheck.plugin import DriverError, NotAsked, Session, StartFailure, Value, denied_files
from xcheck_cuda.spelling import slice_profile
from xcheck_nvml.catalog import CATALOG, COMPUTE_MODE, MIG_LAYOUT
from xcheck_nvml.failures import EXPLANATIONS

_CODES = {number: name for name, number in vars(nvml).items() if name.startswith("NVML_ERROR_")}
_UNSUPPORTED = (
    nvml.NVML_ERROR_NOT_SUPPORTED,
    nvml.NVML_ERROR_FUNCTION_NOT_FOUND,
    nvml.NVML_ERROR_ARGUMENT_VERSION_MISMATCH,
)


def _layout(device: Any) -> list[str]:
    if not nvml.nvmlDeviceGetMigMode(device)[0]:
        return []
    profiles = []
    for index in range(nvml.nvmlDeviceGetMaxMigDeviceCount(device)):
        try:
            name = nvml.nvmlDeviceGetName(nvml.nvmlDeviceGetMigDeviceHandleByIndex(device, index))
        except nvml.NVMLError_NotFound:
            continue
        profiles.append(slice_profile(name) or name)
    return sorted(profiles) or ["no slices"]


# The rows that aren't just their function, called with the device.
_GETTERS: dict[str, Callable[[Any], Value]] = {
    "nvmlDeviceGetPciInfo(busId)": lambda device: nvml.nvmlDeviceGetPciInfo(device).busId,
    "nvmlDeviceGetPciInfo(pciDeviceId)": lambda device: nvml.nvmlDeviceGetPciInfo(device).pciDeviceId,
    "nvmlDeviceGetPciInfo(pciSubSystemId)": lambda device: nvml.nvmlDeviceGetPciInfo(device).pciSubSystemId,
    "nvmlDeviceGetCudaComputeCapability": lambda device: "{}.{}".format(
        *nvml.nvmlDeviceGetCudaComputeCapability(device)
    ),
    "nvmlDeviceGetComputeMode": lambda device: COMPUTE_MODE.from_number(nvml.nvmlDeviceGetComputeMode(device)),
    "nvmlDeviceGetEccMode(current)": lambda device: bool(nvml.nvmlDeviceGetEccMode(device)[0]),
    "nvmlDeviceGetEccMode(pending)": lambda device: bool(nvml.nvmlDeviceGetEccMode(device)[1]),
    "nvmlDeviceGetMigMode(current)": lambda device: bool(nvml.nvmlDeviceGetMigMode(device)[0]),
    "nvmlDeviceGetMigMode(pending)": lambda device: bool(nvml.nvmlDeviceGetMigMode(device)[1]),
    MIG_LAYOUT: _layout,
    "nvmlDeviceGetMemoryInfo(total)": lambda device: nvml.nvmlDeviceGetMemoryInfo(device).total,
    "nvmlDeviceGetMemoryInfo(reserved)": lambda device: (
        nvml.nvmlDeviceGetMemoryInfo(device, nvml.nvmlMemory_v2).reserved
    ),
    "nvmlDeviceGetBAR1MemoryInfo(total)": lambda device: nvml.nvmlDeviceGetBAR1MemoryInfo(device).bar1Total,
    **{
        f"nvmlDeviceGetMaxClockInfo({clock})": partial(
            nvml.nvmlDeviceGetMaxClockInfo, type=getattr(nvml, f"NVML_CLOCK_{clock}")
        )
        for clock in ("SM", "MEM", "GRAPHICS", "VIDEO")
    },
}


def probe(session: Session) -> None:
    nvml.nvmlLib = session.load_library()  # or the package would load the installed one by its name
    indices = _start()
    platform = session.platform()
    devices = {index: platform.device() for index in indices}
    for row in CATALOG.in_scope("platform"):
        platform.observe(row, partial(_call, getattr(nvml, row.name)))
    for index, device in devices.items():
        for row in CATALOG.in_scope("device"):
            device.observe(row, partial(_call, _ask, _GETTERS.get(row.name) or getattr(nvml, row.name), index))


def _start() -> list[int]:
    """The indices of the GPUs that this job may open."""
    try:
        nvml.nvmlInit()
        return [index for index in range(nvml.nvmlDeviceGetCount()) if _may_open(index)]
    except nvml.NVMLError as error:
        code = _CODES.get(error.value, str(error.value))
        mismatch = error.value == nvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH
        denied = error.value == nvml.NVML_ERROR_NO_PERMISSION or (not mismatch and bool(denied_files("/dev/nvidiactl")))
        why = "this job may not open the /dev/nvidia* files. Give it access" if denied else EXPLANATIONS.get(code)
        detail = f"nvmlInit returns {code}{f': {why}' if why else ''}"
        raise StartFailure(code, detail, denied=denied, needs_other_kernel_module=mismatch) from error


def _may_open(index: int) -> bool:
    try:
        nvml.nvmlDeviceGetHandleByIndex(index)
    except nvml.NVMLError as error:
        return bool(error.value != nvml.NVML_ERROR_NO_PERMISSION)
    return True


def _ask(get: Callable[[Any], Value], index: int) -> Value:
    return get(nvml.nvmlDeviceGetHandleByIndex(index))


def _call(function: Callable[..., Value], *arguments: object) -> Value:
    try:
        value = function(*arguments)
    except nvml.NVMLError as error:
        if error.value == nvml.NVML_ERROR_NO_PERMISSION:
            raise NotAsked("this user lacks the permission. Run it as the baseline was recorded") from error
        raise DriverError(_CODES.get(error.value, str(error.value)), unsupported=error.value in _UNSUPPORTED) from error
    except UnicodeDecodeError as error:
        value = error.object
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value
