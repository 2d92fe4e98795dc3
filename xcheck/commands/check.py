"""`check`: this machine against its baseline."""

import os
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from xcheck import files, loading, registry
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs import baselines
from xcheck.inputs.nightly import file_stem, own_file, request_for
from xcheck.inputs.options import Options, Settings
from xcheck.inputs.sources import named_backends, only_backends
from xcheck.judging import compare, judge
from xcheck.probing.probe import take_snapshot
from xcheck.result import Result
from xcheck.rules.driver import broken_drivers
from xcheck.snapshot.model import Absence, Snapshot


def check(baseline: StrPath | None = None, *, save: StrPath | None = None, **options: Unpack[Options]) -> Result:
    """Probes this machine, compares it with its baseline, and runs every rule."""
    settings = Settings(options)
    location = settings.baseline(baseline)
    if save is not None:
        baselines.protect(save, *settings.baseline_places(baseline))

    path = Path(location) if os.fspath(location) == files.STANDARD_INPUT else own_file(location)
    if path == Path(files.STANDARD_INPUT) or os.path.lexists(path):
        old = loading.load(path)
        new = take_snapshot(request_for(settings, [old]))
        notes = []
    else:
        found = baselines.candidates(location)
        first_look = request_for(settings, found.values(), choosing=True)
        new = take_snapshot(first_look)
        try:
            path = baselines.choose(location, found, new)
        except XcheckError as error:
            return _saved(_without_baseline(new, settings, str(error)), new, save)
        old = found[path]
        if (request := request_for(settings, [old])).depth != first_look.depth:
            new = take_snapshot(request)
        elif request.backends and not new.replayed:
            new = only_backends(new, request.backends)
        notes = [f"The baseline is {path}, which was recorded on the same device models."]

    comparison = compare(
        old, _with_missing_plugins(new, old, settings), settings.config, visible_only=settings.visible_only
    )
    result = judge("check", comparison, settings.config, settings.fail_on, named_backends(settings, new))
    result = replace(result, baseline_source=files.label(path), notes=notes + result.notes)
    return _saved(result, new, save)


def _with_missing_plugins(new: Snapshot, old: Snapshot, settings: Settings) -> Snapshot:
    """A backend of the baseline that isn't installed was not left out by the user."""
    missing = [] if settings.backends else [name for name in old.backends if name not in registry.entry_points()]
    absent = new.environment.absent | dict.fromkeys(
        missing, Absence("its plug-in isn't installed. Install it", "extra")
    )
    return replace(new, environment=replace(new.environment, absent=absent))


def _without_baseline(new: Snapshot, settings: Settings, problem: str) -> Result:
    """A driver that won't start is a finding on any machine, and may be why no baseline fits."""
    result = judge("check", new, settings.config, settings.fail_on)
    failures = broken_drivers(result.findings)
    return replace(result, findings=failures, gaps=[problem, *result.gaps], notes=[])


def _saved(result: Result, snapshot: Snapshot, place: StrPath | None) -> Result:
    if place is None:
        return result
    path = Path(place)
    if files.names_folder(place):
        stem = f"{file_stem(snapshot.host or '')}-{(snapshot.time or '').replace('-', '').replace(':', '')}"
        names = (f"{stem}{f'_{n}' if n > 1 else ''}.json" for n in range(1, 1000))
        path = next(path / name for name in names if not os.path.lexists(path / name))
    try:
        loading.save(snapshot, path)
    except XcheckError as error:
        return replace(result, gaps=[*result.gaps, str(error)])
    return replace(result, notes=[*result.notes, f"The snapshot is kept in {path}."])
