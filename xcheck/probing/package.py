"""Makes the libraries of an unpacked driver package the ones that its worker loads."""

import os
import re
from pathlib import Path

from xcheck.libraries import shared_objects

# The worker's Python is already bound to the system's C runtime, so a package's own copy must not win.
_C_RUNTIME = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|python[\d.]*))\.so.*")


def search_path(package: Path, library: str, layer: str | None, scratch: Path) -> str:
    """A value for LD_LIBRARY_PATH: a folder of links, under `scratch`, to the package's libraries.

    An installer adds the links that give `libx.so.595.45` the name that others load it by, `libx.so.1`.
    An unpacked package lacks them, and the loader would quietly take the installed file instead.
    """
    beside_driver_first = sorted(shared_objects(package), key=lambda path: path.parent != Path(library).parent)
    if layer and not Path(layer).is_relative_to(package if package.is_dir() else package.parent):
        # The package may hold another release of the layer too, whose parts don't fit the installed one.
        beside_driver_first[:0] = shared_objects(Path(layer))
    paths = [path for path in beside_driver_first if not _C_RUNTIME.fullmatch(path.name)]
    links: dict[str, Path] = {}
    for path in paths:
        links.setdefault(path.name, path)
    for path in paths:
        if soname := _soname(path):
            links.setdefault(soname, path)
    for name, path in links.items():
        (scratch / name).symlink_to(path)
    return os.pathsep.join(filter(None, (str(scratch), os.environ.get("LD_LIBRARY_PATH"))))


def _soname(path: Path) -> str | None:
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        with path.open("rb") as file:
            for segment in ELFFile(file).iter_segments("PT_DYNAMIC"):
                for tag in segment.iter_tags("DT_SONAME"):  # type: ignore[attr-defined]
                    return os.path.basename(str(tag.soname))
    except ELFError:
        pass  # the loader will say what is wrong with it, if the driver needs it
    return None
