"""Finds shared libraries as the dynamic loader would, but without loading them.

`ctypes.util.find_library` starts ldconfig and a compiler, which costs more than a whole check.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

_LOADER_CACHE = "/etc/ld.so.cache"
_DEFAULT_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")


def find_library(name: str) -> str | None:
    """The real path of the library that `dlopen(name)` loads. This Python's own `lib` comes last."""
    places = [name] if "/" in name else _places(name)
    return next((os.path.realpath(place) for place in places if is_native_library(place)), None)


def find_libraries(stem: str) -> list[str]:
    """The real paths of every release of a library such as "libx.so", for one whose name has its release in it."""
    places: list[str] = []
    for folder in (*os.environ.get("LD_LIBRARY_PATH", "").split(":"), None, f"{sys.prefix}/lib"):
        with suppress(OSError):
            if folder is None:
                places += _cached_places(stem, whole=False)
            else:
                places += (f"{folder}/{name}" for name in sorted(os.listdir(folder)) if name.startswith(stem))
    first_of_each_name: dict[str, str] = {}
    for place in filter(is_native_library, places):
        first_of_each_name.setdefault(os.path.basename(place), os.path.realpath(place))
    return list(dict.fromkeys(first_of_each_name.values()))


def libraries_in(folder: Path, names: Iterable[str]) -> list[str]:
    """The real files below a folder that are these libraries, whatever their version suffix."""
    patterns = [name.partition(".so")[0] + ".so*" for name in names]
    paths = (path for path in shared_objects(folder) if any(fnmatch(path.name, one) for one in patterns))
    return sorted({os.path.realpath(path) for path in paths})


def shared_objects(place: Path) -> Iterator[Path]:
    """The libraries below a folder; or, for a library, those beside it unless they are the system's."""
    if not place.is_dir() and (place.parent / "libc.so.6").exists():
        return iter(())
    found = place.rglob("*.so*") if place.is_dir() else place.parent.glob("*.so*")
    # A toolkit's stubs folder holds libraries that only serve the linker.
    return filter(is_native_library, (path for path in sorted(found) if path.parent.name != "stubs"))


def is_native_library(path: str | Path) -> bool:
    """Whether it is an ELF file for this processor. Packages often hold 32-bit copies too."""
    return os.path.isfile(path) and _architecture(path) == _own_architecture()


def is_foreign_library(name: str) -> bool:
    """Whether a path or name leads only to libraries for another processor, such as a driver's 32-bit twin."""
    places = [name] if "/" in name else _places(name)
    kinds = {_architecture(place) for place in places if os.path.isfile(place)}
    return _own_architecture() not in kinds and any(len(kind) == 8 and kind[:4] == b"\x7fELF" for kind in kinds)


def _places(name: str) -> Iterator[str]:
    search_path = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    yield from (os.path.join(folder, name) for folder in search_path if folder)
    yield from _cached_places(name)
    # The cache lists only sonames. The loader's built-in folder, multiarch or not, is the C library's.
    yield from (os.path.join(os.path.dirname(libc), name) for libc in _cached_places("libc.so.6"))
    yield from (os.path.join(folder, name) for folder in (*_DEFAULT_FOLDERS, f"{sys.prefix}/lib"))


def _cached_places(name: str, *, whole: bool = True) -> Iterator[str]:
    # Every format of the cache keeps its paths as terminated strings.
    with suppress(OSError):
        table, ending, end = Path(_LOADER_CACHE).read_bytes(), os.fsencode(f"/{name}" + "\0" * whole), 0
        while (found := table.find(ending, end)) >= 0:
            end = table.find(b"\0", found) + 1 or len(table)
            yield os.fsdecode(table[table.rfind(b"\0", 0, found) + 1 : end - 1])


def _architecture(path: str | Path) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        header = file.read(20)
        return header[:6] + header[18:]  # magic, word size, byte order and machine
    return b""


@cache
def _own_architecture() -> bytes:
    return _architecture("/proc/self/exe")
