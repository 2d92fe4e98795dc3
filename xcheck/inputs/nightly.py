"""What `check` probes. This imports little, so that the drivers can start before the rest is loaded."""

import os
from collections.abc import Collection
from pathlib import Path

from xcheck import files, registry
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.options import Settings
from xcheck.probing.probe import Request, hostname
from xcheck.snapshot import codec
from xcheck.snapshot.model import Snapshot


def own_file(location: StrPath) -> Path:
    """The baseline under this machine's name, which is the file that `record` writes."""
    return Path(location, f"{file_stem(hostname())}.json") if files.names_folder(location) else Path(location)


def file_stem(host: str) -> str:
    return host.replace("/", "_") or "unnamed"


def others_files(location: StrPath) -> list[Path]:
    try:
        return sorted(Path(location, name) for name in os.listdir(location) if name.endswith(".json"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise XcheckError(f"Can't read {location}: {error.strerror}. Check its rights.") from error


def request_for(settings: Settings, stored: Collection[Snapshot], *, choosing: bool = False) -> Request:
    """As the baseline was recorded, but never with trials.

    While `choosing` among baselines: the shallowest of them, and with the drivers that they looked for in vain.
    """
    recorded = {name for snapshot in stored for name in snapshot.backends}
    if choosing:
        native = {name for name, backend in registry.all_working().items() if not backend.over}
        recorded |= native & {name for snapshot in stored for name in snapshot.environment.absent}
    shallow = any(snapshot.environment.depth == "device" or snapshot.from_dump for snapshot in stored)
    return settings.request(backends_to_probe(settings, recorded), "device" if shallow else "objects")


def backends_to_probe(settings: Settings, recorded: set[str]) -> list[str]:
    rehearsal = settings.faults or settings.drivers.keys() & registry.simulators()
    return [] if rehearsal else sorted((recorded & registry.entry_points().keys()) | settings.drivers.keys())


def likely_request(settings: Settings, location: StrPath) -> Request | None:
    """The same, from a glance at the baselines. A pipe can be read only once, so it gets none."""
    choosing = not (own := own_file(location)).exists()
    paths = others_files(location) if choosing else [own]
    if not paths or not all(map(Path.is_file, paths)):
        return None
    return request_for(settings, [codec.outline(files.read_bytes(path)) for path in paths], choosing=choosing)
