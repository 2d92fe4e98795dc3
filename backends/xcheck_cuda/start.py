"""Starts the driver, or says why it won't start."""

import ctypes

from xcheck.plugin import Session, StartFailure, denied_files, memory_is_limited, names_a_device_twice
from xcheck_cuda import backend

# CUresult's numbers. Its table is loaded only for a failure, so that nothing delays cuInit.
_OUT_OF_MEMORY = 2
_STUB_LIBRARY = 34
_INSUFFICIENT_DRIVER = 35
_NO_DEVICE = 100
_INVALID_DEVICE = 101
_OPERATING_SYSTEM = 304
_NOT_PERMITTED = 800
_SYSTEM_NOT_READY = 802
_MISMATCH = 803
_COMPAT_UNSUPPORTED = 804
_UNKNOWN = 999

NEED_OTHER_KERNEL_MODULE = (_MISMATCH, _COMPAT_UNSUPPORTED)
EXPLANATIONS = {
    _STUB_LIBRARY: "this is the toolkit's stub, which only serves the linker. Take its folder off LD_LIBRARY_PATH",
    _INSUFFICIENT_DRIVER: "the kernel module is older than this library needs. Install matching versions",
    _INVALID_DEVICE: "CUDA_VISIBLE_DEVICES names a device twice, or a device can't be opened",
    _SYSTEM_NOT_READY: "the GPUs' fabric isn't ready. Start nvidia-fabricmanager, in the same version as the driver",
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
    count, device = ctypes.c_int(), ctypes.c_int()
    _require("cuDeviceGetCount", cuda.cuDeviceGetCount(ctypes.byref(count)))
    devices = []
    for ordinal in range(count.value):
        _require("cuDeviceGet", cuda.cuDeviceGet(ctypes.byref(device), ordinal))
        devices.append(device.value)
    return cuda, devices


def _require(function: str, code: int) -> None:
    if not code:
        return
    from xcheck_cuda.enums import result_name

    denial = _denial(code)
    why = denial or EXPLANATIONS.get(code)
    raise StartFailure(
        result_name(code),
        f"{function} returns {code} ({result_name(code)}){f': {why}' if why else ''}",
        denied=denial is not None,
        needs_other_kernel_module=code in NEED_OTHER_KERNEL_MODULE,
    )


def _denial(code: int) -> str | None:
    """What to say if the job's rights or limits are the cause, and not the driver."""
    shut_out = code in (_INVALID_DEVICE, _OPERATING_SYSTEM, _UNKNOWN) and any(map(denied_files, backend.device_files))
    if shut_out or code == _NOT_PERMITTED:
        return "this job may not open the /dev/nvidia* files. Give it access to them"
    if code == _INVALID_DEVICE and names_a_device_twice("CUDA_VISIBLE_DEVICES"):
        return "CUDA_VISIBLE_DEVICES names a device twice. Name each once"
    if code == _OUT_OF_MEMORY and memory_is_limited():
        return "CUDA needs more address space than this job's ulimit allows. Lift the limit"
    return None
