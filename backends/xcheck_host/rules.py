"""The host's own rule."""

from collections.abc import Iterator

from xcheck.plugin import Bool, Fault, Subject, rule
from xcheck_host.catalog import NOT_FOR_A_HOST


@rule(
    "consistency.zero",
    "error",
    "A property that every host has is zero or empty. Half precision and the driver's id don't apply to a host.",
    remedy="The kernel describes the processor wrongly. Look at /proc/cpuinfo.",
)
def zero(subject: Subject) -> Iterator[Fault]:
    for key, answer in subject.answers.items():
        exempt = key in NOT_FOR_A_HOST or key == "HOST_DEVICE_FEATURES" or isinstance(subject.row(key).type, Bool)
        value = answer.value
        has_zero = not value or (isinstance(value, list) and not all(value))
        if value is not None and has_zero and not exempt:
            yield Fault(key, f"{key} is zero or empty.", "more than zero", value)


RULES = (zero,)
