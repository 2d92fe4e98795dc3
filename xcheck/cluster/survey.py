"""One run of `fleet`: from files or nodes to a result."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from xcheck import files
from xcheck.cluster import live
from xcheck.cluster.buckets import grouped
from xcheck.cluster.form import Node
from xcheck.cluster.grouping import Grouping
from xcheck.cluster.names import expand, fold, natural
from xcheck.cluster.reading import Reader, Sources, by_stem, files_in, recorded_at
from xcheck.cluster.references import read_baselines
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs import baselines
from xcheck.inputs.options import Settings
from xcheck.result import Group, Result, Unread
from xcheck.wording import shortened

_AGE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LONGEST_SET = 200


class Survey:
    def __init__(
        self, settings: Settings, baseline: StrPath | None, expect: str | None, max_age: str | timedelta | None
    ) -> None:
        self._settings, self._baseline = settings, baseline
        self._expected = None if expect is None else expand(expect)
        self._max_age, self._max_seconds = max_age, None if max_age is None else _seconds(max_age)
        self._reader = Reader(settings)
        self._baselines = [] if baseline is None else read_baselines(baseline, self._reader)

    def of_folder(self, folder: StrPath) -> Result:
        sources = by_stem(files_in(folder))
        if not sources and not self._expected:
            raise XcheckError(f"{folder} holds no file. Put each node's `xcheck snapshot` into it, as NODE.json.")
        return replace(self._result(*self._read(sources)), source=os.fspath(folder))

    def of_nodes(self, node_set: str, access: live.Access, save: StrPath | None) -> Result:
        names, arguments = expand(node_set), live.snapshot_arguments(self._settings, self._baselines)
        if save is not None:
            for location in (self._settings.baseline(None), self._settings.baseline(self._baseline)):
                for name in names:
                    baselines.protect(Path(save, f"{name}.json"), location)
        with TemporaryDirectory(prefix="xcheck-") as spool:
            gathered = live.gather(names, arguments, access, self._settings.timeout, Path(spool))
            nodes, problems = self._read(gathered.sources)
            result = self._result(nodes, gathered.problems | problems)
            gaps = [] if save is None else _save(nodes, save)
        notes = []
        if gathered.talkative:
            notes.append(f"{_short(gathered.talkative)} printed a login banner above the snapshot, which was skipped.")
        if save is not None and nodes and not gaps:
            notes.append(f"The snapshots are kept in {save}.")
        return replace(result, source=node_set, gaps=result.gaps + gaps, notes=result.notes + notes)

    def _read(self, sources: Sources) -> tuple[list[Node], dict[str, str]]:
        nodes, problems = self._reader.read_all(sources)
        # Without the path, files that fail alike are listed together.
        return nodes, {
            name: problem.replace(sources[name][0], "the snapshot") if len(sources[name]) == 1 else problem
            for name, problem in problems.items()
        }

    def _result(self, nodes: list[Node], problems: Mapping[str, str]) -> Result:
        present = {*problems, *(node.name for node in nodes)}
        missing = [name for name in self._expected or () if name not in present]
        problems = {
            **problems,
            **dict.fromkeys(missing, "Its snapshot is missing. Gather it, or take the node out of --expect."),
            **dict.fromkeys(self._stale(nodes), f"Its snapshot is stale: older than {self._max_age}. Gather it again."),
        }
        unread = [
            Unread(nodes=sorted(names, key=natural), node_set=fold(names), cause=cause)
            for cause, names in grouped(sorted(problems, key=natural), problems.__getitem__).items()
        ]
        fresh = [node for node in nodes if node.name not in problems]
        grouping = Grouping(fresh, self._baselines, self._reader, self._settings)
        groups, notes = _with_common_notes_apart(grouping.groups())
        if self._expected and (strangers := present - set(self._expected)):
            notes.append(f"--expect doesn't name {_short(sorted(strangers))}.")
        gaps = [(one.node_set, one.cause) for one in unread] + [(one.node_set, g) for one in groups for g in one.gaps]
        return Result(
            command="fleet",
            findings=[finding for group in groups for finding in group.findings],
            gaps=[f"{shortened(node_set, _LONGEST_SET)}: {gap}" for node_set, gap in gaps],
            notes=notes,
            fail_on=self._settings.fail_on,
            baseline_source=None if self._baseline is None else os.fspath(self._baseline),
            compared=grouping.compared,
            groups=groups,
            unread=unread,
        )

    def _stale(self, nodes: Sequence[Node]) -> list[str]:
        if self._max_seconds is None:
            return []
        oldest = time.time() - self._max_seconds
        return [node.name for node in nodes if _taken(node) < oldest]


def _taken(node: Node) -> float:
    """A dump doesn't say when it was taken, so its file must."""
    recorded = recorded_at(node)
    return recorded.timestamp() if recorded else min(map(os.path.getmtime, node.paths))


def _seconds(age: str | timedelta) -> float:
    if isinstance(age, timedelta):
        return age.total_seconds()
    if found := _AGE.fullmatch(age.strip()):
        return float(found[1]) * _SECONDS[found[2]]
    raise XcheckError(f"--max-age takes a number and a unit (s, m, h, d or w), such as 36h or 2d, not {age!r}.")


def _save(nodes: Sequence[Node], folder: StrPath) -> list[str]:
    """Only what could be read replaces an earlier file."""
    try:
        for node in nodes:
            files.write_atomically(Path(folder, f"{node.name}.json"), files.read_bytes(node.paths[0]))
    except XcheckError as error:
        return [str(error)]
    return []


def _with_common_notes_apart(groups: list[Group]) -> tuple[list[Group], list[str]]:
    """A waiver that one group uses is not idle, so a note about a waiver counts only if all groups have it."""
    first_notes = groups[0].notes if groups else []
    common = [note for note in first_notes if all(note in group.notes for group in groups)]

    def own_notes(group: Group) -> list[str]:
        return [note for note in group.notes if note not in common and not note.startswith("The waiver")]

    return [replace(group, notes=own_notes(group)) for group in groups], common


def _short(names: Sequence[str]) -> str:
    return shortened(fold(names), _LONGEST_SET)
