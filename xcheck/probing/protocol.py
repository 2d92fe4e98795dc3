"""The query protocol: ask for the size, then read, and watch what the driver really does."""

import ctypes
import mmap
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

from msgspec import Struct

from xcheck.catalog.types import Handles, Text, ValueType
from xcheck.snapshot.model import Answer

SizedCall: TypeAlias = Callable[[int, int, int | None, int | None], int]
"""(query id, buffer size, buffer address, address for the size) -> the API's result; 0 is success."""

FixedCall: TypeAlias = Callable[[int], int]
"""(buffer address) -> the API's result."""

Guard: TypeAlias = Callable[[str], str | None]
"""Announces the next call. If that call killed an earlier worker, says how, and it is not made."""

MAX_ANSWER_BYTES = 16 << 20
ACCEPTED = "accepted"
SHORT_BUFFER = "short_buffer"
NULL_SIZE = "null_size_pointer"

_MARGIN = 1 << 20  # an overrun up to this size lands in our own memory and is measured
_GUARD = 128
_FILLS = (b"\xa5", b"\x5a")  # a byte that keeps both was never written
_UNSET_SIZE = 0xA5A5A5A5A5A5A5A5 % 2 ** (8 * ctypes.sizeof(ctypes.c_size_t))


class Api(Struct, frozen=True):
    """What the protocol needs to know about an API's results."""

    code_name: Callable[[int], str]
    unsupported: Collection[int]  # the results that mean "I don't know this query"
    short_buffer: bool = True  # its spec says what a buffer that is too small gives

    def refusal(self, code: int, step: str | None = None, size: int | None = None) -> Answer:
        unknown = step is None and code in self.unsupported
        return Answer("unsupported" if unknown else "failed", code=self.code_name(code), step=step, size=size)

    def outcome(self, code: int) -> str:
        return self.code_name(code) if code else ACCEPTED


class Reader:
    """Runs the protocol, in one buffer that has guard bytes on both sides."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 2 * _MARGIN + MAX_ANSWER_BYTES, flags=mmap.MAP_PRIVATE)
        self.buffer = ctypes.addressof(ctypes.c_char.from_buffer(self._memory)) + _MARGIN
        self._size = ctypes.c_size_t()
        self.size_pointer = ctypes.addressof(self._size)

    def sized(self, api: Api, call: SizedCall, query: int, kind: ValueType, handles: Handles, guard: Guard) -> Answer:
        self._size.value = _UNSET_SIZE
        if code := call(query, 0, None, self.size_pointer):
            return api.refusal(code)
        size = self._size.value
        if size == _UNSET_SIZE and kind.size:
            # Programs that know the type never ask for its size, so the value still counts.
            guard("read")
            blind = self.fixed(
                api, lambda address: call(query, kind.size or 0, address, None), kind, kind.size, handles
            )
            return Answer(value=blind.value if blind.written is None else None, size_set=False)
        if size == _UNSET_SIZE:
            return Answer(size_set=False)
        if size > MAX_ANSWER_BYTES:
            return Answer(size=size)

        paths: dict[str, str] = {}
        if size == 0:
            # An empty array. Drivers may refuse a buffer for it, so only a crash counts.
            if fatal := guard(NULL_SIZE):
                paths[NULL_SIZE] = fatal
            else:
                call(query, _GUARD, self.buffer, None)
            return Answer(value=None if kind.size else kind.decode(b"", handles), size=0, paths=paths)

        def read(address: int) -> int:
            return call(query, size, address, self.size_pointer)

        def read_without_size(address: int) -> int:
            return call(query, size, address, None)

        guard("read")
        code, first, overrun = self._read(read, size, _FILLS[0])
        if code:
            return api.refusal(code, "read", size)
        read_size = self._size.value

        fatal = guard(NULL_SIZE)
        code, second, second_overrun = self._read(read if fatal else read_without_size, size, _FILLS[1])
        if fatal or code:
            paths[NULL_SIZE] = fatal or api.code_name(code)
        if code:
            _, second, second_overrun = self._read(read, size, _FILLS[1])

        def read_short(room: int) -> tuple[int, bytes, int]:
            return self._read(lambda address: call(query, room, address, self.size_pointer), room, _FILLS[0])

        short_overrun = 0
        if api.short_buffer and size > 1:  # a size of 0 is another error path
            if not (outcome := guard(SHORT_BUFFER)):
                code, _, short_overrun = read_short(size - 1)
                outcome = api.outcome(code)
                if short_overrun and kind.stride < size:
                    # It ignores the buffer's size. Room for one element shows how far that can go.
                    short_overrun = max(short_overrun, read_short(kind.stride)[2])
            paths[SHORT_BUFFER] = outcome
        overrun = max(overrun, second_overrun, short_overrun)
        read_again = None if read_size == size else read_size
        return _answer(kind, first, second, handles, size=size, read_size=read_again, overrun=overrun, paths=paths)

    def fixed(self, api: Api, call: FixedCall, kind: ValueType, capacity: int, handles: Handles) -> Answer:
        """For an API that reports no size: the buffer has the declared one, or room for a string."""
        code, first, overrun = self._read(call, capacity, _FILLS[0])
        if code:
            return api.refusal(code)
        code, second, second_overrun = self._read(call, capacity, _FILLS[1])
        if code:
            return api.refusal(code, "read")
        if kind.size is None and (end := first.find(b"\0") + 1):
            first, second = first[:end], second[:end]
        return _answer(kind, first, second, handles, overrun=max(overrun, second_overrun))

    def _read(self, call: FixedCall, size: int, fill: bytes) -> tuple[int, bytes, int]:
        """The result, the buffer, and how many bytes were written outside it."""
        memory, end, guard = self._memory, _MARGIN + size, fill * _GUARD
        memory[_MARGIN - _GUARD : end + _GUARD] = fill * (size + 2 * _GUARD)
        code = call(self.buffer)
        data = memory[_MARGIN:end]
        if memory[end : end + _GUARD] == guard == memory[_MARGIN - _GUARD : _MARGIN]:
            return code, data, 0
        # Filling the margins for every query would be slow, so the call is repeated to measure.
        before = len(memory[_MARGIN - _GUARD : _MARGIN].lstrip(fill))
        after = len(memory[end : end + _GUARD].rstrip(fill))
        memory[end : end + _MARGIN] = fill * _MARGIN
        call(self.buffer)
        return code, data, before + max(after, len(memory[end : end + _MARGIN].rstrip(fill)))


def _answer(kind: ValueType, first: bytes, second: bytes, handles: Handles, **facts: Any) -> Answer:
    """Decodes the bytes that the driver wrote, counting the others as zero."""
    data, written = first, len(first)
    if first != second:
        kept = [pair == (_FILLS[0][0], _FILLS[1][0]) for pair in zip(first, second, strict=True)]
        data = bytes(0 if untouched else byte for byte, untouched in zip(first, kept, strict=True))
        # Holes are padding, in a struct or behind a name. Only an unwritten end is too little.
        written = len(bytes(kept).rstrip(b"\1"))
        if written < len(first):
            facts["written"] = written
    if isinstance(kind, Text):
        length = data.find(b"\0", 0, written)
        facts |= {"padding": written - length - 1} if length >= 0 else {"terminated": False}
    value = kind.decode(data, handles) if written else None
    if value is None and written:
        facts["raw"] = data[:64].hex()
    return Answer(value=value, **facts)
