"""The facts of the specification, as scripts/generate_ur_tables.py wrote them."""

import os

from msgspec import Struct, json


class Query(Struct, frozen=True, array_like=True, gc=False):
    """Dates are the months, as YYYY.MM, in which the specification changed."""

    object: str
    name: str
    type: str
    added: str
    required_from: str | None  # None: optional
    withdrawn: bool
    file: str
    earlier_types: dict[str, str]  # the month of a change -> the type until then
    aliases: tuple[str, ...]

    def type_at(self, level: str) -> str:
        return next((kind for month, kind in self.earlier_types.items() if level < month), self.type)


with open(os.path.join(os.path.dirname(__file__), "data", "queries.jsonl"), "rb") as _file:
    QUERIES = {query.name: query for query in json.Decoder(Query).decode_lines(_file.read())}
