"""Starts the driver, or says why it won't start."""

import ctypes

from xcheck.plugin import Session, StartFailure, denied_files, memory_is_limited
from xcheck_cuda import backend

_OUT_OF_MEMORY, _NO_DEVICE, _INVALID_DEVICE, _OPERATING_SYSTEM, _NOT_PERMITTED, _UNKNOWN = (
    2,
    100,
    101,
    304,
    800,
    999,
)
_MISMATCH, _COMPAT_UNSUPPORTED = 803, 804
NEED_OTHER_KERNEL_MODULE = (_MISMATCH, _COMPAT_UNSUPPORTED)
EXPLANATIONS = {
    34: "this is the toolkit's stub, which only serves the linker. Take its folder off LD_LIBRARY_PATH",
    35: "the kernel module is older than this library needs. Install matching versions",
    _INVALID_DEVICE: "CUDA_VISIBLE_DEVICES names a device twice, or a device can't be opened",
    802: "the GPUs' fabric isn't ready. Start nvidia-fabricmanager, in the same version as the driver",
    _MISMATCH: "this library and the loaded kernel module come from different driver releases. After an upgrade, "
    "reboot or reload the module; otherwise take the stale or `compat` libcuda off the library path",
    _COMPAT_UNSUPPORTED: "this is a forward-compatibility library, which this GPU doesn't support. Take it off the "
    "library path, or install the matching kernel module",
    _UNKNOWN: "the nvidia-uvm module is often missing or stuck. Read the kernel's log, and reload the module",
}


def start(session: Session) -> tuple[ctypes.CDLL, list[int]]:
    """The library, and its devices."""
    cuda = session.load_library()
    for name in ("cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetAttribute"):
        if not hasattr(cuda, name):
            raise StartFailure(None, f"it is not a CUDA driver, as it has no {name}")
    code = cuda.cuInit(0)
    if code == _NO_DEVICE:
        return cuda, []
    _require("cuInit", code)
    number = ctypes.c_int()
    _require("cuDeviceGetCount", cuda.cuDeviceGetCount(ctypes.byref(number)))
    devices = []
    for ordinal in range(number.value):
        _require("cuDeviceGet", cuda.cuDeviceGet(ctypes.byref(number), ordinal))
        devices.append(number.value)
    return cuda, devices


def _require(function: str, code: int) -> None:
    if not code:
        return
    from xcheck_cuda.enums import result_name

    why = EXPLANATIONS.get(code)
    shut_out = code in (_INVALID_DEVICE, _OPERATING_SYSTEM, _UNKNOWN) and any(map(denied_files, backend.device_files))
    if shut_out or code == _NOT_PERMITTED:
        why, denied = "this job may not open the /dev/nvidia* files. Give it access to them", True
    elif denied := code == _OUT_OF_MEMORY and memory_is_limited():
        why = "CUDA needs more address space than this job's ulimit allows. Lift the limit"
    raise StartFailure(
        result_name(code),
        f"{function} returns {code} ({result_name(code)}){f': {why}' if why else ''}",
        denied=denied,
        needs_other_kernel_module=code in NEED_OTHER_KERNEL_MODULE,
    )
