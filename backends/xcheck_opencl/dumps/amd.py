"""AMD's clinfo, which ROCm, the APP SDK and the Windows driver install."""

import re

from xcheck_opencl.dumps import labelled
from xcheck_opencl.dumps.labels import AMD
from xcheck_opencl.dumps.runs import Run
from xcheck_opencl.dumps.transcript import Transcript

SIGN = re.compile("Number of platforms:|Max work items dimensions:")

_TOPOLOGY = re.compile(r"PCI\[ B#(-?\d{1,3}), D#(\d{1,3}), F#(\d) \]")


def _topology(transcript: Transcript, value: str) -> None:
    if found := _TOPOLOGY.fullmatch(value):
        bus, device, function = map(int, found.groups())
        transcript.add({AMD["Device Topology:"]: f"PCI-E, {bus & 0xFF:02x}:{device:02x}.{function}"})  # a signed char


_HANDLERS: dict[str, labelled.Handler] = {
    "Number of platforms:": Transcript.count_platforms,
    "Number of devices:": Transcript.count_devices,
    "ERROR: clGetDeviceIDs(-1)": lambda transcript, _: transcript.count_devices("0"),
    "Vendor ID:": lambda transcript, value: transcript.add({AMD["Vendor ID:"]: f"0x{value.removesuffix('h')}"}),
    "Device Topology:": _topology,
    **{f"Max work items[{n}]:": labelled.work_item_size for n in range(3)},
}


def read(text: str) -> list[Run]:
    return labelled.read(text, Transcript("AMD's clinfo", "CL_DEVICE_TYPE"), AMD, _HANDLERS)
