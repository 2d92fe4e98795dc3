"""Finds the backends: the built-in ones in the same way as a third party's."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from glob import escape, glob
from importlib import import_module
from typing import TYPE_CHECKING, Any

from xcheck.backend import Backend, Difference, Importer
from xcheck.catalog.table import Catalog
from xcheck.errors import XcheckError, suggestion

if TYPE_CHECKING:
    from xcheck.rules.finding import Rule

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


def simulators() -> list[str]:
    return [name for name, found in all_working().items() if found.simulated]


@cache
def catalog(name: str) -> Catalog:
    return _part(name, "catalog")[0] or Catalog()


def rules(name: str) -> Sequence[Rule]:
    return _part(name, "rules")[0] or ()


def differences(name: str) -> Sequence[Difference]:
    return _part(name, "differences")[0] or ()


def importers(name: str) -> Sequence[Importer]:
    return _part(name, "importers")[0] or ()


def problem(name: str, parts: Sequence[str] = ("catalog", "rules", "differences")) -> str | None:
    """Why a backend that imports is of no full use. What it fails to give counts as empty."""
    return next(filter(None, (_part(name, part)[1] for part in parts)), None)


def bug(name: str, what: str, error: BaseException) -> str:
    package = entry_points().get(name, name).partition(":")[0]
    return f"{what} failed ({type(error).__name__}: {error}), which is a bug in {package}"


@cache
def _part(name: str, part: str) -> tuple[Any, str | None]:
    found = working(name)
    if found is None:
        return None, None
    try:
        given = getattr(found, part)()
        if not isinstance(given, Catalog if part == "catalog" else Sequence):
            raise TypeError(f"it returns {type(given).__name__}")
    except (Exception, SystemExit) as error:
        return None, bug(name, f"its {part}()", error)
    return given, None
