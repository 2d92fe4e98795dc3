import struct
from pathlib import Path

import pytest

import runtimes
from running import cli_json

RESULTS = (
    "INVALID_NULL_HANDLE", "INVALID_NULL_POINTER", "INVALID_ENUMERATION", "INVALID_SIZE", "UNSUPPORTED_ENUMERATION",
    "UNINITIALIZED", "DEVICE_NOT_AVAILABLE", "OUT_OF_RESOURCES",
)  # fmt: skip
CODES = {name: 101 + n for n, name in enumerate(RESULTS)}
CONSTANTS = {
    "Result": {0: "UR_RESULT_SUCCESS"} | {code: f"UR_RESULT_ERROR_{name}" for name, code in CODES.items()},
    "StructureType": {3: "UR_STRUCTURE_TYPE_QUEUE_PROPERTIES"},
    "Backend": {1: "UR_BACKEND_LEVEL_ZERO", 2: "UR_BACKEND_CUDA"},
    "DeviceType": {1: "UR_DEVICE_TYPE_GPU", 7: "UR_DEVICE_TYPE_ALL"},
    "MemFlags": {1: "UR_MEM_FLAG_READ_WRITE"},
    "QueueFlags": {
        1: "UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE",
        4: "UR_QUEUE_FLAG_ON_DEVICE",
        8: "UR_QUEUE_FLAG_ON_DEVICE_DEFAULT",
    },
}
ENUMS = {"buffer": "mem", "device_queue": "queue"}


def _encode(value):
    """A string, raw bytes, or a struct format with its numbers."""
    return value.encode() + b"\0" if isinstance(value, str) else struct.pack(*value) if type(value) is tuple else value


class FakeLoader:
    """A faultless loader of a release that has only the queries that are set. None of its numbers is a real one's."""

    def __init__(self, folder, binary):
        folder.mkdir()
        self.library = folder / "libur_loader.so.0"
        self.library.write_bytes(binary)
        self.first_parameter = "hAdapter"
        self._ids, self._answers, self._faults = {}, {}, {}
        self.set("adapter", BACKEND=("I", 1), REFERENCE_COUNT=("I", 1))
        self.set("platform", NAME="Fake Level Zero", ADAPTER=("P", 0x10))
        self.set("device", NAME="Fake GPU", TYPE=("I", 1), PLATFORM=("P", 0x20), MAX_COMPUTE_UNITS=("I", 132))
        self.set("device", NUM_COMPUTE_UNITS=("I", 132), USE_NATIVE_ASSERT=b"\1", QUEUE_ON_DEVICE_PROPERTIES=("I", 1))
        self.set("context", NUM_DEVICES=("I", 1), DEVICES=("P", 0x30))
        self.set("buffer", SIZE=("N", 1024), CONTEXT=("P", 0x40))
        for queue, flags in (("queue", 0), ("device_queue", 13)):
            self.set(queue, CONTEXT=("P", 0x40), DEVICE=("P", 0x30), FLAGS=("I", flags), REFERENCE_COUNT=("I", 1))
        self.set("queue", EMPTY=b"\1").set("device_queue", DEVICE_DEFAULT=("P", 0x70), SIZE=("I", 4096))

    def set(self, on, **values):
        """With None, the release has the query but the adapter doesn't support it."""
        for name, value in values.items():
            self._answers[on, self._id(on, name)] = value
        return self

    def drop(self, name):
        """Takes a device query out of the release."""
        self._ids["device"][self._id("device", name)] = None
        return self

    def fault(self, on, name, fault, argument=0):
        """With None for a name, `on` is a function."""
        place = (on, self._id(on, name) if name else 0)
        self._faults[place] = fault, CODES.get(argument, argument)
        self._answers.setdefault(place, b"")
        return self

    def run(self, *arguments, backends=("ur",), **options):
        self.write()
        chosen = [f"--backend={name}" for name in backends]
        options["env"] = {"OCL_ICD_VENDORS": self.library.parent, "OCL_ICD_FILENAMES": ""} | options.get("env", {})
        return cli_json(*arguments, *chosen, f"--driver=ur={self.library}", **options)

    def write(self):
        printed = CONSTANTS | {
            f"{enum.title()}Info": {n: f"UR_{enum.upper()}_INFO_{name}" for n, name in enumerate(names) if name}
            for enum, names in self._ids.items()
        }
        lines = [("first", 0, self.first_parameter, "none", 0)]
        lines += [(enum, number, name, "none", 0) for enum, names in printed.items() for number, name in names.items()]
        for place, value in self._answers.items():
            if value is not None:
                lines.append((*place, _encode(value).hex() or "-", *self._faults.get(place, ("none", 0))))
        Path(f"{self.library}.table").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))

    def _id(self, on, name):
        names = self._ids.setdefault(ENUMS.get(on, on), [])
        if name not in names:
            names.append(name)
        return names.index(name)


@pytest.fixture(scope="session")
def loader_binary(tmp_path_factory):
    library = tmp_path_factory.mktemp("ur") / "loader.so"
    return runtimes.compile_library(library, Path(__file__).with_name("loader.c"), "-w").read_bytes()


@pytest.fixture
def fake(tmp_path, loader_binary):
    return FakeLoader(tmp_path / "ur", loader_binary)
