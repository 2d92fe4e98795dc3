"""The `size` family: the size that a driver reports, and the bytes that it writes."""

from collections.abc import Iterator

from msgspec.structs import replace

from xcheck.catalog.table import Standing
from xcheck.machine import Subject
from xcheck.probing.protocol import ACCEPTED, MAX_ANSWER_BYTES, SHORT_BUFFER
from xcheck.rules.finding import Fault, rule
from xcheck.snapshot.model import Answer, Value
from xcheck.wording import count


def excused(subject: Subject, key: str, message: str, expected: Value, actual: Value) -> Fault:
    """A fault that is only information where the driver owes no answer to the query at all."""
    if subject.standing(key) is Standing.FOREIGN:
        return Fault(
            key,
            f"{message} No version or extension that it lists defines the query.",
            expected,
            actual,
            "info",
        )
    return Fault(key, message, expected, actual)


@rule(
    "size.mismatch",
    "error",
    "The reported size is not that of the declared type. A program that reads the declared type gets "
    "stale bytes, or an error.",
)
def mismatch(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.answers.items():
        if (size := answer.size) is None:
            continue
        row = subject.row(key)
        kind = subject.catalog.declared_type(subject, row)
        if kind.size is not None and size != kind.size:
            message = f"{row.name} is {count(size, 'byte')}, but its type, {kind.name}, has {kind.size}."
            yield excused(subject, key, message, kind.size, size)
        elif size > MAX_ANSWER_BYTES:
            message = f"{row.name} claims {count(size, 'byte')}, more than any answer can need."
            yield excused(subject, key, message, f"at most {MAX_ANSWER_BYTES}", size)
        elif size % kind.stride:
            message = f"{row.name} is {count(size, 'byte')}, but each element of {kind.name} has {kind.stride}."
            yield excused(subject, key, message, f"a multiple of {kind.stride}", size)


@rule("size.unset", "error", "Asking for the size succeeds but leaves it unset, so callers allocate at random.")
def unset(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if not answer.size_set:
            message = f"{subject.row(key).name} succeeds and never sets the size."
            yield excused(subject, key, message, "a size", "unset")


@rule("size.unstable", "error", "The size that comes with the value is not the one that was announced for it.")
def unstable(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.read_size is not None:
            message = f"{subject.row(key).name} announces {answer.size} bytes, then reports {answer.read_size}."
            yield excused(subject, key, message, answer.size, answer.read_size)


@rule("size.unwritten", "error", "The driver writes fewer bytes than the answer has. The rest is stale memory.")
def unwritten(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.written is not None and not _lacks_only_terminator(answer):
            row = subject.row(key)
            size = answer.size or subject.catalog.declared_type(subject, row).size
            message = f"{row.name} writes {answer.written} of its {f'{size} ' if size else ''}bytes."
            yield excused(subject, key, message, size, answer.written)


@rule(
    "size.overrun",
    "error",
    "The driver writes outside the caller's buffer, which corrupts the caller's memory.",
    remedy="Report it to the driver's vendor. Until it is fixed, don't make that query.",
)
def overrun(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.overrun:
            message = f"{subject.row(key).name} writes {count(answer.overrun, 'byte')} outside the buffer."
            extent = answer.overrun
            if answer.paths.get(SHORT_BUFFER) == ACCEPTED:
                # The fault is the same when the answer grows, and worse when it writes more than the answer.
                extent = MAX_ANSWER_BYTES + max(answer.overrun - (answer.size or 0), 0)
                message += f" It ignores the buffer's size, and its answer has {count(answer.size or 0, 'byte')}."
            yield replace(excused(subject, key, message, 0, answer.overrun), extent=extent)


@rule("size.unterminated", "error", "A string has no terminator, so callers read past its end.")
def unterminated(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if not answer.terminated and (answer.written is None or _lacks_only_terminator(answer)):
            message = f"{subject.row(key).name} is a string without a terminator."
            yield excused(subject, key, message, "terminated", "unterminated")


@rule(
    "size.padded",
    "warning",
    "A string ends before its reported size, so callers that trust the size get more.",
)
def padded(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.irregular:
        if answer.padding:
            message = f"{subject.row(key).name} reports {count(answer.padding, 'byte')} more than its string has."
            yield excused(subject, key, message, "the string's size", "padded")


def _lacks_only_terminator(answer: Answer) -> bool:
    return not answer.terminated and answer.size is not None and answer.written == answer.size - 1


RULES = (mismatch, unset, unstable, unwritten, overrun, unterminated, padded)
