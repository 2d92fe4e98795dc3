"""SYCL, through dpctl. It is probed once over each driver under it."""

import os
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

import xcheck_opencl
from xcheck.plugin import (
    Absent,
    Backend,
    Catalog,
    Difference,
    Rule,
    Runtime,
    Search,
    Session,
    find_library,
    install_extra,
)


class SyclBackend(Backend):
    libraries = ("libsycl.so",)
    over = ("opencl", "cuda")
    visibility = {**xcheck_opencl.backend.visibility, "ONEAPI_DEVICE_SELECTOR": "", "SYCL_DEVICE_ALLOWLIST": ""}
    device_files = xcheck_opencl.backend.device_files
    tuning = f"SYCL_|{xcheck_opencl.backend.tuning}"

    def installed(self, search: Search) -> list[Runtime]:
        return list(_over_each_driver(Runtime(_dpctl()), search))

    def chosen(self, path: Path, search: Search) -> list[Runtime]:
        _dpctl()
        # A wheel can't hold links, so it has a copy of the library under each of its names.
        by_folder = {os.path.dirname(one.library or ""): one for one in super().chosen(path, search)}
        chosen = (replace(one, options={"preload": [one.library]}) for one in by_folder.values())
        return [runtime for one in chosen for runtime in _over_each_driver(one, search)]

    def catalog(self) -> Catalog:
        from xcheck_sycl.catalog import CATALOG

        return CATALOG

    def probe(self, session: Session) -> None:
        from xcheck_sycl.probe import probe

        probe(session)

    def rules(self) -> Sequence[Rule]:
        from xcheck_sycl.rules import RULES

        return RULES

    def differences(self) -> Sequence[Difference]:
        from xcheck_sycl.differences import DIFFERENCES

        return DIFFERENCES


def _dpctl() -> str:
    """Its folder. Importing it would load the SYCL runtime."""
    spec = find_spec("dpctl")
    if not (spec and spec.origin):
        raise Absent(f"it needs dpctl; {install_extra('sycl')}", extra=True)
    return os.path.dirname(spec.origin)


def _over_each_driver(sycl: Runtime, search: Search) -> Iterator[Runtime]:
    from xcheck_opencl.layers import only_this_driver
    from xcheck_ur.adapters import CUDA_ADAPTER, all_adapters_but, only_adapter

    def over(native: Runtime, env: dict[str, str | None], **options: object) -> Runtime:
        return Runtime(sycl.library, env, sycl.options | options, native.library, native.package or sycl.package)

    for native in search.runtimes("opencl"):
        yield over(native, only_this_driver(native) | only_adapter("opencl"), only="opencl")
    cuda = search.runtimes("cuda") if find_library(CUDA_ADAPTER) else []
    for native in cuda:
        preload = [native.library, *sycl.options.get("preload", ())]
        yield over(native, only_this_driver(None) | only_adapter("cuda"), only="cuda", preload=preload)
    taken = ["opencl", "cuda"] if cuda else ["opencl"]
    yield over(Runtime(), only_this_driver(None) | all_adapters_but(taken), without=taken)


backend = SyclBackend()
