"""One run of `history`: from a folder to a result."""

import os
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from xcheck import registry, vocabulary
from xcheck.catalog.schema import PROPERTIES
from xcheck.cluster.form import Node
from xcheck.cluster.reading import Reader, files_in, recorded_at
from xcheck.cluster.timeline import steps
from xcheck.compare import rules
from xcheck.errors import XcheckError, suggestion
from xcheck.files import StrPath
from xcheck.inputs.options import Settings
from xcheck.machine import Machine
from xcheck.result import History, Result, Step
from xcheck.rules.driver import NEVER_KNOWN
from xcheck.rules.finding import Finding
from xcheck.snapshot.model import Snapshot
from xcheck.wording import listing

_TAKE_ALL_WITH_THEM = (rules.PLATFORM_LOST.name, rules.DEVICE_LOST.name, rules.GAINED.name, *NEVER_KNOWN)


def chronicle(folder: StrPath, only: Sequence[str], host: str | None, settings: Settings) -> Result:
    reader = Reader(settings)
    read, problems = reader.read_all({path: [path] for path in files_in(folder)})
    dated = [(time, node.name, node) for node in read if (time := recorded_at(node))]
    gaps = list(problems.values())
    gaps += [f"{node.name} doesn't say when it was taken. Move it away." for node in read if not recorded_at(node)]
    if not dated:
        raise XcheckError(gaps[0] if gaps else f"{folder} holds no snapshot. Keep some with `xcheck check --save DIR`.")
    nights = _of_one_host([node for *_, node in sorted(dated)], host, folder)
    if len(nights) == 1:
        gaps.append(f"{folder} holds only one snapshot of this machine. Keep more with `xcheck check --save DIR`.")

    found = [step for step in steps(nights, reader, settings) if _says_something(step)]
    if only:
        wanted = _filter(only, found, reader.snapshot(nights[-1]))
        found = [replace(step, findings=kept) for step in found if (kept := list(filter(wanted, step.findings)))]
    first, last = nights[0], nights[-1]
    return Result(
        command="history",
        findings=[finding for step in found for finding in step.findings],
        gaps=gaps,
        notes=[f"Only {listing(only)} was looked at."] if only else [],
        fail_on=None,
        source=os.fspath(folder),
        history=History(
            host=last.host, snapshots=len(nights), first_time=first.time or "", last_time=last.time or "", steps=found
        ),
    )


def _of_one_host(nights: list[Node], host: str | None, folder: StrPath) -> list[Node]:
    hosts = sorted({night.host or "" for night in nights})
    if host is None and len(hosts) > 1:
        raise XcheckError(
            f"{folder} holds snapshots of several hosts ({listing(hosts)}). "
            "Pick one with --host, or compare them with `xcheck fleet`."
        )
    if host is not None and host not in hosts:
        raise XcheckError(f"{folder} holds no snapshot of {host}. Choose from {listing(hosts)}.")
    return [night for night in nights if host in (None, night.host)]


def _says_something(step: Step) -> bool:
    return bool(step.findings or step.notes) or step.kernel != step.previous_kernel


def _filter(only: Sequence[str], found: Sequence[Step], latest: Snapshot) -> Callable[[Finding], bool]:
    """A name that means nothing is refused, since "it never changed" would be a wrong answer."""
    known = {*PROPERTIES, *vocabulary.rule_names()}
    known |= {name for step in found for finding in step.findings for name in _names(finding)}
    known |= {name for device in Machine(latest).devices for name in device.get("extensions") or ()}
    wanted = set()
    for name in only:
        rows = vocabulary.rows_named(name)
        if name not in known and not rows:
            hint = suggestion(name, [*known, *vocabulary.query_names()])
            raise XcheckError(f"There is no property, query, rule or extension {name!r}.{hint}")
        wanted |= {name, *(row.name for _, row in rows)}
    # A device that comes or goes takes each of its properties with it.
    return lambda one: bool(wanted & _names(one)) or (one.query is None and one.rule in _TAKE_ALL_WITH_THEM)


def _names(finding: Finding) -> set[str]:
    derived = (one.property for one in registry.catalog(finding.backend or "").derived if finding.query in one.queries)
    members = (value.partition(" ")[0] for value in (finding.expected, finding.actual) if isinstance(value, str))
    return {finding.rule, finding.query or "", finding.property or "", *derived, *members} - {""}
