"""Asks a driver for every platform and device query."""

from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from xcheck.plugin import Row, Session, Target, Worse
from xcheck_opencl.bad_arguments import try_bad_arguments
from xcheck_opencl.catalog import CATALOG, FUNCTIONS
from xcheck_opencl.icd import API, Function, Library, PlatformCalls
from xcheck_opencl.objects.binding import Binding
from xcheck_opencl.values import NEED_VALID_LUID

# If the rest is cut short, these still say which device it was, and what it owed.
_FIRST = ("NAME", "VERSION", "EXTENSIONS", "VENDOR", "TYPE", "UUID", "PCI_BUS_INFO_KHR")


class Probed(Struct, frozen=True):
    """A platform or device: where its answers go, and how to call it."""

    target: Target
    scope: str
    handle: int
    calls: PlatformCalls
    get_info: Function


def probe(session: Session) -> None:
    library = Library(session)
    binding = Binding() if session.reaches("objects") else None
    everything = [one for platform in library.platforms() for one in _declare(session, platform)]
    for probed in everything:
        _ask_all(probed)
    # Bad arguments come last, as they may leave a driver in a state that no program would see.
    for probed in everything:
        try_bad_arguments(probed.target, probed.scope, probed.get_info, probed.handle, _rows(probed.scope))
    if binding and (devices := [one for one in everything if one.scope == "device"]):
        _go_deeper(session, binding, devices)


def _declare(session: Session, calls: PlatformCalls) -> list[Probed]:
    def probed(target: Target, scope: str, handle: int) -> Probed:
        target.handles = names | {handle: scope}
        return Probed(target, scope, handle, calls, calls.function(FUNCTIONS[scope][0], handle))

    devices = calls.devices()
    # Positions would change with the devices that a job is given.
    names = {calls.handle: "platform"} | dict.fromkeys(devices, "another device")
    platform = probed(session.platform(), "platform", calls.handle)
    return [platform, *(probed(platform.target.device(), "device", device) for device in devices)]


@cache
def _rows(scope: str) -> list[Row]:
    first = (CATALOG.rows.get(f"CL_{scope.upper()}_{name}") for name in _FIRST)
    return list({row.name: row for row in (*filter(None, first), *CATALOG.in_scope(scope))}.values())


def _ask_all(probed: Probed) -> None:
    target, call = probed.target, probed.calls.query(FUNCTIONS[probed.scope][0], probed.handle)
    for row in _rows(probed.scope):
        is_garbage = row.name in NEED_VALID_LUID and not target.value("CL_DEVICE_LUID_VALID")
        target.ask(replace(row, worse=Worse.VOLATILE) if is_garbage else row, API, call)


def _go_deeper(session: Session, binding: Binding, devices: list[Probed]) -> None:
    if obstacle := binding.obstacle(session.runtime):
        for probed in devices:
            probed.target.skip("objects", obstacle, blocked=True)
        return

    from xcheck_opencl.objects.device import Device
    from xcheck_opencl.objects.probe import probe_objects

    natives = [Device(probed.target, probed.calls, probed.handle) for probed in devices]
    for device in natives:
        probe_objects(device)
    if session.reaches("trials"):
        from xcheck_opencl.trials.probe import probe_trials

        for device in natives:
            probe_trials(device)
