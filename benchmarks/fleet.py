"""Times `xcheck fleet DIR` against a plain json.load loop over the same files.

    python benchmarks/fleet.py [--nodes 1000 10000] [--worst 100 300] [--from SNAPSHOT] [--scratch DIR]

Each node is the recorded GPU eight times over, with identities of its own. Both sides run as whole processes, on
files that were just written. 10,000 nodes take several gigabytes, which are deleted afterwards.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path

from msgspec.structs import replace

import xcheck
from xcheck.machine import Machine
from xcheck.snapshot import codec

GPUS = 8
RECORDING = Path(__file__).parent.parent / "baselines/examples/h100.json"
JSON_LOOP = "import json, pathlib, sys\nfor path in pathlib.Path(sys.argv[1]).iterdir(): json.load(path.open('rb'))"
HOST, UUID_START = b"the-host", b"feedface"
RUNS = 3


class Twins:
    """Makes the files of nodes from one recording."""

    def __init__(self, recording: Path) -> None:
        snapshot = xcheck.load(recording)
        gpus = [device for device in Machine(snapshot).devices if not device.is_cpu]
        drivers = [driver for driver in snapshot.drivers if any(gpu.driver is driver for gpu in gpus)]
        self._one_gpu = replace(snapshot, drivers=drivers, host=HOST.decode())
        self._uuid, self._bus = gpus[0].get("uuid"), int(gpus[0].get("pci_address").split(":")[1], 16)
        self._memory, self._units = gpus[0].get("global_mem_bytes"), gpus[0].get("compute_units")
        self.sound, self.one_lost = self._with_gpus(GPUS), self._with_gpus(GPUS - 1)

    def with_units_less(self, less: int) -> bytes:
        return self.sound.replace(b'"value": %d,' % self._units, b'"value": %d,' % (self._units - less))

    def with_memory_less(self, less: int) -> bytes:
        """In every backend, and in the limit that is a quarter of it."""
        data = self.sound.replace(b"%d" % self._memory, b"%d" % (self._memory - less))
        return data.replace(b"%d" % (self._memory // 4), b"%d" % ((self._memory - less) // 4))

    def with_own_limit(self, number: int) -> bytes:
        return re.sub(rb'(MAX_PARAMETER_SIZE": \{"value": )\d+', rb"\g<1>%d" % (40_000 + number), self.sound)

    def _with_gpus(self, count: int) -> bytes:
        snapshot = deepcopy(self._one_gpu)
        for platform in (platform for driver in snapshot.drivers for platform in driver.platforms):
            platform.devices = [deepcopy(platform.devices[0]) for _ in range(count)]
            for position, device in enumerate(platform.devices):
                for key, answer in device.identity.items():
                    device.identity[key] = replace(answer, value=self._identity(key, answer.value, position))
        return codec.encode(snapshot)

    def _identity(self, key: str, value: object, position: int) -> object:
        if not isinstance(value, str):
            return position if "BUS_ID" in key and value == self._bus else value
        value = value.replace(self._uuid, f"{UUID_START.decode()}{self._uuid[8:-1]}{position}")
        return re.sub(f":{self._bus:02x}:", f":{position:02x}:", value, flags=re.IGNORECASE)


def few_outliers(twins: Twins, number: int) -> bytes:
    return {7: twins.one_lost, 77: twins.one_lost, 50: twins.with_units_less(2)}.get(number) or twins.sound


def drifting(twins: Twins, number: int) -> bytes:
    """No two nodes have the same memory."""
    return few_outliers(twins, number) if number in (7, 50, 77) else twins.with_memory_less(4096 * number)


def all_differ(twins: Twins, number: int) -> bytes:
    return twins.with_own_limit(number)


def timed(*command: str | Path) -> tuple[float, float, float, str]:
    """Seconds, CPU seconds, the peak of resident memory in MB, and the first line of the output."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *command], stdout=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        cpu = usage.ru_utime + usage.ru_stime
        return seconds, cpu, usage.ru_maxrss * 1024 / 1e6, output.readline().decode().strip()


def measure(twins: Twins, make: Callable[[Twins, int], bytes], nodes: int, scratch: Path | None) -> Iterator[str]:
    runs, groups = (1, nodes) if make is all_differ else (RUNS, 3)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for number in range(nodes):
            name = f"gpu{number:05}"
            data = make(twins, number).replace(HOST, name.encode()).replace(UUID_START, b"%08x" % (number + 1))
            Path(folder, f"{name}.json").write_bytes(data)
        seconds, cpu, memory, verdict = min(timed("-m", "xcheck", "fleet", folder) for _ in range(runs))
        plain, plain_cpu, *_ = min(timed("-c", JSON_LOOP, folder) for _ in range(1 if nodes > 1000 else runs))
    if not verdict.startswith(f"FAIL: {nodes:,} nodes in {groups:,} groups"):
        sys.exit(f"{make.__name__} should fail with {groups} groups, but gave: {verdict}")
    yield from (make.__name__, f"{nodes:,}", f"{groups:,}", f"{seconds:.2f}", f"{seconds / nodes * 1000:.2f}")
    yield from (f"{memory:.0f}", f"{plain:.2f}", f"{plain / seconds:.2f}x", f"{plain_cpu / cpu:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--nodes", type=int, nargs="*", default=[1000, 10_000], help="at least 100 each")
    parser.add_argument("--worst", type=int, nargs="*", default=[100, 300], help="sizes at which every node differs")
    parser.add_argument("--from", dest="recording", type=Path, default=RECORDING)
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    twins = Twins(options.recording)
    print(f"One node's file has {len(twins.sound):,} bytes.\n")
    print("| Case | Nodes | Groups | xcheck, s | ms a node | Peak MB | json.load, s | Speed-up | In CPU time |")
    print("|---" * 9 + "|")
    for make, sizes in ((few_outliers, options.nodes), (drifting, options.nodes), (all_differ, options.worst)):
        for nodes in sizes:
            print(f"| {' | '.join(measure(twins, make, nodes, options.scratch))} |", flush=True)


if __name__ == "__main__":
    main()
