"""What the importers of other tools' output share. See docs/dumps.md."""

import re
from collections.abc import Iterable, Iterator

from xcheck.catalog.schema import Worse
from xcheck.catalog.table import Row, worse_of
from xcheck.errors import XcheckError
from xcheck.snapshot.model import Answer, Driver, Record, Snapshot

MOST_DUMP_ITEMS = 300_000  # lines, members or elements; a machine with 16 GPUs has a few ten thousand
LONGEST_DUMP_VALUE = 1 << 18

_COLOUR = r"\x1b\[[0-9;?]{0,30}[A-Za-z]"
_BLOCK_MARK = r"</?(?:pre|code)\b[^<>\n]{0,200}>|<br ?/?>|\[/?(?:code|CODE)\]|```"
_MARGIN = r"(?m)^(?:\d{4}-\d\d-\d\dT[\d:.]{8,18}Z |(?:[^\S\n]*+(?:>|&gt;))++|#(?= ))"
_ESCAPES = {"&nbsp;": " ", "&lt;": "<", "&gt;": ">", "&quot;": '"', "\\_": "_"}


def as_printed(text: str) -> str:
    """Without what a terminal, a forum or a CI log puts around a tool's lines."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").replace("\xa0", " ")
    require_few(text.count("\n"), "lines")
    return re.sub(_BLOCK_MARK, "\n", re.sub(_MARGIN, "", re.sub(_COLOUR, "", text)))


def require_few(number: int, what: str) -> None:
    if number > MOST_DUMP_ITEMS:
        raise XcheckError(f"it has more than {MOST_DUMP_ITEMS:,} {what}. Keep only the tool's output in it")


def dump_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line that isn't blank, and whether the text ends before the line does."""
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    require_few(text.count("\n"), "lines")
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if len(line) <= LONGEST_DUMP_VALUE and line.strip():
            yield line, number == len(lines)


class Labels:
    """Splits lines into a known label and a value. Columns can't be trusted: web pages collapse their spaces."""

    def __init__(self, labels: Iterable[str]) -> None:
        spelled = (r"\s++".join(map(re.escape, label.split())) for label in sorted(labels, key=len, reverse=True))
        self._pattern = re.compile(rf"({'|'.join(spelled)})(?:\s++|$|(?<=:))")

    def split(self, line: str) -> tuple[str | None, str]:
        found = self._pattern.match(line)
        return (" ".join(found[1].split()), line[found.end() :]) if found else (None, line)


def store(record: Record, row: Row, answer: Answer) -> None:
    """Keeps an answer where, and as far as, a probe would."""
    worse = worse_of(row)
    if worse is Worse.VOLATILE and answer.status == "answered":
        answer = Answer()
    (record.identity if worse is Worse.IDENTITY else record.answers)[row.name] = answer


def partial_message(driver: Driver, whose: str = "The") -> str:
    if driver.cut_short:
        return f"{whose} output of {driver.origin} is cut off: {driver.cut_short}. Save all of it, and try again."
    return f"{whose} output of {driver.origin} is an excerpt, or is cut off: {driver.excerpt}."


def several_runs(snapshot: Snapshot) -> str | None:
    """'2 runs of TOOL', if a file holds more than one for a backend."""
    last = max(snapshot.drivers, key=lambda driver: driver.run, default=None)
    if last is None or last.run <= 1:
        return None
    tools = dict.fromkeys(driver.origin for driver in snapshot.drivers if driver.backend == last.backend)
    return f"{'two' if last.run == 2 else last.run} runs of {' and '.join(tools)}"
