"""The `driver` family: a driver that won't start, crashes, hangs or can't make an object."""

from collections.abc import Iterable, Iterator
from functools import partial

from xcheck import registry
from xcheck.catalog.table import Standing
from xcheck.machine import Subject
from xcheck.rules.finding import Fault, Finding, Rule, rule
from xcheck.rules.protocol import describe
from xcheck.snapshot.model import TRIAL, Driver, Failure, Snapshot, split_key

START = Rule(
    "driver.start",
    "error",
    "A driver can't be loaded, or fails, crashes or hangs while it starts. This is never `known`.",
    "Repair the driver, or remove its registration if it is stale. The message has its own reason.",
)
PLUGIN = Rule(
    "driver.plugin",
    "error",
    "A backend plug-in is installed but doesn't import or fails, so what it covers was not checked in full.",
    "Repair or uninstall that package, or leave it out with --backend.",
)
DUPLICATE = Rule(
    "driver.duplicate",
    "warning",
    "One driver is registered several times. xcheck counts its devices once; other programs may not.",
    "Remove all its registrations but one.",
)
NEVER_KNOWN = (START.name, PLUGIN.name)


def _deaths(status: str, subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.status == status:
            yield _death(subject, key, status, answer.code, answer.step)
    for (path, outcome), keys in subject.outcomes.items():
        if outcome.startswith(status):
            yield from (_death(subject, key, status, outcome.partition(": ")[2], path) for key in keys)


def _death(subject: Subject, key: str, status: str, code: str | None, step: str | None) -> Fault:
    given = f", given {describe(step)}" if step and step != "read" else ""
    message = f"The driver {status}{f' ({code})' if code else ''} in {subject.row(key).name}{given}."
    shielded = step in subject.catalog.shielded_paths
    # Which signal ends a damaged process varies, so it is no part of the faulty value.
    return Fault(key, message, "an answer", f"{status}{given}", "warning" if shielded else None)


_AVOID = "Report it to the driver's vendor. Any program that makes that call will fare the same."
CRASH = Rule("driver.crash", "error", "A call ends the driver's process.", _AVOID, check=partial(_deaths, "crashed"))
HANG = Rule(
    "driver.hang",
    "error",
    "A call gives no answer within --timeout.",
    f"{_AVOID} On a very slow machine, raise --timeout.",
    check=partial(_deaths, "hung"),
)


@rule(
    "driver.create",
    "error",
    "The driver can't make an object that the device must support, or can't build a trivial kernel.",
    remedy="Read the error or build log in the message. A driver's compiler or helper library is often missing.",
)
def create(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.status == "failed" and (row := subject.row(key)).kind == "make":
            made = str(split_key(key)[0]).replace("_", " ")
            yield Fault(
                key,
                f"{row.name} can't make the {made}: {answer.code}.",
                "success",
                answer.code,
                log=answer.detail,
            )


@rule(
    "driver.query_error",
    "warning",
    'An optional query fails, with an error other than the one that means "not supported".',
)
def query_error(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.status == "failed" and answer.step is None and split_key(key)[0] != TRIAL:
            row = subject.row(key)
            if row.kind == "query" and subject.standing(key) is Standing.OPTIONAL:
                yield Fault(key, f"{row.name} fails with {answer.code}.", "an answer", answer.code)


def findings(snapshot: Snapshot) -> Iterator[Finding]:
    """Those that concern a driver as a whole."""
    problems = {name: why.reason for name, why in snapshot.environment.absent.items() if why.kind == "plugin"}
    for name, reason in (problems | {name: registry.problem(name) for name in snapshot.backends}).items():
        if reason:
            yield PLUGIN.on_driver(Driver(backend=name), broken_plugin(name, reason))
    for driver in snapshot.drivers:
        if (failure := driver.start_failure) and not failure.denied:
            yield START.on_driver(
                driver, Fault(None, start_message(driver, failure), "a start", failure.code or failure.status)
            )
        if failure := driver.stray_failure:
            message = f"{driver_name(driver)} {_how(failure)} between two queries, {failure.detail}."
            stray = CRASH if failure.status == "crashed" else HANG
            yield stray.on_driver(driver, Fault(None, message, actual=failure.status))
        if (times := driver.registrations) > 1:
            message = f"{driver_name(driver)} is registered {times} times. Its devices are counted once."
            yield DUPLICATE.on_driver(driver, Fault(None, message, 1, times))


def broken_drivers(found: Iterable[Finding]) -> list[Finding]:
    """The drivers that don't start and the plug-ins that fail, which count on any machine."""
    return [finding for finding in found if finding.rule in NEVER_KNOWN]


def broken_plugin(name: str, reason: str) -> Fault:
    return Fault(None, f"The {name} plug-in is broken: {reason}.", actual=reason)


def driver_name(driver: Driver) -> str:
    name = driver.library or f"The {driver.backend} driver"
    return f"{name} over {driver.over}" if driver.over else name


def start_message(driver: Driver, failure: Failure) -> str:
    what = "doesn't start" if failure.status == "failed" else f"{_how(failure)} while starting"
    detail = failure.detail or (failure.code if failure.status == "failed" else None)
    return f"{driver_name(driver)} {what}{f': {detail}' if detail else ''}".rstrip(".") + "."


def _how(failure: Failure) -> str:
    return f"{failure.status} ({failure.code})" if failure.code else failure.status


RULES = (START, PLUGIN, DUPLICATE, CRASH, HANG, create, query_error)
