"""Answers that may take only certain values."""

from xcheck.plugin import listing
from xcheck_opencl.rules.evidence import MACROS, PROGRAM_HOOKS, Claim, Evidence, nonzero
from xcheck_opencl.rules.features import STANDARD_MACROS
from xcheck_opencl.rules.reference import DEVICE_TYPE, OPTIONAL_FEATURE, OPTIONAL_FEATURES, VALUE
from xcheck_opencl.tables import QUERIES

_TYPES = frozenset(f"CL_DEVICE_TYPE_{kind}" for kind in ("CPU", "GPU", "ACCELERATOR", "CUSTOM"))
_DEFAULT_TYPE = "CL_DEVICE_TYPE_DEFAULT"
_BOOLEANS = [name for name, query in QUERIES.items() if query.type == "cl_bool"]
_LOCAL_MEMORY = "CL_DEVICE_LOCAL_MEM_TYPE"
_CHOICES = {
    "CL_DEVICE_ADDRESS_BITS": (32, 64),
    "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE": ("CL_NONE", "CL_READ_ONLY_CACHE", "CL_READ_WRITE_CACHE"),
    _LOCAL_MEMORY: ("CL_LOCAL", "CL_GLOBAL"),
}
_NO_LOCAL_MEMORY = ("CL_NONE", "0x0")
# Vendors add queue properties and handle types that no registry has, so those aren't among these.
_CLOSED_SETS = [
    f"CL_DEVICE_{name}"
    for name in (
        *("HALF_FP_CONFIG", "SINGLE_FP_CONFIG", "DOUBLE_FP_CONFIG", "EXECUTION_CAPABILITIES", "SVM_CAPABILITIES"),
        *("ATOMIC_MEMORY_CAPABILITIES", "ATOMIC_FENCE_CAPABILITIES", "DEVICE_ENQUEUE_CAPABILITIES"),
        *("PARTITION_PROPERTIES", "PARTITION_AFFINITY_DOMAIN", "INTEGER_DOT_PRODUCT_CAPABILITIES"),
    )
]
_OF_A_ROOT_DEVICE: tuple[tuple[str, object, str], ...] = (
    ("CL_DEVICE_PARENT_DEVICE", "null", "has no parent"),
    ("CL_DEVICE_PARTITION_TYPE", [], "has no partition type"),
    ("CL_DEVICE_REFERENCE_COUNT", True, "has a count of 1"),
)
_IMAGE_ALIGNMENTS = ("CL_DEVICE_IMAGE_PITCH_ALIGNMENT", "CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT")
_LAST_KHRONOS_ID = 0x1FFFF  # far above the few that have been given out from 0x10000 on


def profile(it: Evidence) -> None:
    _one_of(it, f"{it.prefix}PROFILE", ("FULL_PROFILE", "EMBEDDED_PROFILE"))


def booleans(it: Evidence) -> None:
    for query in _BOOLEANS:
        _one_of(it, query, (0, 1))


def choices(it: Evidence) -> None:
    for query, allowed in _CHOICES.items():
        if it.must_conform or query != _LOCAL_MEMORY or it.values.get(query) not in _NO_LOCAL_MEMORY:
            _one_of(it, query, allowed)


def device_type(it: Evidence) -> None:
    query = "CL_DEVICE_TYPE"
    if (flags := it.values.get(query)) is None:
        return
    types = len(_TYPES.intersection(flags))
    if types > 1 or _DEFAULT_TYPE in flags:
        objection = f"a device must have a single type, and not {_DEFAULT_TYPE}"
        it.blame(DEVICE_TYPE, query, objection, "one type", severity=None if it.since((3, 0)) else "warning")
    elif not types and it.is_exact(query):
        it.blame(DEVICE_TYPE, query, "a device must have a type", "one type")


def known_bits(it: Evidence) -> None:
    for query in _CLOSED_SETS:
        if unknown := [member for member in it.values.get(query, ()) if member.startswith("0x")]:
            message = f"{query} has {listing(unknown)}, which the spec doesn't define"
            it.report(VALUE, query, message, "defined values", unknown, severity="warning")


def root_device(it: Evidence) -> None:
    """Only root devices are listed, and so probed."""
    for query, expected, objection in _OF_A_ROOT_DEVICE:
        if it.values.get(query, expected) != expected:
            it.blame(VALUE, query, f"a root device {objection}", expected)


def program_hooks(it: Evidence) -> None:
    for query in PROGRAM_HOOKS:
        if it.since((3, 0)) and it.values.get(query):
            objection = "OpenCL 3.0 withdrew initialization and clean-up kernels"
            it.blame(OPTIONAL_FEATURE, query, objection, False, section=OPTIONAL_FEATURES)


def vendor_id(it: Evidence) -> None:
    """Before OpenCL 3.0 any unique number would do."""
    query = "CL_DEVICE_VENDOR_ID"
    if it.since((3, 0)) and not 0 < it.values.get(query, 1) <= _LAST_KHRONOS_ID:
        expected = "a PCI or Khronos vendor id"
        it.blame(VALUE, query, f"it must be {expected}", expected, severity="warning")


def powers_of_two(it: Evidence) -> None:
    for query in _IMAGE_ALIGNMENTS:
        if (value := it.exact(query)) and int(value).bit_count() != 1:
            it.blame(VALUE, query, "it must be a power of two", "a power of two")
    mask = "CL_DEVICE_NODE_MASK"
    if it.holds(nonzero("LUID_VALID")) and int(it.values.get(mask, 1)).bit_count() != 1:
        it.blame(VALUE, mask, "with a valid LUID it must have exactly one bit", "one bit")


def macro_versions(it: Evidence) -> None:
    """No feature macro is older than OpenCL C 3.0."""
    members = (member.rpartition(" ") for member in it.values.get(MACROS, ()))
    wrong = sorted({version for name, _, version in members if version < "3" and name in STANDARD_MACROS})
    if wrong:
        message = f"{MACROS} gives standard features the version {listing(wrong)}, but they came with OpenCL C 3.0"
        it.report(VALUE, MACROS, message, "3.0.0", wrong, severity="warning")


def _one_of(it: Evidence, query: str, allowed: tuple[object, ...]) -> None:
    if query in it.values and it.values[query] not in allowed:
        it.blame(VALUE, Claim(query), f"it must be {' or '.join(map(str, allowed))}", list(allowed))
