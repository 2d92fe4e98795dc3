"""Joins the rules, the comparison and the user's policy into a result."""

from collections.abc import Iterator, Sequence

from xcheck import policy, registry
from xcheck.compare.answers import skip_message
from xcheck.compare.comparison import Comparison
from xcheck.compare.confinement import describe, differing, hiding_devices
from xcheck.compare.states import with_states
from xcheck.config import Config
from xcheck.dumps import partial_message, several_runs
from xcheck.errors import XcheckError
from xcheck.machine import Machine, Subject
from xcheck.result import Result
from xcheck.rules.driver import START, driver_name, start_message
from xcheck.rules.finding import SEVERITIES, Finding, Severity, driver_id
from xcheck.rules.lint import lint
from xcheck.snapshot.model import Snapshot, reaches
from xcheck.witnesses import given_to_the_job, layer_of
from xcheck.wording import count, listing

_OF_VALUES = ("spec.", "consistency.")
_REPAIR = "Repair the driver that doesn't start"


def compare(old: Snapshot, new: Snapshot, config: Config, *, visible_only: bool = False) -> Comparison:
    return compare_machines(Machine(old), Machine(new), config, visible_only=visible_only)


def compare_machines(before: Machine, after: Machine, config: Config, *, visible_only: bool = False) -> Comparison:
    """A machine remembers what was worked out about it, which pays where it is compared many times."""
    old, new = before.snapshot, after.snapshot
    if old.replayed != new.replayed:
        replay, real = ("baseline", "run") if old.replayed else ("run", "baseline")
        raise XcheckError(
            f"The {replay} is a replay and the {real} is real, so comparing them would prove nothing. "
            "Record a baseline of its own for the replay, and give the same --driver option to both."
        )
    for side, snapshot in (("baseline", old), ("new file", new)):
        if runs := several_runs(snapshot):
            raise XcheckError(f"The {side} holds {runs}, and which is meant is unclear. Keep one run to a file.")
    after = Machine(given_to_the_job(new)) if visible_only else after
    return Comparison(before, after, visible_only=visible_only, tolerances=config.tolerance)


def judge(
    command: str,
    subject: Snapshot | Comparison,
    config: Config,
    fail_on: Severity | None,
    named: Sequence[str] = (),
) -> Result:
    """Judges a snapshot alone, or with its baseline. `named` are the backends that the user asked for."""
    comparison = subject if isinstance(subject, Comparison) else None
    machine = subject.new if isinstance(subject, Comparison) else Machine(subject)
    findings, gaps, notes = lint(machine), list(own_gaps(machine, named)), list(own_notes(machine))
    if comparison:
        findings, excused = _without_the_jobs_doing(with_states(findings, comparison), comparison)
        # The first gap is the one line on standard error, so causes come before what they kept from being read.
        findings, gaps = comparison.findings + findings, [*_denied_starts(machine), *excused, *comparison.gaps, *gaps]
        notes += _comparison_notes(comparison)
        if not comparison.compared and not gaps and not _lost_devices(comparison.findings):
            gaps.append("There is nothing in common to compare: no device is on both sides. Is it the right baseline?")
    findings, waiver_notes = policy.apply(config, findings)
    return Result(
        command=command,
        findings=sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity)),
        gaps=list(dict.fromkeys(gaps)),
        notes=[note for note in dict.fromkeys(notes + waiver_notes) if note not in gaps],
        fail_on=fail_on,
        snapshot=machine.snapshot,
        baseline=comparison.old.snapshot if comparison else None,
        compared=comparison.compared if comparison else 0,
    )


def _without_the_jobs_doing(findings: Sequence[Finding], comparison: Comparison) -> tuple[list[Finding], list[str]]:
    """The findings that confinement doesn't explain, and a gap for each start or object that it may have cost."""
    limits = comparison.confinement.obstructing()
    failures = {driver_id(driver): driver.start_failure for driver in comparison.new.snapshot.drivers}
    died = {name for name, failure in failures.items() if limits and failure and failure.status == "crashed"}
    kept, gaps = [], []
    for one in findings:
        row = registry.catalog(one.backend or "").find(one.query or "") if limits else None
        if (row and row.kind == "make" and one.state == "new") or (one.rule == START.name and one.subject in died):
            gaps.append(
                f"{one.device or one.backend} can't be judged in this job, as {limits}: {one.message} Lift the limit."
            )
        # A limit that the job pushed below a minimum is no fault of the driver.
        elif (one.subject, one.query) not in comparison.confined or not one.rule.startswith(_OF_VALUES):
            kept.append(one)
    return kept, gaps


def own_gaps(machine: Machine, named: Sequence[str]) -> Iterator[str]:
    """What a snapshot should have covered and doesn't, whatever it is compared with."""
    snapshot = machine.snapshot
    yield from _denied_starts(machine)
    for driver in snapshot.drivers:
        if driver.cut_short and driver.is_dump:
            yield partial_message(driver)
        elif driver.cut_short:
            yield f"The rest of {driver_name(driver)} was not asked: {driver.cut_short.rstrip('.')}."
    for subject in machine.subjects():
        yield from (skip_message(subject, skip) for skip in subject.record.skipped if skip.blocked)
    for device in filter(_says_too_little, machine.devices):
        yield f"Most queries of {device.name} ({device.backend}) give no value. Repair its driver."
    for backend in snapshot.backends:
        if registry.working(backend) is None:
            yield f"The rules of {backend} were not run, as that backend isn't installed here. Install its plug-in."

    with_devices = {device.backend for device in machine.devices}
    hiding = hiding_devices(snapshot.environment.confinement)
    hint = f"This job is confined ({hiding}): lift that" if hiding else "Check that its hardware is there"
    failed = {driver.backend for driver in snapshot.drivers if driver.start_failure}
    for backend in (name for name in dict.fromkeys(named) if name not in with_devices):
        absence = snapshot.environment.absent.get(backend)
        why = f": {absence.reason}. Put that right" if absence else f". {_REPAIR if backend in failed else hint}"
        yield f"The backend {backend} yields no device{why}, or leave the backend out."
    # Every machine has a host, so a layer's view of it doesn't make up for drivers without a device.
    only_layers = all(map(layer_of, snapshot.backends))
    counted = [one for one in machine.devices if only_layers or not (layer_of(one.backend) and one.is_host)]
    if not counted and not named and not any(driver.is_dump and driver.cut_short for driver in snapshot.drivers):
        looked_at = ", ".join(snapshot.backends) or "none was found"
        yield f"No driver yields a device ({looked_at}). {_REPAIR if failed else hint}."


def _denied_starts(machine: Machine) -> Iterator[str]:
    for driver in machine.snapshot.drivers:
        if driver.start_failure and driver.start_failure.denied:
            yield start_message(driver, driver.start_failure)


def own_notes(machine: Machine) -> Iterator[str]:
    snapshot = machine.snapshot
    if snapshot.replayed:
        yield "This is a replay of a stored snapshot. No real driver was asked."
    elif machine.only_simulated:
        yield "This covers only the simulated host. No real driver was asked."
    elif machine.devices and all(device.is_host for device in machine.devices):
        yield "This covers only the host. No GPU or other device was found."
    if runs := several_runs(snapshot):
        yield f"The file holds {runs}, so a device may appear more than once. To compare it, keep one run to a file."
    yield from (partial_message(driver) for driver in snapshot.drivers if driver.excerpt)
    if snapshot.environment.injected:
        yield f"Faults were injected: {listing(snapshot.environment.injected)}."
    for subject in machine.subjects():
        yield from (skip_message(subject, skip) for skip in subject.record.skipped)
        untried = (key for key, answer in subject.irregular if answer.status == "not_asked")
        for key in (key for key in untried if subject.row(key).kind == "trial"):
            yield f"The trial {subject.row(key).name} was not tried on {subject.name}: {subject.answers[key].detail}."


def _comparison_notes(comparison: Comparison) -> Iterator[str]:
    old, new = comparison.old.snapshot, comparison.new.snapshot
    left_out = list(comparison.left_out)
    if not reaches(new.environment.depth, old.environment.depth) and not (old.from_dump or new.from_dump):
        left_out.append(f"what lies below the depth {new.environment.depth}")
    if left_out:
        yield f"Not compared: {listing(left_out)}."
    if unseen := [name for name in new.backends if name not in old.looked_for]:
        yield f"The baseline doesn't cover {listing(unseen)}."
    yield from (partial_message(driver, "The baseline's") for driver in old.drivers if driver.excerpt)
    if old.from_dump or new.from_dump:
        yield f"One side is another tool's output, so only {count(comparison.compared, 'answer')} could be compared."
        return
    before, after = (
        {"the kernel": side.kernel, **side.tuning, **side.confinement} for side in (old.environment, new.environment)
    )
    if changed := describe(differing(before, after), before, after):
        yield f"The environment differs: {changed}."


def _says_too_little(device: Subject) -> bool:
    if not device.driver.is_whole_probe:
        return False
    answers = device.answers.values()
    values = sum(answer.value is not None for answer in answers)
    return not values or values < sum(
        answer.value is None and answer.status != "not_asked" for _, answer in device.irregular
    )


def _lost_devices(findings: Sequence[Finding]) -> bool:
    return any(finding.severity == "error" and finding.query is None for finding in findings)
