"""Reads the output of the CUDA samples deviceQuery and deviceQueryDrv, of any release."""

import re

from msgspec import Struct, field

from xcheck.plugin import Answer, Device, Driver, Failure, Labels, Platform, Row, dump_lines, store
from xcheck_cuda import catalog
from xcheck_cuda.attributes import PREFIX
from xcheck_cuda.dumps.lines import LABELS, answers_of
from xcheck_cuda.enums import result_name
from xcheck_cuda.start import EXPLANATIONS, NEED_OTHER_KERNEL_MODULE

_LABELS = Labels(LABELS)
_MARKS = re.compile(
    r"""(?P<title>CUDA\ Device\ Query\ \((?:Runtime|Driver)\ API\))
    | (?:Detected|Found|There\ (?:is|are))\ (?P<count>\d{1,4})\ (?:CUDA\ Capable\ device|devices?\ supporting\ CUDA)
    | (?P<none>There\ (?:is|are)\ no\ (?:available\ )?device)
    | Device\ (?P<ordinal>\d{1,4}):\ "(?P<name>[^"]{0,256})"
    | (?P<function>cudaGetDeviceCount|cuInit(?:\(0\))?|cuDeviceGetCount)\ returned\ (?P<code>\d{1,9})
    | checkCudaErrors\(\)\ Driver\ API\ error\ =\ (?P<driver_code>\d{1,9})
    | (?P<broken>cudaGetDeviceCount\ FAILED)
    | Peer\S*\ (?:\(P2P\)\ )?access\ from\ [^>]{0,300}\(GPU(?P<source>\d{1,3})\)\ ->\ [^>]{0,300}
      \(GPU(?P<peer>\d{1,3})\)\ :\ (?P<reachable>Yes|No)
    | (?P<end>Result\ =\ (?:PASS|FAIL)|(?:Test\ )?PASSED|deviceQuery,\ CUDA\ Driver\ =)""",
    re.VERBOSE,
)
_NO_DEVICE = (38, 100)  # the runtime's code changed in CUDA 10.1
_RUNTIME_TOO_NEW = 35
_ADDRESS = [f"{PREFIX}PCI_{part}_ID" for part in ("DOMAIN", "BUS", "DEVICE")]


class _Run(Struct):
    tool: str = "deviceQuery"
    announced: int | None = None
    failure: Failure | None = None
    platform: Platform = field(default_factory=Platform)
    ordinals: list[int] = field(default_factory=list)
    peers: dict[tuple[int, int], bool] = field(default_factory=dict)
    titled: bool = False
    ended: bool = False
    last_line: list[tuple[Row, Answer]] = field(default_factory=list)  # held back, as it may be cut
    device_is_whole: bool = False  # since CUDA 4 it ends with the compute mode, in angle brackets

    @property
    def begun(self) -> bool:
        return bool(self.ordinals or self.failure or self.announced is not None)

    def flush(self) -> None:
        if self.ordinals and not self.ended:
            for row, answer in self.last_line:
                store(self.platform if row.scope == "platform" else self.platform.devices[-1], row, answer)
        self.last_line = []


def read(text: str) -> list[Driver]:
    runs = [_Run()]
    for line, at_end in dump_lines(text):
        line = " ".join(line.split())
        if mark := _MARKS.match(line):
            if _begins_another(runs[-1], mark):
                runs.append(_Run())
            _follow(runs[-1], mark, at_end)
        elif answers := list(answers_of(*_LABELS.split(line))):
            runs[-1].flush()
            runs[-1].last_line = answers
            runs[-1].device_is_whole = line.startswith("<")
    return [_driver(run, number) for number, run in enumerate(filter(_is_of_the_samples, runs), 1)]


def _begins_another(run: _Run, mark: re.Match[str]) -> bool:
    if mark["ordinal"]:
        return run.ended or int(mark["ordinal"]) <= (run.ordinals or [-1])[-1]
    return run.begun and bool(mark["title"] or mark["count"] or (mark["function"] and run.ended))


def _follow(run: _Run, mark: re.Match[str], at_end: bool) -> None:
    run.flush()
    if mark["title"]:
        run.titled, run.tool = True, "deviceQueryDrv" if "Driver" in mark["title"] else "deviceQuery"
    elif mark["count"] or mark["none"]:
        run.announced = int(mark["count"] or 0)
    elif mark["ordinal"] and "Device Emulation" not in mark["name"]:
        run.ordinals.append(int(mark["ordinal"]))
        run.platform.devices.append(Device(answers={catalog.NAME.name: Answer(value=mark["name"])}))
        run.device_is_whole = False
    elif mark["peer"]:
        run.peers[int(mark["source"]), int(mark["peer"])] = mark["reachable"] == "Yes"
    elif mark["end"]:
        run.ended = True
        if not at_end and run.announced is None and (counted := re.search(r"NumDevs = (\d{1,4})", mark.string)):
            run.announced = int(counted[1])
    elif mark["broken"]:
        run.failure = Failure("failed", None, "cudaGetDeviceCount failed: the driver and the runtime may not match")
    elif (code := mark["code"] or mark["driver_code"]) and not run.ordinals and (len(code) > 2 or not at_end):
        _fail(run, mark["function"] or "cuInit", int(code))


def _fail(run: _Run, function: str, code: int) -> None:
    if code in _NO_DEVICE:
        run.announced = 0
        return
    why = EXPLANATIONS.get(code)
    if code == _RUNTIME_TOO_NEW and function == "cudaGetDeviceCount":
        why = "no driver is installed, or it is older than the toolkit that deviceQuery was built with"
    detail = f"{function} returns {code}{f': {why}' if why else ''}"
    run.failure = Failure(
        "failed", result_name(code), detail, needs_other_kernel_module=code in NEED_OTHER_KERNEL_MODULE
    )


def _is_of_the_samples(run: _Run) -> bool:
    """Many other programs print a device's name, or count the devices, in the same words."""
    return bool(run.titled or run.failure or run.announced == 0 or run.platform.answers)


def _driver(run: _Run, number: int) -> Driver:
    driver = Driver(backend="cuda", origin=run.tool, run=number, start_failure=run.failure)
    if run.failure:
        return driver
    driver.platforms = [run.platform]
    if run.device_is_whole:
        run.flush()
    _add_peers(run)
    missing = _missing(run)
    if missing and (run.titled or run.announced is not None):
        driver.cut_short = missing
    elif run.announced is None:
        driver.excerpt = missing or "its count of devices is missing"
    elif not run.ended and run.announced > 1:
        driver.excerpt = "its last lines are missing"
    return driver


def _missing(run: _Run) -> str | None:
    devices = run.platform.devices
    if len(devices) < (run.announced or 0):
        return f"it has {len(devices)} of its {run.announced} devices"
    if not devices:
        return "it ends before its count of devices" if run.announced is None else None
    if not (run.ended or run.device_is_whole):
        return f"it lacks the end of {devices[-1].answers[catalog.NAME.name].value}"
    return None


def _add_peers(run: _Run) -> None:
    """The samples number devices as CUDA does, and a probe by their PCI addresses."""
    devices = dict(zip(run.ordinals, run.platform.devices, strict=True))
    addresses = {
        ordinal: [device.identity.get(name, Answer(value=0)).value for name in _ADDRESS]
        for ordinal, device in devices.items()
        if _ADDRESS[1] in device.identity
    }
    if not run.peers or len(addresses) != run.announced or len(run.peers) != len(devices) * (len(devices) - 1):
        return
    ranks = {ordinal: rank for rank, ordinal in enumerate(sorted(addresses, key=addresses.__getitem__))}
    for ordinal, device in devices.items():
        reachable = [f"GPU{rank}" for peer, rank in ranks.items() if run.peers.get((ordinal, peer))]
        store(device, catalog.PEERS, Answer(value=reachable))
