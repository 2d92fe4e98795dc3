"""Lists: their members against each other, and against the answers that describe the same thing."""

from collections import Counter

from xcheck.plugin import listing
from xcheck_opencl.claims import release
from xcheck_opencl.rules.evidence import MACROS, Claim, Evidence, bare_names, dotted
from xcheck_opencl.rules.reference import DUPLICATE, ELEMENT_WIDTH, LISTS
from xcheck_opencl.values import NUMBER_SETS

_ILS = "CL_DEVICE_ILS_WITH_VERSION"
_TWINS = {
    "CL_PLATFORM_EXTENSIONS": "CL_PLATFORM_EXTENSIONS_WITH_VERSION",
    "CL_DEVICE_EXTENSIONS": "CL_DEVICE_EXTENSIONS_WITH_VERSION",
    "CL_DEVICE_BUILT_IN_KERNELS": "CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION",
    "CL_DEVICE_IL_VERSION": _ILS,
}
"""A list of names -> the same list with versions."""

_SETS = (
    *_TWINS,
    MACROS,
    *(f"CL_DEVICE_{name}" for name in ("OPENCL_C_ALL_VERSIONS", "PARTITION_PROPERTIES", "SPIR_VERSIONS")),
    *(f"CL_DEVICE_SPIRV_{name}" for name in ("EXTENSIONS", "EXTENDED_INSTRUCTION_SETS")),
)
_LENGTHS = (
    ("CL_DEVICE_MAX_WORK_GROUP_SIZES", "CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS"),
    ("CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR", "CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR"),
    ("CL_DEVICE_P2P_DEVICES_AMD", "CL_DEVICE_NUM_P2P_DEVICES_AMD"),
)
_SUBSETS = (
    (
        "CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR",
        "CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR",
    ),
    (
        "CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR",
        "CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR",
    ),
)


def versioned_twins(it: Evidence) -> None:
    """Each member that only one of the twins has is a fault. From then on it is no evidence either way."""
    for plain, versioned in _TWINS.items():
        names, members = it.exact(plain), it.exact(versioned)
        if names is None or members is None:
            continue
        ours, theirs = set(names), set(_as_names(versioned, members))
        if bool(ours) != bool(theirs):
            empty, other = (versioned, plain) if ours else (plain, versioned)
            it.blame(LISTS, empty, f"it must have the members of {other}", f"the members of {other}")
            continue
        for name in sorted(ours ^ theirs):
            lacking, other = (versioned, plain) if name in ours else (plain, versioned)
            it.report(LISTS, lacking, f"{lacking} lacks {name}, but {other} lists it", name, f"lacks {name}")
            it.dismiss(Claim(plain, name))


def duplicates(it: Evidence) -> None:
    reported = {}
    for plain, versioned in _TWINS.items():
        if twice := _repeated(_as_names(versioned, it.values.get(versioned, []))):
            message = f"{versioned} repeats {listing(twice)}, which the spec forbids"
            it.report(DUPLICATE, versioned, message, "each once", twice, severity="error")
            reported[plain] = twice
    for query in _SETS:
        if (twice := _repeated(it.values.get(query, []))) and twice != reported.get(query):
            _report_repeats(it, query, twice)


def element_widths(it: Evidence) -> None:
    """These sets are stored sorted, so the zeros between wider values show as half of the members."""
    for query in NUMBER_SETS:
        if not (members := it.values.get(query)):
            continue
        element = it.subject.row(query).type.stride
        if element == 4 and 2 * members.count(0) >= len(members) > 2:
            _report_width(it, query, "every other element is 0", element, 8)
        elif element == 8 and max(members) >= 2**32:
            _report_width(it, query, "an element holds two values", element, 4)
        elif twice := _repeated(members):
            _report_repeats(it, query, [*map(str, twice)])


def lengths(it: Evidence) -> None:
    for query, counter in _LENGTHS:
        members, count = it.exact(query), it.values.get(counter)
        if members is not None and count is not None and len(members) != count:
            message = f"{query} has a length of {len(members)}, but {counter} is {count}"
            it.report(LISTS, query, message, count, len(members))
            it.dismiss(Claim(query))
            it.dismiss(Claim(counter))


def subsets(it: Evidence) -> None:
    for part, whole in _SUBSETS:
        for member in dict.fromkeys(it.values.get(part, ())):
            if it.holds(Claim(whole, member)) is False:
                it.blame(LISTS, Claim(part, member), f"{whole} lacks it", f"members of {whole}")


def _as_names(query: str, members: list[str]) -> list[str]:
    """The members of a versioned list, as its plain twin spells them."""
    if query != _ILS:
        return bare_names(members)
    parts = (member.rpartition(" ") for member in members)
    return [f"{name}_{dotted(release(version)[:2])}" for name, _, version in parts]


def _repeated(members: list[str]) -> list[str]:
    if len(set(members)) == len(members):
        return []
    return sorted(member for member, times in Counter(members).items() if times > 1)


def _report_repeats(it: Evidence, query: str, twice: list[str]) -> None:
    it.report(DUPLICATE, query, f"{query} repeats {listing(twice, most=3)}", "each once", twice)


def _report_width(it: Evidence, query: str, sign: str, declared: int, actual: int) -> None:
    message = f"In {query} {sign}: its elements seem to have {actual} bytes, but their type has {declared}"
    it.report(ELEMENT_WIDTH, query, message, declared, actual)
    it.dismiss(Claim(query))
