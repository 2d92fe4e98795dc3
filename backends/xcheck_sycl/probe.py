"""Asks dpctl for everything that it knows of each platform and device."""

import ctypes
import enum
import os
import re
from functools import cache, partial
from importlib import import_module
from typing import Any

from xcheck.plugin import (
    CannotProbe,
    DriverError,
    NotAsked,
    Session,
    StartFailure,
    Value,
    memory_file,
    prepare_for_numpy,
)
from xcheck_sycl.catalog import ATTRIBUTE_OF, CATALOG, COMPONENTS, DEVICE, INTEL, PEERS

_WITH_PEERS = ("level_zero", "cuda", "hip")


def probe(session: Session) -> None:
    if session.runtime.options.get("only") != "cuda":
        _probe(session)
    elif session.reaches("objects"):
        # The CUDA adapter makes a context on every GPU when it starts, and a GPU may take only one.
        with session.turn(alone=True):
            _probe(session)


def _probe(session: Session) -> None:
    options = session.runtime.options
    only, without = options.get("only"), options.get("without", ())
    listed = [
        (platform, platform.get_devices())
        for platform in _start(options.get("preload", ())).get_platforms()
        if (platform.backend.name == only if only else platform.backend.name not in without)
    ]
    if session.runtime.over and not listed:
        _load(session.runtime.over)  # an ICD loader passes over a driver that it can't load, without a word
    targets = [(target := session.platform(), [target.device() for _ in devices]) for _, devices in listed]
    log = _Log()
    for (platform, devices), (target, device_targets) in zip(listed, targets, strict=True):
        for row in CATALOG.in_scope("platform"):
            target.observe(row, partial(log.watching, partial(_attribute, platform, row.name)))
        for device, device_target in zip(devices, device_targets, strict=True):
            for row in CATALOG.in_scope("device"):
                get = partial(log.watching, partial(_of_device, platform, devices, device, row.name))
                device_target.observe(row, get, expected="platform" if row.name == f"{DEVICE}platform" else None)


def _load(library: str) -> None:
    try:
        ctypes.CDLL(library)
    except OSError as error:
        raise StartFailure(None, f"it can't be loaded: {error}") from error


def _start(preload: list[str]) -> Any:
    prepare_for_numpy()  # which dpctl imports
    os.environ["DPCTL_VERBOSITY"] = "error"
    for library in preload:
        _load(library)  # dpctl then finds it by its soname
    try:
        dpctl = import_module("dpctl")
    except ImportError as error:
        raise CannotProbe(f"dpctl doesn't import ({error}). Install it again") from error
    with open("/proc/self/maps", errors="replace") as maps:
        runtimes = set(re.findall(r"/.*/libsycl\.so[.\d]*$", maps.read(), re.MULTILINE))
    chosen = {library for library in preload if "libcuda" not in os.path.basename(library)}
    if chosen and (others := runtimes - chosen):
        raise CannotProbe(f"dpctl is built for another release, {min(others)}. Install the dpctl for this one")
    return dpctl


def _of_device(platform: Any, devices: list[Any], device: Any, query: str) -> Value:
    if query.startswith(INTEL):
        # Over another vendor's driver, this call of dpctl's ends the interpreter.
        if not platform.vendor.startswith("Intel"):
            raise NotAsked("the driver isn't Intel's")
        if (value := _intel_info(device).get(query.removeprefix(INTEL))) is None:
            raise DriverError(None, unsupported=True)
        return value
    if query == PEERS and platform.backend.name not in _WITH_PEERS:
        raise DriverError(None, unsupported=True)
    value = _attribute(device, query)
    if query == PEERS:
        return sum(value(peer) for peer in devices if peer != device)
    if query == COMPONENTS:
        return len(value())
    if query == f"{DEVICE}platform":
        return "platform" if value == platform else "other"
    return sorted(value) if query == f"{DEVICE}sub_group_sizes" else value


@cache
def _intel_info(device: Any) -> dict[str, int]:
    return dict(import_module("dpctl.utils").intel_device_info(device))


def _attribute(owner: Any, query: str) -> Value:
    name = ATTRIBUTE_OF.get(query)
    if name is None or not hasattr(type(owner), name):
        raise NotAsked("dpctl doesn't give it")
    try:
        value = getattr(owner, name)
    except RuntimeError:
        if name == "profiling_timer_resolution":
            return 0  # dpctl takes that answer for a failure
        raise
    if isinstance(value, enum.Enum):
        return value.name
    return list(value) if isinstance(value, tuple) else value


class _Log:
    """When SYCL throws, dpctl gives 0 or nothing, and only its log says so."""

    def __init__(self) -> None:
        self._file, self._position = memory_file(), 0
        os.dup2(self._file, 2)

    def watching(self, get: partial[Value]) -> Value:
        value, failure = None, None
        try:
            value = get()
        except (RuntimeError, ValueError, TypeError) as error:
            failure = DriverError(type(error).__name__, str(error))
        end = os.fstat(self._file).st_size
        printed, self._position = os.pread(self._file, 4096, self._position).decode(errors="replace"), end
        if logged := re.search(r"\[ERR\] *(.*)", printed):
            code = re.search(r"UR_RESULT_\w+", printed)
            raise DriverError(code[0] if code else "sycl::exception", logged[1])
        if failure:
            raise failure
        return value
