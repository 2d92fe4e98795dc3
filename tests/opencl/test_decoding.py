"""Decoded values against two second opinions: clinfo and pyopencl."""

import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runtimes
from xcheck.plugin import Array, Bool, Count, Enum, Fields, Flags, Handle, Text, Words, Worse
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.values import version_text

H100_CLINFO = Path(__file__).parents[1] / "fixtures/h100-clinfo.raw.txt"
# Flags that clinfo, or an older one, leaves out.
NOT_IN_CLINFO = {
    "CL_DEVICE_DOUBLE_FP_CONFIG": "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT",
    "CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR": "CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR",
}
PYOPENCL = """
import json, pyopencl as cl
device, found = cl.get_platforms()[0].get_devices()[0], {}
for name, number in vars(cl.device_info).items():
    try:
        found[number] = device.get_info(number) if name.isupper() else None
    except (cl.Error, UnicodeError):
        pass
plain = {number: value for number, value in found.items() if isinstance(value, int | str | list)}
print(json.dumps(plain, default=lambda value: None))
"""


def as_clinfo_says(kind, text):
    """What `clinfo --raw` printed, as the value that xcheck should have."""
    if isinstance(kind, Text):
        return kind.from_text(text)
    if isinstance(kind, Bool):
        return text == "CL_TRUE"
    if isinstance(kind, Flags):
        return kind.from_number(sum(kind.number(name) for name in re.findall(r"CL_\w+", text)))
    if isinstance(kind, Enum):
        return kind.current(text)
    if kind.name.startswith("cl_version"):
        return version_text(int(text, 16))
    if kind.name == "cl_name_version[]":
        pairs = re.findall(r"(\S[^:]*|):(0x\w+|0)", text)
        return sorted(f"{name} {version_text(int(number, 16))}" for name, number in pairs)
    if isinstance(kind, Array):
        members = [as_clinfo_says(kind.element, word) for word in re.findall(r"\w+", text) if word != "CL_NONE"]
        return sorted(members) if kind.unordered else members
    if kind.plain == (str,):
        return text.removeprefix("PCI-E, ")
    return int(text, 0)


def assert_agrees_with_clinfo(device, lines, at_least):
    ours, theirs = {}, {}
    for name, text in re.findall(r"^(?:\[\S+\])? +(CL_\w+) *(.*)$", lines, re.MULTILINE):
        row = CATALOG.find(name)
        subject = device.platform if row and row.scope == "platform" else device
        if row and row.name in subject.answers and subject.value(row.name) is not None and "error" not in text:
            if isinstance(row.type, Fields) or (row.name == "CL_DEVICE_MAX_CLOCK_FREQUENCY" and device.is_cpu):
                continue  # clinfo spreads a struct over lines, and a CPU's clock moves
            value = subject.value(row.name)
            ours[name] = value.strip() if isinstance(value, str) else value
            theirs[name] = as_clinfo_says(row.type, text.strip())
    for name, flag in NOT_IN_CLINFO.items():
        if name in ours and flag not in theirs[name]:
            ours[name] = [one for one in ours[name] if one != flag]
    assert ours == theirs
    assert len(ours) >= at_least


def test_the_h100s_bytes_decode_to_what_clinfo_printed(fake, device_of):
    text = H100_CLINFO.read_text()
    platform = text.split("\n\n")[1]
    device = "\n".join(line for line in text.splitlines() if line.startswith("[NV/0]"))
    assert_agrees_with_clinfo(device_of(fake.library), f"{platform}\n{device}", at_least=125)


MATRIX = [f"pocl-{one}" for one in runtimes.POCL_VERSIONS] + [f"intel-{one}" for one in runtimes.INTEL_VERSIONS]
DRIVERS = ["pocl", "rusticl", "clover", "oclgrind", *(pytest.param(one, marks=pytest.mark.matrix) for one in MATRIX)]


@pytest.fixture(params=DRIVERS)
def real(request, monkeypatch, tmp_path):
    driver = runtimes.opencl(request.param)
    (tmp_path / "only.icd").write_text(driver.read_text() if driver.suffix == ".icd" else str(driver))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    for name, value in (runtimes.MESA_ENV | {"OCL_ICD_VENDORS": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    return driver


def test_a_real_driver_agrees_with_clinfo(real, device_of):
    clinfo = runtimes.program("clinfo")
    printed = subprocess.run([clinfo, "--raw"], capture_output=True, text=True, check=True).stdout
    assert_agrees_with_clinfo(device_of(real), printed, at_least=55)


def test_a_real_driver_agrees_with_pyopencl(real, device_of):
    printed = subprocess.run([sys.executable, "-c", PYOPENCL], capture_output=True, check=True).stdout
    device, by_number, compared = device_of(real), json.loads(printed), 0
    for row in CATALOG.in_scope("device"):
        answer, theirs, kind = device.answers[row.name], by_number.get(str(row.id)), row.type
        drifts = device.catalog.worse(device, row) is Worse.DRIFTS
        # pyopencl can't see a wrong size, and gives garbage for it.
        if None in (answer.value, theirs) or kind.size not in (None, answer.size) or drifts:
            continue
        if isinstance(kind, Words):
            theirs = kind.from_text(theirs)
        elif hasattr(kind, "from_number"):
            # pyopencl takes the affinity domains for a list of one.
            theirs = kind.from_number(theirs[0] if isinstance(theirs, list) else theirs)
        elif not isinstance(kind, Text) and kind.name != "size_t[]":
            continue
        assert (row.name, answer.value) == (row.name, theirs)
        compared += 1
    assert compared >= 55


def test_two_probes_of_a_real_driver_are_equal(real, snapshot_of):
    first, second = (snapshot_of(real).drivers for _ in range(2))
    for driver in (*first, *second):
        assert driver.platforms[0].devices[0].answers.pop("CL_DEVICE_MAX_CLOCK_FREQUENCY").size == 4
    assert first == second


@pytest.mark.parametrize(
    ("query", "raw", "value"),
    [
        ("CL_DEVICE_TOPOLOGY_AMD", struct.pack("I17xBBB", 1, 0xC3, 0, 1), "0000:c3:00.1"),
        ("CL_DEVICE_TOPOLOGY_AMD", bytes(24), "none"),
        ("CL_DEVICE_PARTITION_PROPERTIES", bytes(8), []),
        ("CL_DEVICE_PARTITION_PROPERTIES", struct.pack("2Q", 0x1086, 0), ["CL_DEVICE_PARTITION_EQUALLY"]),
        ("CL_DEVICE_ILS_WITH_VERSION", struct.pack("I64s", 0x404000, b"SPIR-V\0junk"), ["SPIR-V 1.4.0"]),
        ("CL_DEVICE_BUILT_IN_KERNELS", b"b; a;\0", ["a", "b"]),
        ("CL_DEVICE_SINGLE_FP_CONFIG", struct.pack("Q", 1 | 1 << 40), ["CL_FP_DENORM", "0x10000000000"]),
        ("CL_DEVICE_SPIRV_EXTENSIONS", ["SPV_b", "SPV_a"], ["SPV_a", "SPV_b"]),
        ("CL_DEVICE_REFERENCE_COUNT", 7, True),
        ("CL_DEVICE_GLOBAL_FREE_MEMORY_AMD", [5, 4], None),
        (
            "CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL",
            struct.pack("QQI64s4x", 2, 0, 3, b"ccs"),
            [{"name": "ccs", "count": 3, "properties": ["CL_QUEUE_PROFILING_ENABLE"], "capabilities": []}],
        ),
    ],
)
def test_types_that_no_driver_here_has(fake, device_of, query, raw, value):
    answer = device_of(fake.set(query, raw).library).answers[query]
    assert (answer.status, answer.value) == ("answered", value)


# Pointers to strings are followed, so only a worker may decode them.
TYPES = list({row.type.name + type(row.type).__name__: row.type for row in CATALOG.rows.values() if row.id}.values())
TYPES = [kind for kind in TYPES if kind.name != "const char*[]"]


@given(st.binary(min_size=352, max_size=352), st.integers(0, 4), st.integers(0, 3))
def test_any_bytes_decode_to_a_storable_value_or_to_none(data, elements, spare):
    for kind in TYPES:
        raw = data[: (kind.size or kind.stride * elements) + spare]
        value = kind.decode(raw, {})
        assert value is None or (kind.accepts(value) and json.loads(json.dumps(kind.current(value))) == value)
        if isinstance(kind, Handle | Count | Flags | Fields) and not spare:
            assert value is not None
