"""Finds OpenCL drivers where the ICD loaders look, without loading any."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from xcheck.plugin import Absent, Runtime, XcheckError, find_library, is_foreign_library, libraries_in

_SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")
_LONGEST_ICD = 8192


class _Entry(NamedTuple):
    """One registration: a library, or an .icd file and what is wrong with it."""

    path: str
    problem: str | None = None
    denied: bool = False

    def runtime(self, registrations: int = 1) -> Runtime:
        options = {"problem": self.problem, "denied": self.denied} if self.problem else {}
        return Runtime(self.path, options=options, registrations=registrations)


def installed() -> list[Runtime]:
    vendors = os.environ.get("OCL_ICD_VENDORS") or str(_SYSTEM_VENDORS)
    named = filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep))
    first_of: dict[object, _Entry] = {}
    listed = (*_registered(vendors), *map(_library, named), *_bundled())
    entries = Counter(first_of.setdefault(_file_of(entry), entry) for entry in listed)
    # A 32-bit driver's .icd shares the folder with the others. Loaders pass over it, and it is no fault.
    found = [entry.runtime(count) for entry, count in entries.items() if not is_foreign_library(entry.path)]
    if not found:
        raise Absent(f"no OpenCL driver is registered in {vendors} or OCL_ICD_FILENAMES")
    return found


def chosen(path: Path, known_libraries: Sequence[str]) -> list[Runtime]:
    path = path.absolute()
    if path.is_dir():
        return _in_package(path.resolve(), known_libraries)
    if path.suffix != ".icd":
        return [_library(str(path)).runtime()]
    entry = _read_icd(path, near=[path.parent])
    if not entry.problem and path.parent.match("etc/OpenCL/vendors") and path.parent != _SYSTEM_VENDORS:
        # An unpacked package, or a prefix that was moved: the file names where an installer would put the library.
        entry = _Entry(_inside(path.parents[3].resolve(), _library_named_by(path) or "") or entry.path)
    if entry.problem:
        raise XcheckError(f"{path}: {entry.problem}. Name the driver's library instead.")
    return [entry.runtime()]


def _file_of(entry: _Entry) -> object:
    """Hard links are one file, as they are to the dynamic loader."""
    with suppress(OSError, ValueError):
        status = os.stat(entry.path)
        return status.st_dev, status.st_ino
    return entry


def _registered(vendors: str) -> Iterator[_Entry]:
    path = Path(vendors)
    if path.is_dir():
        yield from map(_read_icd, _icd_files(path))
    elif path.suffix == ".icd":
        in_system = _SYSTEM_VENDORS / path
        yield _read_icd(in_system if "/" not in vendors and in_system.exists() else path)
    elif ".so" in path.name or path.exists():
        yield _library(vendors)


def _bundled() -> Iterator[_Entry]:
    spec = find_spec("pyopencl")
    for package in (spec and spec.submodule_search_locations) or ():
        folder = Path(package, ".libs")
        yield from (_read_icd(icd, near=[folder]) for icd in _icd_files(folder))


def _icd_files(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.endswith(".icd")]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise XcheckError(f"{folder} can't be listed ({error.strerror}). Let this user read it.") from error


def _library(name: str) -> _Entry:
    """A library that isn't there keeps its name, so that loading it says why."""
    return _Entry(find_library(name) or name)


def _read_icd(icd: Path, near: Sequence[Path] = ()) -> _Entry:
    try:
        name = _library_named_by(icd)
    except OSError as error:
        return _Entry(str(icd), f"this .icd file can't be read ({error.strerror})", type(error) is PermissionError)
    if not name:
        return _Entry(str(icd), "this .icd file names no library")
    beside = (found for folder in near if (found := find_library(str(folder / name))))
    return _library(next(beside, name))


def _library_named_by(icd: Path) -> str | None:
    # Without O_NONBLOCK, a named pipe in the vendors folder would hang the search.
    with open(icd, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as file:
        text = (file.read(_LONGEST_ICD) or b"").decode("utf-8-sig", errors="replace")
    name = text.strip().partition("\n")[0].strip(" \t\r\0")
    return name if name.isprintable() else None


def _in_package(folder: Path, known_libraries: Sequence[str]) -> list[Runtime]:
    """An .icd file's path is where an installer would put the library, so only its end can be trusted."""
    names = [name for icd in sorted(folder.rglob("*.icd")) if icd.is_file() and (name := _library_named_by(icd))]
    for candidates in (names, known_libraries):
        if found := dict.fromkeys(filter(None, (_inside(folder, name) for name in candidates))):
            return [Runtime(library, package=str(folder)) for library in found]
    raise XcheckError(f"{folder} holds no OpenCL driver that xcheck recognises. Name its library or .icd file.")


def _inside(folder: Path, name: str) -> str | None:
    file_name = Path(name).name
    # A package's absolute links lead to the installed driver.
    found = [path for path in libraries_in(folder, [file_name]) if Path(path).is_relative_to(folder)]
    return min(found, key=lambda path: (not path.endswith(name), Path(path).name != file_name), default=None)
