"""The queries of depth `objects`: a context, a queue, an event, each type of allocation, and two symbols."""

import ctypes
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

from xcheck.plugin import Answer, DriverError, NotAsked, Target, Value
from xcheck_offload import images
from xcheck_offload.catalog import ALLOCATION_BYTES, CATALOG, HOST
from xcheck_offload.library import Arguments, Library
from xcheck_offload.tables import MAKERS, SCOPES

_VARIABLE_QUERIES = ("OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS", "OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE")


class Objects:
    """One device's objects."""

    def __init__(self, library: Library, target: Target, device: int, native: str | None) -> None:
        self._library, self._target, self._device, self._native = library, target, device, native
        self._owners: dict[str, int | None] = {"Device": device}
        self._releases = ExitStack()

    def ask_all(self) -> None:
        with self._releases:
            if self._context() or not self._library.has("olCreateContext"):
                self._queue()
                for kind in ("DEVICE", "MANAGED", "HOST"):
                    self._memory(kind)
                self._empty_memory()
                self._program()

    def _context(self) -> int | None:
        device = ctypes.c_void_p(self._device)
        if context := self._make("olCreateContext", "context", DevicesCount=1, Devices=ctypes.addressof(device)):
            self._owners["Context"] = context
            self._ask("context", "context", context, {"NUM_DEVICES": 1, "DEVICES": ["device"], "PLATFORM": "platform"})
        return context

    def _queue(self) -> None:
        if not (queue := self._make("olCreateQueue", "queue")):
            return
        self._ask("queue", "queue", queue, {"DEVICE": "device", "CONTEXT": "context"})
        if event := self._make("olCreateEvent", "event", Queue=queue, Flags=0):
            self._ask("event", "event", event, {"QUEUE": "queue"})

    def _memory(self, kind: str) -> None:
        library, on, name = self._library, f"{kind.lower()}_memory", f"OL_ALLOC_TYPE_{kind}"
        function = "olMemAllocHost" if kind == "HOST" and library.has("olMemAllocHost") else "olMemAlloc"
        base = self._make(function, on, Type=library.constant("ol_alloc_type_t", name), Size=ALLOCATION_BYTES)
        if not base:
            return
        # Where host memory has its own call, it belongs to the context and to no device.
        skipped = ("OL_MEM_INFO_DEVICE",) if function == "olMemAllocHost" else ()
        foreign = {"Ptr": self._target.session.reader.buffer}
        self._ask("mem", on, base, {"DEVICE": "device", "BASE": on, "TYPE": name}, skipped, foreign_pointer=foreign)
        inside = {**self._owners, "Ptr": base + ALLOCATION_BYTES - 1}
        library.ask(self._target, CATALOG.rows["OL_MEM_INFO_BASE"], inside, f"{on}_end", on)

    def _empty_memory(self) -> None:
        library = self._library
        if library.has("olMemAlloc"):
            kind = library.constant("ol_alloc_type_t", "OL_ALLOC_TYPE_DEVICE")
            given = {**self._owners, "Type": kind, "Size": 0, "AllocationOut": self._target.session.reader.buffer}
            calls = {"zero_size": partial(library.call, "olMemAlloc", given)}
            self._target.try_paths(CATALOG.rows["olMemAlloc"], library.api, calls, on="empty_memory")

    def _program(self) -> None:
        try:
            data = images.image(self._native)
        except NotAsked as reason:
            not_asked = Answer("not_asked", detail=str(reason))
            self._target.put(CATALOG.rows["olCreateProgram"], not_asked, on="program")
            return
        image = ctypes.create_string_buffer(data, len(data))
        if program := self._make(
            "olCreateProgram", "program", ProgData=ctypes.addressof(image), ProgDataSize=len(data)
        ):
            self._symbol(program, "kernel", images.KERNEL)
            self._symbol(program, "global_variable", images.VARIABLE)

    def _symbol(self, program: int, on: str, name: str) -> None:
        library, kind = self._library, f"OL_SYMBOL_KIND_{on.upper()}"
        text, number = ctypes.create_string_buffer(name.encode()), library.constant("ol_symbol_kind_t", kind)
        self._releases.callback(lambda: text)  # the library may keep the pointer
        if not (symbol := self._make("olGetSymbol", on, Program=program, Name=ctypes.addressof(text), Kind=number)):
            return
        expected: dict[str, Value] = {"KIND": kind, "NAME": name}
        if on == "kernel":
            wrong_kind = {"PropName": library.abi.ids.get(_VARIABLE_QUERIES[0])}
            self._ask("symbol", on, symbol, expected, _VARIABLE_QUERIES, wrong_kind=wrong_kind)
        else:
            # The host's loader doesn't tell a variable's size.
            size = None if self._native == HOST else images.VARIABLE_BYTES
            self._ask("symbol", on, symbol, expected | {"GLOBAL_VARIABLE_SIZE": size})

    def _ask(
        self,
        scope: str,
        on: str,
        handle: int,
        expected: Mapping[str, Value],
        skipped: tuple[str, ...] = (),
        **wrong_calls: Arguments,
    ) -> None:
        owner = {**self._owners, SCOPES[scope][1]: handle}
        for row in self._library.rows(scope):
            if row.name not in skipped:
                self._library.ask(self._target, row, owner, on, expected.get(row.name.partition("_INFO_")[2]))
        self._library.try_wrong_calls(self._target, scope, owner, on, **wrong_calls)

    def _make(self, function: str, on: str, **given: int | None) -> int | None:
        made = self._target.make(CATALOG.rows[function], partial(self._create, function, given), on=on)
        if made:
            self._target.handles[made] = on
            if release := MAKERS[function]:
                releaser, parameter = release
                self._releases.callback(self._library.call, releaser, {**self._owners, parameter: made})
        return made

    def _create(self, function: str, given: Arguments) -> int:
        library, made = self._library, ctypes.c_void_p()
        if not library.has(function):
            raise DriverError(None, unsupported=True)
        result = library.abi.parameters[function][-1]
        if code := library.call(function, {**self._owners, **given, result: ctypes.addressof(made)}):
            name = library.error_name(code)
            if name == "OL_ERRC_INVALID_BINARY" and self._native == HOST:
                raise NotAsked("the host can't load a library from the temporary folder")
            raise DriverError(name, library.details, unsupported=code in library.api.unsupported)
        if not made.value:
            raise DriverError("a null handle")
        return made.value
