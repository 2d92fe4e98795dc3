"""Unified Runtime's catalog: the generated facts, joined with what each change means."""

import re
from typing import Literal

from xcheck.plugin import Catalog, Row, Standing, Subject, Text, ValueType, Worse
from xcheck_ur.changes import FOLLOWS, UNITS, worse_for
from xcheck_ur.properties import DERIVED, PROPERTY_OF, SCALES
from xcheck_ur.tables import QUERIES, Query
from xcheck_ur.values import type_of

FUNCTIONS = {
    "adapter": "urAdapterGetInfo",
    "platform": "urPlatformGetInfo",
    "device": "urDeviceGetInfo",
    "context": "urContextGetInfo",
    "queue": "urQueueGetInfo",
    "mem": "urMemGetInfo",
    "usm_alloc": "urUSMGetMemAllocInfo",
}
"""The kind of handle -> its query function."""

NOT_IN_RELEASE = "not in this release"
LEVEL = Row(
    "UR_API_LEVEL",
    type=Text("year.month"),
    worse=Worse.OLDER_API,
    meaning="Not a query: the month in which the specification gained the newest device query that the loader names.",
)

_SCOPES = {"adapter": "platform", "mem": "buffer", "usm_alloc": "usm_allocation"}
_MAKERS = {
    "urContextCreate": "context",
    "urQueueCreate": "queue",
    "urMemBufferCreate": "buffer",
    **{f"urUSM{kind}Alloc": "usm_allocation" for kind in ("Host", "Device", "Shared")},
}
_RESULTS = {
    "short_buffer": "UR_RESULT_ERROR_INVALID_SIZE",
    "zero_size": "UR_RESULT_ERROR_INVALID_SIZE",
    "null_value": "UR_RESULT_ERROR_INVALID_NULL_POINTER",
    "null_pointers": "UR_RESULT_ERROR_INVALID_NULL_POINTER",
    "null_handle": "UR_RESULT_ERROR_INVALID_NULL_HANDLE",
    "invalid_name": "UR_RESULT_ERROR_INVALID_ENUMERATION",
}
_AT_DEPTH_DEVICE = re.compile("UR_(ADAPTER|PLATFORM|DEVICE)_INFO_")
_NEWEST = max(query.added for query in QUERIES.values())


class UrCatalog(Catalog):
    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        query = QUERIES.get(row.name)
        if not query or not query.required_from or _lacks(subject, key) or row.name.endswith("_EXP"):
            return Standing.OPTIONAL
        return Standing.REQUIRED if _level(subject) >= query.required_from else Standing.OPTIONAL

    def declared_type(self, subject: Subject, row: Row) -> ValueType:
        query = QUERIES.get(row.name)
        return type_of(row.name, query.type_at(_level(subject))) if query and query.earlier_types else row.type

    def withdrawn(self, subject: Subject, key: str, row: Row) -> bool:
        # A release that lacks a query, but has a later one, is past it. The table needn't know that yet.
        query = QUERIES.get(row.name)
        return _lacks(subject, key) and (not query or query.withdrawn or query.added < _level(subject))

    def enablers(self, subject: Subject, row: Row) -> tuple[str, ...]:
        # A query that the release has, and the adapter refuses, is a loss of its own.
        answers = (answer for key, answer in subject.answers.items() if key.endswith(row.name))
        return () if any(answer.code for answer in answers) else (LEVEL.name,)

    def first_depth(self, platform: Subject) -> Literal["device", "objects"]:
        return "objects" if platform.value("UR_ADAPTER_INFO_BACKEND") == "UR_BACKEND_CUDA" else "device"

    def error_codes(self, row: Row, path: str) -> tuple[str, ...]:
        if path == "short_buffer" and row.scope == "usm_allocation":
            return ()  # the spec defines none
        return (_RESULTS[path],) if path in _RESULTS else ()

    def sweeps(self, row: Row) -> bool:
        return row.name not in self.rows and _AT_DEPTH_DEVICE.match(row.name) is not None


def _level(subject: Subject) -> str:
    levels = (one.value(LEVEL.name) for one in (subject, *subject.devices))
    return next(filter(None, levels), _NEWEST)


def _lacks(subject: Subject, key: str) -> bool:
    answer = subject.answers.get(key)
    return answer is None or answer.detail == NOT_IN_RELEASE


def _source(file: str) -> str:
    return f"Unified Runtime specification, scripts/core/{file}"


def _row(query: Query) -> Row:
    name, kind = query.name, type_of(query.name, query.type)
    schema_property = PROPERTY_OF.get(name)
    return Row(
        name,
        type=kind,
        scope=_SCOPES.get(query.object, query.object),
        worse=None if schema_property else worse_for(query, kind),
        property=schema_property,
        scale=SCALES.get(name, 1),
        unit=UNITS.get(name, ""),
        follows=FOLLOWS.get(name, ()),
        aliases=query.aliases,
        meaning="The specification has withdrawn this query." if query.withdrawn else "",
        source=_source(query.file),
    )


def _function_row(owner: str, name: str) -> Row:
    file = next(query.file for query in QUERIES.values() if query.object == owner)
    meaning = "How this query function treats bad arguments, behind the loader's validation layer."
    return Row(name, scope=_SCOPES.get(owner, owner), kind="function", meaning=meaning, source=_source(file))


CATALOG = UrCatalog(
    [
        LEVEL,
        *map(_row, QUERIES.values()),
        *(_function_row(owner, name) for owner, name in FUNCTIONS.items()),
        *(
            Row(name, scope=scope, kind="make", follows=FOLLOWS.get(name, ()), meaning="Makes an object to ask.")
            for name, scope in _MAKERS.items()
        ),
    ],
    DERIVED,
)
