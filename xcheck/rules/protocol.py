"""The `protocol` family: what a driver does with a call that it must refuse."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from xcheck.machine import Subject
from xcheck.probing.protocol import ACCEPTED, NULL_SIZE
from xcheck.rules.finding import Fault, Rule, rule
from xcheck.rules.size import excused

_CALLS = {
    "short_buffer": "a buffer that is too small",
    "zero_size": "a buffer of size 0",
    "null_pointers": "a null buffer and a null size pointer",
    "null_value": "a size but a null buffer",
    NULL_SIZE: "a null size pointer",
    "invalid_name": "a query name that doesn't exist",
    "null_handle": "a null handle",
    "invalid_device": "a device that doesn't exist",
}


def describe(path: str) -> str:
    return _CALLS.get(path, path.replace("_", " "))


def is_fatal(outcome: str) -> bool:
    return outcome.startswith(("crashed", "hung"))


def _wrong_outcomes(paths: tuple[str, ...], subject: Subject) -> Iterator[Fault]:
    catalog = subject.catalog
    for (path, outcome), keys in subject.outcomes.items():
        for key in keys if path in paths and not is_fatal(outcome) else ():
            row = subject.row(key)
            # Only a refusal is stored for a null size pointer, which every API allows.
            allowed = (ACCEPTED,) if path == NULL_SIZE else catalog.error_codes(row, path)
            if not allowed or outcome in allowed:
                continue
            wanted = " or ".join("success" if code == ACCEPTED else code for code in allowed)
            did = "accepts" if outcome == ACCEPTED else f"gives {outcome} for"
            fault = excused(
                subject,
                key,
                f"{row.name} {did} {describe(path)}; the spec says {wanted}.",
                allowed[0],
                outcome,
            )
            harmless = ACCEPTED not in (outcome, *allowed) or path in catalog.shielded_paths
            yield replace(fault, severity=fault.severity or "warning") if harmless else fault


def _path_rule(name: str, *paths: str) -> Rule:
    meaning = (
        f"Given {', or '.join(map(describe, paths))}, the driver doesn't give the result that its spec defines. "
        "Only a wrong error code is a warning, unless the baseline's was right."
    )
    remedy = "Report it to the driver's vendor. Programs that check for that result will miss it."
    return Rule(f"protocol.{name}", "error", meaning, remedy, check=partial(_wrong_outcomes, paths))


@rule(
    "protocol.read_refused",
    "error",
    "The driver reports an answer's size, then refuses a buffer of that size.",
)
def read_refused(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.status == "failed" and answer.step == "read":
            message = f"{subject.row(key).name} succeeds at first, then gives {answer.code} when it is read."
            yield excused(subject, key, message, "a value", answer.code)


RULES = (
    _path_rule("short_buffer", "short_buffer"),
    _path_rule("zero_size", "zero_size"),
    _path_rule("null_pointer", "null_pointers", "null_value", NULL_SIZE),
    _path_rule("invalid_name", "invalid_name"),
    _path_rule("null_handle", "null_handle", "invalid_device"),
    read_refused,
)
