"""What `check` probes. This imports little, so that the drivers can start before the rest is loaded."""

from collections.abc import Collection
from pathlib import Path

from xcheck import files, registry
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
    return sorted(Path(location).glob("*.json"))


def request_for(settings: Settings, stored: Collection[Snapshot]) -> Request:
    """As the baseline was recorded, but never with trials. For several candidates, the shallowest that covers all."""
    backends = backends_to_probe(settings, {name for snapshot in stored for name in snapshot.backends})
    shallow = any(snapshot.environment.depth == "device" or snapshot.from_dump for snapshot in stored)
    return settings.request(backends, "device" if shallow else "objects")


def backends_to_probe(settings: Settings, recorded: set[str]) -> list[str]:
    simulated = {name for name, backend in registry.all_working().items() if backend.simulated}
    rehearsal = settings.faults or simulated & settings.drivers.keys()
    return [] if rehearsal else sorted((recorded & registry.entry_points().keys()) | settings.drivers.keys())


def likely_request(settings: Settings, location: StrPath) -> Request | None:
    """The same, from a glance at the baselines. A pipe can be read only once, so it gets none."""
    paths = [own] if (own := own_file(location)).exists() else others_files(location)
    if not paths or not all(map(Path.is_file, paths)):
        return None
    return request_for(settings, [codec.outline(files.read_bytes(path)) for path in paths])
