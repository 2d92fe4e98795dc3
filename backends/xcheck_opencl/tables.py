"""The facts of Khronos' registry and specification, as scripts/generate_opencl_tables.py wrote them."""

import os
from typing import TypeVar

from msgspec import Struct, json

_Line = TypeVar("_Line")


class Query(Struct, frozen=True, array_like=True, gc=False):
    scope: str
    name: str
    id: int
    type: str
    since: str | None
    deprecated: str | None  # the version that deprecates its last spelling
    extensions: dict[str, str | None]  # each with the revision that brought the query, if not the first
    aliases: tuple[str, ...]
    source: str  # empty for a query that only drivers' sources document


class IntegerType(Struct, frozen=True, array_like=True, gc=False):
    name: str
    base: str
    is_bit_field: bool
    constants: dict[str, int]  # of several names for one number, the current one is first


def _read(name: str, line: type[_Line]) -> list[_Line]:
    with open(os.path.join(os.path.dirname(__file__), "data", name), "rb") as file:
        return json.Decoder(line).decode_lines(file.read())


QUERIES = {query.name: query for query in _read("queries.jsonl", Query)}
INTEGER_TYPES = {kind.name: kind for kind in _read("types.jsonl", IntegerType)}
ERRORS = dict(_read("errors.jsonl", tuple[int, str]))
DEPENDENCIES = dict(_read("dependencies.jsonl", tuple[str, list[str]]))


def error_name(code: int) -> str:
    return ERRORS.get(code) or str(code)
