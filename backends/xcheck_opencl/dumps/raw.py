"""clinfo --raw."""

import re

from xcheck.plugin import Flags, Row, Value
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.dumps.answers import ERROR, Ticks, bit_field
from xcheck_opencl.dumps.runs import Run
from xcheck_opencl.dumps.transcript import Transcript

SIGN = re.compile(r"#PLATFORMS|CL_PLATFORM_VENDOR\s|CL_DEVICE_VENDOR_ID\s")

_LINE = re.compile(r"(?:\[[^\]]{1,80}\]\s*+)?(CL_\w{1,80}|#[A-Z]{7,10})(?:\s++(.*)|$)")
_WRAPPED_FLAGS = re.compile(r"^\[[^\n|]*+\|.*+(?:\n[A-Z\d_| ]++$)++", re.MULTILINE)
_FLOAT_ATOMICS = ("CL_GLOBAL_FP_ATOMIC_LOAD_STORE", "CL_GLOBAL_FP_ATOMIC_ADD", "CL_GLOBAL_FP_ATOMIC_MIN_MAX")
# Of these sets, some or all versions print only the first few flags.
_BITS_SHOWN = {
    "CL_DEVICE_HALF_FP_CONFIG": 7,
    "CL_DEVICE_DOUBLE_FP_CONFIG": 7,
    "CL_DEVICE_SINGLE_FP_CONFIG": 8,
    "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES": 2,
    "CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES": 2,
}


def read(text: str) -> list[Run]:
    transcript = Transcript("clinfo", "CL_DEVICE_NAME")
    for line in transcript.lines(_WRAPPED_FLAGS.sub(lambda lines: lines[0].replace("\n", ""), text)):
        found = _LINE.match(line)
        name, value = found.groups("") if found else ("", "")
        if name == "#PLATFORMS":
            transcript.count_platforms(value)
        elif name == "#DEVICES":
            transcript.count_devices(value)
        elif name == "#OFFDEVICES":
            transcript.pass_devices()
        elif name.startswith("CL_ICDL_"):
            transcript.end_run()
        elif (row := CATALOG.find(name)) and row.scope in ("platform", "device"):
            printed = _printed(row, value)
            transcript.add({row.name: None if _may_be_stale(transcript, row, printed) else printed})
    return transcript.runs


def _may_be_stale(transcript: Transcript, row: Row, printed: Value) -> bool:
    """For no flags at all, clinfo 2.1 and older repeat the line before. They ask for availability last."""
    is_old = "CL_DEVICE_AVAILABLE" not in transcript.run.last[0]
    return is_old and row.name == "CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES" and printed == transcript.last_value()


def _printed(row: Row, value: str) -> Value:
    if not isinstance(row.type, Flags) or ERROR.match(value):
        return value
    if "_FP_ATOMIC_" in row.name:
        # clinfo prints the global flags twice, with names that run together, and never the local ones.
        return Ticks(sum(1 << bit for bit, name in enumerate(_FLOAT_ATOMICS) if name in value), 0b111)
    if row.name not in _BITS_SHOWN:
        return value
    try:
        bits = bit_field(row.type, value)
    except ValueError:
        return None
    return Ticks(bits, bits | (2 ** _BITS_SHOWN[row.name] - 1))
