"""A started library, called by the names of its parameters."""

import ctypes
import os
import re
import sys
from collections.abc import Mapping
from functools import partial
from typing import TypeAlias

from msgspec.structs import replace

from xcheck.plugin import Answer, Api, Enum, Row, Session, SizedCall, StartFailure, Target, Value, Worse
from xcheck_offload import abi
from xcheck_offload.catalog import BACKEND, CATALOG, DEVICE
from xcheck_offload.tables import SCOPES, scope_of

Arguments: TypeAlias = Mapping[str, int | None]

_NO_SUCH_QUERY = 0x7FFFFFFF
_UNSUPPORTED = ("OL_ERRC_INVALID_ENUMERATION", "OL_ERRC_UNIMPLEMENTED", "OL_ERRC_UNSUPPORTED")
_NOT_THE_DRIVERS_FAULT = re.compile("busy or unavailable|out of memory|not permitted|permission", re.IGNORECASE)
# Queries of unlike sizes on both sides of where ids have moved. One wrong size is a finding; more is another ABI.
_LANDMARKS = ("PLATFORM", "MAX_WORK_GROUP_SIZE_PER_DIMENSION", "GLOBAL_MEM_SIZE", "SINGLE_FP_CONFIG")
_Visitor = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p)


class Library:
    def __init__(self, session: Session) -> None:
        # The error paths are only defined while the library validates its arguments.
        for name in ("OFFLOAD_DISABLE_VALIDATION", "OFFLOAD_TRACE"):
            os.environ.pop(name, None)
        self._library, self._reader = session.load_library(), session.reader
        if not hasattr(self._library, "olInit"):
            raise StartFailure(None, "it is not liboffload, as it has no olInit")
        for name in ("olIterateDevices", "olGetDeviceInfo", "olGetPlatformInfo", "olShutDown"):
            if not hasattr(self._library, name):
                raise abi.refusal(f"it has no {name}")
        self.details = ""  # of the latest error
        learning = abi.Learning(self._library, session.runtime.library or "")
        self._start("olInit", None)  # LLVM 22 takes no argument, and to later releases null means the defaults
        self.abi = learning.finish()
        unsupported = [code for code, name in enumerate(self.abi.errors) if name in _UNSUPPORTED]
        self.api = Api(self.error_name, unsupported)

    def error_name(self, code: int) -> str:
        return self.abi.errors[code] if code < len(self.abi.errors) else f"error {code}"

    def has(self, function: str) -> bool:
        return function in self.abi.parameters

    def constant(self, kind: str, name: str) -> int | None:
        return next((number for number, known in self.abi.enums.get(kind, {}).items() if known == name), None)

    def call(self, function: str, arguments: Arguments) -> int:
        """The result's code. Arguments that this release doesn't take are left out."""
        parameters = self.abi.parameters[function]
        if unknown := next((name for name in parameters if name not in arguments), None):
            raise abi.refusal(f"its {function} takes the unknown parameter {unknown}")
        return self._code(abi.call(self._library, function, *(arguments[name] for name in parameters)))

    def shut_down(self) -> None:
        abi.call(self._library, "olShutDown")

    def platforms(self) -> dict[tuple[int, str | None], list[int]]:
        """Each platform's handle and native backend, with its devices."""
        devices: list[int] = []

        def visit(device: int, _: int) -> bool:
            devices.append(device)
            return True

        visitor = _Visitor(visit)
        self._start("olIterateDevices", ctypes.cast(visitor, ctypes.c_void_p).value, None)
        if devices:
            self._verify(devices[-1])
        found: dict[tuple[int, str | None], list[int]] = {}
        for device in devices:
            platform = self._needed(f"{DEVICE}PLATFORM", {"Device": device})
            backend = self._needed(BACKEND, {"Platform": platform})
            found.setdefault((platform, self.abi.enums["ol_platform_backend_t"].get(backend)), []).append(device)
        return found

    def rows(self, scope: str) -> list[Row]:
        """The catalog's rows, and one for each query that only this library knows, which is checked but not kept."""
        unknown = (name for name in self.abi.ids if scope_of(name) == scope and name not in CATALOG.rows)
        return [*CATALOG.in_scope(scope), *(Row(name, scope=scope, worse=Worse.VOLATILE) for name in unknown)]

    def ask(self, target: Target, row: Row, owner: Arguments, on: str | None = None, expected: Value = None) -> None:
        if row.name not in self.abi.ids:
            target.put(row, Answer("unsupported"), on=on)
            return
        names = self.abi.enums.get(row.type.name)
        row = replace(row, id=self.abi.ids[row.name], type=Enum(row.type.name, 4, names) if names else row.type)
        target.ask(row, self.api, self.sized(row.scope, owner), on=on, expected=expected)

    def sized(self, scope: str, owner: Arguments) -> SizedCall:
        """The API has one function for the size and another for the value."""
        function = SCOPES[scope][0]

        def call(query: int, size: int, buffer: int | None, size_pointer: int | None) -> int:
            given = {"PropName": query, "PropSize": size, "PropValue": buffer, "PropSizeRet": size_pointer}
            return self.call(f"{function}Size" if buffer is None else function, {**owner, **given})

        return call

    def try_wrong_calls(
        self, target: Target, scope: str, owner: Arguments, on: str | None = None, **further: Arguments
    ) -> None:
        """`further` are more error paths, each with the arguments that make it one."""
        (function, handle), reader = SCOPES[scope], self._reader
        sound = {**owner, "PropName": 0, "PropSize": 64, "PropValue": reader.buffer, "PropSizeRet": reader.size_pointer}
        both: dict[str, Arguments] = {
            "invalid_name": {"PropName": _NO_SUCH_QUERY},
            "null_handle": {handle: None},
            **further,
        }
        by_function: dict[str, dict[str, Arguments]] = {
            function: {"zero_size": {"PropSize": 0}, "null_value": {"PropValue": None}, **both},
            function + "Size": {"null_pointers": {"PropSizeRet": None}, **both},
        }
        for name, wrong in by_function.items():
            if self.has(name):
                calls = {path: partial(self.call, name, {**sound, **changed}) for path, changed in wrong.items()}
                target.try_paths(CATALOG.rows[name], self.api, calls, on=on)

    def _code(self, error: abi.Error | None) -> int:
        if error is None:
            return 0
        self.details = re.sub("0x[0-9a-f]{6,}", "an address", (error.details or b"").decode(errors="replace"))
        return int(error.code) or 1

    def _start(self, function: str, *arguments: int | None) -> None:
        if code := self._code(abi.call(self._library, function, *arguments)):
            denied = bool(_NOT_THE_DRIVERS_FAULT.search(self.details))
            raise StartFailure(str(code), f"{function} returns {code}: {self.details}", denied=denied)

    def _needed(self, query: str, owner: Arguments) -> int:
        """An answer without which the devices can't be listed."""
        size, buffer = CATALOG.rows[query].type.size or 0, self._reader.buffer
        ctypes.memset(buffer, 0, size)
        if code := self.sized(scope_of(query), owner)(self.abi.ids[query], size, buffer, None):
            raise StartFailure(self.error_name(code), f"{query} fails with {self.error_name(code)}: {self.details}")
        return int.from_bytes(ctypes.string_at(buffer, size), sys.byteorder)

    def _verify(self, device: int) -> None:
        size, call, wrong = ctypes.c_size_t(), self.sized("device", {"Device": device}), []
        for name in (DEVICE + name for name in _LANDMARKS if DEVICE + name in self.abi.ids):
            declared = CATALOG.rows[name].type.size
            if not call(self.abi.ids[name], 0, None, ctypes.addressof(size)) and size.value != declared:
                wrong.append(f"{name} has {size.value} bytes, not {declared}")
        if len(wrong) > 1:
            raise abi.refusal(" and ".join(wrong))
