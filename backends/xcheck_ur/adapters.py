"""Chooses which of the loader's adapters a process gets. SYCL is built on the same loader."""

import os
from collections.abc import Iterable

CUDA_ADAPTER = "libur_adapter_cuda.so.0"
_SELECTOR = "ONEAPI_DEVICE_SELECTOR"


def only_adapter(name: str) -> dict[str, str | None]:
    return _selecting(f"{name}:*")


def all_adapters_but(names: Iterable[str]) -> dict[str, str | None]:
    return _selecting(";".join(["*:*", *(f"!{name}:*" for name in names)]))


def _selecting(selector: str) -> dict[str, str | None]:
    """Keeps one adapter's crash out of another's process. A job's own selector stays in force."""
    return {} if _SELECTOR in os.environ else {_SELECTOR: selector}
