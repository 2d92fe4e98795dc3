"""The optional features, with the answers that tell whether a device has each."""

from msgspec import Struct

from xcheck.plugin import Severity
from xcheck_opencl.claims import Release
from xcheck_opencl.rules.evidence import (
    PROGRAM_VARIABLES,
    Claim,
    extension,
    image_formats,
    macro,
    nonzero,
)

IMAGES = "images"
READ_WRITE_IMAGES = "read-write images"
IMAGE_FROM_BUFFER = "2D images from buffers"
PIPES = "pipes"
QUEUES = "on-device queues"
GLOBAL_VARIABLES = "program scope global variables"
HALVES = "half precision"
DOUBLES = "double precision"


class Feature(Struct, frozen=True):
    name: str
    signs: tuple[Claim, ...]  # each holds exactly if the device has it; the first one that is known decides
    limits: tuple[Claim, ...] = ()  # each is 0 without it; with it, the minimums apply
    hints: tuple[Claim, ...] = ()  # each is 0 without it; with it, only the conformance suite wants more
    formats: Claim | None = None  # a further sign from OpenCL 3.0 on
    required_by: tuple[Release, ...] = ()  # 3.1 stands for the later versions too
    needs_images: bool = False
    severity: Severity | None = None


def _each(*names: str) -> tuple[Claim, ...]:
    return tuple(map(nonzero, names))


def _flag(query: str, flag: str) -> Claim:
    return Claim(f"CL_DEVICE_{query}", f"CL_DEVICE_{flag}")


def _widths(kind: str) -> tuple[Claim, ...]:
    return _each(f"PREFERRED_VECTOR_WIDTH_{kind}", f"NATIVE_VECTOR_WIDTH_{kind}")


_VERSION_2 = ((2, 0), (2, 1), (2, 2))
IMAGE_SUPPORT, _GENERIC = _each("IMAGE_SUPPORT", "GENERIC_ADDRESS_SPACE_SUPPORT")
_SUB_GROUPS, _VARIABLES, _PIPES = _each("MAX_NUM_SUB_GROUPS", "MAX_GLOBAL_VARIABLE_SIZE", "PIPE_SUPPORT")
_QUEUES = _flag("DEVICE_ENQUEUE_CAPABILITIES", "QUEUE_SUPPORTED")

FEATURES = (
    Feature(
        IMAGES,
        (IMAGE_SUPPORT, macro("images")),
        _each(
            *("MAX_READ_IMAGE_ARGS", "MAX_WRITE_IMAGE_ARGS", "IMAGE2D_MAX_WIDTH", "IMAGE2D_MAX_HEIGHT", "MAX_SAMPLERS"),
            *("IMAGE3D_MAX_WIDTH", "IMAGE3D_MAX_HEIGHT", "IMAGE3D_MAX_DEPTH"),
            *("IMAGE_MAX_BUFFER_SIZE", "IMAGE_MAX_ARRAY_SIZE"),
        ),
    ),
    Feature(
        READ_WRITE_IMAGES,
        (nonzero("MAX_READ_WRITE_IMAGE_ARGS"), macro("read_write_images")),
        formats=image_formats("kernel_read_and_write_image2d"),
        required_by=_VERSION_2,
        needs_images=True,
    ),
    Feature(
        IMAGE_FROM_BUFFER,
        (extension("cl_khr_image2d_from_buffer"),),
        _each("IMAGE_PITCH_ALIGNMENT", "IMAGE_BASE_ADDRESS_ALIGNMENT"),
        needs_images=True,
    ),
    Feature(
        "3D image writes",
        (extension("cl_khr_3d_image_writes"), macro("3d_image_writes")),
        formats=image_formats("write_only_image3d"),
        needs_images=True,
    ),
    Feature(
        "depth images",
        (extension("cl_khr_depth_images"),),
        formats=image_formats("write_only_image2d", "CL_DEPTH/CL_FLOAT"),
        needs_images=True,
    ),
    Feature(
        PIPES,
        (_PIPES, macro("pipes")),
        _each("MAX_PIPE_ARGS", "PIPE_MAX_ACTIVE_RESERVATIONS", "PIPE_MAX_PACKET_SIZE"),
        required_by=_VERSION_2,
    ),
    Feature(
        QUEUES,
        (_QUEUES, macro("device_enqueue")),
        _each(
            *("QUEUE_ON_DEVICE_PROPERTIES", "QUEUE_ON_DEVICE_PREFERRED_SIZE", "QUEUE_ON_DEVICE_MAX_SIZE"),
            *("MAX_ON_DEVICE_QUEUES", "MAX_ON_DEVICE_EVENTS"),
        ),
        required_by=_VERSION_2,
    ),
    Feature(GLOBAL_VARIABLES, (_VARIABLES, macro("program_scope_global_variables")), required_by=_VERSION_2),
    Feature("sub-groups", (_SUB_GROUPS, macro("subgroups")), required_by=((2, 1), (2, 2), (3, 1))),
    Feature("the generic address space", (_GENERIC, macro("generic_address_space"))),
    Feature(
        "work-group collective functions",
        (nonzero("WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT"), macro("work_group_collective_functions")),
    ),
    Feature(HALVES, (extension("cl_khr_fp16"), nonzero("HALF_FP_CONFIG")), hints=_widths("HALF")),
    Feature(DOUBLES, (nonzero("DOUBLE_FP_CONFIG"), extension("cl_khr_fp64"), macro("fp64")), hints=_widths("DOUBLE")),
    *(
        Feature(
            f"atomics with {name}",
            (_flag("ATOMIC_MEMORY_CAPABILITIES", f"ATOMIC_{name.upper()}"), macro(f"atomic_{name}")),
        )
        for name in ("order_acq_rel", "order_seq_cst", "scope_device", "scope_all_devices")
    ),
    *(
        Feature(
            f"dot products of {kind}",
            (
                _flag("INTEGER_DOT_PRODUCT_CAPABILITIES", f"INTEGER_DOT_PRODUCT_INPUT_{kind}"),
                macro(f"integer_dot_product_input_{kind.lower()}"),
            ),
        )
        for kind in ("4x8BIT", "4x8BIT_PACKED")
    ),
    *(
        Feature(
            f"a kernel clock of {scope} scope",
            (
                _flag("KERNEL_CLOCK_CAPABILITIES_KHR", f"KERNEL_CLOCK_SCOPE_{scope.upper()}_KHR"),
                macro(f"kernel_clock_scope_{scope}"),
            ),
            severity="warning",  # the conformance suite tests the other macros, but not these
        )
        for scope in ("device", "work_group", "sub_group")
    ),
    Feature("SPIR", (extension("cl_khr_spir"), nonzero("SPIR_VERSIONS")), severity="warning"),
    Feature(
        "partitions by affinity",
        (_flag("PARTITION_PROPERTIES", "PARTITION_BY_AFFINITY_DOMAIN"), nonzero("PARTITION_AFFINITY_DOMAIN")),
        severity="warning",
    ),
)
STANDARD_MACROS = {macro("int64").member, *(sign.member for one in FEATURES for sign in one.signs)}

_PROGRESS = nonzero("SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS")
_PLATFORM_BUFFERS = "CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR"
IMPLICATIONS = (
    (_QUEUES, _GENERIC),
    (_QUEUES, _VARIABLES),
    (_PIPES, _GENERIC),
    (nonzero("GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE"), _VARIABLES),
    (Claim(PROGRAM_VARIABLES), _VARIABLES),
    (extension("cl_khr_subgroups"), _SUB_GROUPS),
    (_PROGRESS, _SUB_GROUPS),
    (extension("cl_khr_subgroups"), _PROGRESS),
)
"""Whoever makes the first claim must make the second."""

HIERARCHIES = (
    (_flag("DEVICE_ENQUEUE_CAPABILITIES", "QUEUE_REPLACEABLE_DEFAULT"), _QUEUES),
    *(
        (_flag(query, f"ATOMIC_{stronger}"), _flag(query, f"ATOMIC_{weaker}"))
        for query in ("ATOMIC_MEMORY_CAPABILITIES", "ATOMIC_FENCE_CAPABILITIES")
        for stronger, weaker in (("ORDER_SEQ_CST", "ORDER_ACQ_REL"), ("SCOPE_ALL_DEVICES", "SCOPE_DEVICE"))
    ),
    (
        Claim(_PLATFORM_BUFFERS, "CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR"),
        Claim(_PLATFORM_BUFFERS, "CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR"),
    ),
)
"""The same, for two flags of one answer."""
