"""The least that each limit may be, by version, profile and device type."""

from functools import cache
from typing import TypeAlias

from msgspec import Struct

from xcheck.plugin import Worse
from xcheck_opencl.claims import Release
from xcheck_opencl.rules.evidence import Evidence, extension
from xcheck_opencl.rules.features import GLOBAL_VARIABLES, IMAGE_FROM_BUFFER, IMAGES, PIPES, QUEUES, READ_WRITE_IMAGES
from xcheck_opencl.rules.reference import DEVICE_TABLE, EMBEDDED_PROFILE, MINIMUM

KIB, MIB, GIB = 2**10, 2**20, 2**30

Figures: TypeAlias = dict[Release, int]
"""A minimum, from each version on that changed it."""


class Minimum(Struct, frozen=True):
    name: str  # behind CL_DEVICE_
    full: int | Figures
    embedded: int | Figures | None = None  # where it differs
    feature: str | None = None  # it holds only with this
    tested: tuple[int, int] | None = None  # full and embedded, where the conformance suite accepts less
    for_custom: bool = False  # it holds for custom devices too


_TABLE = (
    Minimum("MAX_COMPUTE_UNITS", 1, for_custom=True),
    Minimum("MAX_WORK_GROUP_SIZE", 1, for_custom=True),
    Minimum("MAX_WORK_ITEM_DIMENSIONS", 3),
    Minimum("MAX_PARAMETER_SIZE", {(1, 0): 256, (1, 1): 1024}, 256),
    Minimum("MEM_BASE_ADDR_ALIGN", {(1, 1): 1024}, {(1, 1): 512}),
    Minimum("MIN_DATA_TYPE_ALIGN_SIZE", {(1, 1): 128}, {(1, 1): 64}),
    Minimum("MAX_CONSTANT_BUFFER_SIZE", 64 * KIB, KIB),
    Minimum("MAX_CONSTANT_ARGS", 8, 4),
    Minimum("LOCAL_MEM_SIZE", {(1, 0): 16 * KIB, (1, 1): 32 * KIB}, KIB),
    Minimum("PRINTF_BUFFER_SIZE", MIB, KIB),
    Minimum("MAX_NAMED_BARRIER_COUNT_KHR", 8),
    Minimum("MAX_READ_IMAGE_ARGS", 128, 8, IMAGES),
    Minimum("MAX_WRITE_IMAGE_ARGS", {(1, 0): 8, (2, 0): 64}, {(1, 0): 1, (2, 0): 8}, IMAGES, tested=(8, 1)),
    *(
        Minimum(f"IMAGE2D_MAX_{side}", {(1, 0): 8192, (2, 0): 16384}, 2048, IMAGES, tested=(8192, 2048))
        for side in ("WIDTH", "HEIGHT")
    ),
    *(Minimum(f"IMAGE3D_MAX_{side}", 2048, {(2, 0): 2048}, IMAGES) for side in ("WIDTH", "HEIGHT", "DEPTH")),
    Minimum("IMAGE_MAX_BUFFER_SIZE", 65536, 2048, IMAGES),
    Minimum("IMAGE_MAX_ARRAY_SIZE", 2048, 256, IMAGES),
    Minimum("MAX_SAMPLERS", 16, 8, IMAGES),
    Minimum("MAX_READ_WRITE_IMAGE_ARGS", 64, 8, READ_WRITE_IMAGES),
    Minimum("IMAGE_PITCH_ALIGNMENT", 1, feature=IMAGE_FROM_BUFFER),
    Minimum("IMAGE_BASE_ADDRESS_ALIGNMENT", 1, feature=IMAGE_FROM_BUFFER),
    Minimum("MAX_PIPE_ARGS", 16, feature=PIPES),
    Minimum("PIPE_MAX_ACTIVE_RESERVATIONS", 1, feature=PIPES),
    Minimum("PIPE_MAX_PACKET_SIZE", 1024, feature=PIPES),
    Minimum("MAX_GLOBAL_VARIABLE_SIZE", 64 * KIB, feature=GLOBAL_VARIABLES),
    Minimum("QUEUE_ON_DEVICE_PREFERRED_SIZE", 16 * KIB, feature=QUEUES),
    Minimum("QUEUE_ON_DEVICE_MAX_SIZE", 256 * KIB, 64 * KIB, QUEUES),
    Minimum("MAX_ON_DEVICE_QUEUES", 1, feature=QUEUES),
    Minimum("MAX_ON_DEVICE_EVENTS", 1024, feature=QUEUES),
)
# They are the size of the largest type, which is long16 where there are 64-bit integers and otherwise int16.
_ALIGNMENTS = ("MEM_BASE_ADDR_ALIGN", "MIN_DATA_TYPE_ALIGN_SIZE")
_ALLOCATION = "CL_DEVICE_MAX_MEM_ALLOC_SIZE"


def fixed(it: Evidence) -> None:
    has_long = it.is_full_profile or bool(it.holds(extension("cles_khr_int64")))
    for query, least, row in _figures(it.version or (1, 0), it.is_full_profile, has_long):
        if it.values.get(query, least) >= least or not (it.must_conform or row.for_custom):
            continue
        if (row.feature is None or it.features.get(row.feature)) and (span := it.span(query)) and span[1] < least:
            is_accepted = row.tested is not None and span[1] >= row.tested[0 if it.is_full_profile else 1]
            _blame(it, query, least, f" with {row.feature}" if row.feature else "", row.embedded, is_accepted)


def work_item_sizes(it: Evidence) -> None:
    query = "CL_DEVICE_MAX_WORK_GROUP_SIZES"
    if it.must_conform and min(it.values.get(query) or [1]) < 1:
        it.blame(MINIMUM, query, "each must be at least 1", "at least 1")


def largest_allocation(it: Evidence) -> None:
    """OpenCL 2.0 capped the quarter of global memory at 1 GiB, and gave both profiles one floor."""
    subject, allocation = it.subject, it.span(_ALLOCATION)
    if (
        not allocation
        or not it.must_conform
        or subject.catalog.worse(subject, subject.row(_ALLOCATION)) is Worse.DRIFTS
    ):
        return
    quarter = (it.span("CL_DEVICE_GLOBAL_MEM_SIZE") or (0, 0))[0] // 4
    early = max(quarter, 128 * MIB if it.is_full_profile else MIB)
    late = max(min(quarter, GIB), 32 * MIB)
    by_version = late if it.since((2, 0)) else early
    least = by_version if it.version else min(early, late)
    if allocation[1] < least:
        _blame(it, _ALLOCATION, least, " with this much global memory", None if it.since((2, 0)) else MIB)


@cache
def _figures(version: Release, is_full_profile: bool, has_long: bool) -> list[tuple[str, int, Minimum]]:
    rows = []
    for row in _TABLE:
        is_full = has_long if row.name in _ALIGNMENTS else is_full_profile
        figures = row.full if is_full or row.embedded is None else row.embedded
        if not isinstance(figures, int):
            figures = max((least for start, least in figures.items() if start <= version), default=0)
        rows.append((f"CL_DEVICE_{row.name}", figures, row))
    return rows


def _blame(it: Evidence, query: str, least: int, condition: str, embedded: object, is_accepted: bool = False) -> None:
    is_relaxed = embedded is not None and not it.is_full_profile
    objection = f"{'even the embedded profile of ' if is_relaxed else ''}{it.edition} requires at least {least}"
    it.blame(
        MINIMUM,
        query,
        objection + condition + (", though its conformance suite accepts this" if is_accepted else ""),
        f"at least {least}",
        severity="warning" if is_accepted else None,
        section=EMBEDDED_PROFILE if is_relaxed else DEVICE_TABLE,
    )
