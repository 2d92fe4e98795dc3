"""`fleet --nodes`: what to run on the nodes, and what to make of their output."""

import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from xcheck import files
from xcheck.cluster.form import Node
from xcheck.errors import XcheckError
from xcheck.inputs.nightly import backends_to_probe
from xcheck.inputs.options import Settings
from xcheck.snapshot import codec
from xcheck.wording import install_extra, shortened

_SECONDS_TO_START = 20
_HANGS = 4  # a driver is given up after three
_OPENING = b'{\n "format": '


class Gathered(Struct, frozen=True):
    sources: dict[str, list[str]]
    problems: dict[str, str]
    talkative: list[str]  # nodes that printed something above a whole snapshot


class Access(Struct, frozen=True, kw_only=True):
    """The options that say how to reach the nodes."""

    remote_command: str
    ssh_command: str
    fanout: int
    node_timeout: float | None
    progress: Callable[[int, int], None] | None


def snapshot_arguments(settings: Settings, baselines: Sequence[Node]) -> list[str]:
    """As `check` probes: with the backends and the depth of the baseline, unless the user has said otherwise."""
    recorded = {backend for one in baselines for backend in one.shape.backends}
    backends = settings.backends or (backends_to_probe(settings, recorded) if recorded else [])
    shallow = any(one.shape.depth == "device" or one.shape.from_dump for one in baselines)
    return [
        "snapshot",
        f"--depth={settings.depth or ('device' if shallow else 'objects')}",
        f"--timeout={settings.timeout:g}",
        *(f"--backend={name}" for name in backends),
        *(f"--driver={name}={path}" for name, paths in settings.drivers.items() for path in paths),
        *(f"--inject={fault}" for fault in settings.faults),
    ]


def gather(names: Sequence[str], arguments: Sequence[str], access: Access, timeout: float, folder: Path) -> Gathered:
    seconds = _SECONDS_TO_START + _HANGS * timeout if access.node_timeout is None else access.node_timeout
    if not (timeout > 0 and 0 < seconds < 10**6 and access.fanout > 0):
        raise XcheckError("--timeout, --node-timeout and --fanout must be more than 0, and finite.")
    _program("--remote-command", access.remote_command)
    if not shutil.which(os.path.expanduser(ssh := _program("--ssh-command", access.ssh_command))):
        raise XcheckError(f"Can't run {ssh}: there is no such program. Install it, or give --ssh-command.")
    try:
        from xcheck.cluster import gathering
    except ImportError as error:
        raise XcheckError(f"--nodes needs ClusterShell: {install_extra('fleet')}.") from error

    command = f"{access.remote_command} {shlex.join(arguments)}"
    remote = gathering.Remote(command=command, ssh=access.ssh_command, fanout=access.fanout, seconds=seconds)
    outputs, problems = gathering.gather(names, remote, folder, access.progress or (lambda done, total: None))
    gathered = Gathered({}, problems, [])
    for name, path in outputs.items():
        _accept(name, path, gathered)
    return gathered


def _program(option: str, command: str) -> str:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise XcheckError(f"Can't read {option} {command!r}: {error}. Quote it as for a shell.") from error
    if not words or words[0].startswith("-"):
        raise XcheckError(f"{option} must start with a program, not be {command!r}.")
    return words[0]


def _accept(name: str, path: Path, gathered: Gathered) -> None:
    data = files.read_bytes(path)
    if codec.FORMAT.encode() not in data:
        said = shortened(data.decode(errors="replace").strip().partition("\n")[0], 80)
        what = f'"{said}" in place of a snapshot' if said else "nothing"
        gathered.problems[name] = f"It printed {what}. Check its login scripts and --remote-command."
        return
    if (start := data.find(_OPENING)) > 0:
        path.write_bytes(data[start:])
        gathered.talkative.append(name)
    gathered.sources[name] = [os.fspath(path)]
