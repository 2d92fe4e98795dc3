"""The version and extensions that a platform or device claims, and the queries that it therefore owes."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import TypeAlias

from msgspec import Struct

from xcheck.plugin import Standing, Subject
from xcheck_opencl.tables import Query

Release: TypeAlias = tuple[int, ...]

_VERSION = re.compile(r"\s*(?:OpenCL )?(\d{1,4})\.(\d{1,4})")

# Drivers omit these by right: the query needs a capability or a revision that no list shows.
_MAY_BE_OMITTED = {
    "CL_DEVICE_HOST_UNIFIED_MEMORY": (2, 0),  # deprecated from then on, though the registry doesn't say so
    **dict.fromkeys(
        (
            "CL_DEVICE_TERMINATE_CAPABILITY_KHR",  # it had another id at first
            "CL_DEVICE_ME_VERSION_INTEL",
            "CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM",
            "CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM",
            "CL_DEVICE_MAX_WARP_COUNT_ARM",
            "CL_KERNEL_MAX_WARP_COUNT_ARM",
            "CL_DEVICE_MEMORY_CAPABILITIES_IMG",
            "CL_DEVICE_SAFETY_MEM_SIZE_IMG",
            "CL_DEVICE_WORKGROUP_PROTECTION_DEVICE_ENQUEUE_CAPABILITIES_IMG",
        ),
        (),
    ),
}
_ALSO_NEEDS = {
    "CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT": "cl_khr_fp16",
    "CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT": "cl_khr_fp64",
}


class Claims(Struct, frozen=True):
    version: Release | None  # major and minor; None if it is missing or malformed
    extensions: dict[str, Release | None]  # each with its revision, where the driver gives one
    complete: bool  # an extension that isn't among them is known to be absent


@lru_cache(maxsize=256)
def release(text: str) -> Release:
    return tuple(map(int, re.findall(r"\d{1,9}", text)))


def claims_of(subject: Subject) -> Claims:
    found: Claims | None = subject.memo.get("claims")
    if found is None:
        found = subject.memo["claims"] = _read_claims(subject)
    return found


def _read_claims(subject: Subject) -> Claims:
    prefix = "CL_DEVICE" if subject.is_device else "CL_PLATFORM"
    versions = (_VERSION.match(subject.value(f"{prefix}_{name}") or "") for name in ("VERSION", "NUMERIC_VERSION"))
    version = next((release(found[0]) for found in versions if found), None)
    versioned = (member.rpartition(" ") for member in subject.value(f"{prefix}_EXTENSIONS_WITH_VERSION") or ())
    revisions = {name: revision for name, _, revision in versioned}
    names = subject.value(f"{prefix}_EXTENSIONS")
    extensions = {name: release(revisions.get(name, "")) or None for name in names or ()}
    return Claims(version, extensions, names is not None and subject.answers[f"{prefix}_EXTENSIONS"].shown is None)


def known_standings(subject: Subject) -> dict[str, Standing]:
    """Where to keep what `standing_of` has said about this subject's queries."""
    known: dict[str, Standing] | None = subject.memo.get("standings")
    if known is None:
        claims = claims_of(subject)
        grounds = (claims.version, claims.complete, *claims.extensions.items(), subject.value("CL_DEVICE_VENDOR"))
        known = subject.memo["standings"] = _shared_standings(grounds) if subject.is_device else {}
    return known


@lru_cache(maxsize=32)
def _shared_standings(grounds: Hashable) -> dict[str, Standing]:
    """Devices that claim the same owe the same, and a machine's GPUs mostly do."""
    return {}


def standing_of(subject: Subject, query: Query) -> Standing:
    claims = claims_of(subject)
    if not query.since and not query.extensions:
        # An id from the experimental range means something else to each vendor.
        vendor = query.name.rpartition("_")[2]
        is_ours = vendor in (subject.value("CL_DEVICE_VENDOR") or vendor).upper()
        return Standing.OPTIONAL if is_ours else Standing.FOREIGN
    owed = [_by_extension(claims, name, revision) for name, revision in query.extensions.items()]
    if query.since:
        owed.append(_by_version(claims, query.since))
    if Standing.REQUIRED in owed:
        return Standing.OPTIONAL if _may_omit(claims, query) else Standing.REQUIRED
    # Some platforms leave it to their devices to list an extension.
    by_devices = any(claims_of(device).extensions.keys() & query.extensions for device in subject.devices)
    return Standing.OPTIONAL if by_devices or Standing.OPTIONAL in owed else Standing.FOREIGN


def _by_version(claims: Claims, since: str) -> Standing:
    if claims.version is None:
        return Standing.REQUIRED if since == "1.0" else Standing.OPTIONAL
    return Standing.REQUIRED if claims.version >= release(since) else Standing.FOREIGN


def _by_extension(claims: Claims, name: str, needed: str | None) -> Standing:
    if name not in claims.extensions:
        return Standing.FOREIGN if claims.complete else Standing.OPTIONAL
    if needed is None:
        return Standing.REQUIRED
    if (revision := claims.extensions[name]) is None:
        return Standing.OPTIONAL
    return Standing.REQUIRED if revision >= release(needed) else Standing.FOREIGN


def _may_omit(claims: Claims, query: Query) -> bool:
    if not query.source or "cl_amd_device_attribute_query" in query.extensions:
        # AMD's list differs between its CPUs, GPUs and releases, but has always started with this one.
        return query.name != "CL_DEVICE_PROFILING_TIMER_OFFSET_AMD"
    if query.name in _ALSO_NEEDS:
        return _ALSO_NEEDS[query.name] not in claims.extensions
    start = release(query.deprecated) if query.deprecated else _MAY_BE_OMITTED.get(query.name)
    return start is not None and (claims.version is None or claims.version >= start)
