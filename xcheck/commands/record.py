"""`record`: store this machine's baseline, without losing an old one by accident."""

from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from xcheck import files
from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.nightly import own_file
from xcheck.inputs.options import Options, Settings
from xcheck.inputs.sources import named_backends
from xcheck.judging import compare, judge
from xcheck.loading import load, save
from xcheck.probing.probe import take_snapshot
from xcheck.result import Result
from xcheck.rules.driver import broken_drivers
from xcheck.rules.finding import State, at_least
from xcheck.snapshot.model import Snapshot, reaches
from xcheck.wording import count, listing


def record(
    baseline: StrPath | None = None, *, update: bool = False, force: bool = False, **options: Unpack[Options]
) -> Result:
    """Probes this machine and stores its baseline. If the verdict is `incomplete`, nothing was written."""
    settings = Settings(options)
    path = own_file(settings.baseline(baseline))
    new = take_snapshot(settings.request())
    result = replace(
        judge("record", new, settings.config, None, named_backends(settings, new)), baseline_source=str(path)
    )

    broken = broken_drivers(result.findings)
    if broken or result.gaps:
        causes = [finding.message for finding in broken] or result.gaps
        refusal = f"Nothing was recorded, as a broken or partly read machine is no baseline. {' '.join(causes)}"
        return replace(result, findings=broken, gaps=[refusal])

    result = _as_known(result, "new")
    with files.sole_writer(path):
        if path.is_file():
            result = _weigh_replacement(result, new, path, settings, update=update, force=update and force)
        if result.gaps:
            return result
        save(new, path)
    return _as_known(result, "untracked")


def _as_known(result: Result, state: State) -> Result:
    """From now on the machine's standing faults are the baseline's."""
    findings = [replace(one, state="known") if one.state == state else one for one in result.findings]
    return replace(result, findings=findings)


def _weigh_replacement(
    alone: Result, new: Snapshot, path: Path, settings: Settings, *, update: bool, force: bool
) -> Result:
    """The differences from the stored baseline, with a gap if it must be kept."""
    try:
        old = load(path)
        comparison = compare(old, new, settings.config)
    except XcheckError as error:
        return alone if force else replace(alone, gaps=[f"{error} It was kept; to overwrite it, use --update --force."])

    result = replace(judge("record", comparison, settings.config, None), baseline_source=str(path))
    dropped = list(dict.fromkeys(comparison.dropped))
    if not reaches(new.environment.depth, old.environment.depth) and not old.from_dump:
        dropped.append(f"the depth {old.environment.depth} (--depth {old.environment.depth} keeps it)")
    serious = len([one for one in result.in_state("new") if at_least(one.severity, "warning")]) + len(result.gaps)

    refusal = None
    if dropped and not force:
        refusal = f"replacing it would drop {listing(dropped)}. If that is intended, use --update --force"
    elif old.from_dump and not update:
        refusal = "it is another tool's output. To overwrite it, use --update"
    elif serious and not update:
        refusal = f"this machine has {count(serious, 'serious difference')} from it. To accept that, use --update"
    return replace(result, gaps=[f"{path} was kept: {refusal}."] if refusal else [], notes=result.gaps + result.notes)
