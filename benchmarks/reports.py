"""Times each report at a usual size and at ten times it: `python -m benchmarks.reports`."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from timeit import repeat

from msgspec.structs import replace

import xcheck
from xcheck.reports import FORMATS
from xcheck.result import Group, Result
from xcheck.snapshot.model import Answer, Device, Snapshot

H100 = Path(__file__).parent.parent / "tests/fixtures"


def machine(gpus: int, limits_divided_by: int) -> Snapshot:
    """Copies of a real H100, as three tools saw it."""
    dumps = [H100 / name for name in ("h100-clinfo.json", "h100-devicequerydrv.txt", "h100-nvidia-smi.xml")]
    snapshot = xcheck.show(*dumps).snapshot
    assert snapshot

    def changed(key: str, answer: Answer) -> Answer:
        is_limit = "MAX" in key and type(answer.value) is int
        return replace(answer, value=answer.value // limits_divided_by) if is_limit else answer

    for platform in (one for driver in snapshot.drivers for one in driver.platforms if one.devices):
        answers = {key: changed(key, answer) for key, answer in platform.devices[0].answers.items()}
        names = {
            key: answer for key, answer in answers.items() if isinstance(answer.value, str) and "H100" in answer.value
        }
        # Names that differ let the backends be paired, and keep the reports from folding the devices into one.
        platform.devices = [
            Device(answers=answers | {key: replace(one, value=f"{one.value} {n}") for key, one in names.items()})
            for n in range(gpus)
        ]
    return snapshot


def fleet(nodes: int, findings: list[xcheck.Finding]) -> Result:
    """Every node is a group of its own."""
    groups = [
        Group(
            nodes=[name], node_set=name, hardware="8 x H100", driver_versions="580", findings=findings, verdict="fail"
        )
        for name in (f"gpu{n:05}" for n in range(nodes))
    ]
    return Result(command="fleet", groups=groups, findings=findings * nodes)


def results() -> Iterator[tuple[str, Result]]:
    for gpus in (8, 80):
        result = xcheck.diff(machine(gpus, 1), machine(gpus, 2))
        yield f"{gpus} GPUs, {len(result.findings):,} findings", result
    for nodes in (1000, 10_000):
        yield f"{nodes:,} nodes that all differ", fleet(nodes, result.failures[:3])


def main() -> None:
    print(f"| Result | {' | '.join(FORMATS)} |\n|---|{'---:|' * len(FORMATS)}")
    for name, result in results():
        renders = (partial(xcheck.render, result, format) for format in FORMATS)
        seconds = (min(repeat(render, timer=time.process_time, number=1, repeat=3)) for render in renders)
        print(f"| {name} | {' | '.join(f'{one * 1000:,.0f} ms' for one in seconds)} |")


if __name__ == "__main__":
    main()
