"""What one loader's release has of the API: its queries, with their ids and types."""

from functools import cache

from msgspec.structs import replace

from xcheck.plugin import Answer, Row, SizedCall, Target, Value
from xcheck_ur.catalog import CATALOG, NOT_IN_RELEASE
from xcheck_ur.loader import Loader
from xcheck_ur.tables import QUERIES, Query
from xcheck_ur.values import Undeclared, type_of


class Release:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        self.rows = cache(self._rows)
        loader.number("ur_device_info_t", "UR_DEVICE_INFO_NAME")  # without it, the printer can't be believed
        self.level = max(QUERIES[name].added for name in self._ids("device") if name in QUERIES)

    def ask(self, target: Target, row: Row, call: SizedCall, on: str | None = None, expected: Value = None) -> None:
        if row.id is None:
            target.put(row, Answer("unsupported", detail=NOT_IN_RELEASE), on=on)
        else:
            target.ask(row, self.loader.api, call, on=on, expected=expected)

    def _rows(self, owner: str) -> dict[str, Row]:
        """The table's queries, with no id where this release lacks one, and then those that only it has."""
        ids = self._ids(owner)
        known = {name: self._row(query, ids.get(name)) for name, query in QUERIES.items() if query.object == owner}
        return known | {name: Row(name, number, Undeclared()) for name, number in ids.items() if name not in known}

    def _ids(self, owner: str) -> dict[str, int]:
        printed = self.loader.constants(f"ur_{owner}_info_t")
        return {row.name if (row := CATALOG.find(name)) else name: number for number, name in printed.items()}

    def _row(self, query: Query, number: int | None) -> Row:
        def constants(enum: str) -> dict[int, str]:
            # The month of a release is too rough to say which of an enum's names it has.
            names = (enum, query.type, *query.earlier_types.values())
            return self.loader.constants(next(filter(self.loader.can_print, names), enum))

        row = CATALOG.rows[query.name]
        if number is None:
            return row
        return replace(row, id=number, type=type_of(query.name, query.type_at(self.level), constants))
