"""Rules that hold for every backend: required queries, objects that echo their making, and trials."""

from collections.abc import Iterator
from functools import partial

from xcheck.catalog.schema import Worse
from xcheck.catalog.table import Standing, unit_of
from xcheck.machine import Subject
from xcheck.matching import pci_address, uuid
from xcheck.rules.finding import Fault, Rule, rule
from xcheck.snapshot.model import TRIAL, Answer, Value, split_key
from xcheck.wording import human, human_pair


@rule(
    "spec.required_query",
    "error",
    "A query fails although the device's version, or an extension that it lists, requires an answer.",
    source="The table that defines the query; `xcheck explain QUERY` names it.",
)
def required_query(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.answers.items():
        if answer.status in ("unsupported", "failed") and answer.step is None:
            row = subject.row(key)
            if row.kind == "query" and subject.catalog.standing(subject, key, row) is Standing.REQUIRED:
                requirer = subject.catalog.requirer(subject, row)
                message = f"{row.name} fails with {answer.code or 'an error'}, but {requirer} requires it."
                yield Fault(key, message, "an answer", answer.code)


@rule("consistency.echo", "error", "An object doesn't give back what it was made with.")
def echo(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.expected is not None and answer.value is not None and answer.value != answer.expected:
            on, query = split_key(key)
            if on != TRIAL and subject.standing(key) is not Standing.FOREIGN:
                expected, actual = human_pair(answer.expected, answer.value)
                whose = f" of the {on.replace('_', ' ')}" if on else ""
                message = f"{query}{whose} gives {actual}, but should give {expected}."
                yield Fault(key, message, answer.expected, answer.value)


@rule(
    "consistency.identity",
    "warning",
    "A device's UUID is null, or several devices of a platform share a UUID or a PCI address.",
    remedy="Report it to the driver's vendor. Programs that pick a device by that identity may get another one.",
)
def identity(subject: Subject) -> Iterator[Fault]:
    for name, key in (("uuid", uuid), ("pci_address", pci_address)):
        # The slices of one GPU share its address, and the drivers of one CPU may share anything.
        devices = [device for device in subject.devices if not device.is_cpu and not device.get("slice_profile")]
        values = [value for device in devices if (value := key(device))]
        if sharing := len(values) - sum(values.count(value) == 1 for value in set(values)):
            query = next(device.readings[name].query for device in devices if key(device))
            yield Fault(
                query, f"{sharing} devices don't have a {name} of their own ({query}).", 0, sharing, extent=sharing
            )
    if subject.is_device and (reading := subject.readings.get("uuid")) and not uuid(subject):
        yield Fault(reading.query, f"{reading.query} is all zeros.", "a UUID", "null")


def _failed_trials(limits: bool, subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.expected is None or not key.startswith(TRIAL) or not _broke_its_claim(answer):
            continue
        row = subject.row(key)
        if (row.worse is Worse.LOWER) == limits:
            actual = answer.code if answer.status == "failed" else answer.value
            claim, result = _differing_parts(answer.expected, actual)
            unit = unit_of(row)
            message = f"The trial {row.name} should give {human(claim, unit)}, but gives {human(result, unit)}."
            yield Fault(key, message, claim, result, log=answer.detail)


def _broke_its_claim(answer: Answer) -> bool:
    return answer.status == "failed" or (answer.status == "answered" and answer.value != answer.expected)


def _differing_parts(claim: Value, result: Value) -> tuple[Value, Value]:
    if not (isinstance(claim, dict) and isinstance(result, dict)):
        return claim, result
    names = [name for name in claim | result if claim.get(name) != result.get(name)]
    return {name: claim.get(name) for name in names}, {name: result.get(name) for name in names}


LIMIT = Rule(
    "trial.limit",
    "warning",
    "A limit that the driver claims can't be reached. It is an error if the baseline reached it.",
    "Stay below what the trial achieved, and report it to the driver's vendor.",
    check=partial(_failed_trials, True),
)
BEHAVIOUR = Rule(
    "trial.behaviour",
    "error",
    "A kernel sees something other than what the queries or the spec promise, or a listed feature doesn't compile.",
    check=partial(_failed_trials, False),
)

RULES = (required_query, echo, identity, LIMIT, BEHAVIOUR)
