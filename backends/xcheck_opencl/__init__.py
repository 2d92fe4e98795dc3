"""The OpenCL backend: each installable client driver (ICD) is loaded directly, in a worker of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from xcheck.plugin import Backend, Catalog, Driver, Importer, Rule, Runtime, Search, Session

# These must not match a CPU, such as "AuthenticAMD" or "Intel(R) Xeon(R)": no GPU setting hides one.
_NVIDIA = "NVIDIA"
_AMD_GPU = "Advanced Micro Devices|Radeon"
_INTEL_GPU = "^Intel.*(Graphics|GPU|Arc)"

_DUMP_SIGNS = ("platforms", "PLATFORMS", "Platform #", "Vendor", "CL_", "clGetPlatformIDs", "\n0.0: ")


class OpenCL(Backend):
    libraries = (
        "libnvidia-opencl.so.1",
        "libamdocl64.so",
        "libigdrcl.so",
        "libintelocl.so",
        "libpocl.so.2",
        "libRusticlOpenCL.so.1",
        "libMesaOpenCL.so.1",
        "liboclgrind-rt-icd.so",
    )
    visibility: ClassVar[Mapping[str, str]] = {
        "CUDA_VISIBLE_DEVICES": _NVIDIA,
        "NVIDIA_VISIBLE_DEVICES": _NVIDIA,
        "GPU_DEVICE_ORDINAL": _AMD_GPU,
        "ROCR_VISIBLE_DEVICES": _AMD_GPU,
        "ZE_AFFINITY_MASK": _INTEL_GPU,
    }
    device_files: ClassVar[Mapping[str, str]] = {
        "/dev/nvidia[0-9]*": _NVIDIA,
        "/dev/nvidiactl": _NVIDIA,
        "/dev/nvidia-uvm": _NVIDIA,
        "/dev/kfd": _AMD_GPU,
        "/dev/dri/renderD*": f"{_AMD_GPU}|{_INTEL_GPU}",
    }
    tuning = (
        "POCL_|RUSTICL_|CLOVER_|LP_(CL|NUM_THREADS|NATIVE_VECTOR_WIDTH)$|OCLGRIND_|CL_CONFIG_|NEOReadDebugKeys$"
        "|OverrideDefaultFP64Settings$|IGC_EnableDPEmulation$|ZE_FLAT_DEVICE_HIERARCHY$|HSA_(OVERRIDE|XNACK)"
        "|GPU_(MAX|SINGLE|FORCE|ENABLE)_"
    )

    def installed(self, search: Search) -> list[Runtime]:
        from xcheck_opencl.discovery import installed

        return installed()

    def chosen(self, path: Path, search: Search) -> list[Runtime]:
        from xcheck_opencl.discovery import chosen

        return chosen(path, self.libraries)

    def catalog(self) -> Catalog:
        from xcheck_opencl.catalog import CATALOG

        return CATALOG

    def probe(self, session: Session) -> None:
        from xcheck_opencl.probe import probe

        probe(session)

    def rules(self) -> Sequence[Rule]:
        from xcheck_opencl.rules import RULES

        return RULES

    def importers(self) -> Sequence[Importer]:
        return [Importer("clinfo", lambda text: any(sign in text for sign in _DUMP_SIGNS), _read_dump)]


def _read_dump(text: str) -> list[Driver]:
    from xcheck_opencl.dumps import read

    return read(text)


backend = OpenCL()
