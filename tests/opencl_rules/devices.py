"""Sound devices of each version and profile, all made from the H100, and the edits that spoil them.

An edit maps a query (without CL_DEVICE_) to its value, to a function of the old value, or to None for "not asked".
"""

import xcheck
from editing import Edited
from xcheck.plugin import Answer
from xcheck_opencl.rules import RULES

OURS = {rule.name for rule in RULES}
KIB, MIB, GIB = 2**10, 2**20, 2**30
EXTENSION_LISTS = [f"CL_{scope}_EXTENSIONS{end}" for scope in ("DEVICE", "PLATFORM") for end in ("", "_WITH_VERSION")]


def full(name):
    return name if name.startswith("CL_") or ":" in name else f"CL_DEVICE_{name}"


def plus(*members):
    return lambda old: [*old, *members]


def minus(*names):
    return lambda old: [member for member in old if member not in names and member.rpartition(" ")[0] not in names]


def listing(*names, version="1.0.0"):
    versioned = [f"{name} {version}" for name in names]
    return {query: plus(*versioned if "VERSION" in query else names) for query in EXTENSION_LISTS}


def not_listing(*names):
    return dict.fromkeys(EXTENSION_LISTS, minus(*names))


def macros(*names):
    return {"OPENCL_C_FEATURES": plus(*(f"__opencl_c_{name} 3.0.0" for name in names))}


def no_macros(*names):
    return {"OPENCL_C_FEATURES": minus(*(f"__opencl_c_{name}" for name in names))}


def version(number, language="1.2"):
    return {
        "VERSION": f"OpenCL {number} X",
        "NUMERIC_VERSION": f"{number}.0",
        "CL_PLATFORM_VERSION": f"OpenCL {number} X",
        "CL_PLATFORM_NUMERIC_VERSION": f"{number}.0",
        "OPENCL_C_VERSION": f"OpenCL C {language} X",
    }


def spirv(*minors):
    return {"IL_VERSION": [f"SPIR-V_1.{n}" for n in minors], "ILS_WITH_VERSION": [f"SPIR-V 1.{n}.0" for n in minors]}


QUEUE_FLAGS = ["CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE", "CL_QUEUE_PROFILING_ENABLE"]
PIPE_LIMITS = {"MAX_PIPE_ARGS": 16, "PIPE_MAX_ACTIVE_RESERVATIONS": 1, "PIPE_MAX_PACKET_SIZE": 1024}
QUEUE_LIMITS = {
    "QUEUE_ON_DEVICE_PROPERTIES": QUEUE_FLAGS,
    "QUEUE_ON_DEVICE_PREFERRED_SIZE": 16 * KIB,
    "QUEUE_ON_DEVICE_MAX_SIZE": 256 * KIB,
    "MAX_ON_DEVICE_QUEUES": 1,
    "MAX_ON_DEVICE_EVENTS": 1024,
}
IMAGE_LIMITS = [
    *("MAX_READ_IMAGE_ARGS", "MAX_WRITE_IMAGE_ARGS", "MAX_SAMPLERS", "IMAGE_MAX_BUFFER_SIZE", "IMAGE_MAX_ARRAY_SIZE"),
    *("IMAGE2D_MAX_WIDTH", "IMAGE2D_MAX_HEIGHT", "IMAGE3D_MAX_WIDTH", "IMAGE3D_MAX_HEIGHT", "IMAGE3D_MAX_DEPTH"),
]
HALF_WIDTHS = {"PREFERRED_VECTOR_WIDTH_HALF": 1, "NATIVE_VECTOR_WIDTH_HALF": 1}
DOT_INPUT = "CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT"

_OF_VERSION_2 = [
    listing("cl_khr_depth_images", "cl_khr_image2d_from_buffer"),
    PIPE_LIMITS | QUEUE_LIMITS | {"IMAGE_PITCH_ALIGNMENT": 32, "IMAGE_BASE_ADDRESS_ALIGNMENT": 32},
    {"MAX_READ_WRITE_IMAGE_ARGS": 64, "MAX_GLOBAL_VARIABLE_SIZE": 64 * KIB},
]
_OF_VERSION_2_1 = [*_OF_VERSION_2, {"MAX_NUM_SUB_GROUPS": 32, "CL_PLATFORM_HOST_TIMER_RESOLUTION": 1}]
EMBEDDED = {"PROFILE": "EMBEDDED_PROFILE"}
KINDS = {
    "1.0": [version("1.0", "1.0")],
    "1.1": [version("1.1", "1.1")],
    "1.2": [version("1.2")],
    "2.0": [version("2.0", "2.0"), *_OF_VERSION_2],
    "2.1": [version("2.1", "2.0"), *_OF_VERSION_2_1, spirv(0)],
    "2.2": [version("2.2", "2.0"), *_OF_VERSION_2_1, spirv(0, 1, 2)],
    "3.0": [],
    "3.0 with all": [
        *_OF_VERSION_2_1,
        {"PIPE_SUPPORT": True, "GENERIC_ADDRESS_SPACE_SUPPORT": True, "WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT": True},
        {"DEVICE_ENQUEUE_CAPABILITIES": ["CL_DEVICE_QUEUE_SUPPORTED", "CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT"]},
        {
            "ATOMIC_MEMORY_CAPABILITIES": plus(
                *(f"CL_DEVICE_ATOMIC_{one}" for one in ("ORDER_ACQ_REL", "ORDER_SEQ_CST")),
                *(f"CL_DEVICE_ATOMIC_{one}" for one in ("SCOPE_DEVICE", "SCOPE_ALL_DEVICES")),
            )
        },
        macros("atomic_order_acq_rel", "atomic_order_seq_cst", "atomic_scope_device", "atomic_scope_all_devices"),
        macros("pipes", "device_enqueue", "generic_address_space", "program_scope_global_variables"),
        macros("read_write_images", "subgroups", "work_group_collective_functions"),
        listing("cl_khr_fp16") | HALF_WIDTHS | {"HALF_FP_CONFIG": ["CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST"]},
        {"OPENCL_C_VERSION": "OpenCL C 3.0 X"},
    ],
    "3.0 without images": [
        dict.fromkeys(IMAGE_LIMITS, 0) | {"IMAGE_SUPPORT": False},
        no_macros("images", "3d_image_writes") | not_listing("cl_khr_3d_image_writes"),
    ],
    "3.1": [
        version("3.1") | spirv(0, 1, 2, 3, 4),
        {"OPENCL_C_ALL_VERSIONS": plus("OpenCL C 3.1.0"), "MAX_NUM_SUB_GROUPS": 32},
        listing("cl_khr_extended_bit_ops", "cl_khr_spirv_queries", "cl_khr_suggested_local_work_size"),
        listing(*(f"cl_khr_subgroup_{one}" for one in ("extended_types", "rotate", "shuffle", "shuffle_relative"))),
        listing("cl_khr_integer_dot_product", version="2.0.0"),
        {"INTEGER_DOT_PRODUCT_CAPABILITIES": [f"{DOT_INPUT}_PACKED", DOT_INPUT]},
        macros("subgroups", "integer_dot_product_input_4x8bit", "integer_dot_product_input_4x8bit_packed"),
    ],
    "custom": [{"TYPE": ["CL_DEVICE_TYPE_CUSTOM"]}],
}
KINDS |= {f"embedded {name}": [*KINDS[name], EMBEDDED, listing("cles_khr_int64")] for name in ("1.2", "2.0", "3.0")}
_MENDED = [{"MAX_WRITE_IMAGE_ARGS": 64}, not_listing("cl_khr_gl_event")]


def machine(kind, *edits, devices=1):
    edited = Edited(devices, ["opencl"])
    for edit in (*_MENDED, *KINDS[kind], *edits):
        for name, value in edit.items():
            if value is None:
                edited.forget("opencl", full(name))
            elif isinstance(value, Answer):
                edited.change("opencl", full(name), lambda _, answer=value: answer)
            else:
                edited.set("opencl", full(name), value)
    return edited


def ours(result):
    return [finding for finding in result.findings if finding.rule in OURS]


def verdicts(edited):
    """(rule, severity, query) of each finding of OpenCL's own rules."""
    return sorted((one.rule, one.severity, one.query) for one in ours(xcheck.lint(edited.snapshot)))
