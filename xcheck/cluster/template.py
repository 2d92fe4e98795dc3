"""Reads a twin's file without decoding it, by comparing its bytes with those of a file that was decoded."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct, json

from xcheck.cluster.own_values import OwnValues
from xcheck.errors import XcheckError
from xcheck.snapshot.model import Value

# Only what can't be anything but one valid JSON value: text without escapes, and a whole number.
_TEXT, _INTEGER = rb'"[ !#-\[\]-~]{0,4096}"', rb"-?(?:0|[1-9][0-9]{0,17})(?![0-9.eE])"
_PATTERNS = {str: re.compile(_TEXT), int: re.compile(_INTEGER)}
_ENTRY = rb'%s\s*:\s*(?:\{\s*"value"\s*:\s*)?(%s|%s)'
_FIRST_MARKER = 987_654_321_000


class _Hole(Struct, frozen=True):
    before: bytes  # all since the previous hole
    pattern: re.Pattern[bytes]
    place: int


class Template(Struct, frozen=True):
    """A sound file, with holes for its own values.

    Whatever matches it has the same bytes outside the holes and a value of the same type in each. So it is sound too,
    and holds nothing else that the first file didn't.
    """

    holes: list[_Hole]
    end: bytes
    values: Sequence[Value]

    def match(self, data: bytes) -> list[Value] | None:
        """The file's own values, if it fits."""
        position, found = 0, []
        for hole in self.holes:
            if not data.startswith(hole.before, position):
                return None
            value = hole.pattern.match(data, position + len(hole.before))
            if value is None:
                return None
            found.append(value[0])
            position = value.end()
        if len(data) != position + len(self.end) or not data.endswith(self.end):
            return None
        values = list(self.values)
        for hole, value in zip(self.holes, json.decode(b"[%s]" % b",".join(found)), strict=True):
            values[hole.place] = value
        return values


def template_of(data: bytes, own: OwnValues, read: Callable[[bytes], OwnValues]) -> Template | None:
    """The holes are found by a search, and then proved: a marker put into each must be read back in its place."""
    holes, position = [], 0
    for start, end, place in sorted(_spans(data, own)):
        holes.append(_Hole(data[position:start], _PATTERNS[type(own.values[place])], place))
        position = end
    markers = list(own.values)
    for hole in holes:
        markers[hole.place] = type(markers[hole.place])(_FIRST_MARKER + hole.place)
    marked = b"".join(hole.before + json.encode(markers[hole.place]) for hole in holes) + data[position:]
    try:
        return Template(holes, data[position:], own.values) if holes and read(marked).values == markers else None
    except XcheckError:
        return None


def _spans(data: bytes, own: OwnValues) -> Iterator[tuple[int, int, int]]:
    """Where each value seems to stand. One that isn't found gets no hole, so a twin's must be the same."""
    searched: dict[str, int] = {}
    for place, (key, value) in enumerate(zip(own.keys, own.values, strict=True)):
        if type(value) in _PATTERNS:
            entry = re.compile(_ENTRY % (re.escape(json.encode(key)), _TEXT, _INTEGER))
            entries, text = entry.finditer(data, searched.get(key, 0)), json.encode(value)
            found = next((one for one in entries if one[1] == text), None)
            searched[key] = found.end() if found else len(data)
            if found:
                yield *found.span(1), place
