"""The order of a probe. Each worker takes one GPU driver's platform, or all the others."""

import os
from contextlib import nullcontext

from xcheck.plugin import Session, Target
from xcheck_offload import VENDORS
from xcheck_offload.catalog import DEVICE, HOST
from xcheck_offload.library import Library

_NO_GPUS = "liboffload makes a context on each GPU when it starts, so only its host was asked"


def probe(session: Session) -> None:
    only, without = session.runtime.options.get("only"), session.runtime.options.get("without", ())
    if only and not session.reaches("objects"):
        return
    os.environ.update({vendor.variable: vendor.nobody for name, vendor in VENDORS.items() if name != only})
    # The library holds a context on each GPU for as long as it runs, and a GPU may take only one.
    with session.turn(alone=True) if only else nullcontext():
        library = Library(session)
        platforms = [
            _Platform(session, handle, native, devices)
            for (handle, native), devices in library.platforms().items()
            if (native == only if only else native not in without)
        ]
        for platform in platforms:
            platform.ask_all(library)
        if session.reaches("objects"):
            from xcheck_offload.objects import Objects

            for platform in platforms:
                for handle, device in platform.devices.items():
                    Objects(library, device, handle, platform.native).ask_all()
        elif without and platforms:
            platforms[0].target.skip("objects", _NO_GPUS)
        if only:
            library.shut_down()


class _Platform:
    def __init__(self, session: Session, handle: int, native: str | None, devices: list[int]) -> None:
        self.handle, self.native, self.target = handle, native, session.platform()
        self.devices: dict[int, Target] = {device: self.target.device() for device in devices}
        for device, target in self.devices.items():
            target.handles = {handle: "platform", **dict.fromkeys(devices, "another device"), device: "device"}

    def ask_all(self, library: Library) -> None:
        expected = {
            f"{DEVICE}PLATFORM": "platform",
            f"{DEVICE}TYPE": "OL_DEVICE_TYPE_HOST" if self.native == HOST else None,
        }
        subjects = [("device", target, {"Device": handle}) for handle, target in self.devices.items()]
        for scope, target, owner in [("platform", self.target, {"Platform": self.handle}), *subjects]:
            for row in library.rows(scope):
                library.ask(target, row, owner, expected=expected.get(row.name))
            library.try_wrong_calls(target, scope, owner)
