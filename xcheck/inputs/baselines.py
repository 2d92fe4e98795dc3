"""Where a machine's baseline is, and which paths must be left alone."""

import os
from collections import Counter
from pathlib import Path

from xcheck import files
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.nightly import others_files, own_file
from xcheck.loading import load
from xcheck.machine import Machine
from xcheck.snapshot.model import Snapshot
from xcheck.wording import listing, tally


def candidates(location: StrPath) -> dict[Path, Snapshot]:
    """The baselines in a folder that has none under this machine's name."""
    found, unreadable = {}, []
    for path in others_files(location):
        try:
            found[path] = load(path)
        except XcheckError as error:
            unreadable.append(str(error))
    # It may be the one that was meant, and then taking another would be a guess.
    if unreadable:
        raise XcheckError(unreadable[0])
    if not found:
        raise XcheckError(f"There is no baseline at {own_file(location)}. Run `xcheck record`, or give --baseline.")
    return found


def choose(location: StrPath, found: dict[Path, Snapshot], probed: Snapshot) -> Path:
    """The one baseline that was recorded on the same device models."""
    here = Machine(probed)
    machines = {path: Machine(snapshot) for path, snapshot in found.items()}
    fitting = [path for path, machine in machines.items() if _same_models(machine, here)]
    if len(fitting) == 1:
        return fitting[0]
    listed = listing(f"{path.name} ({describe(machines[path])})" for path in fitting or found)
    amount = "several baselines" if fitting else "no baseline"
    raise XcheckError(
        f"{location} has no {own_file(location).name}, and {amount} for this machine's devices "
        f"({describe(here)}). The candidates are {listed}. Name one with --baseline, or run `xcheck record`."
    )


def protect(path: StrPath, location: StrPath) -> None:
    """Refuses a path that is, or would pass for, a baseline: only `record` writes those."""
    target, kept = Path(os.path.realpath(path)), Path(os.path.realpath(location))
    in_folder = files.names_folder(location) and target.parent == kept and target.suffix == ".json"
    if in_folder or target in (kept, Path(os.path.realpath(own_file(location)))):
        raise XcheckError(f"{path} is where the baseline is kept, and only `record` writes there. Give another path.")


def _same_models(baseline: Machine, here: Machine) -> bool:
    """A GPU's model says more than a CPU device's name, which changes with its driver and its host."""
    backends = set(baseline.snapshot.backends) & set(here.snapshot.backends)
    ours, theirs = (_models(machine, backends) for machine in (baseline, here))
    return bool(ours) and ours == theirs


def _models(machine: Machine, backends: set[str]) -> set[str]:
    devices = [device for device in machine.devices if device.backend in backends]
    return {device.name for device in [one for one in devices if not one.is_cpu] or devices}


def describe(machine: Machine) -> str:
    most: Counter[str] = Counter()
    for platform in machine.platforms:
        most |= Counter(device.name for device in platform.devices)
    return tally(most.elements()) or "no device"
