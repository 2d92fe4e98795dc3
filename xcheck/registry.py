"""Finds the backends: the built-in ones in the same way as a third party's."""

import os
import re
import sys
from contextlib import suppress
from functools import cache
from glob import escape, glob
from importlib import import_module

from xcheck.backend import Backend
from xcheck.catalog.table import Catalog
from xcheck.errors import XcheckError, suggestion

GROUP = "xcheck.backends"
_ENTRY = re.compile(r"^([\w.-]+) *= *(\S+)", re.MULTILINE)


class BrokenPlugin(XcheckError):
    pass


@cache
def entry_points() -> dict[str, str]:
    """Each backend's name, and the `module:attribute` that holds it.

    importlib.metadata would give the same, but takes longer than a driver's whole probe.
    """
    found: dict[str, str] = {}
    for folder in reversed(sys.path):
        for file in glob(os.path.join(escape(folder), "*-info", "entry_points.txt")):
            with suppress(OSError), open(file, errors="replace") as lines:
                section = lines.read().partition(f"[{GROUP}]")[2].partition("\n[")[0]
                found.update(_ENTRY.findall(section))
    return dict(sorted(found.items()))


def require_known(name: str) -> None:
    known = entry_points()
    if name not in known:
        raise XcheckError(f"There is no backend {name!r}.{suggestion(name, known)} Choose from {', '.join(known)}.")


def load_entry_point(target: str) -> Backend:
    module, _, attribute = target.partition(":")
    try:
        found = getattr(import_module(module), attribute)
    except (Exception, SystemExit) as error:
        raise BrokenPlugin(f"{target} failed to import ({type(error).__name__}: {error})") from error
    if not isinstance(found, Backend):
        raise BrokenPlugin(f"{target} is not an instance of xcheck.plugin.Backend")
    return found


def backend(name: str) -> Backend:
    require_known(name)
    return load_entry_point(entry_points()[name])


@cache
def working(name: str) -> Backend | None:
    """The backend, unless it is broken or not installed: snapshots may name such a one."""
    try:
        return backend(name)
    except XcheckError:
        return None


def all_working() -> dict[str, Backend]:
    return {name: found for name in entry_points() if (found := working(name))}


@cache
def catalog(name: str) -> Catalog:
    found = working(name)
    return found.catalog() if found else Catalog()
