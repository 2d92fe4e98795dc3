"""Calls one driver as an ICD loader would: through the table of functions that each handle points to."""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import partial
from typing import Any, TypeAlias

from xcheck.plugin import (
    POINTER_SIZE,
    Api,
    Session,
    SizedCall,
    StartFailure,
    list_handles,
    memory_is_limited,
    names_a_device_twice,
)
from xcheck_opencl.tables import error_name

Function: TypeAlias = Callable[..., int]

API = Api(error_name, unsupported=(-30,))  # CL_INVALID_VALUE

_NONE_FOUND = (-1, -1001)  # no device, no platform; NVIDIA's list of platforms gives the first when it sees no GPU
_OUT_OF_ROOM = (-5, -6)
_ALL_DEVICES, _CUSTOM_DEVICES = 0xFFFFFFFF, 1 << 4
_ICD2_TAG = 0x4F50454E434C3331 if POINTER_SIZE == 8 else 0x434C3331

_INFO = (c_uint, c_size_t, c_void_p, c_void_p)
_LIST = (c_uint, c_void_p, c_void_p)
# Each function's slot in cl_icd_dispatch, and its arguments behind the handle.
_FUNCTIONS: dict[str, tuple[int, tuple[Any, ...]]] = {
    "clGetPlatformInfo": (1, _INFO),
    "clGetDeviceIDs": (2, (c_uint64, *_LIST)),
    "clGetDeviceInfo": (3, _INFO),
    "clCreateContext": (4, ()),  # pyopencl calls these two
    "clReleaseContext": (7, ()),
    "clGetContextInfo": (8, _INFO),
    "clGetCommandQueueInfo": (12, _INFO),
    "clGetSupportedImageFormats": (19, (c_uint64, c_uint, *_LIST)),
    "clGetMemObjectInfo": (20, _INFO),
    "clGetImageInfo": (21, _INFO),
    "clGetSamplerInfo": (25, _INFO),
    "clGetProgramInfo": (32, _INFO),
    "clGetProgramBuildInfo": (33, (c_void_p, *_INFO)),
    "clGetKernelInfo": (39, _INFO),
    "clGetKernelWorkGroupInfo": (40, (c_void_p, *_INFO)),
    "clGetEventInfo": (42, _INFO),
    "clGetEventProfilingInfo": (45, _INFO),
    "clGetKernelArgInfo": (101, (c_uint, *_INFO)),
    "clGetPipeInfo": (125, _INFO),
    "clGetKernelSubGroupInfoKHR": (136, (c_void_p, c_uint, c_size_t, c_void_p, *_INFO[1:])),
    "clGetKernelSubGroupInfo": (142, (c_void_p, c_uint, c_size_t, c_void_p, *_INFO[1:])),
}


class Library:
    """A loaded driver."""

    def __init__(self, session: Session) -> None:
        if problem := session.runtime.options.get("problem"):
            raise StartFailure(None, problem, denied=session.runtime.options["denied"])
        self._library = session.load_library()
        self._icd_entry = self._extension("clIcdGetPlatformIDsKHR")

    def platforms(self) -> list["PlatformCalls"]:
        entry = self._icd_entry or self.exported("clGetPlatformIDs")
        if not entry:
            raise StartFailure(None, "it is no OpenCL driver: it has no function that lists platforms")
        handles = _handles("clGetPlatformIDs", ctypes.CFUNCTYPE(c_int, *_LIST)(entry))
        return [PlatformCalls(handle, self._resolver(handle), bool(self._icd_entry)) for handle in handles]

    def exported(self, name: str) -> int | None:
        function = getattr(self._library, name, None)
        return function and ctypes.cast(function, c_void_p).value

    def _extension(self, name: str) -> int | None:
        lookup = self.exported("clGetExtensionFunctionAddress")
        return lookup and ctypes.CFUNCTYPE(c_void_p, c_char_p)(lookup)(name.encode())

    def _resolver(self, platform: int) -> Callable[[str, int], int | None]:
        if not self._icd_entry:
            return lambda name, _: self.exported(name)
        by_name = _slot(platform, 0) == _ICD2_TAG and self._extension("clIcdGetFunctionAddressForPlatformKHR")
        if by_name:
            lookup = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_char_p)(by_name)
            return lambda name, _: lookup(platform, name.encode())
        return lambda name, handle: _slot(handle, _FUNCTIONS[name][0])


class PlatformCalls:
    """The functions of one platform, for its own handle and for those of its devices and objects."""

    def __init__(self, handle: int, resolve: Callable[[str, int], int | None], is_icd: bool) -> None:
        self.handle, self._resolve, self.is_icd = handle, resolve, is_icd

    def has(self, name: str, handle: int) -> bool:
        return bool(self._resolve(name, handle))

    def function(self, name: str, handle: int) -> Function:
        """The function that serves this handle. Ask only for one that the platform's version has."""
        address = self._resolve(name, handle)
        if not address:
            raise StartFailure(None, f"it has no {name}")
        return ctypes.CFUNCTYPE(c_int, c_void_p, *_FUNCTIONS[name][1])(address)

    def query(self, name: str, handle: int, *before_name: int | None) -> SizedCall:
        """A query function, bound to the handle and to the device or index that comes before the name."""
        return partial(self.function(name, handle), handle, *before_name)

    def devices(self) -> list[int]:
        listing = partial(self.function("clGetDeviceIDs", self.handle), self.handle)
        devices = _handles("clGetDeviceIDs", partial(listing, _ALL_DEVICES))
        # "All" leaves out custom devices. A platform older than 1.2 refuses to be asked for them.
        refusal = listing(_CUSTOM_DEVICES, 0, None, ctypes.byref(c_uint()))
        custom = [] if refusal else _handles("clGetDeviceIDs", partial(listing, _CUSTOM_DEVICES))
        return devices + [device for device in custom if device not in devices]


def _slot(handle: int, index: int) -> int | None:
    table = c_void_p.from_address(handle).value or 0
    return c_void_p.from_address(table + index * POINTER_SIZE).value


def _handles(name: str, listing: Function) -> list[int]:
    return list_handles(name, listing, none_found=lambda code: code in _NONE_FOUND, failure=_failure)


def _failure(function: str, code: int) -> StartFailure:
    name = error_name(code)
    if name == "CL_INVALID_DEVICE" and names_a_device_twice("CUDA_VISIBLE_DEVICES"):
        return StartFailure(name, "CUDA_VISIBLE_DEVICES names a device twice. Name each once", denied=True)
    return StartFailure(name, f"{function} gives {name}", denied=code in _OUT_OF_ROOM and memory_is_limited())
