"""The targets that need no GPU, on the test drivers, and every command at the usual size and ten times it.

    python -m benchmarks.local

It needs hyperfine and a C compiler.
"""

import json
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from deepdiff import DeepDiff

import xcheck
from benchmarks.timing import XCHECK, median_seconds, print_table
from xcheck.loading import parse

BACKENDS = ("--backend=opencl", "--backend=cuda", "--depth=device")
SIZES = (8, 80)
TESTS = Path(__file__).parent.parent / "tests"


def fake_machine(folder: Path, gpus: int) -> Any:
    sys.path.insert(0, str(TESTS))
    return import_module("fake_cuda").FakeNvidia(folder, gpus)


def snapshot(machine: Any, path: Path) -> str:
    path.write_bytes(subprocess.check_output([XCHECK, "snapshot", *BACKENDS], env=os.environ | machine.env))
    return str(path)


def best_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def peak_megabytes(command: list[str], env: Mapping[str, str]) -> float:
    """Of the main process alone: the kernel's own figure for a command would count its workers."""
    script = (
        "import os, re, xcheck.cli as cli; leave = os._exit; parent = os.getpid()\n"
        "def report(code):\n"
        "    status = open('/proc/self/status', 'rb').read()\n"
        "    if os.getpid() == parent: os.write(2, re.search(rb'VmHWM:\\s*(\\d+)', status)[1])\n"
        "    leave(code)\n"
        "os._exit = report; cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *command], env={**os.environ, **env}, capture_output=True, check=True
    )
    return int(done.stderr) / 1024


def measure(folder: Path, gpus: int) -> None:
    machine = fake_machine(folder / "drivers", gpus)
    old = snapshot(machine, folder / "old.json")
    check = ["check", f"--baseline={old}"]
    commands = {"import typer": [sys.executable, "-c", "import typer"], "check": [XCHECK, *check]}
    seconds = median_seconds(commands, env=machine.env)
    memory = peak_megabytes(check, machine.env)

    # Gains, so that every command exits 0.
    machine.cuda.set("L2_CACHE_SIZE", 1 << 27, device=1).set(148, 1)
    machine.opencl.extensions(add=["cl_nv_more"]).set("CL_DEVICE_PRINTF_BUFFER_SIZE", 1 << 21, device=2)
    new = snapshot(machine, folder / "new.json")
    others = {
        "check, with changes": [XCHECK, *check],
        "record": [XCHECK, "record", f"--baseline={folder / 'again.json'}", *BACKENDS],
        "diff": [XCHECK, "diff", old, new],
        "lint FILE": [XCHECK, "lint", "--backend=cuda", new],
        "show FILE": [XCHECK, "show", new],
        "explain": [XCHECK, "explain", "compute_units"],
        "--version": [XCHECK, "--version"],
    }
    print(f"\n{gpus} GPUs in OpenCL and CUDA. The main process of check peaks at {memory:.0f} MB.")
    print_table(seconds | median_seconds(others, runs=5, env=machine.env), "import typer")

    documents = [json.loads(Path(path).read_text()) for path in (old, new)]
    loaded = xcheck.load(old), xcheck.load(new)
    in_process = {
        "xcheck.diff(snapshots)": best_seconds(lambda: xcheck.diff(*loaded)),
        "xcheck.diff(files)": best_seconds(lambda: xcheck.diff(old, new)),
    }
    if gpus == SIZES[0]:
        in_process["DeepDiff"] = best_seconds(lambda: DeepDiff(documents[0], documents[1], ignore_order=True))
    print_table(in_process, "xcheck.diff(snapshots)")


def measure_importers() -> None:
    print("\nImporting the H100's dumps: once, and ten runs in one file.")
    for fixture in sorted((TESTS / "fixtures").glob("h100-*")):
        if fixture.stem not in ("h100-cuda", "h100-opencl"):
            text = fixture.read_text()
            once, tenfold = (best_seconds(partial(parse, text * times, fixture.name)) for times in (1, 10))
            print(f"{fixture.name:<24} {once * 1000:6.1f} ms {tenfold * 1000:6.1f} ms")


if __name__ == "__main__":
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), size)
    measure_importers()
