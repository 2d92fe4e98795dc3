"""One small program, and its kernel."""

import ctypes
from ctypes import c_size_t, c_void_p
from functools import partial

import pyopencl as cl
from msgspec.structs import replace

from xcheck.plugin import POINTER_SIZE, Answer, Array, SizedCall, Value
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.icd import API, Function
from xcheck_opencl.objects import rows
from xcheck_opencl.objects.scene import Scene
from xcheck_opencl.values import declared

_SOURCE = "__kernel void put(__global int *restrict cells, uint value) { *cells = value; }"
_ARGUMENTS: tuple[tuple[str, str, str, list[str]], ...] = (
    ("cells", "int*", "GLOBAL", ["CL_KERNEL_ARG_TYPE_RESTRICT"]),
    ("value", "uint", "PRIVATE", []),
)
_LARGEST_BINARY = 256 << 20
_BY_LOCAL_SIZE = ("CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE", "CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE")


def ask_program(scene: Scene, context: cl.Context) -> None:
    device = scene.device
    options = "-cl-kernel-arg-info" if device.version >= (1, 2) else ""
    build = partial(device.build, context, _SOURCE, options)
    if program := scene.make(rows.PROGRAM, "program", build, supported=device.claim("COMPILER_AVAILABLE")):
        echoes = {
            "CL_PROGRAM_REFERENCE_COUNT": True,
            "CL_PROGRAM_CONTEXT": "context",
            "CL_PROGRAM_NUM_DEVICES": 1,
            "CL_PROGRAM_DEVICES": ["device"],
            "CL_PROGRAM_SOURCE": _SOURCE,
            "CL_PROGRAM_NUM_KERNELS": 1,
            "CL_PROGRAM_KERNEL_NAMES": ["put"],
        }
        scene.ask_all("program", "program", echoes, but=["CL_PROGRAM_BINARIES"])
        _ask_binaries(scene)
        _ask_build(scene, options)
        if scene.make(rows.KERNEL, "kernel", lambda: cl.Kernel(program, "put")):
            _ask_kernel(scene)


def _ask_binaries(scene: Scene) -> None:
    """This query reads the caller's buffer: it must hold the address of room for each binary."""
    ask = partial(scene.function("program", "program"), scene.address("program"))
    if scene.target.answers["program:CL_PROGRAM_BINARY_SIZES"].size != POINTER_SIZE:
        return  # that is the finding

    def call(query: int, size: int, buffer: int | None, size_pointer: int | None) -> int:
        if buffer is None:
            return ask(query, size, None, size_pointer)
        length = c_size_t()
        ask(cl.program_info.BINARY_SIZES, POINTER_SIZE, ctypes.addressof(length), None)
        binary = ctypes.create_string_buffer(length.value if length.value <= _LARGEST_BINARY else 0)
        # The driver passes over a null address.
        addresses = (c_void_p * (size // POINTER_SIZE + 1))(ctypes.addressof(binary) if len(binary) else None)
        code = ask(query, size, ctypes.addressof(addresses), size_pointer)
        ctypes.memmove(buffer, addresses, size)
        return code

    scene.target.ask(CATALOG.rows["CL_PROGRAM_BINARIES"], API, call, on="program")


def _ask_build(scene: Scene, options: str) -> None:
    echoes = {
        "CL_PROGRAM_BUILD_STATUS": "CL_BUILD_SUCCESS",
        "CL_PROGRAM_BUILD_OPTIONS": options,
        "CL_PROGRAM_BINARY_TYPE": "CL_PROGRAM_BINARY_TYPE_EXECUTABLE",
    }
    log, handle = CATALOG.rows["CL_PROGRAM_BUILD_LOG"], scene.device.handle
    scene.ask_all("program_build", "program", echoes, handle, but=[log.name])
    call: SizedCall = partial(scene.function("program_build", "program", handle), scene.address("program"))

    def read_log() -> Answer:
        # Even a log's length depends on whether the driver had the program in its cache.
        answer = scene.target.session.reader.sized(API, call, log.id or 0, log.type, {}, lambda _: None)
        return replace(answer, size=None, read_size=None, written=None, padding=0, paths={})

    scene.target.observe(log, read_log, on="program")


def _ask_kernel(scene: Scene) -> None:
    device = scene.device
    echoes: dict[str, Value] = {
        "CL_KERNEL_FUNCTION_NAME": "put",
        "CL_KERNEL_NUM_ARGS": len(_ARGUMENTS),
        "CL_KERNEL_REFERENCE_COUNT": True,
        "CL_KERNEL_CONTEXT": "context",
        "CL_KERNEL_PROGRAM": "program",
    }
    scene.ask_all("kernel", "kernel", echoes)
    # Only custom devices and built-in kernels have a largest global size.
    undefined = [] if "CL_DEVICE_TYPE_CUSTOM" in (device.claim("TYPE") or ()) else ["CL_KERNEL_GLOBAL_WORK_SIZE"]
    echoes = {"CL_KERNEL_COMPILE_WORK_GROUP_SIZE": [0, 0, 0]}
    scene.ask_all("work_group", "kernel", echoes, device.handle, but=undefined)
    if device.version >= (1, 2):
        _ask_arguments(scene)
    if device.version >= (2, 1) and device.claim("MAX_NUM_SUB_GROUPS"):
        _ask_sub_groups(scene)
    elif device.version < (2, 1) and "cl_khr_subgroups" in device.extensions:
        _ask_by_local_size(scene, "clGetKernelSubGroupInfoKHR")


def _ask_arguments(scene: Scene) -> None:
    for index, (name, kind, space, qualifiers) in enumerate(_ARGUMENTS):
        echoes = {
            "CL_KERNEL_ARG_ADDRESS_QUALIFIER": f"CL_KERNEL_ARG_ADDRESS_{space}",
            "CL_KERNEL_ARG_ACCESS_QUALIFIER": "CL_KERNEL_ARG_ACCESS_NONE",
            "CL_KERNEL_ARG_TYPE_NAME": kind,
            "CL_KERNEL_ARG_TYPE_QUALIFIER": qualifiers,
            "CL_KERNEL_ARG_NAME": name,
        }
        scene.ask("kernel_arg", "kernel", echoes, scene.function("kernel_arg", "kernel", index), f"argument_{index}")


def _ask_sub_groups(scene: Scene) -> None:
    name = "clGetKernelSubGroupInfo"
    _ask_by_local_size(scene, name)
    echoes = {
        "CL_KERNEL_MAX_NUM_SUB_GROUPS": None,
        "CL_KERNEL_COMPILE_NUM_SUB_GROUPS": 0,
        "CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL": 0,
    }
    scene.ask("sub_group", "kernel", echoes, _with_input(scene, name, None))
    # Here the buffer's size is input too: it says how many dimensions are wanted.
    row = replace(CATALOG.rows["CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT"], type=Array(declared("size_t"), length=3))
    ask = partial(_with_input(scene, name, 1), scene.address("kernel"), row.id, row.type.size)
    scene.target.ask_fixed(row, API, lambda buffer: ask(buffer, None), on="kernel")


def _ask_by_local_size(scene: Scene, function: str) -> None:
    echoes = dict(zip(_BY_LOCAL_SIZE, (None, 1), strict=True))  # one work-item is one sub-group
    scene.ask("sub_group", "kernel", echoes, _with_input(scene, function, 1))


def _with_input(scene: Scene, function: str, number: int | None) -> Function:
    call, device = scene.device.calls.function(function, scene.address("kernel")), scene.device.handle
    given = (0, None) if number is None else (POINTER_SIZE, ctypes.byref(c_size_t(number)))
    return lambda kernel, name, *rest: call(kernel, device, name, *given, *rest)
