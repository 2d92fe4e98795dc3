"""LLVM's liboffload, a layer over CUDA, AMD's HSA and Level Zero that also presents the host as a device."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from xcheck.plugin import Absent, Backend, Catalog, Difference, Rule, Runtime, Search, Session, find_libraries

LIBRARY = "libLLVMOffload.so"
_OLDER = tuple(f"{LIBRARY}.{release}." for release in (20, 21))  # prototypes of another API


class Vendor(NamedTuple):
    """A GPU driver that liboffload has a plug-in for."""

    library: str
    variable: str  # hides its devices, when set to `nobody`
    nobody: str


CUDA = "OL_PLATFORM_BACKEND_CUDA"
VENDORS = {
    CUDA: Vendor("libcuda.so", "CUDA_VISIBLE_DEVICES", "-1"),
    "OL_PLATFORM_BACKEND_AMDGPU": Vendor("libhsa-runtime64.so", "ROCR_VISIBLE_DEVICES", "-1"),
    "OL_PLATFORM_BACKEND_LEVEL_ZERO": Vendor("libze_loader.so", "ZE_AFFINITY_MASK", "9999"),
}


class OffloadBackend(Backend):
    libraries = (LIBRARY,)
    over = ("cuda", "opencl")  # xcheck reaches AMD's and Intel's GPUs through OpenCL
    visibility = {
        "CUDA_VISIBLE_DEVICES": "NVIDIA",
        "NVIDIA_VISIBLE_DEVICES": "NVIDIA",
        "ROCR_VISIBLE_DEVICES": "AMD|gfx",
        "ZE_AFFINITY_MASK": "Intel",
    }
    device_files = {"/dev/nvidia[0-9]*": "NVIDIA", "/dev/kfd": "AMD|gfx", "/dev/dri/renderD*": "AMD|gfx|Intel"}
    tuning = "LIBOMPTARGET_|OFFLOAD_"

    def installed(self, search: Search) -> list[Runtime]:
        found = [path for path in find_libraries(LIBRARY) if not Path(path).name.startswith(_OLDER)]
        if not found:
            raise Absent(f"{LIBRARY} of LLVM 22 or later is not installed")
        return [one for library in found for one in _split_by_vendor(Runtime(library))]

    def chosen(self, path: Path, search: Search) -> list[Runtime]:
        return [one for runtime in super().chosen(path, search) for one in _split_by_vendor(runtime)]

    def catalog(self) -> Catalog:
        from xcheck_offload.catalog import CATALOG

        return CATALOG

    def probe(self, session: Session) -> None:
        from xcheck_offload.probe import probe

        probe(session)

    def rules(self) -> Sequence[Rule]:
        from xcheck_offload.rules import RULES

        return RULES

    def differences(self) -> Sequence[Difference]:
        from xcheck_offload.differences import DIFFERENCES

        return DIFFERENCES


def _split_by_vendor(runtime: Runtime) -> list[Runtime]:
    """A worker for each GPU driver, and one for the rest: the host's crashes must not restart the GPUs."""
    drivers = {name: found[0] for name, vendor in VENDORS.items() if (found := find_libraries(vendor.library))}
    gpus = [replace(runtime, over=drivers[name] if name == CUDA else None, options={"only": name}) for name in drivers]
    return [*gpus, replace(runtime, options={"without": list(drivers)})]


backend = OffloadBackend()
