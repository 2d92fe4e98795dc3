"""Splits a loader's work into processes: one for each native driver, and one for the remaining adapters."""

import os
from collections.abc import Iterator, Sequence

from xcheck.plugin import Runtime, Search, find_library
from xcheck_opencl.layers import only_this_driver
from xcheck_ur.adapters import CUDA_ADAPTER, all_adapters_but, only_adapter

_SEARCH_PATH = "UR_ADAPTERS_SEARCH_PATH"


def over_each_driver(loaders: Sequence[Runtime], search: Search, *, own_adapters: bool) -> list[Runtime]:
    """With `own_adapters`, those beside the loader win over installed ones, which may be another release's."""
    # A wheel can't hold links, so it has a copy of the loader under each of its names.
    by_folder: dict[str, Runtime] = {}
    for loader in sorted(loaders, key=lambda one: not str(one.library).endswith(".so.0")):
        by_folder.setdefault(os.path.dirname(loader.library or ""), loader)
    return [runtime for loader in by_folder.values() for runtime in _runtimes(loader, search, own_adapters)]


def _runtimes(loader: Runtime, search: Search, own_adapters: bool) -> Iterator[Runtime]:
    folder = os.path.dirname(loader.library or "")
    # An adapter needn't check its arguments: the spec's error paths are the validation layer's job.
    common: dict[str, str | None] = {"UR_ENABLE_LAYERS": "UR_LAYER_PARAMETER_VALIDATION"}
    if own_adapters:
        common[_SEARCH_PATH] = ",".join(filter(None, (folder, os.environ.get(_SEARCH_PATH))))

    def over(adapter: str, native: Runtime, env: dict[str, str | None]) -> Runtime:
        env = common | env | only_adapter(adapter)
        return Runtime(loader.library, env, {"adapter": adapter}, native.library, native.package or loader.package)

    for native in search.runtimes("opencl"):
        yield over("opencl", native, only_this_driver(native))
    has_cuda_adapter = find_library(os.path.join(folder, CUDA_ADAPTER)) or find_library(CUDA_ADAPTER)
    cuda = search.runtimes("cuda") if has_cuda_adapter else []
    for native in cuda:
        yield over("cuda", native, only_this_driver(None) | native.env)

    taken = ["opencl", "cuda"] if cuda else ["opencl"]
    env = common | only_this_driver(None) | all_adapters_but(taken)
    yield Runtime(loader.library, env, {"except": taken}, package=loader.package)
