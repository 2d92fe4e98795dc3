"""The commands that need no stored baseline: `snapshot`, `show`, `lint` and `diff`."""

from typing import Unpack

from msgspec.structs import replace

from xcheck.inputs.options import Options, Settings
from xcheck.inputs.sources import Source, label, named_backends, obtain
from xcheck.judging import compare, judge, own_gaps, own_notes
from xcheck.machine import Machine
from xcheck.result import Result
from xcheck.rules import driver
from xcheck.snapshot.model import Snapshot
from xcheck.witnesses import physical_devices
from xcheck.wording import tally


def probe(**options: Unpack[Options]) -> Snapshot:
    """A snapshot of this machine, in whatever state it is."""
    return obtain((), Settings(options))


def show(*sources: Source, **options: Unpack[Options]) -> Result:
    """The devices of this machine, or of files from one machine. `devices(result.snapshot)` lists them."""
    settings = Settings(options)
    snapshot = obtain(sources, settings)
    machine = Machine(snapshot)
    failures = [finding.message for finding in driver.broken_drivers(driver.findings(snapshot))]
    return Result(
        command="show",
        gaps=list(dict.fromkeys([*failures, *own_gaps(machine, named_backends(settings, snapshot))])),
        notes=list(dict.fromkeys(own_notes(machine))),
        fail_on=None,
        snapshot=snapshot,
        source=label(sources),
    )


def lint(*sources: Source, **options: Unpack[Options]) -> Result:
    """Runs every rule that needs no baseline, on this machine or on files from one machine."""
    settings = Settings(options)
    snapshot = obtain(sources, settings)
    result = judge("lint", snapshot, settings.config, settings.fail_on, named_backends(settings, snapshot))
    notes = result.notes + (_not_crossed(Machine(snapshot)) if len(sources) > 1 else [])
    return replace(result, source=label(sources), notes=notes)


def _not_crossed(machine: Machine) -> list[str]:
    alone = [views[0] for views in physical_devices(machine) if len(views) == 1 and not views[0].is_cpu]
    names = tally(f"{device.name} ({device.backend})" for device in alone)
    return [f"Not cross-checked, as no device of the other files can be paired with them: {names}."] if alone else []


def diff(old: Source, new: Source, **options: Unpack[Options]) -> Result:
    """`check`, between two snapshots or dumps."""
    settings = Settings(options)
    before, after = obtain([old], settings), obtain([new], settings)
    comparison = compare(before, after, settings.config, visible_only=settings.visible_only)
    result = judge("diff", comparison, settings.config, settings.fail_on, named_backends(settings, after))
    return replace(result, source=label([new]), baseline_source=label([old]))
