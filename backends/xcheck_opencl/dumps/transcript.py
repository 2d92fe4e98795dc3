"""Sorts the lines of a textual form into runs, platforms and devices."""

import re

from xcheck.plugin import Value
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.dumps.runs import NAME, Listing, Printed, Run

_COUNT = re.compile(r"\d{1,9}")
_WRAPPED_LIST = re.compile(r"[\w.;\s]*+")
_ELLIPSES = ("...", "…", "[...]", "(...)", "[snip]")
_LISTS = ("CL_PLATFORM_EXTENSIONS", "CL_DEVICE_EXTENSIONS", "CL_DEVICE_BUILT_IN_KERNELS")
_MOST_CONTINUATIONS = 2000


class Transcript:
    def __init__(self, tool: str, first_of_device: str) -> None:
        self.runs = [Run(tool)]
        self.at_end = False  # the file ends inside the line that is being read
        self._first_of_device = first_of_device
        self._name: str | None = None  # a platform's answer, or the heading of its devices: the next line tells
        self._device: Printed | None = None
        self._passing = False  # over devices that are only mentioned
        self._continuations = 0
        self._may_wrap = False

    @property
    def run(self) -> Run:
        return self.runs[-1]

    @property
    def last_query(self) -> str:
        return next(iter(self.run.last[1]), "")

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
        self._may_wrap = False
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
            self._continuations, self._may_wrap = 0, first in _LISTS

    def last_value(self) -> Value:
        return self.run.last[0].get(self.last_query)

    def extend(self, more: str) -> None:
        """Adds a further line to the last value."""
        self._continuations += 1
        if isinstance(self.last_value(), str) and self._continuations < _MOST_CONTINUATIONS and len(more) < 2000:
            self.run.last[0][self.last_query] += more
            self.run.open_ended = self.at_end

    def other(self, line: str) -> None:
        """A line without a label: a driver's chatter, or the rest of a long list that a terminal wrapped."""
        if line in _ELLIPSES and (self._may_wrap or is_versioned(self.last_query)):
            self.extend(" ...")
        elif self._may_wrap and _WRAPPED_LIST.fullmatch(line) and (_is_of_a_list(line) or self._ends_a_word(line)):
            starts_a_name = line.startswith(("cl_", "cles_")) and ";" not in line
            self.extend(" " * starts_a_name + line)
        else:
            self._may_wrap = False

    def _ends_a_word(self, line: str) -> bool:
        return self._continuations > 0 and line.isalnum() and line == line.lower()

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


def _is_of_a_list(line: str) -> bool:
    """All its words are names with an underscore, but for the first and last, which may be pieces of one."""
    words = line.replace(";", " ").split()
    pieces = len(words) > 1 and not any(word.startswith(("cl_", "__")) for word in words[1:]) and ";" not in line
    return "_" in line and not pieces and all("_" in word or "." in word for word in words[1:-1])
