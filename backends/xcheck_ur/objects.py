"""Makes a context on a device, with queues, a buffer and USM allocations, and asks each for its queries."""

from contextlib import ExitStack
from ctypes import Structure, byref, c_uint32, c_void_p
from typing import Any

from xcheck.plugin import Answer, Busy, DriverError, Value
from xcheck_ur.catalog import CATALOG
from xcheck_ur.handles import Asked

_BYTES = 1024
_BUSY = ("UR_RESULT_ERROR_DEVICE_NOT_AVAILABLE",)
_DEVICE_QUEUE_FLAGS = ("OUT_OF_ORDER_EXEC_MODE_ENABLE", "ON_DEVICE", "ON_DEVICE_DEFAULT")
_ONLY_ON_DEVICE = ("UR_QUEUE_INFO_DEVICE_DEFAULT", "UR_QUEUE_INFO_SIZE")
_ONLY_ON_HOST = ("UR_QUEUE_INFO_EMPTY",)  # it is answered by enqueueing, which the host can't on a device queue
_USM_SUPPORT = {"host": "HOST", "device": "DEVICE", "shared": "SINGLE_SHARED"}


class _QueueProperties(Structure):
    _fields_ = (("stype", c_uint32), ("next", c_void_p), ("flags", c_uint32))


def probe_objects(device: Asked) -> None:
    with ExitStack() as releases:
        objects = _Objects(device, releases)
        made = objects.make_all()
        for asked in made:
            asked.ask_all(but=_ONLY_ON_HOST if asked.on == "device_queue" else _ONLY_ON_DEVICE)
        first_of_each_kind = {asked.owner: asked for asked in reversed(made)}
        for asked in first_of_each_kind.values():
            asked.try_bad_arguments()


class _Objects:
    def __init__(self, device: Asked, releases: ExitStack) -> None:
        self._device, self._releases = device, releases
        self._target, self._loader = device.target, device.release.loader

    def make_all(self) -> list[Asked]:
        context = self._make("context", "urContextCreate", "urContextRelease", 1, byref(self._handle()), None)
        if context is None:
            return []
        self._context = context
        made = [
            self._asked("context", "context", context, NUM_DEVICES=1, DEVICES=["device"]),
            self._queue("queue"),
            self._queue("profiling_queue", "PROFILING_ENABLE", needs="QUEUE_ON_HOST_PROPERTIES"),
            self._queue("device_queue", *_DEVICE_QUEUE_FLAGS, needs="QUEUE_ON_DEVICE_PROPERTIES"),
            self._buffer(),
            *map(self._allocation, _USM_SUPPORT),
        ]
        return [asked for asked in made if asked]

    def _queue(self, on: str, *short_flags: str, needs: str | None = None) -> Asked | None:
        flags = [f"UR_QUEUE_FLAG_{name}" for name in short_flags]
        if needs and not self._offers(needs, flags[0], "urQueueCreate", on):
            return None
        properties = _QueueProperties(
            stype=self._loader.number("ur_structure_type_t", "UR_STRUCTURE_TYPE_QUEUE_PROPERTIES"),
            flags=sum(self._loader.number("ur_queue_flags_t", name) for name in flags),
        )
        queue = self._make(on, "urQueueCreate", "urQueueRelease", self._context, self._handle(), byref(properties))
        return self._asked("queue", on, queue, CONTEXT="context", DEVICE="device", FLAGS=flags, DEVICE_DEFAULT=on)

    def _buffer(self) -> Asked | None:
        flags = self._loader.number("ur_mem_flags_t", "UR_MEM_FLAG_READ_WRITE")
        buffer = self._make("buffer", "urMemBufferCreate", "urMemRelease", self._context, flags, _BYTES, None)
        return self._asked("mem", "buffer", buffer, CONTEXT="context", SIZE=_BYTES)

    def _allocation(self, kind: str) -> Asked | None:
        on, function = f"{kind}_usm", f"urUSM{kind.title()}Alloc"
        access = "UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_ACCESS"
        if not self._offers(f"USM_{_USM_SUPPORT[kind]}_SUPPORT", access, function, on):
            return None
        device = () if kind == "host" else (self._handle(),)
        pointer = self._make(on, function, "urUSMFree", self._context, *device, None, None, _BYTES)
        # The size may be rounded up, and the host's memory belongs to no one device.
        echoes = {"TYPE": f"UR_USM_TYPE_{kind.upper()}", "BASE_PTR": on} | ({"DEVICE": "device"} if device else {})
        return self._asked("usm_alloc", on, pointer, **echoes)

    def _offers(self, query: str, flag: str, function: str, on: str) -> bool:
        """Whether the device claims the flag. If not, the object is recorded as unsupported."""

        offered = flag in (self._target.value(f"UR_DEVICE_INFO_{query}") or ())
        if not offered:
            self._target.put(CATALOG.rows[function], Answer("unsupported"), on=on)
        return offered

    def _make(self, on: str, function: str, release: str, *arguments: Any) -> int | None:
        def create() -> int:
            made = c_void_p()
            if code := self._loader.functions[function](*arguments, byref(made)):
                name = self._loader.result_name(code)
                if name in _BUSY:
                    raise Busy(f"{function} gives {name}, as another job has the device. Run again when it is free")
                raise DriverError(name)
            if not made.value:
                raise DriverError("a null handle")
            return made.value

        handle = self._target.make(CATALOG.rows[function], create, on=on)
        if handle:
            self._target.handles[handle] = on
            owner = (self._context,) if release == "urUSMFree" else ()
            self._releases.callback(self._loader.functions[release], *owner, handle)
        return handle

    def _asked(self, owner: str, on: str, handle: int | None, **echoes: Value) -> Asked | None:
        if handle is None:
            return None
        made_with = {f"UR_{owner.upper()}_INFO_{name}": value for name, value in echoes.items()}
        if owner == "usm_alloc":
            return Asked(self._device.release, self._target, owner, self._context, on, made_with, (handle,))
        return Asked(self._device.release, self._target, owner, handle, on, made_with)

    def _handle(self) -> c_void_p:
        return c_void_p(self._device.handle)
