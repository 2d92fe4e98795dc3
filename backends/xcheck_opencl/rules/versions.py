"""Version strings: their form, and their agreement with the other answers that give a version."""

import re

from xcheck.plugin import Rule, Severity, Value
from xcheck_opencl.claims import Release, release
from xcheck_opencl.rules.evidence import Claim, Evidence, dotted, macro, nonzero
from xcheck_opencl.rules.features import IMAGES
from xcheck_opencl.rules.reference import CAPABILITY, FORMAT, VALUE, VERSION

RELEASES = ((1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (2, 2), (3, 0), (3, 1))

_C_VERSION = "CL_DEVICE_OPENCL_C_VERSION"
_C_VERSIONS = "CL_DEVICE_OPENCL_C_ALL_VERSIONS"
_C_RELEASES = tuple(one for one in RELEASES if one not in ((2, 1), (2, 2)))
_C_2_FEATURES = (
    *("atomic_order_acq_rel", "atomic_order_seq_cst", "atomic_scope_device", "atomic_scope_all_devices"),
    *("device_enqueue", "generic_address_space", "pipes", "program_scope_global_variables"),
    "work_group_collective_functions",
)
_C_2_IMAGE_FEATURES = ("3d_image_writes", "read_write_images")
_MEMBER_FORMS = (
    ("CL_DEVICE_IL_VERSION", r".+_[0-9]+\.[0-9]+", "PREFIX_MAJOR.MINOR"),
    ("CL_DEVICE_SPIR_VERSIONS", r"[0-9]+\.[0-9]+", "MAJOR.MINOR"),
    (_C_VERSIONS, r"OpenCL C [0-9.]+", "OpenCL C VERSION"),
)
_CONFORMANCE = "CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED"


def version_string(it: Evidence) -> None:
    query, numeric = f"{it.prefix}VERSION", f"{it.prefix}NUMERIC_VERSION"
    is_answered = query in it.values
    version = _parse(it, query, "OpenCL ", RELEASES)
    if (version and not _numeric_agrees(it, query, version, numeric)) or (is_answered and not _is_released(it.version)):
        it.version = None


def language_version(it: Evidence) -> None:
    has_compiler = it.must_conform and it.holds(nonzero("COMPILER_AVAILABLE"))
    if not has_compiler and not it.values.get(_C_VERSION, "").strip():
        return
    if has_compiler and it.since((3, 0)):
        _required_languages(it)
    version = _parse(it, _C_VERSION, "OpenCL C ", _C_RELEASES)
    if not version or not _numeric_agrees(it, _C_VERSION, version, "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR"):
        return
    least = (1, 2) if it.since((3, 0)) else min(it.version or (1, 0), (2, 0))
    if has_compiler and version < least:
        _blame_number(it, CAPABILITY, _C_VERSION, version, f"{it.edition} requires {dotted(least)}", dotted(least))
    elif it.version and version > max(it.version, (1, 1)):
        objection = f"the device has only {it.edition}"
        _blame_number(it, VERSION, _C_VERSION, version, objection, f"at most {dotted(it.version)}", "warning")
    elif _lacks_language(it, version) and not (has_compiler and version in _owed_languages(it)):
        _blame_number(it, VERSION, _C_VERSION, version, f"{_C_VERSIONS} lacks that version", "a listed version")


def language_features(it: Evidence) -> None:
    """The string names the newest version that runs all older code, so 2.0 and later promise 2.0's features."""
    version = release(it.values.get(_C_VERSION, ""))[:2]
    if version >= (2, 0) and it.since((3, 0)):
        names = _C_2_FEATURES + (_C_2_IMAGE_FEATURES if it.features.get(IMAGES) else ())
        if missing := [f"__opencl_c_{name}" for name in names if it.holds(macro(name)) is False]:
            objection = f"that takes every feature of OpenCL C 2.0, and the device lacks {', '.join(missing)}"
            _blame_number(it, VERSION, _C_VERSION, version, objection, "OpenCL C 1.2")


def other_strings(it: Evidence) -> None:
    for query, pattern, form in _MEMBER_FORMS:
        for member in it.values.get(query, ()):
            if not re.fullmatch(pattern, member):
                it.blame(FORMAT, Claim(query, member), f'each member must have the form "{form}"', form)
                it.dismiss(Claim(query))
                break
    passed = it.values.get(_CONFORMANCE)
    if passed is not None and not re.fullmatch(r"v\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])-\d\d", passed):
        form = "vYYYY-MM-DD-NN"
        it.blame(FORMAT, _CONFORMANCE, f'the conformance suite requires the form "{form}"', form, severity="warning")


def _parse(it: Evidence, query: str, start: str, releases: tuple[Release, ...]) -> Release | None:
    """The string's version. A string that is malformed, or names no release, is blamed."""
    if (text := it.values.get(query)) is None:
        return None
    found = re.match(r"([0-9]{1,4})\.([0-9]{1,4})( |\Z)", text[len(start) :]) if text.startswith(start) else None
    # Other tools trim the space that follows the version, and give no size.
    if not found or (not found[3] and it.subject.answers[query].size is not None):
        form = f"{start}MAJOR.MINOR TEXT"
        message = f'{it.says(Claim(query))}, but must have the form "{form}", with each of its spaces'
        # A new build of the driver changes the digits, and leaves the fault what it was.
        it.report(FORMAT, query, message, form, re.sub("[0-9]+", "N", text))
        it.dismiss(Claim(query))
        return None
    version = int(found[1]), int(found[2])
    if not _is_released(version, releases):
        _blame_number(it, VALUE, query, version, f"there is no {start}{dotted(version)}", [*map(dotted, releases)])
        return None
    return version


def _is_released(version: Release | None, releases: tuple[Release, ...] = RELEASES) -> bool:
    """A version beyond the last one that is known may have come out since."""
    return version is not None and (version in releases or version > releases[-1])


def _numeric_agrees(it: Evidence, query: str, version: Release, numeric: str) -> bool:
    """A numeric version that the subject doesn't owe may be anything. It is worth a note, as programs read it."""
    answer = it.subject.answers.get(numeric)
    if answer is None or answer.value is None or answer.raw or release(answer.value)[:2] == version:
        return True
    objection = f"{query} says {dotted(version)}"
    if numeric in it.values:
        it.blame(VERSION, numeric, objection, dotted(version))
        return False
    objection += ". No version or extension that it lists defines the numeric query"
    it.blame(VERSION, numeric, objection, dotted(version), severity="info")
    return True


def _owed_languages(it: Evidence) -> list[Release]:
    return [version for version in _C_RELEASES if version != (2, 0) and it.since(version)]


def _required_languages(it: Evidence) -> None:
    if it.exact(_C_VERSIONS) == []:
        it.blame(CAPABILITY, _C_VERSIONS, "the device has a compiler", "versions of OpenCL C")
    for version in _owed_languages(it):
        if _lacks_language(it, version):
            name = f"OpenCL C {dotted(version)}"
            message = f"{_C_VERSIONS} lacks {name}, but {it.edition} requires it"
            it.report(CAPABILITY, _C_VERSIONS, message, name, f"lacks {name}")


def _lacks_language(it: Evidence, version: Release) -> bool:
    listed, start = it.exact(_C_VERSIONS), f"OpenCL C {dotted(version)}."
    return listed is not None and not any(member.startswith(start) for member in listed)


def _blame_number(
    it: Evidence,
    rule: Rule,
    query: str,
    version: Release,
    objection: str,
    expected: Value,
    severity: Severity | None = None,
) -> None:
    """The rest of a version string names the driver's build, so only the number is the faulty value."""
    message = f"{query} says {dotted(version)}, but {objection}"
    it.report(rule, query, message, expected, dotted(version), severity=severity)
    it.dismiss(Claim(query))
