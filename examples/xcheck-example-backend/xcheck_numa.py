"""An example backend: each NUMA node of Linux is a device. docs/backends.md of xcheck walks through it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from xcheck.plugin import (
    Absent,
    Answer,
    Backend,
    Catalog,
    Derived,
    Device,
    Driver,
    DriverError,
    Fault,
    Importer,
    Int,
    Platform,
    Row,
    Rule,
    Runtime,
    Search,
    Session,
    Subject,
    Text,
    Worse,
    rule,
)

NODES = Path("/sys/devices/system/node")
NUMBER = Int("integer", 8)

NAME = Row("NUMA_NAME", type=Text("string"), property="name")
CPUS = Row("NUMA_CPUS", type=NUMBER, property="compute_units", source="nodeN/cpulist")
MEMORY = Row("NUMA_MEMORY_KIB", type=NUMBER, property="global_mem_bytes", scale=1024, source="nodeN/meminfo")
DISTANCE = Row(
    "NUMA_FARTHEST",
    type=NUMBER,
    worse=Worse.HIGHER,
    meaning="The relative cost of reaching the farthest node's memory.",
    source="nodeN/distance",
)


def _numbers(file: Path, pattern: str) -> list[str]:
    try:
        return re.findall(pattern, file.read_text())
    except OSError as error:
        raise DriverError(error.strerror, unsupported=isinstance(error, FileNotFoundError)) from error


def _cpus(node: Path) -> int:
    ranges = (text.split("-") for text in _numbers(node / "cpulist", r"[\d-]+"))
    return sum(int(ends[-1]) - int(ends[0]) + 1 for ends in ranges)


def _memory(node: Path) -> int:
    return sum(map(int, _numbers(node / "meminfo", r"MemTotal: +(\d+)")))


def _farthest(node: Path) -> int:
    return max(map(int, _numbers(node / "distance", r"\d+")), default=0)


@rule(
    "consistency.memoryless",
    "warning",
    "A NUMA node has CPUs but no memory, so all their accesses are remote.",
    remedy="Look for a memory module that failed or is missing.",
)
def memoryless(node: Subject) -> Iterator[Fault]:
    if node.get("compute_units") and node.get("global_mem_bytes") == 0:
        yield Fault(MEMORY.name, "The node has CPUs but no memory.", "more than zero", 0)


def _read_numactl(text: str) -> list[Driver]:
    sizes = dict(re.findall(r"^node (\d+) size: (\d+) MB$", text, re.MULTILINE))
    devices = []
    for number, cpus in re.findall(r"^node (\d+) cpus:(.*)$", text, re.MULTILINE):
        answers = {NAME.name: Answer(value=f"node{number}"), CPUS.name: Answer(value=len(cpus.split()))}
        if number in sizes:
            answers[MEMORY.name] = Answer(value=int(sizes[number]) * 1024, precision=1024)  # it rounds to MiB
        devices.append(Device(answers=answers))
    return [Driver(backend="numa", origin="numactl", platforms=[Platform(devices=devices)])]


class Numa(Backend):
    def installed(self, search: Search) -> list[Runtime]:
        if not NODES.is_dir():
            raise Absent(f"this kernel has no {NODES}")
        return [Runtime(str(NODES))]

    def chosen(self, path: Path, search: Search) -> list[Runtime]:
        return [Runtime(str(path.resolve()))]

    def catalog(self) -> Catalog:
        return Catalog([NAME, CPUS, MEMORY, DISTANCE], [Derived("device_type", (NAME.name,), lambda _: "cpu")])

    def probe(self, session: Session) -> None:
        folders = Path(session.runtime.library or NODES).glob("node[0-9]*")
        platform = session.platform()
        devices = {node: platform.device() for node in sorted(folders, key=lambda node: (len(node.name), node))}
        for node, device in devices.items():
            device.put(NAME, Answer(value=node.name))
            for row, read in ((CPUS, _cpus), (MEMORY, _memory), (DISTANCE, _farthest)):
                device.observe(row, partial(read, node))

    def rules(self) -> Sequence[Rule]:
        return [memoryless]

    def importers(self) -> Sequence[Importer]:
        return [Importer("numactl --hardware", lambda text: text.startswith("available: "), _read_numactl)]


backend = Numa()
