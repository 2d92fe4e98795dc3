"""The objects of one context, and the asking of them."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Protocol, TypeVar

from xcheck.plugin import Answer, Row, Value
from xcheck_opencl.bad_arguments import try_bad_arguments
from xcheck_opencl.catalog import CATALOG, FUNCTIONS
from xcheck_opencl.icd import API, Function
from xcheck_opencl.objects.device import Device, driver_errors


class Object(Protocol):
    @property
    def int_ptr(self) -> int: ...


_Made = TypeVar("_Made", bound=Object)


class Scene:
    """Holds the only lasting reference to each object, as pyopencl releases one when its last reference goes."""

    def __init__(self, device: Device) -> None:
        self.device, self.target = device, device.target
        self._objects: dict[str, Object] = {}
        self._bad_arguments: dict[str, Callable[[], None]] = {}

    def make(self, row: Row, on: str, create: Callable[[], _Made], *, supported: object = True) -> _Made | None:
        if not supported:
            self.target.put(row, Answer("unsupported"), on=on)
            return None
        made = self.target.make(row, driver_errors()(create), on=on)
        if made is not None:
            self._objects[on] = made
            self.target.handles[made.int_ptr] = on
        return made

    def address(self, on: str) -> int:
        return self._objects[on].int_ptr

    def function(self, scope: str, on: str, *before_name: int) -> Function:
        """The scope's query function, as if it took the handle and then the name."""
        call = self.device.calls.function(FUNCTIONS[scope][0], self.address(on))
        return lambda handle, *rest: call(handle, *before_name, *rest)

    def ask_all(
        self, scope: str, on: str, echoes: Mapping[str, Value], *before_name: int, but: Collection[str] = ()
    ) -> None:
        """Asks each query of the scope. `echoes` has the answers that follow from how the object was made."""
        queries = {row.name: echoes.get(row.name) for row in CATALOG.in_scope(scope) if row.name not in but}
        self.ask(scope, on, queries, self.function(scope, on, *before_name))

    def ask(
        self, scope: str, on: str, echoes: Mapping[str, Value], function: Function | None = None, part: str = ""
    ) -> None:
        """Asks just these queries. `part` names what answers, if that is less than the whole object."""
        get_info, handle, name = function or self.function(scope, on), self.address(on), part or on
        for query, expected in echoes.items():
            self.target.ask(CATALOG.rows[query], API, partial(get_info, handle), on=name, expected=expected)
        rows = [CATALOG.rows[query] for query in echoes]
        self._bad_arguments.setdefault(
            scope, partial(try_bad_arguments, self.target, scope, get_info, handle, rows, name)
        )

    def try_bad_arguments(self) -> None:
        for attempt in self._bad_arguments.values():
            attempt()

    def release(self) -> None:
        while self._objects:
            self._objects.popitem()
