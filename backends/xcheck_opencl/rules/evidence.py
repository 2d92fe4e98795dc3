"""The answers that count as evidence, and the faults found in them.

An answer that has been blamed is no longer evidence. That is how one wrong answer stays one finding.
"""

from functools import cache
from math import ceil

from msgspec import Struct

from xcheck.plugin import Answer, Fault, Flags, Rule, Severity, Standing, Subject, Value, human
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.claims import Release, claims_of, release
from xcheck_opencl.rules.reference import DEVICE_TABLE, PLATFORM_TABLE
from xcheck_opencl.tables import QUERIES

EXTENSIONS = "CL_DEVICE_EXTENSIONS"
MACROS = "CL_DEVICE_OPENCL_C_FEATURES"
KERNEL_GROUP_SIZE = "kernel:CL_KERNEL_WORK_GROUP_SIZE"
KERNEL_MULTIPLE = "kernel:CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"
PROGRAM_VARIABLES = "program:CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE"
PROGRAM_HOOKS = tuple(f"program:CL_PROGRAM_SCOPE_GLOBAL_{kind}_PRESENT" for kind in ("CTORS", "DTORS"))

_FORMATS = ":clGetSupportedImageFormats"
_FORMAT_LISTS = ("read_only_image2d", "write_only_image2d", "kernel_read_and_write_image2d", "write_only_image3d")
# Those answers of objects that bear on the device's are evidence too.
_KEYS = {
    *QUERIES,
    KERNEL_GROUP_SIZE,
    KERNEL_MULTIPLE,
    PROGRAM_VARIABLES,
    *PROGRAM_HOOKS,
    *(on + _FORMATS for on in _FORMAT_LISTS),
}

# Every floating-point config has one of these, so a dump that shows both as absent shows an empty config.
_ROUNDING_MODES = {"CL_FP_ROUND_TO_NEAREST", "CL_FP_ROUND_TO_ZERO"}


class Claim(Struct, frozen=True, gc=False):
    """That a list has a member or, without one, that an answer isn't zero, false or empty."""

    query: str
    member: str | None = None


def nonzero(name: str) -> Claim:
    return Claim(f"CL_DEVICE_{name}")


def extension(name: str) -> Claim:
    return Claim(EXTENSIONS, name)


def macro(name: str) -> Claim:
    return Claim(MACROS, f"__opencl_c_{name}")


def image_formats(kind: str, member: str | None = None) -> Claim:
    return Claim(kind + _FORMATS, member)


def dotted(version: Release) -> str:
    return ".".join(map(str, version))


def bare_names(versioned: list[str]) -> list[str]:
    """The members of a `cl_name_version` list without their versions."""
    return [member.rpartition(" ")[0] for member in versioned]


class Evidence:
    """One platform or device."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.prefix = "CL_DEVICE_" if subject.is_device else "CL_PLATFORM_"
        self.version = claims_of(subject).version
        self.values = _owed_values(subject)
        self.faults: dict[str, list[Fault]] = {}
        self.features: dict[str, bool] = {}  # those of which it is settled whether the device has them
        self._blamed: set[Claim] = set()
        self._macros = frozenset(bare_names(self.values.get(MACROS, [])))

        # While these aren't known, only what holds for every profile and type is checked.
        types = self.values.get("CL_DEVICE_TYPE")
        self.is_full_profile = self.values.get(f"{self.prefix}PROFILE") == "FULL_PROFILE"
        self.must_conform = bool(types) and "CL_DEVICE_TYPE_CUSTOM" not in (types or ())

    def since(self, version: Release) -> bool:
        return (self.version or (1, 0)) >= version

    @property
    def edition(self) -> str:
        """What the device claims to implement, for a message."""
        return f"OpenCL {dotted(self.version)}" if self.version else "OpenCL"

    def holds(self, claim: Claim) -> bool | None:
        """None if the answer is missing or blamed, or comes from a dump that can't show the member."""
        value = self.values.get(claim.query)
        if value is None or (self._blamed and claim in self._blamed):
            return None
        members = self._macros if claim.query == MACROS else value
        is_there = bool(value) if claim.member is None else claim.member in members
        if is_there:
            return True
        answer = self.subject.answers[claim.query]
        if answer.shown is None:
            return None if answer.precision else False
        telling = {claim.member} if claim.member else _ROUNDING_MODES
        return False if telling <= set(answer.shown) else None

    def is_exact(self, query: str) -> bool:
        answer = self.subject.answers[query]
        return not answer.precision and answer.shown is None

    def exact(self, query: str) -> Value:
        """The value, unless a dump rounded it or shows only part of it."""
        return self.values[query] if query in self.values and self.is_exact(query) else None

    def span(self, query: str) -> tuple[int, int] | None:
        """The least and the most that a number can be, as a dump may have rounded it."""
        if (value := self.values.get(query)) is None:
            return None
        slack = abs(ceil(self.subject.answers[query].precision))
        return int(value) - slack, int(value) + slack

    def says(self, claim: Claim) -> str:
        """What the answer has to say on a claim, for a message."""
        if claim.member is None:
            value = self._actual(claim)
            if value and claim.query.endswith(_FORMATS):
                return f"{claim.query} {value}"
            text = f'"{value}"' if isinstance(value, str) else "empty" if value == [] else human(value)
            return f"{claim.query} is {str(value).lower() if isinstance(value, bool) else text}"
        return f"{claim.query} {self._actual(claim)}"

    def blame(
        self,
        rule: Rule,
        claim: Claim | str,
        objection: str,
        expected: Value,
        *,
        severity: Severity | None = None,
        section: str | None = None,
    ) -> None:
        """Reports "ANSWER, but OBJECTION", and takes that answer or member out of the evidence."""
        claim = Claim(claim) if isinstance(claim, str) else claim
        message = f"{self.says(claim)}, but {objection}"
        self.report(rule, claim.query, message, expected, self._actual(claim), severity=severity, section=section)
        self.dismiss(claim)

    def report(
        self,
        rule: Rule,
        query: str,
        message: str,
        expected: Value,
        actual: Value,
        *,
        severity: Severity | None = None,
        section: str | None = None,
    ) -> None:
        """A `spec` fault cites its subject's table, unless it is given another section."""
        if section is None and rule.name.startswith("spec."):
            section = DEVICE_TABLE if self.subject.is_device else PLATFORM_TABLE
        citation = f' (API specification, "{section}")' if section else ""
        # A limit that rises, and is still below its minimum, is the same fault.
        extent = -actual if rule.name == "spec.minimum" and isinstance(actual, int) else None
        fault = Fault(query, f"{message}{citation}.", expected, actual, severity, extent=extent)
        self.faults.setdefault(rule.name, []).append(fault)

    def dismiss(self, claim: Claim) -> None:
        if claim.member is None:
            self.values.pop(claim.query, None)
        else:
            self._blamed.add(claim)

    def _actual(self, claim: Claim) -> Value:
        if claim.member is None:
            value = self.subject.value(claim.query)
            return "lists formats" if value and claim.query.endswith(_FORMATS) else value
        return f"{'lists' if self.holds(claim) else 'lacks'} {claim.member}"


def _owed_values(subject: Subject) -> dict[str, Value]:
    """The values of the queries that the subject's version or extensions are known to define."""
    claims = claims_of(subject)
    core = _core_queries(claims.version or (1, 0))
    # A query may be optional only for want of the version or the extensions, and then be foreign after all.
    owed = (Standing.REQUIRED, Standing.OPTIONAL) if claims.version and claims.complete else (Standing.REQUIRED,)
    values = {
        key: answer.value
        for key, answer in subject.answers.items()
        if answer.value is not None
        and (key in core or (key in _KEYS and subject.standing(key) in owed))
        and ((answer.raw is None and answer.written is None) or _survives_its_size(answer))
    }
    # An older xcheck may have stored a flag as a number, or under a former name.
    for key, names in _flag_names():
        if not names.issuperset(values.get(key, ())):
            values[key] = CATALOG.rows[key].type.current(values[key])
    return values


def _survives_its_size(answer: Answer) -> bool:
    """Flags of the wrong width keep their low bits. Any other value is then the `size` rules' business."""
    return answer.written is None and isinstance(answer.value, list)


@cache
def _flag_names() -> list[tuple[str, frozenset[str]]]:
    rows = (*CATALOG.in_scope("platform"), *CATALOG.in_scope("device"))
    return [(row.name, frozenset(row.type.names.values())) for row in rows if isinstance(row.type, Flags)]


@cache
def _core_queries(version: Release) -> frozenset[str]:
    reached = {since for since in {query.since for query in QUERIES.values()} if since and release(since) <= version}
    return frozenset(name for name, query in QUERIES.items() if query.since in reached)
