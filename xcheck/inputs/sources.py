"""Gets the snapshot that a command works on: from this machine, from files, or as given."""

from collections.abc import Sequence
from typing import TypeAlias

from msgspec.structs import replace

from xcheck import files, registry
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.options import Settings
from xcheck.loading import load_together
from xcheck.probing.probe import take_snapshot
from xcheck.snapshot.model import Answer, Depth, Driver, Snapshot, depth_of, reaches

Source: TypeAlias = StrPath | Snapshot


def obtain(sources: Sequence[Source], settings: Settings) -> Snapshot:
    if not sources:
        return take_snapshot(settings.request())
    if settings.drivers or settings.faults:
        raise XcheckError("--driver and --inject apply to this machine, not to a file. Give one or the other.")
    return selected(load_together(sources), settings)


def label(sources: Sequence[Source]) -> str | None:
    return ", ".join(files.label(source) for source in sources if not isinstance(source, Snapshot)) or None


def named_backends(settings: Settings, snapshot: Snapshot) -> list[str]:
    """The backends that must yield a device. A replay's devices belong to the backends that it replays."""
    # A --driver may be only for the layer above it.
    probed = (name for name in settings.drivers if name in snapshot.looked_for)
    return [] if snapshot.replayed else [*settings.backends, *probed]


def selected(snapshot: Snapshot, settings: Settings) -> Snapshot:
    """What --backend and --depth leave of a stored snapshot."""
    if settings.backends:
        for name in set(settings.backends) - set(snapshot.backends):
            registry.require_known(name)
        snapshot = only_backends(snapshot, settings.backends)
    environment, drivers = snapshot.environment, snapshot.drivers
    if settings.depth and not reaches(settings.depth, environment.depth):
        drivers = [down_to(settings.depth, driver) for driver in drivers]
        environment = replace(environment, depth=settings.depth)
    return replace(snapshot, drivers=drivers, environment=environment)


def only_backends(snapshot: Snapshot, names: Sequence[str]) -> Snapshot:
    drivers = [driver for driver in snapshot.drivers if driver.backend in names]
    absent = {name: why for name, why in snapshot.environment.absent.items() if name in names}
    return replace(snapshot, drivers=drivers, environment=replace(snapshot.environment, absent=absent))


def down_to(depth: Depth, driver: Driver) -> Driver:
    def within(answers: dict[str, Answer]) -> dict[str, Answer]:
        return {key: answer for key, answer in answers.items() if reaches(depth, depth_of(key))}

    platforms = [
        replace(
            platform,
            answers=within(platform.answers),
            devices=[
                replace(
                    one,
                    answers=within(one.answers),
                    skipped=[s for s in one.skipped if reaches(depth, s.depth)],
                )
                for one in platform.devices
            ],
        )
        for platform in driver.platforms
    ]
    return replace(driver, platforms=platforms)
