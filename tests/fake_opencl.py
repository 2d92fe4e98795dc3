"""A fake OpenCL driver that starts as a real H100 (driver 580.178.04), standing faults included.

    fake = FakeOpenCL(tmp_path / "nvidia", devices=2)
    fake.set("CL_DEVICE_MAX_COMPUTE_UNITS", 66, device=1).fault("CL_DEVICE_VENDOR", "crash")
    # Now use fake.library, fake.icd or fake.folder with --driver, or as OCL_ICD_VENDORS.

Each change is written at once, so the next probe sees it. Without `device`, it is made to all devices.
"""

import json
import struct
import tempfile
from functools import cache
from pathlib import Path

import runtimes
from xcheck.plugin import Array, Flags, Text
from xcheck_opencl.catalog import CATALOG

HERE = Path(__file__).parent
ALL = "every device query"
PLATFORM = -1

START_FAULTS = {"fail", "crash", "exit", "hang", "print"}
FAULTS = START_FAULTS | {
    "none",
    "overrun",  # writes `argument` bytes (8) behind the buffer
    "write_little",  # writes only `argument` bytes (1)
    "no_terminator",
    "size",  # reports `argument` as the size, and cuts or pads the value to it
    "no_size",  # succeeds without setting the size
    "accept_short",  # succeeds with a buffer that is too small
    "short_code",  # gives `argument` as the error for such a buffer
    "crash_short",
    "crash_null_size",
}
"""`fail` takes an error code (-30), `crash` a signal (SIGSEGV), `exit` a status."""


class FakeOpenCL:
    def __init__(self, folder, devices=1, *, platforms=1, style="icd", name="libfake-opencl.so"):
        """Device n has the H100's UUID plus n, and PCI bus n. `style` is icd, icd2, or plain for no ICD."""
        self.folder = Path(folder)
        self.library, self.icd = self.folder / name, self.folder / f"{name.partition('.')[0]}.icd"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.library.write_bytes(_compiled())
        self.icd.write_text(f"{self.library}\n")
        self._style, self._platforms, self._start = style, platforms, ("none", 0)
        self._values = {PLATFORM: _captured("platform")} | {n: _device(n) for n in range(devices)}
        self._faults = {
            (PLATFORM, entry["id"]): ("accept_short", 0)
            for entry in _h100()["platform"].values()
            if entry["short_status"] == 0
        }
        self._write()

    def set(self, query, value, *, device=None):
        """The value is raw bytes, or a number, string or list as a snapshot shows it. None: unsupported."""
        row = CATALOG.find(query)
        for target in self._targets(row, device):
            self._values[target].pop(row.id, None)
            if value is not None:
                kind = "strings" if row.type.name == "const char*[]" and isinstance(value, list) else "bytes"
                self._values[target][row.id] = kind, encode(row.type, value)
        return self._write()

    def fault(self, query, fault, argument=0, *, device=None):
        """Gives a query, or ALL, one of the FAULTS in place of any that it had."""
        assert fault in FAULTS
        row = CATALOG.find("CL_DEVICE_NAME" if query is ALL else query)
        for target in self._targets(row, device):
            for number in self._values[target] if query is ALL else [row.id]:
                self._values[target].setdefault(number, ("bytes", bytes(row.type.size or 0)))
                self._faults[target, number] = fault, argument
        return self._write()

    def fault_at_start(self, fault, argument=0):
        """With "no_context", clCreateContext gives that error. Otherwise it says that it is not implemented."""
        assert fault in {"none", "no_context", *START_FAULTS}
        self._start = fault, argument
        return self._write()

    def extensions(self, *, add=(), drop=(), device=None):
        """Changes the plain and the versioned list, and the platform's too unless one device is named."""
        scopes = ("DEVICE", "PLATFORM") if device is None else ("DEVICE",)
        for scope in scopes:
            plain, versioned = (CATALOG.find(f"CL_{scope}_EXTENSIONS{end}") for end in ("", "_WITH_VERSION"))
            for values in (self._values[target] for target in self._targets(plain, device)):
                listed = [
                    *versioned.type.decode(values[versioned.id][1], {}),
                    *(f"{one} 1.0.0" for one in add),
                ]
                kept = [one for one in listed if one.split()[0] not in drop]
                values[versioned.id] = "bytes", encode(versioned.type, kept)
                values[plain.id] = "bytes", encode(plain.type, [one.split()[0] for one in kept])
        return self._write()

    def mend(self):
        """Takes away every fault, the H100's own among them."""
        self._faults, self._start = {}, ("none", 0)
        self.set("CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES", 0).set("CL_DEVICE_MAX_WRITE_IMAGE_ARGS", 64)
        self.extensions(add=["cl_khr_gl_sharing"])  # its cl_khr_gl_event builds on this
        for scope in ("PLATFORM", "DEVICE"):
            self.set(f"CL_{scope}_SEMAPHORE_TYPES_KHR", ["CL_SEMAPHORE_TYPE_BINARY_KHR"])
        return self.set("CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR", None)

    def keep_devices(self, *numbers):
        """Only these remain, in this order, each with its own identity. They are numbered anew."""
        moved = {PLATFORM: PLATFORM} | {old: new for new, old in enumerate(numbers)}
        self._values = {new: self._values[old] for old, new in moved.items()}
        self._faults = {(moved[old], id): fault for (old, id), fault in self._faults.items() if old in moved}
        return self._write()

    def _targets(self, row, device):
        if row.scope == "platform":
            return [PLATFORM]
        return range(len(self._values) - 1) if device is None else [device]

    def _write(self):
        lines = [(self._style, *self._start, self._platforms, len(self._values) - 1)]
        for target, values in self._values.items():
            for number, (kind, data) in values.items():
                fault, argument = self._faults.get((target, number), ("none", 0))
                signed = argument - 2**64 if argument >= 2**63 else argument
                lines.append((target, number, fault, signed, kind, len(data), data.hex() or "-"))
        Path(f"{self.library}.table").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
        return self


@cache
def _compiled():
    with tempfile.TemporaryDirectory() as folder:
        return runtimes.compile_library(Path(folder, "opencl.so"), HERE / "drivers/opencl.c").read_bytes()


@cache
def _h100():
    return json.loads((HERE / "fixtures/h100-opencl.json").read_text())


def _captured(scope):
    return {entry["id"]: ("bytes", bytes.fromhex(entry["hex"])) for entry in _h100()[scope].values()}


def _device(number):
    values, rows = _captured("device"), CATALOG.rows
    first = values[rows["CL_DEVICE_UUID"].id][1]
    uuid = (int.from_bytes(first, "big") + number).to_bytes(16, "big")
    own = {
        "CL_DEVICE_UUID": ("bytes", uuid),
        "CL_DRIVER_UUID": ("bytes", uuid),
        "CL_DEVICE_PCI_BUS_INFO_KHR": ("bytes", struct.pack("4I", 0, number, 6, 0)),
        "CL_DEVICE_PCI_BUS_ID_NV": ("bytes", struct.pack("I", number)),
        "CL_DEVICE_PLATFORM": ("platform", b""),
    }
    return values | {rows[name].id: value for name, value in own.items()}


def encode(kind, value):
    if isinstance(value, bytes):
        return value
    if isinstance(kind, Text) or kind.name == "const char*":
        text = value if isinstance(value, str) else (kind.separator or " ").join(value)
        return text.encode() + b"\0"
    if isinstance(kind, Array):
        return b"".join(encode(kind.element, member) for member in value)
    if isinstance(value, int):
        return value.to_bytes(kind.size, "little", signed=value < 0)
    if isinstance(kind, Flags):
        return encode(kind, sum(map(kind.number, value)))
    if kind.name == "cl_name_version":
        name, version = value.rsplit(" ", 1)
        return _packed_version(version) + name.encode().ljust(64, b"\0")
    if kind.name.startswith("cl_version"):
        return _packed_version(value)
    if kind.name.startswith("cl_uchar"):
        return bytes.fromhex(value.replace("-", ""))
    if kind.name == "cl_device_pci_bus_info_khr":
        return struct.pack("4I", *(int(part, 16) for part in value.replace(".", ":").split(":")))
    return encode(kind, kind.number(value))


def _packed_version(text):
    major, minor, patch = map(int, text.split("."))
    return struct.pack("I", major << 22 | minor << 12 | patch)
