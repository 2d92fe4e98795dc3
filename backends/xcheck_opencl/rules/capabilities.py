"""The flags, extensions and languages that a device must have."""

from xcheck_opencl.claims import Release, claims_of, release
from xcheck_opencl.rules.evidence import Claim, Evidence, dotted, extension, macro, nonzero
from xcheck_opencl.rules.features import DOUBLES, HALVES, QUEUES
from xcheck_opencl.rules.reference import CAPABILITY, DEVICE_TABLE, EMBEDDED_PROFILE, REQUIRED_EXTENSIONS

_PROFILING = "CL_QUEUE_PROFILING_ENABLE"
_RELAXED, _WORK_GROUP = "CL_DEVICE_ATOMIC_ORDER_RELAXED", "CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP"
_DOT_PRODUCTS, _DOT_INPUT = "CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES", "CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT"
# Whoever owes the query owes these flags.
_FLAGS = [
    Claim(query, flag)
    for query, flags in {
        "CL_DEVICE_EXECUTION_CAPABILITIES": ["CL_EXEC_KERNEL"],
        "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES": [_PROFILING],
        "CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR": [_PROFILING],
        "CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES": [_RELAXED, _WORK_GROUP],
        "CL_DEVICE_ATOMIC_FENCE_CAPABILITIES": [_RELAXED, "CL_DEVICE_ATOMIC_ORDER_ACQ_REL", _WORK_GROUP],
        _DOT_PRODUCTS: [f"{_DOT_INPUT}_PACKED"],
    }.items()
    for flag in flags
]

_FROM_1_1 = [
    extension(f"cl_khr_{name}")
    for name in (
        "byte_addressable_store",
        *(f"{space}_int32_{kind}_atomics" for space in ("global", "local") for kind in ("base", "extended")),
    )
]
_IMAGES_IN_2 = [extension(f"cl_khr_{name}") for name in ("3d_image_writes", "depth_images", "image2d_from_buffer")]
_FROM_3_1 = [
    extension(f"cl_khr_{name}")
    for name in (
        *("device_uuid", "extended_bit_ops", "integer_dot_product", "spirv_queries", "suggested_local_work_size"),
        *("subgroup_extended_types", "subgroup_rotate", "subgroup_shuffle", "subgroup_shuffle_relative"),
    )
]

_NEAREST, _ZERO, _INF_NAN = "CL_FP_ROUND_TO_NEAREST", "CL_FP_ROUND_TO_ZERO", "CL_FP_INF_NAN"
_DOUBLE = ("CL_FP_FMA", _NEAREST, _INF_NAN, "CL_FP_DENORM")
_DOUBLE_BEFORE_2 = (*_DOUBLE, _ZERO, "CL_FP_ROUND_TO_INF")
_NEWEST_SPIRV: dict[Release, int] = {(2, 1): 0, (2, 2): 2}
_IL = "CL_DEVICE_IL_VERSION"


def compiler(it: Evidence) -> None:
    if not it.must_conform:
        return
    compiler, linker = nonzero("COMPILER_AVAILABLE"), nonzero("LINKER_AVAILABLE")
    if it.is_full_profile and it.holds(compiler) is False:
        it.blame(CAPABILITY, compiler, "the full profile requires a compiler", True)
    elif it.holds(compiler):
        _require(it, [linker], "a device with a compiler")
        if it.is_full_profile or it.values.get("CL_DEVICE_ADDRESS_BITS") == 64:
            _require(it, [macro("int64")], "the full profile" if it.is_full_profile else "a 64-bit device")


def extensions(it: Evidence) -> None:
    if not it.must_conform or not it.since((1, 1)):
        return
    owed = _FROM_1_1 if it.is_full_profile or it.since((2, 0)) else []  # embedded 1.x has no atomics
    if it.since((3, 1)):
        owed = owed + _FROM_3_1
    elif it.since((2, 0)) and not it.since((3, 0)) and it.holds(nonzero("IMAGE_SUPPORT")):
        owed = owed + _IMAGES_IN_2
    _require(it, owed, it.edition, REQUIRED_EXTENSIONS)


def flags(it: Evidence) -> None:
    if not it.must_conform:
        return
    _require(it, _FLAGS, "the spec")
    if it.since((2, 0)) and not it.since((3, 0)):
        _require(it, [Claim("CL_DEVICE_SVM_CAPABILITIES", "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER")], it.edition)
    if (claims_of(it.subject).extensions.get("cl_khr_integer_dot_product") or ()) >= (2, 0):
        _require(it, [Claim(_DOT_PRODUCTS, _DOT_INPUT)], "cl_khr_integer_dot_product 2.0")
    imported, exported = (nonzero(f"SEMAPHORE_{way}_HANDLE_TYPES_KHR") for way in ("IMPORT", "EXPORT"))
    if it.holds(imported) is False and it.holds(exported) is False:
        it.blame(CAPABILITY, imported, f"it or {exported.query} must have a handle type", "a handle type")


def floating_point(it: Evidence) -> None:
    if not it.must_conform:
        return
    if it.is_full_profile:
        _require_config(it, "SINGLE", "the full profile", (_NEAREST, _INF_NAN))
    else:
        _require_config(it, "SINGLE", "even the embedded profile", (_NEAREST,), (_ZERO,), section=EMBEDDED_PROFILE)
    if it.features.get(HALVES):
        _require_config(it, "HALF", "cl_khr_fp16", (_NEAREST, _INF_NAN), (_ZERO,))
    if it.features.get(DOUBLES):
        is_early = it.version is not None and not it.since((2, 0))
        _require_config(it, "DOUBLE", it.edition, _DOUBLE_BEFORE_2 if is_early else _DOUBLE)
        if it.values.get("CL_DEVICE_PROFILE") == "EMBEDDED_PROFILE":
            _require(it, [extension("cles_khr_int64")], "an embedded device with doubles", EMBEDDED_PROFILE)


def feature_flags(it: Evidence) -> None:
    if it.must_conform and it.features.get(QUEUES):
        flags = ("CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE", _PROFILING)
        _require(it, [Claim("CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES", flag) for flag in flags], f"a device with {QUEUES}")


def intermediate_languages(it: Evidence) -> None:
    if not it.must_conform or (listed := it.exact(_IL)) is None:
        return
    if it.since((3, 1)):
        _require(it, [Claim(_IL, f"SPIR-V_1.{minor}") for minor in range(5)], it.edition)
        return
    minor, requirer = _NEWEST_SPIRV.get(it.version or ()), it.edition
    if minor is None and it.holds(extension("cl_khr_il_program")):
        minor, requirer = 0, "cl_khr_il_program"
    # Drivers of these versions list only their newest SPIR-V, which includes the older ones.
    newest = max((release(name) for name in listed if name.startswith("SPIR-V_")), default=())
    if minor is not None and newest < (1, minor):
        _require(it, [Claim(_IL, f"SPIR-V_{dotted((1, minor))}")], requirer)


def _require(it: Evidence, claims: list[Claim], requirer: str, section: str = DEVICE_TABLE) -> None:
    for claim in claims:
        if it.holds(claim) is not False:
            continue
        if claim.member and it.exact(claim.query) == []:  # one fault, however many members are owed
            it.blame(CAPABILITY, claim.query, f"{requirer} requires {claim.member}", claim.member, section=section)
        else:
            it.blame(CAPABILITY, claim, f"{requirer} requires it", claim.member or True, section=section)


def _require_config(
    it: Evidence, precision: str, requirer: str, *alternatives: tuple[str, ...], section: str = DEVICE_TABLE
) -> None:
    query = f"CL_DEVICE_{precision}_FP_CONFIG"
    lacking = [[flag for flag in flags if it.holds(Claim(query, flag)) is False] for flags in alternatives]
    if all(lacking):
        expected = ", or ".join(" and ".join(flags) for flags in alternatives)
        message = f"{query} lacks {', '.join(lacking[0])}, but {requirer} requires {expected}"
        it.report(CAPABILITY, query, message, expected, f"lacks {', '.join(lacking[0])}", section=section)
