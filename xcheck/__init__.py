"""xcheck's Python API. It does everything that the command line does: see docs/api.md."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xcheck.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Workers, and the CLI until it has started the drivers, need only a few of the modules behind the API.
        if find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        return getattr(import_module(f"{__name__}.api"), name)

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
