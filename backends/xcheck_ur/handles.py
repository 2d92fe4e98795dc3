"""Runs the queries and the error paths of one handle, whatever its kind."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from msgspec import Struct, field

from xcheck.plugin import Target, Value
from xcheck_ur.catalog import CATALOG, FUNCTIONS
from xcheck_ur.loader import Function
from xcheck_ur.release import Release

_NO_SUCH_QUERY = 0x7FFFFFFF  # the FORCE_UINT32 of every enum
_ALWAYS = {
    "UR_DEVICE_INFO_PLATFORM": "platform",
    "UR_DEVICE_INFO_PARENT_DEVICE": "null",
    "UR_PLATFORM_INFO_ADAPTER": "adapter",
}


class Asked(Struct, frozen=True):
    release: Release
    target: Target
    owner: str  # the kind of handle, as in ur_OWNER_info_t
    handle: int
    on: str | None = None
    made_with: Mapping[str, Value] = field(default_factory=dict)
    pointer: tuple[int, ...] = ()  # a USM allocation, which is named behind its context

    def ask(self, names: Iterable[str]) -> None:
        rows, call = self.release.rows(self.owner), self._call(self.handle)
        for name in names:
            expected = True if name.endswith("_REFERENCE_COUNT") else self.made_with.get(name, _ALWAYS.get(name))
            self.release.ask(self.target, rows[name], call, self.on, expected)

    def ask_all(self, *, but: Iterable[str] = ()) -> None:
        self.ask(name for name in self.release.rows(self.owner) if name not in but)

    def try_bad_arguments(self) -> None:
        call, reader = self._call(self.handle), self.target.session.reader
        calls: dict[str, Callable[[], int]] = {
            "invalid_name": lambda: call(_NO_SUCH_QUERY, 8, reader.buffer, None),
        }
        if sound := self._sound_query():
            query, size = sound
            calls["null_handle"] = lambda: self._call(None)(query, size, reader.buffer, None)
            # The spec gives the function for allocations no result for these, so nothing has to check them.
            if not self.pointer:
                calls["zero_size"] = lambda: call(query, 0, reader.buffer, None)
                calls["null_value"] = lambda: call(query, size, None, None)
                calls["null_pointers"] = lambda: call(query, 0, None, None)
        self.target.try_paths(CATALOG.rows[FUNCTIONS[self.owner]], self.release.loader.api, calls, on=self.on)

    def _call(self, handle: int | None) -> Function:
        return partial(self.release.loader.functions[FUNCTIONS[self.owner]], handle, *self.pointer)

    def _sound_query(self) -> tuple[int, int] | None:
        """The id and size of a query that works, so that a fault of its own isn't blamed on the function too."""
        for name, row in self.release.rows(self.owner).items():
            answer = self.target.answers.get(f"{self.on}:{name}" if self.on else name)
            if answer and answer.value is not None and answer.size and row.id is not None:
                return row.id, answer.size
        return None
