"""oneAPI's Unified Runtime, the layer under SYCL. Its loader is probed once over each driver under it."""

from collections.abc import Sequence
from pathlib import Path

import xcheck_cuda
import xcheck_opencl
from xcheck.plugin import Backend, Catalog, Difference, Rule, Runtime, Search, Session

_NATIVE = (xcheck_cuda.backend, xcheck_opencl.backend)


class UnifiedRuntime(Backend):
    libraries = ("libur_loader.so.0",)
    over = ("opencl", "cuda")
    # OpenCL's patterns come last, as they name the vendor that each setting concerns.
    visibility = {
        "ONEAPI_DEVICE_SELECTOR": "",
        "UR_ADAPTERS_FORCE_LOAD": "",
        "HIP_VISIBLE_DEVICES": xcheck_opencl.backend.visibility["ROCR_VISIBLE_DEVICES"],
    } | {name: whom for native in _NATIVE for name, whom in native.visibility.items()}
    device_files = xcheck_opencl.backend.device_files
    tuning = "|".join(("UR_(L0|CUDA|HIP|LOADER)_|SYCL_(PI|UR)_", *(native.tuning or "" for native in _NATIVE)))

    def installed(self, search: Search) -> list[Runtime]:
        loaders = super().installed(search)
        from xcheck_ur.discovery import over_each_driver

        return over_each_driver(loaders, search, own_adapters=False)

    def chosen(self, path: Path, search: Search) -> list[Runtime]:
        from xcheck_ur.discovery import over_each_driver

        return over_each_driver(super().chosen(path, search), search, own_adapters=True)

    def catalog(self) -> Catalog:
        from xcheck_ur.catalog import CATALOG

        return CATALOG

    def probe(self, session: Session) -> None:
        from xcheck_ur.probe import probe

        probe(session)

    def rules(self) -> Sequence[Rule]:
        from xcheck_ur.rules import RULES

        return RULES

    def differences(self) -> Sequence[Difference]:
        from xcheck_ur.differences import DIFFERENCES

        return DIFFERENCES


backend = UnifiedRuntime()
