"""Runs `xcheck snapshot` on many nodes at once, over ssh."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ClusterShell.Event import EventHandler
from ClusterShell.NodeSet import NodeSet
from ClusterShell.Task import task_cleanup, task_self
from ClusterShell.Worker.Ssh import SshClient, WorkerSsh
from msgspec import Struct

from xcheck import files

# ssh takes a leading dash for an option, and hands the name to a shell in a ProxyCommand. It also names a file.
_HOST_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,240}")
_KEPT_OF_STDERR = 2000
_SSH_FAILED, _NOT_RUNNABLE, _NOT_FOUND = 255, 126, 127


class Remote(Struct, frozen=True, kw_only=True):
    """How to reach the nodes."""

    command: str  # a line for the nodes' shell
    ssh: str
    fanout: int
    seconds: float


def gather(
    names: Sequence[str], remote: Remote, folder: Path, progress: Callable[[int, int], None]
) -> tuple[dict[str, Path], dict[str, str]]:
    """The file in `folder` with each node's output, and the cause for each node that failed."""
    hosts = [name for name in names if _HOST_NAME.fullmatch(name)]
    run = _Run(remote, folder, lambda done: progress(done, len(hosts)))
    if hosts:
        run.on(hosts)
    refused = "This is no host name, so it was not contacted. Check the node set."
    problems = dict.fromkeys(set(names) - set(hosts), refused) | run.problems
    return {name: folder / name for name in hosts if name not in problems}, problems


class _Client(SshClient):  # type: ignore[misc]
    def _handle_read(self, sname: str) -> None:
        # ClusterShell would collect whole lines first, and a line can be endless.
        if not self.worker.eh.receive(self.key, sname == self.worker.SNAME_STDOUT, self._read(sname)):
            self.abort()


class _Worker(WorkerSsh):  # type: ignore[misc]
    SHELL_CLASS = _Client


class _Run(EventHandler):  # type: ignore[misc]
    def __init__(self, remote: Remote, folder: Path, progress: Callable[[int], None]) -> None:
        self._remote, self._folder, self._progress = remote, folder, progress
        self._sizes: dict[str, int] = {}
        self._stderr: dict[str, bytes] = {}
        self._ended: set[str] = set()
        self.problems: dict[str, str] = {}

    def on(self, hosts: Sequence[str]) -> None:
        task = task_self()
        task.set_info("ssh_path", self._remote.ssh)
        task.set_info("fanout", self._remote.fanout)
        worker = _Worker(
            NodeSet.fromlist(hosts),
            handler=self,
            timeout=self._remote.seconds,
            command=self._remote.command,
            stderr=True,
        )
        worker.set_write_eof()
        self._progress(0)
        try:
            task.schedule(worker)
            task.resume()  # on any exception, Ctrl-C included, it kills each ssh and waits for it
        finally:
            task.abort(kill=True)
            task_cleanup()
        late = f"It gave no snapshot within {self._remote.seconds:g} s. Look at the node, or raise --node-timeout."
        self.problems |= dict.fromkeys(set(hosts) - self._ended, late)

    def receive(self, node: str, is_stdout: bool, data: bytes) -> bool:
        """False once the node has said too much."""
        self._sizes[node] = self._sizes.get(node, 0) + len(data)
        if self._sizes[node] > files.MAX_FILE_BYTES:
            self._end(node, f"It printed more than {files.MAX_FILE_BYTES >> 20} MiB. Check its login scripts.")
            return False
        if is_stdout:
            with (self._folder / node).open("ab") as file:
                file.write(data)
        else:
            self._stderr[node] = (self._stderr.get(node, b"") + data)[-_KEPT_OF_STDERR:]
        return True

    def ev_hup(self, worker: Any, node: str, rc: int) -> None:
        (self._folder / node).touch()
        self._end(node, _cause(node, rc, self._stderr.pop(node, b"")) if rc else None)

    def _end(self, node: str, problem: str | None) -> None:
        self._ended.add(node)
        if problem:
            self.problems.setdefault(node, problem)
        self._progress(len(self._ended))


def _cause(node: str, status: int, stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").strip().splitlines() or [f"exit status {status}"]
    # Without the name, nodes that fail alike are listed together.
    said = re.sub(rf"(?<![\w.-]){re.escape(node)}(?![\w-])", "NODE", lines[-1]).strip().rstrip(".")[:300]
    if status == _SSH_FAILED:
        return f"It is unreachable ({said}). Check that `ssh NODE true` works without a prompt."
    if status in (_NOT_RUNNABLE, _NOT_FOUND):
        return f"It lacks xcheck ({said}). Install it there, or give its path with --remote-command."
    return f"`xcheck snapshot` failed there ({said}). Run it on the node to see more."
