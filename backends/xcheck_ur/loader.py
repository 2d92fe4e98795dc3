"""Calls the loader. Its numbers move between releases, so they are learnt from its own urPrint functions."""

import ctypes
import re
from collections.abc import Callable, Iterator
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_void_p
from functools import cache, cached_property, partial
from itertools import count
from typing import Any, TypeAlias

from xcheck.plugin import Api, CannotProbe, Runtime, Session, StartFailure, list_handles, memory_is_limited

Function: TypeAlias = Callable[..., int]

_INFO = (c_void_p, c_uint32, c_size_t, c_void_p, c_void_p)
_LIST = (c_uint32, c_void_p, c_void_p)
_ARGUMENTS: dict[str, tuple[Any, ...]] = {
    "urLoaderInit": (c_uint32, c_void_p),
    "urAdapterGet": _LIST,
    "urDeviceGet": (c_void_p, c_uint32, *_LIST),
    "urContextCreate": (c_uint32, c_void_p, c_void_p, c_void_p),
    "urQueueCreate": (c_void_p,) * 4,
    "urMemBufferCreate": (c_void_p, c_uint32, c_size_t, c_void_p, c_void_p),
    "urUSMHostAlloc": (*(c_void_p,) * 3, c_size_t, c_void_p),
    "urUSMDeviceAlloc": (*(c_void_p,) * 4, c_size_t, c_void_p),
    "urUSMSharedAlloc": (*(c_void_p,) * 4, c_size_t, c_void_p),
    "urUSMFree": (c_void_p, c_void_p),
    "urUSMGetMemAllocInfo": (c_void_p, *_INFO),
    **{f"ur{name}GetInfo": _INFO for name in ("Adapter", "Platform", "Device", "Context", "Queue", "Mem")},
    **{f"ur{name}Release": (c_void_p,) for name in ("Context", "Queue", "Mem")},
}
# An enum's core values start at 0. Those of each experimental feature lie in a block of their own.
_BLOCKS, _LONGEST_GAP = range(0, 0x10000, 0x1000), 0x120
_IN_BLOCKS = {"ur_device_info_t": _BLOCKS, "ur_device_partition_t": (0x1000,)}
_UNSUPPORTED = ("UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION", "UR_RESULT_ERROR_UNSUPPORTED_FEATURE")
_OLD_BACKEND = re.compile("^UR_(ADAPTER|PLATFORM)_BACKEND_")


class ListingFailed(StartFailure):
    """A function that lists adapters, platforms or devices gave an error."""


class Loader:
    def __init__(self, session: Session) -> None:
        self._library = session.load_library()
        if not hasattr(self._library, "urLoaderInit"):
            raise StartFailure(None, "it is no Unified Runtime loader: it has no urLoaderInit")
        self._text = ctypes.create_string_buffer(1024)
        self.constants = cache(self._constants)
        self.functions = {name: self._function(name, *arguments) for name, arguments in _ARGUMENTS.items()}
        self._platform_get = self._identify_platform_get()

    @cached_property
    def api(self) -> Api:
        results = self.constants("ur_result_t")
        return Api(self.result_name, [number for number, name in results.items() if name in _UNSUPPORTED])

    def result_name(self, code: int) -> str:
        return self._print("ur_result_t")(code) or str(code)

    def number(self, enum: str, name: str) -> int:
        for number, known in self.constants(enum).items():
            if known == name:
                return number
        raise _unidentified(f"its {enum} has no {name}")

    def can_print(self, enum: str) -> bool:
        return hasattr(self._library, _printer_name(enum))

    def adapters(self) -> list[int]:
        if code := self.functions["urLoaderInit"](0, None):
            raise self._failure("urLoaderInit", code)
        return self._handles("urAdapterGet", self.functions["urAdapterGet"])

    def platforms(self, adapter: int) -> list[int]:
        return self._handles("urPlatformGet", partial(self._platform_get, adapter))

    def devices(self, platform: int) -> list[int]:
        every_type = self.number("ur_device_type_t", "UR_DEVICE_TYPE_ALL")
        return self._handles("urDeviceGet", partial(self.functions["urDeviceGet"], platform, every_type))

    def _function(self, name: str, *arguments: Any) -> Function:
        if not hasattr(self._library, name):
            raise _unidentified(f"it has no {name}")
        return ctypes.CFUNCTYPE(c_int, *arguments)((name, self._library))

    def _identify_platform_get(self) -> Function:
        """It took a list of adapters, and later one adapter, under the same library version."""
        zero = ctypes.c_uint64()
        parameters = (c_void_p * 8)(*[ctypes.addressof(zero)] * 8)
        self._function("urPrintPlatformGetParams", c_void_p, c_char_p, c_size_t, c_void_p)(
            parameters, self._text, len(self._text), None
        )
        names = re.findall(r"\.(\w+) =", self._text.value.decode(errors="replace"))
        if len(names) == 4 and names[0] == "hAdapter":
            return self._function("urPlatformGet", c_void_p, *_LIST)
        if len(names) == 5 and names[0] == "phAdapters":
            function = self._function("urPlatformGet", c_void_p, c_uint32, *_LIST)
            return lambda adapter, *rest: function(ctypes.byref(c_void_p(adapter)), 1, *rest)
        raise _unidentified(f"its urPlatformGet takes ({', '.join(names)})")

    def _print(self, enum: str) -> Callable[[int], str | None]:
        function, text = self._function(_printer_name(enum), c_uint32, c_char_p, c_size_t, c_void_p), self._text

        def name_of(number: int) -> str | None:
            named = not function(number, text, len(text), None) and text.value.startswith(b"UR_")
            return _OLD_BACKEND.sub("UR_BACKEND_", text.value.decode(errors="replace")) if named else None

        return name_of

    def _constants(self, enum: str) -> dict[int, str]:
        name_of = self._print(enum)
        if enum.endswith("_flags_t"):
            return {1 << bit: name for bit in range(31) if (name := name_of(1 << bit))}
        return dict(one for start in _IN_BLOCKS.get(enum, (0,)) for one in _sweep(name_of, start))

    def _handles(self, name: str, listing: Function) -> list[int]:
        # Level Zero's adapter says "unsupported version" where it finds no hardware.
        empty = "UR_RESULT_ERROR_UNSUPPORTED_VERSION" if name == "urAdapterGet" else "UR_RESULT_ERROR_DEVICE_NOT_FOUND"
        return list_handles(
            name, listing, none_found=lambda code: self.result_name(code) == empty, failure=self._failure
        )

    def _failure(self, function: str, code: int) -> ListingFailed:
        name = self.result_name(code)
        return ListingFailed(name, f"{function} failed with {name}", denied="OUT_OF" in name and memory_is_limited())


def load_native(runtime: Runtime) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(runtime.over)
    except OSError as error:
        if runtime.package:
            reason = f"the driver under it can't be loaded with the libraries of {runtime.package} ({error})"
            raise CannotProbe(f"{reason}. Give --driver the library instead of its folder") from error
        raise StartFailure(None, f"the driver under it can't be loaded: {error}") from error


def _printer_name(enum: str) -> str:
    """ur_queue_flags_t -> urPrintQueueFlags. A word that starts with a digit keeps its underscore."""
    return "urPrint" + re.sub("_([a-z])", lambda found: found[1].upper(), enum.removeprefix("ur").removesuffix("_t"))


def _sweep(name_of: Callable[[int], str | None], start: int) -> Iterator[tuple[int, str]]:
    last = start
    for number in count(start):
        if number - last > _LONGEST_GAP or number - start >= _BLOCKS.step:
            return
        if name := name_of(number):
            last = number
            yield number, name


def _unidentified(reason: str) -> CannotProbe:
    return CannotProbe(f"xcheck can't identify this release of Unified Runtime, as {reason}. Use --backend without ur")
