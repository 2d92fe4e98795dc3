"""`validate`: the installed drivers against a candidate that isn't installed."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import Unpack

from msgspec.structs import replace

from xcheck import registry
from xcheck.errors import XcheckError
from xcheck.inputs.options import Options, Settings
from xcheck.judging import compare, judge, own_gaps
from xcheck.libraries import shared_objects
from xcheck.machine import Machine, library_stem
from xcheck.probing.probe import Finder, Request, take_snapshot
from xcheck.result import Result
from xcheck.rules.driver import driver_name, start_message
from xcheck.snapshot.model import Driver, Snapshot, reaches
from xcheck.witnesses import given_to_the_job
from xcheck.wording import listing

_CANARY = "Try it on a canary: run `xcheck record` on one node, upgrade that node, then run `xcheck check` there."


def validate(**options: Unpack[Options]) -> Result:
    """Says whether replacing the installed drivers with the candidates in `drivers` loses anything."""
    settings = Settings(options)
    if not settings.drivers:
        raise XcheckError("There is no candidate to validate. Name one with --driver BACKEND=PATH.")
    request = replace(settings.request(_affected_backends(settings)), candidate=True)
    as_installed = replace(request, drivers={}, faults=(), candidate=False)
    _refuse_installed_files(request, as_installed)
    # One after the other: a device in exclusive mode takes one context, and trials need its memory.
    installed, candidate = take_snapshot(as_installed), take_snapshot(request)

    blocked = list(_reasons_not_to_judge(candidate))
    if blocked:
        return Result(command="validate", gaps=blocked, snapshot=candidate, baseline=installed)
    if settings.visible_only:
        installed, candidate = given_to_the_job(installed), given_to_the_job(candidate)
    comparison = compare(installed, candidate, settings.config)  # one job ran both, so it explains no loss
    result = judge("validate", comparison, settings.config, settings.fail_on, list(settings.drivers))
    paired = {id(driver) for old, driver in comparison.driver_pairs if not old.start_failure}
    own = [one for one in candidate.drivers if one.backend in settings.drivers and not one.start_failure]
    alone = [one for one in own if id(one) not in paired and (one.has_devices or not paired)]
    gaps = [
        *(_no_counterpart(installed, driver) for driver in alone),
        *result.gaps,
        *_gaps_of_installed(installed, comparison.driver_pairs),
        *_borrowed_libraries(settings, candidate),
    ]
    return replace(
        result,
        gaps=list(dict.fromkeys(gaps)),
        notes=[*_files_loaded(settings, candidate), *result.notes, _not_covered(request, result)],
        source=listing(str(path) for paths in settings.drivers.values() for path in paths),
        baseline_source="the installed driver",
    )


def _affected_backends(settings: Settings) -> list[str]:
    """The candidates' own, and the layers over them that are installed."""
    layers = [name for name, one in registry.all_working().items() if set(one.over) & settings.drivers.keys()]
    finder = Finder(Request(drivers=settings.drivers))
    chosen = {runtime.library for name in settings.drivers for runtime in finder.runtimes(name)}
    return [*settings.drivers, *(name for name in layers if any(one.over in chosen for one in finder.runtimes(name)))]


def _refuse_installed_files(request: Request, as_installed: Request) -> None:
    candidates, present = Finder(request), Finder(as_installed)
    for backend in request.drivers:
        installed = {runtime.library for runtime in present.runtimes(backend)}
        if chosen := installed & {runtime.library for runtime in candidates.runtimes(backend)}:
            raise XcheckError(
                f"The candidate for {backend} is the installed driver, {listing(map(str, chosen))}, so comparing "
                "them would prove nothing. Give the path of the new driver's files."
            )


def _reasons_not_to_judge(candidate: Snapshot) -> Iterator[str]:
    for driver in candidate.drivers:
        if driver.start_failure and driver.start_failure.needs_other_kernel_module:
            cause = (driver.start_failure.detail or "").partition(":")[0]
            yield f"{driver.library} can't be judged here, as it needs another kernel module: {cause}. {_CANARY}"


def _no_counterpart(installed: Snapshot, candidate: Driver) -> str:
    backend = candidate.backend
    offered, present = (
        listing(one.name for one in Machine(side).platforms if one.backend == backend)
        for side in (Snapshot(drivers=[candidate]), installed)
    )
    broken = [start_message(driver, driver.start_failure) for driver in installed.drivers if driver.start_failure]
    return (
        f"No installed driver has the candidate's platform ({offered or 'it lists none'}), so {candidate.library} "
        f"can't be compared. Installed for {backend}: {present or 'nothing that works'}. {' '.join([*broken, ''])}"
        "`xcheck lint --driver` judges a driver alone."
    )


def _gaps_of_installed(installed: Snapshot, pairs: Sequence[tuple[Driver, Driver]]) -> Iterator[str]:
    """What couldn't be read of the driver being replaced can't be missed in the candidate."""
    replaced = [driver for driver in installed.drivers if any(driver is old for old, _ in pairs)]
    if any(driver.has_devices for driver in replaced):
        yield from (f"Installed: {gap}" for gap in own_gaps(Machine(replace(installed, drivers=replaced)), ()))


def _roots(settings: Settings) -> list[Path]:
    return [path.resolve() for paths in settings.drivers.values() for path in paths]


def _borrowed_libraries(settings: Settings, candidate: Snapshot) -> Iterator[str]:
    """A package's library that lost to an installed one of its name means that the wrong code was judged."""
    named = [path for path in _roots(settings) if path.is_dir()]
    chosen = (Path(one.library) for one in candidate.drivers if one.backend in settings.drivers and one.library)
    for root in (*named, *(path for path in set(chosen) if not any(map(path.is_relative_to, named)))):
        own = {str(path.resolve()) for path in shared_objects(root)}
        stems = set(map(library_stem, own))
        for driver in (one for one in candidate.drivers if one.library in own):
            loaded_stems = {library_stem(path) for path in driver.loaded if path in own}
            borrowed = [path for path in driver.loaded if library_stem(path) in stems - loaded_stems]
            # The driver under a layer is the installed one on purpose, with the libraries beside it.
            under = PurePath(driver.over).parent if driver.over else None
            if borrowed := [path for path in borrowed if PurePath(path).parent != under]:
                yield f"{driver.library} loaded {listing(borrowed)} in place of the package's own. {_CANARY}"


def _files_loaded(settings: Settings, candidate: Snapshot) -> Iterator[str]:
    folders = [root if root.is_dir() else root.parent for root in _roots(settings)]
    for driver in (one for one in candidate.drivers if one.backend in settings.drivers and one.loaded):
        places = [*folders, PurePath(driver.library or "").parent]
        own = [path for path in driver.loaded if any(PurePath(path).is_relative_to(place) for place in places)]
        others = [PurePath(path).name for path in driver.loaded if path not in own and "-packages/" not in path]
        others = [name for name in others if name.startswith("lib")]  # not Python's modules, nor built kernels
        yield f"{driver_name(driver)} loaded {listing(own, 40)}; from the system, {listing(others, 40) or 'nothing'}."


def _not_covered(request: Request, result: Result) -> str:
    assert result.snapshot
    parts = ["the results and speed of your own kernels", "the kernel module and firmware"]
    if not reaches(request.depth, "objects"):
        parts.append("contexts and kernels (--depth objects)")
    if not reaches(request.depth, "trials"):
        parts.append("whether the claimed limits hold (--depth trials)")
    others = Finder(Request())
    untouched = [name for name, one in registry.all_working().items() if not one.simulated and others.runtimes(name)]
    if untouched := [name for name in untouched if name not in result.snapshot.backends]:
        parts.append(f"the backends {listing(untouched)}")
    return f"Not covered: {'; '.join(parts)}."
