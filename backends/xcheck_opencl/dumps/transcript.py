"""Sorts the lines of a textual form into runs, platforms and devices."""

import re
from collections.abc import Iterator

from xcheck.plugin import Value, dump_lines
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.dumps.runs import NAME, Listing, Printed, Run

_COUNT = re.compile(r"\d{1,9}")
_LIST_CHARACTERS = re.compile(r"(?:[\w.;\s]|:(?=0|$))*+")
_PREFIXES = ("cl_", "cles_", "__opencl_")
_MEMBER = re.compile(f"^(?:{'|'.join(_PREFIXES)})|;|:0")
_ELLIPSES = ("...", "…", "[...]", "(...)", "[snip]")
_KERNELS = "CL_DEVICE_BUILT_IN_KERNELS"
_LISTS = ("CL_PLATFORM_EXTENSIONS", "CL_DEVICE_EXTENSIONS", _KERNELS)
_LONGEST_JOINED = 1 << 16


class Transcript:
    def __init__(self, tool: str, first_of_device: str) -> None:
        self.runs = [Run(tool)]
        self.at_end = False  # the file ends inside the line that is being read
        self._first_of_device = first_of_device
        self._name: str | None = None  # a platform's answer, or the heading of its devices: the next line tells
        self._device: Printed | None = None
        self._passing = False  # over devices that are only mentioned
        self._may_wrap = False

    @property
    def run(self) -> Run:
        return self.runs[-1]

    @property
    def last_query(self) -> str:
        return next(iter(self.run.last[1]), "")

    def lines(self, text: str) -> Iterator[str]:
        """The lines that aren't just the rest of the one before."""
        lines = list(dump_lines(text))
        width = max((len(line) for line, _ in lines if "|" not in line), default=0)  # flags are joined already
        previous = "\n"
        for line, self.at_end in lines:
            # A terminal breaks a line at its width, even inside a word.
            inside_a_word = len(previous) == width and not (previous[-1].isspace() or line[0].isspace())
            if not self._continues(line.strip(), "" if inside_a_word else " "):
                yield line.strip()
            previous = line

    def count_platforms(self, text: str) -> None:
        if _COUNT.fullmatch(text):
            self._begin_run(int(text))

    def count_devices(self, text: str) -> None:
        if _COUNT.fullmatch(text) and not self.at_end:
            self._passing = False
            self._begin_listing(int(text))
        elif text == "0":
            self._begin_listing(0)

    def pass_devices(self) -> None:
        """Offline devices, or the trailer, which repeats names."""
        self._passing, self._device = True, None
        self.run.last = {}, []

    def end_run(self) -> None:
        self.pass_devices()
        self.run.has_trailer = True

    def add(self, printed: Printed) -> None:
        """One line's values, all of one scope."""
        if NAME in printed:
            self._name = printed[NAME]
            return
        first = next(iter(printed), None)
        record = None if first is None else self._record_for(first)
        if record is not None:
            # A label can come again, with another meaning, inside a later value.
            fresh = [query for query in printed if query not in record]
            record.update({query: printed[query] for query in fresh})
            self.run.last, self.run.open_ended = (record, fresh), self.at_end
            self._may_wrap = first in _LISTS or is_versioned(self.last_query)

    def last_value(self) -> Value:
        return self.run.last[0].get(self.last_query)

    def extend(self, more: str) -> None:
        """Adds a further line to the last value."""
        if isinstance(value := self.last_value(), str):
            too_long = len(value) + len(more) > _LONGEST_JOINED
            self.run.last[0][self.last_query] = None if too_long else value + more
            self.run.open_ended = self.at_end

    def _continues(self, line: str, joint: str) -> bool:
        """Takes the rest of a long list that was wrapped, or the mark of somebody having shortened it."""
        value = self.last_value()
        if line in _ELLIPSES and (self._may_wrap or is_versioned(self.last_query)):
            self.extend(" ...")
        elif not (self._may_wrap and isinstance(value, str) and _is_of_a_list(line, inside_a_word=not joint)):
            self._may_wrap = False
            return False
        elif self.last_query == _KERNELS:
            self.extend(line)
        else:
            begins_a_name = line.startswith(_PREFIXES) and not value.endswith(("open", "cl_po"))
            self.extend((" " if begins_a_name else joint) + line)
        return True

    def _begin_run(self, announced: int | None) -> None:
        self.runs.append(Run(self.run.tool, announced))
        self._device, self._passing = None, False

    def _begin_listing(self, announced: int | None) -> None:
        self.run.listings.append(Listing(self._name, announced))
        self._name = self._device = None

    def _record_for(self, query: str) -> Printed | None:
        if CATALOG.rows[query].scope == "platform":
            if self.run.listings or self.run.has_trailer:
                self._begin_run(None)
            if self._name is not None:
                self._platform_without(NAME)[NAME], self._name = self._name, None
            return self._platform_without(query)
        if query == self._first_of_device and not self._passing:
            if self._name is not None or not self.run.listings:
                self._begin_listing(None)
            self._device = {}
            self.run.listings[-1].devices.append(self._device)
        return self._device

    def _platform_without(self, query: str) -> Printed:
        if not self.run.platforms or query in self.run.platforms[-1]:
            self.run.platforms.append({})
        return self.run.platforms[-1]


def is_versioned(query: str) -> bool:
    return query in CATALOG.rows and CATALOG.rows[query].type.name == "cl_name_version[]"


def _is_of_a_list(line: str, *, inside_a_word: bool) -> bool:
    """As opposed to a labelled line, or a driver's chatter. The first and last words may be pieces of members."""
    if not _LIST_CHARACTERS.fullmatch(line):
        return False
    first, *others = line.split()
    is_piece = inside_a_word and first == first.lower()
    return (is_piece or bool(_MEMBER.search(first))) and all(map(_MEMBER.search, others[:-1]))
