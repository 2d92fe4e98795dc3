"""Where a machine's baseline is, and which paths must be left alone."""

import os
from collections import Counter
from pathlib import Path

from xcheck import files
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.nightly import others_files, own_file
from xcheck.loading import load
from xcheck.machine import Machine, Subject, library_stem
from xcheck.snapshot.model import Snapshot
from xcheck.wording import listing, tally


def candidates(location: StrPath) -> dict[Path, Snapshot]:
    """The baselines in a folder that has none under this machine's name.

    An unreadable one is an error: it may be the one that was meant, and taking another would be a guess.
    """
    found = {path: load(path) for path in others_files(location)}
    if not found:
        raise XcheckError(f"There is no baseline at {own_file(location)}. Run `xcheck record`, or give --baseline.")
    return found


def choose(location: StrPath, found: dict[Path, Snapshot], probed: Snapshot) -> Path:
    """The one baseline that was recorded on the same device models."""
    here = Machine(probed)
    machines = {path: Machine(snapshot) for path, snapshot in found.items()}
    gpu_drivers = {library_stem(one.driver.library) for machine in machines.values() for one in _gpus(machine)}
    fitting = [path for path, machine in machines.items() if _same_models(machine, here)]
    fitting = [path for path in fitting if _gpus(machines[path])] or [
        path for path in fitting if not _may_have_lost_gpus(here, machines[path], gpu_drivers)
    ]
    if len(fitting) == 1:
        return fitting[0]
    listed = listing(f"{path.name} ({describe(machines[path])})" for path in fitting or found)
    amount = "several baselines" if fitting else "no baseline"
    raise XcheckError(
        f"{location} has no {own_file(location).name}, and {amount} for this machine's devices "
        f"({describe(here)}). The candidates are {listed}. Name one with --baseline, or run `xcheck record`."
    )


def protect(path: StrPath, *locations: StrPath) -> None:
    """Refuses a file that is or would pass for a baseline, or a folder of them: only `record` writes those."""
    target = Path(os.path.realpath(path))
    for location in locations:
        kept = Path(os.path.realpath(location))
        in_folder = files.names_folder(location) and target.parent == kept and target.suffix == ".json"
        if in_folder or target in (kept, Path(os.path.realpath(own_file(location)))):
            raise XcheckError(f"{path} is where baselines are kept, and only `record` writes there. Give another path.")


def _same_models(baseline: Machine, here: Machine) -> bool:
    """A GPU's model says more than a CPU device's name, which changes with its driver and its host."""
    backends = baseline.snapshot.looked_for & here.snapshot.looked_for
    ours, theirs = (_models(machine, backends) for machine in (baseline, here))
    return bool(ours) and ours == theirs


def _may_have_lost_gpus(here: Machine, cpu_node: Machine, gpu_drivers: set[str | None]) -> bool:
    """A GPU node whose driver has stopped listing its GPUs must not pass as a node without any."""
    baseline = cpu_node.snapshot
    has_all_drivers = not (baseline.from_dump or any(driver.chosen for driver in baseline.drivers))
    known = {library_stem(driver.library) for driver in baseline.drivers}
    return any(
        driver.start_failure or stem in gpu_drivers or (has_all_drivers and driver.backend in baseline.looked_for)
        for driver in here.snapshot.drivers
        if not (driver.over or driver.has_devices or (stem := library_stem(driver.library)) in known)
    )


def _gpus(machine: Machine) -> list[Subject]:
    return [device for device in machine.devices if not device.is_cpu]


def _models(machine: Machine, backends: set[str]) -> set[str]:
    devices = [device for device in machine.devices if device.backend in backends]
    return {device.name for device in [one for one in devices if not one.is_cpu] or devices}


def describe(machine: Machine) -> str:
    most: Counter[str] = Counter()
    for platform in machine.platforms:
        most |= Counter(device.name for device in platform.devices)
    return tally(most.elements()) or "no device"
