"""clinfo --json.

That is often not JSON: errors and addresses go unquoted, keys repeat, and drivers print into it. So the text is
cut at clinfo's own keys, and each value is decoded alone.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from xcheck.plugin import LONGEST_DUMP_VALUE, MOST_DUMP_ITEMS, Row, Value, XcheckError, require_few
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.dumps.answers import ERROR, Versions, number
from xcheck_opencl.dumps.runs import NAME, Listing, Printed, Run
from xcheck_opencl.dumps.transcript import is_versioned
from xcheck_opencl.values import MANY_VERSIONS

SIGN = re.compile(r'"platforms" : \[|"CL_(?:PLATFORM|DEVICE)_\w{1,60}"\s{0,9}:|\{\s{0,9}"platforms": ?\[\]')

_KEY = re.compile(r'"(CL_[A-Z]\w{1,80}|platforms|devices|online|offline)"(\s{0,9}):\s*+')
_ENDS = {"platforms": re.compile(r"[\[}]\s*+\]"), "devices": re.compile(r"\]\s*+\}\s*+\]")}


class _Object(list[tuple[str, Value]]):
    """Its members, in order and with repeated keys."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, strict=False)


class _Document:
    def __init__(self) -> None:
        self.run = Run("clinfo", trimmed=True, has_trailer=True)
        self.begun: list[str] = []
        self._ended: set[str] = set()
        self._record: Printed = {}
        self._offline = False

    def add(self, key: str, text: str, as_written: bool) -> None:
        """`text` is all that lies between this key and the next."""
        if key in _ENDS:
            self.begun.append(key)
        elif key in ("online", "offline"):
            self._offline = key == "offline"
            if not self._offline:
                self.run.listings.append(Listing(None))
        else:
            value, text = _decode(text)
            if (row := CATALOG.find(key)) and row.scope in ("platform", "device"):
                self._record.setdefault(row.name, _printed(row, value, as_written))
                self.run.last = self._record, [row.name]
        section = self.begun[-1] if self.begun else None
        if section and section not in self._ended:
            self._follow(section, text)

    def _follow(self, section: str, punctuation: str) -> None:
        if _ENDS[section].search(punctuation):
            self._ended.add(section)
            self._record = {}
        elif punctuation.rstrip().endswith("{"):
            self._record = {}
            if section == "platforms":
                self.run.platforms.append(self._record)
            elif self.run.listings and not self._offline:
                self.run.listings[-1].devices.append(self._record)

    def finished(self) -> Run:
        run = self.run
        for listing in run.listings:
            listing.devices = [device for device in listing.devices if device]
        run.platforms = [platform for platform in run.platforms if platform]
        if len(run.platforms) >= len(run.listings):  # or else --device chose some, and left the platforms blank
            run.announced = len(run.platforms)
            for platform, listing in zip(run.platforms, run.listings, strict=False):
                listing.name = str(platform.get(NAME, "")) or None
        if self._ended != set(_ENDS) and (self._ended != {"platforms"} or run.platforms or len(self.begun) > 1):
            run.cut, run.announced = "its JSON is not closed", run.announced or 1
        elif not run.platforms and "devices" in self.begun:
            run.announced = None
        return run


def read(text: str) -> list[Run]:
    documents = [_Document()]
    for key, between, as_written in _members(text):
        if key in documents[-1].begun:
            documents.append(_Document())
        documents[-1].add(key, between, as_written)
    return [document.finished() for document in documents if document.begun]


def _members(text: str) -> Iterator[tuple[str, str, bool]]:
    # clinfo prints one line, which a terminal may have wrapped anywhere.
    text = text.replace("\ncl_", " cl_").replace("\n", "")
    keys = list(islice(_KEY.finditer(text), MOST_DUMP_ITEMS + 1))
    require_few(len(keys), "members")
    for key, following in pairwise(chain(keys, [None])):
        assert key
        end = min(following.start() if following else len(text), key.end() + LONGEST_DUMP_VALUE)
        yield key[1], text[key.end() : end], bool(key[2])


def _decode(text: str) -> tuple[Value, str]:
    """The value that the text begins with, or None, and the rest."""
    if error := ERROR.match(text):
        return error[0], text[error.end() :]
    try:
        value, end = _DECODER.raw_decode(text)
    except ValueError:
        return None, text
    except RecursionError as error:
        raise XcheckError("its JSON is nested far too deeply to be clinfo's. Is it the right file?") from error
    # A number that something else goes on from, such as the 0 of 0x10, isn't the value.
    goes_on = type(value) is int and text[end : end + 1].isalnum()
    return (None if goes_on else value), text[end:]


def _printed(row: Row, value: Value, as_written: bool) -> Value:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if not isinstance(value, _Object):
        return value
    if not is_versioned(row.name):
        return _raw(value)
    try:
        members = [(_printed(row, name, as_written), number(_raw(version))) for name, version in value]
    except ValueError:
        return None
    # jq and its like keep only the last of the members that share a name.
    return Versions(members, whole=as_written or row.name not in MANY_VERSIONS or len(members) != 1)


def _raw(value: Value) -> Value:
    """The number that clinfo puts beside its own names for a version or for flags."""
    members = value if isinstance(value, _Object) else ()
    return next((member for name, member in members if name.strip() == "raw"), None)
