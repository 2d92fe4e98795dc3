"""Asks every adapter, platform and device query. An adapter's answers are stored with each of its platforms."""

import ctypes
from collections.abc import Callable
from functools import partial

from xcheck.plugin import Runtime, Session, Target
from xcheck_ur import cuda
from xcheck_ur.catalog import LEVEL
from xcheck_ur.handles import Asked
from xcheck_ur.loader import ListingFailed, Loader, load_native
from xcheck_ur.objects import probe_objects
from xcheck_ur.release import Release

# If the rest is cut short, these still say which device it was.
_FIRST = tuple(f"UR_DEVICE_INFO_{name}" for name in ("NAME", "TYPE", "VENDOR", "UUID", "PCI_ADDRESS"))


def probe(session: Session) -> None:
    if session.runtime.options.get("adapter") != "cuda":
        _probe(session, session.with_context)
    elif session.reaches("objects"):
        with cuda.all_gpus(session):
            _probe(session, lambda _, work: work())


def _probe(session: Session, with_context: Callable[[Target, Callable[[], None]], None]) -> None:
    release = Release(Loader(session))
    adapters = [one for one in release.loader.adapters() if _is_ours(release, one, session.runtime)]
    everything = [asked for adapter in adapters for asked in _declare(session, release, adapter)]
    if session.runtime.over and not everything:
        load_native(session.runtime)  # an ICD loader passes over a driver that it can't load, without a word
    devices = [asked for asked in everything if asked.owner == "device"]
    for device in devices:
        device.target.observe(LEVEL, lambda: release.level)
        device.ask(_FIRST)
    for asked in everything:
        asked.ask_all()
    if session.reaches("objects"):
        for device in devices:
            with_context(device.target, partial(probe_objects, device))
    # Bad arguments come last, as they may leave a driver in a state that no program would see.
    for asked in everything:
        asked.try_bad_arguments()


def _is_ours(release: Release, adapter: int, runtime: Runtime) -> bool:
    """Whether this process is the one that probes the adapter."""
    row, value = release.rows("adapter")["UR_ADAPTER_INFO_BACKEND"], ctypes.create_string_buffer(4)
    failed = row.id is None or release.loader.functions["urAdapterGetInfo"](adapter, row.id, 4, value, None)
    name = "" if failed else row.type.decode(value.raw, {}).removeprefix("UR_BACKEND_").lower()
    return name == runtime.options["adapter"] if runtime.over else name not in runtime.options["except"]


def _declare(session: Session, release: Release, adapter: int) -> list[Asked]:
    def adapter_on(target: Target) -> Asked:
        target.handles[adapter] = "adapter"
        return Asked(release, target, "adapter", adapter)

    found = []
    platforms = _platforms(session, release.loader, adapter)
    for platform, devices in platforms.items():
        target = session.platform()
        # Positions would change with the devices that a job is given.
        target.handles = {platform: "platform"} | dict.fromkeys(devices, "another device")
        found += [adapter_on(target), Asked(release, target, "platform", platform)]
        for device in devices:
            found.append(Asked(release, target.device(), "device", device))
            found[-1].target.handles = target.handles | {device: "device"}
    return found if platforms or session.runtime.over else [adapter_on(session.platform())]


def _platforms(session: Session, loader: Loader, adapter: int) -> dict[int, list[int]]:
    try:
        platforms = loader.platforms(adapter)
    except ListingFailed:
        if session.runtime.over:
            raise
        return {}  # adapters have no common way to say that their hardware isn't there
    return {platform: loader.devices(platform) for platform in platforms}
