"""clinfo's default form."""

import re
from functools import partial

from xcheck_opencl.dumps import labelled
from xcheck_opencl.dumps.answers import ERROR, as_ranges
from xcheck_opencl.dumps.labels import HUMAN, SCALARS, query
from xcheck_opencl.dumps.runs import Run
from xcheck_opencl.dumps.transcript import Transcript

SIGN = re.compile(r"Number of platforms[^\S\n]|Platform Vendor[^\S\n]|Device Vendor ID")

_TOPOLOGY = re.compile(r"(?:PCI-E, )?(?:([0-9a-f]{4,8}):)?([0-9a-f]{2}):([0-9a-f]{2})\.([0-7])")
_NVIDIA_ADDRESS = [query(f"PCI_{part}_ID_NV") for part in ("BUS", "SLOT", "DOMAIN")]


def _several(pattern: str, *shorts: str) -> labelled.Handler:
    """A line that joins several queries: one for each group of the pattern."""
    queries = [query(short) for short in shorts]

    def handle(transcript: Transcript, value: str) -> None:
        if found := re.fullmatch(pattern, value):
            transcript.add(dict(zip(queries, found.groups(), strict=True)))
        elif error := ERROR.match(value):
            # For a pair of vector widths, clinfo blames the first query whichever failed.
            transcript.add({name: value for name in queries if name in error[1].split() and "VECTOR" not in name})

    return handle


def _nvidia_topology(transcript: Transcript, value: str) -> None:
    if found := _TOPOLOGY.fullmatch(value):
        domain, bus, device, function = (int(part, 16) for part in found.groups("0"))
        # clinfo splits the slot number as if it held a function, and prints a domain of 0 if that query fails.
        numbers = (bus, device << 3 | function, domain) if domain else (bus, device << 3 | function)
        transcript.add(dict(zip(_NVIDIA_ADDRESS, numbers, strict=False)))


def _ranges(name: str, transcript: Transcript, value: str) -> None:
    transcript.add({name: as_ranges(value)})


_RELEASE, _PIXELS = r"(\d++)\.(\d++)", r"(?:\s++pixels)?"
_CAPABILITY = _several(_RELEASE, "COMPUTE_CAPABILITY_MAJOR_NV", "COMPUTE_CAPABILITY_MINOR_NV")
_GRAPHICS_IP = _several(_RELEASE, "GFXIP_MAJOR_AMD", "GFXIP_MINOR_AMD")
_HANDLERS: dict[str, labelled.Handler] = {
    "Number of platforms": Transcript.count_platforms,
    "Number of devices": Transcript.count_devices,
    "Number of offine devices (AMD)": lambda transcript, _: transcript.pass_devices(),
    "Number of offline devices (AMD)": lambda transcript, _: transcript.pass_devices(),
    "NULL platform behavior": lambda transcript, _: transcript.end_run(),
    "ICD loader properties": lambda transcript, _: transcript.end_run(),
    "Device Topology (NV)": _nvidia_topology,
    "Compute Capability (NV)": _CAPABILITY,
    "NVIDIA Compute Capability": _CAPABILITY,
    "Graphics IP (AMD)": _GRAPHICS_IP,
    "GFXIP (AMD)": _GRAPHICS_IP,
    "Address bits": _several(r"(\d++), (Little|Big)-Endian", "ADDRESS_BITS", "ENDIAN_LITTLE"),
    "Max 2D image size": _several(rf"(\d++)x(\d++){_PIXELS}", "IMAGE2D_MAX_WIDTH", "IMAGE2D_MAX_HEIGHT"),
    "Max 3D image size": _several(
        rf"(\d++)x(\d++)x(\d++){_PIXELS}", "IMAGE3D_MAX_WIDTH", "IMAGE3D_MAX_HEIGHT", "IMAGE3D_MAX_DEPTH"
    ),
    # The width on this line is that of 2D images: clinfo asks the wrong query.
    "Max planar YUV image size": _several(rf"\d++x(\d++){_PIXELS}", "PLANAR_YUV_MAX_HEIGHT_INTEL"),
    **{f"Max work item size[{n}]": labelled.work_item_size for n in range(3)},
    **{label: partial(_ranges, name) for label, name in HUMAN.items() if label.startswith("Available ")},
    **{
        scalar: _several(
            r"(\d++)\s*+/\s*+(\d++)(?:\s++\(.*)?",
            *(f"{kind}_VECTOR_WIDTH_{scalar.upper()}" for kind in ("PREFERRED", "NATIVE")),
        )
        for scalar in SCALARS
    },
}


def read(text: str) -> list[Run]:
    return labelled.read(text, Transcript("clinfo", "CL_DEVICE_NAME"), HUMAN, _HANDLERS)
