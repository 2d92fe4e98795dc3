"""What the two forms for people share: a label and a value on each line, and flags ticked below a heading."""

import re
from collections.abc import Callable, Mapping

from xcheck.plugin import Labels
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.dumps.answers import ERROR, Ticks
from xcheck_opencl.dumps.labels import query
from xcheck_opencl.dumps.runs import Run
from xcheck_opencl.dumps.transcript import Transcript, is_versioned
from xcheck_opencl.dumps.words import TICKED

Handler = Callable[[Transcript, str], None]

_TICK = re.compile(r"([^:]{1,60}?) ?:? (Yes|No)")
_VERSION_AT_END = re.compile(r"\(\d{1,4}\.\d{1,4}\.\d{1,4}\)$")
_SIZES = query("MAX_WORK_ITEM_SIZES")


def read(text: str, transcript: Transcript, queries: Mapping[str, str], handlers: Mapping[str, Handler]) -> list[Run]:
    labels = Labels({*queries, *handlers})
    for line in transcript.lines(text):
        if _tick(transcript, line):
            continue
        label, value = labels.split(line)
        if label and label in handlers:
            handlers[label](transcript, value)
        elif label:
            is_heading = CATALOG.rows[queries[label]].type.name in TICKED and not ERROR.match(value)
            transcript.add({queries[label]: Ticks() if is_heading else value})
        elif is_versioned(transcript.last_query) and _VERSION_AT_END.search(line[-20:]):
            transcript.extend(f"\n{line}")
    return transcript.runs


def work_item_size(transcript: Transcript, value: str) -> None:
    """AMD's clinfo, and the first releases of the other, give each dimension a line."""
    if transcript.last_query == _SIZES:
        transcript.extend(f" {value}")
    else:
        transcript.add({_SIZES: value})


def _tick(transcript: Transcript, line: str) -> bool:
    ticks = transcript.last_value()
    if not isinstance(ticks, Ticks) or len(line) > 200 or not (found := _TICK.fullmatch(" ".join(line.split()))):
        return False
    bit = TICKED[CATALOG.rows[transcript.last_query].type.name].get(found[1], 0)
    if not bit & ticks.shown:
        ticks.shown |= bit
        if found[2] == "Yes":
            ticks.on |= bit
    return bool(bit)
