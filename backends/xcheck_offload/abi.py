"""Learns a library's ABI from the library itself.

Query ids, constants and parameter lists move between releases, and the library has no function that names
them. But with OFFLOAD_TRACE it prints each call by name, even one that it refuses for a null handle. Tracing
is fixed at olInit and would change what the real queries do, so a child process does the learning.
"""

import ctypes
import mmap
import os
import re
from collections.abc import Iterator
from itertools import count, islice

from msgspec import Struct, json

from xcheck.plugin import CannotProbe, memory_file
from xcheck_offload import VENDORS
from xcheck_offload.tables import MAKERS, SCOPES, TABLES, scope_of

_MOST_PARAMETERS, _MOST_NAMES = 8, 1024
_PARAMETER = re.compile(r"[( ]\.(\w+) = ")
_QUERY = re.compile(r"\.PropName = (OL_\w+)")
_CONSTANT = re.compile(r"\.PropValue = \w+ \((OL_\w+)\)")
_RESULT = re.compile(r"-> (OL_\w+)")


class Abi(Struct, frozen=True):
    parameters: dict[str, list[str]]  # of each function that the library has and that xcheck calls
    ids: dict[str, int]  # of each query that the library has
    enums: dict[str, dict[int, str]]
    errors: list[str]


class Error(ctypes.Structure):
    _fields_ = (("code", ctypes.c_uint32), ("details", ctypes.c_char_p))


def call(library: ctypes.CDLL, name: str, *arguments: int | None) -> Error | None:
    """Every parameter of the API is an integer or a pointer, so each is passed as one word."""
    function = getattr(library, name)
    function.restype = ctypes.c_void_p
    address = function(*map(ctypes.c_void_p, arguments))
    return Error.from_address(address) if address else None


def refusal(reason: str) -> CannotProbe:
    return CannotProbe(
        f"its ABI can't be identified, as {reason}. Upgrade xcheck, or leave this library out with --backend"
    )


class Learning:
    """The child process. Start it before olInit."""

    def __init__(self, library: ctypes.CDLL, path: str) -> None:
        self._result = memory_file()
        self._child = os.fork()
        if not self._child:
            try:
                os.write(self._result, json.encode(_learn(library, path)))
            finally:
                os._exit(0)

    def finish(self) -> Abi:
        os.waitpid(self._child, 0)
        written = os.pread(self._result, os.fstat(self._result).st_size, 0)
        learnt: Abi | str = json.decode(written or b'"it crashes when it traces a call"', type=Abi | str)
        if isinstance(learnt, str):
            raise refusal(learnt)
        return learnt


def _learn(library: ctypes.CDLL, path: str) -> Abi | str:
    """The ABI, or why there is none."""
    tracer = _Tracer(library)
    releasers = (pair[0] for pair in MAKERS.values() if pair)
    readers = (function + suffix for function, _ in SCOPES.values() for suffix in ("", "Size"))
    names = [name for name in (*readers, *MAKERS, *releasers, "olSyncQueue") if hasattr(library, name)]
    tracer.parameters = {name: _PARAMETER.findall(tracer.trace(name)) for name in names}
    if silent := next((name for name in names if not tracer.parameters[name]), None):
        return f"OFFLOAD_TRACE doesn't show the parameters of {silent}"

    ids = {query: number for scope in SCOPES for number, query in enumerate(tracer.queries(scope))}
    if missing := {"OL_DEVICE_INFO_PLATFORM", "OL_PLATFORM_INFO_BACKEND"} - ids.keys():
        return f"it names no query {min(missing)}"
    typed = {TABLES.queries[query]: query for query in ids if TABLES.queries.get(query) in TABLES.enums}
    enums = {kind: dict(enumerate(tracer.constants(query, ids[query]))) for kind, query in typed.items()}
    if unnamed := next((kind for kind, members in enums.items() if not members), None):
        return f"OFFLOAD_TRACE doesn't show the constants of {unnamed}"

    errors = _errors(path)
    for name, code in tracer.errors.items():
        if errors[code : code + 1] != [name]:
            return f"it gives {name} the code {code}, which no known release does"
    return Abi(tracer.parameters, ids, enums, errors)


def _errors(path: str) -> list[str]:
    """Only an error that happens is traced, but the library holds the name of each one that it has."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        return [name for name in TABLES.errors if name not in TABLES.later_errors or data.find(name.encode()) >= 0]


class _Tracer:
    def __init__(self, library: ctypes.CDLL) -> None:
        self._library, self._log, self._position = library, memory_file(), 0
        self.parameters: dict[str, list[str]] = {}
        self.errors: dict[str, int] = {}  # those met on the way
        os.dup2(self._log, 2)
        os.environ.update({vendor.variable: vendor.nobody for vendor in VENDORS.values()}, OFFLOAD_TRACE="1")
        self.trace("olInit")

    def trace(self, function: str, **given: int) -> str:
        """What the library prints for a call whose other arguments are null."""
        arguments = [given.get(name, 0) for name in self.parameters.get(function, [""] * _MOST_PARAMETERS)]
        error = call(self._library, function, *arguments)
        printed = os.pread(self._log, 1 << 16, self._position)
        self._position += len(printed)
        text = printed.decode(errors="replace")
        if error and (result := _RESULT.search(text)):
            self.errors[result[1]] = error.code
        return text

    def queries(self, scope: str) -> Iterator[str]:
        function = SCOPES[scope][0] + "Size"
        if function in self.parameters:
            yield from _named(_QUERY, (self.trace(function, PropName=number) for number in count()))

    def constants(self, query: str, query_id: int) -> Iterator[str]:
        function, value = SCOPES[scope_of(query)][0], ctypes.c_uint32()
        given = {"PropName": query_id, "PropSize": ctypes.sizeof(value), "PropValue": ctypes.addressof(value)}

        def trace(number: int) -> str:
            value.value = number
            return self.trace(function, **given)

        return _named(_CONSTANT, map(trace, count()))


def _named(pattern: re.Pattern[str], traces: Iterator[str]) -> Iterator[str]:
    """An enum has no gaps, so it ends at the first number without a name."""
    for text in islice(traces, _MOST_NAMES):
        if not (found := pattern.search(text)):
            return
        yield found[1]
