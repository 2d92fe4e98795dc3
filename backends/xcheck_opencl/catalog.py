"""OpenCL's catalog: the generated facts, joined with what each change means."""

from xcheck.plugin import Catalog, Row, Standing, Subject, Worse
from xcheck_opencl.causes import FOLLOWS, MEMBER_CAUSES
from xcheck_opencl.claims import known_standings, standing_of
from xcheck_opencl.directions import UNITS, worse_for
from xcheck_opencl.objects.rows import OBJECT_ROWS
from xcheck_opencl.properties import DERIVED, PROPERTY_OF, SCALES
from xcheck_opencl.tables import QUERIES, Query
from xcheck_opencl.trials.rows import TRIALS
from xcheck_opencl.values import type_of

FUNCTIONS = {
    "platform": ("clGetPlatformInfo", None),  # what a null platform does is left to the implementation
    "device": ("clGetDeviceInfo", "CL_INVALID_DEVICE"),
    "context": ("clGetContextInfo", "CL_INVALID_CONTEXT"),
    "queue": ("clGetCommandQueueInfo", "CL_INVALID_COMMAND_QUEUE"),
    # A loader answers a null handle itself, so drivers needn't expect one. NVIDIA's crashes on a null kernel, and
    # provoking that would cost a restart and a line in the kernel's log each night, for nothing a program can meet.
    "mem": ("clGetMemObjectInfo", None),
    "image": ("clGetImageInfo", None),
    "pipe": ("clGetPipeInfo", None),
    "sampler": ("clGetSamplerInfo", None),
    "program": ("clGetProgramInfo", None),
    "program_build": ("clGetProgramBuildInfo", None),
    "kernel": ("clGetKernelInfo", None),
    "kernel_arg": ("clGetKernelArgInfo", None),
    "work_group": ("clGetKernelWorkGroupInfo", None),
    "sub_group": ("clGetKernelSubGroupInfo", None),
    "event": ("clGetEventInfo", None),
    "profiling": ("clGetEventProfilingInfo", None),
}
"""Scope -> its query function, and that function's error for a null handle."""

_NULL_HANDLE = {function: (code,) for function, code in FUNCTIONS.values() if code}
_SPIRV_VERSIONS = tuple(f"SPIR-V_1.{minor}" for minor in range(10))
_RESULTS = {
    "short_buffer": ("CL_INVALID_VALUE",),
    "zero_size": ("CL_INVALID_VALUE",),
    "invalid_name": ("CL_INVALID_VALUE",),
    "null_pointers": ("accepted",),
    "null_size_pointer": ("accepted",),
}


class OpenCLCatalog(Catalog):
    shielded_paths = ("null_handle",)

    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        known = known_standings(subject)
        if row.name not in known:
            query = QUERIES.get(row.name)
            known[row.name] = standing_of(subject, query) if query else Standing.OPTIONAL
        return known[row.name]

    def worse(self, subject: Subject, row: Row) -> Worse:
        if row.name == "CL_DEVICE_MAX_MEM_ALLOC_SIZE" and _is_pocl_on_cuda(subject):
            return Worse.DRIFTS  # it is worked out from the memory that is free
        return super().worse(subject, row)

    def causes(self, subject: Subject, key: str, row: Row) -> tuple[str, ...]:
        causes = super().causes(subject, key, row)
        # The plain list of ILs changes member by member, and spells each in its own way.
        return causes + _SPIRV_VERSIONS if "CL_DEVICE_IL_VERSION" in row.follows else causes

    def enablers(self, subject: Subject, row: Row) -> tuple[str, ...]:
        if row.since in (None, "1.0"):
            return ()
        return ("CL_DEVICE_VERSION" if subject.is_device else "CL_PLATFORM_VERSION",)

    def error_codes(self, row: Row, path: str) -> tuple[str, ...]:
        return _NULL_HANDLE.get(row.name, ()) if path == "null_handle" else _RESULTS.get(path, ())


def _is_pocl_on_cuda(device: Subject) -> bool:
    is_pocl = device.platform.value("CL_PLATFORM_NAME") == "Portable Computing Language"
    return is_pocl and "NVIDIA" in (device.value("CL_DEVICE_VENDOR") or "")


def _row(query: Query) -> Row:
    name, kind = query.name, type_of(query)
    schema_property = PROPERTY_OF.get(name)
    return Row(
        name,
        query.id,
        kind,
        query.scope,
        worse=None if schema_property else worse_for(query, kind),
        property=schema_property,
        scale=SCALES.get(name, 1),
        unit=UNITS.get(name, ""),
        since=query.since,
        extensions=tuple(query.extensions),
        follows=FOLLOWS.get(name, ()),
        aliases=query.aliases,
        source=query.source,
    )


def _function_row(scope: str, name: str) -> Row:
    source = next(query.source for query in QUERIES.values() if query.scope == scope)
    meaning = f"How the {scope}'s query function treats bad arguments."
    return Row(name, scope=scope, kind="function", meaning=meaning, source=source)


CATALOG = OpenCLCatalog(
    [
        *map(_row, QUERIES.values()),
        *(_function_row(scope, name) for scope, (name, _) in FUNCTIONS.items()),
        *OBJECT_ROWS,
        *TRIALS.values(),
    ],
    DERIVED,
    MEMBER_CAUSES,
)
