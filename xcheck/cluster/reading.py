"""Reads a folder of snapshots, decoding as few of them as it can."""

import os
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import PurePath

from msgspec import Struct

from xcheck import files, loading, registry
from xcheck.cluster.buckets import grouped
from xcheck.cluster.form import Form, Node, Shape
from xcheck.cluster.own_values import OwnValues
from xcheck.cluster.template import Template, template_of
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.options import Settings
from xcheck.inputs.sources import selected
from xcheck.machine import Machine
from xcheck.snapshot.model import Snapshot

_MOST_TEMPLATES = 24  # each holds a file and a part of its snapshot

Sources = Mapping[str, Sequence[str]]
"""Each node's files, by its name."""


class _Known(Struct, frozen=True, eq=False):
    template: Template
    form: Form


def files_in(folder: StrPath) -> list[str]:
    """Hidden files are left out: editors, rsync and atomic writers leave them."""
    try:
        with os.scandir(folder) as entries:
            paths = sorted(entry.path for entry in entries if not entry.name.startswith(".") and not entry.is_dir())
    except OSError as error:
        raise XcheckError(f"Can't list {folder}: {error.strerror}. Give a folder of snapshots.") from error
    return paths


def by_stem(paths: Iterable[str]) -> Sources:
    return grouped(paths, lambda path: PurePath(path).stem)


def recorded_at(node: Node) -> datetime | None:
    try:
        time = datetime.fromisoformat(node.time or "")
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


class Reader:
    def __init__(self, settings: Settings) -> None:
        for name in (*settings.backends, *settings.drivers):
            registry.require_known(name)
        self._settings = settings
        self._known: deque[_Known] = deque(maxlen=_MOST_TEMPLATES)  # the one that fitted last comes first
        self._shapes: dict[bytes, Shape] = {}
        self._kinds: set[bytes] = set()

    def read_all(self, sources: Sources) -> tuple[list[Node], dict[str, str]]:
        """The nodes, and what is wrong with each that can't be read."""
        nodes, problems = [], {}
        for name, paths in sources.items():
            try:
                nodes.append(self.read(name, tuple(paths)))
            except XcheckError as error:
                problems[name] = str(error)
        return nodes, problems

    def read(self, name: str, paths: tuple[str, ...]) -> Node:
        if special := next((path for path in paths if not os.path.isfile(path)), None):
            raise XcheckError(f"Can't read {special}: it is not a regular file. Replace it with a snapshot.")
        if len(paths) > 1:
            return self._decoded(name, paths, loading.load_together(paths))[0]
        data = files.read_bytes(paths[0])
        for known in self._known:
            if (values := known.template.match(data)) and (node := known.form.node(name, paths, values)):
                self._known.remove(known)
                self._known.appendleft(known)
                return node
        node, form = self._decoded(name, paths, _parse(data, paths[0]))
        # A template costs as much as decoding does, so a kind gets one only when it comes again.
        worth_it = node.kind in self._kinds and not node.shape.from_dump
        if worth_it and (template := template_of(data, form.own, self._own_values)):
            self._known.appendleft(_Known(template, form))
        self._kinds.add(node.kind)
        return node

    def snapshot(self, node: Node) -> Snapshot:
        """Decodes a node again, as memory can't hold them all."""
        snapshot = loading.load_together(node.paths)
        if (snapshot.host, snapshot.time) != (node.host, node.time):
            raise XcheckError(f"{node.paths[0]} was replaced during the run. Run it again.")
        return selected(snapshot, self._settings)

    def _decoded(self, name: str, paths: tuple[str, ...], whole: Snapshot) -> tuple[Node, Form]:
        form = Form(whole, selected(whole, self._settings), self._settings.config.tolerance)
        form.shape = self._shapes.setdefault(form.shape.digest, form.shape)
        node = form.node(name, paths, form.own.values)
        assert node is not None
        return node, form

    def _own_values(self, data: bytes) -> OwnValues:
        return OwnValues(Machine(_parse(data, "a template")), self._settings.config.tolerance)


def _parse(data: bytes, name: str) -> Snapshot:
    return loading.parse(files.to_text(data), name)
