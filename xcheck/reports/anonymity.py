"""Takes what identifies a machine or a user out of a report's text."""

import re
from collections.abc import Callable
from functools import partial

from xcheck.result import Result

_HOME = re.compile(r"(?<![\w/])/home/[^/\s]+(?=/)")
_UUID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", re.IGNORECASE)

Hide = Callable[[str], str]


def hider(result: Result) -> Hide:
    return partial(_anonymous, _host_files(result))


def _host_files(result: Result) -> re.Pattern[str] | None:
    """Baselines and saved snapshots are named after their host."""
    hosts = [re.escape(side.host) for side in (result.snapshot, result.baseline) if side and side.host]
    return re.compile(rf"(?<![\w.-])(?:{'|'.join(hosts)})(?=(?:-\d{{8}}T\w+)?\.json\b)") if hosts else None


def _anonymous(host_files: re.Pattern[str] | None, words: str) -> str:
    words = _UUID.sub("UUID", _HOME.sub("~", words))
    return host_files.sub("HOSTNAME", words) if host_files else words
