"""OpenCL's `spec` and `consistency` rules for the answers of platforms and devices.

The checks run in one pass, because each takes what it blames out of the evidence of those behind it. They
go from what an answer can show alone to what takes several, so the blame falls on the answer that is wrong.
"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from xcheck.plugin import Fault, Subject
from xcheck_opencl.rules import (
    agreement,
    allowed,
    capabilities,
    image_formats,
    limits,
    lists,
    minimums,
    platforms,
    reference,
    versions,
)
from xcheck_opencl.rules.evidence import Evidence

_FOR_BOTH = (
    versions.version_string,
    allowed.profile,
    allowed.booleans,
    limits.empty_answers,
    lists.duplicates,
    lists.versioned_twins,
)
_FOR_DEVICES = (
    *_FOR_BOTH,
    versions.language_version,
    versions.other_strings,
    allowed.device_type,
    allowed.choices,
    allowed.known_bits,
    allowed.root_device,
    allowed.program_hooks,
    allowed.vendor_id,
    allowed.powers_of_two,
    allowed.macro_versions,
    lists.element_widths,
    lists.lengths,
    lists.subsets,
    capabilities.compiler,
    capabilities.extensions,
    capabilities.flags,
    agreement.flag_hierarchies,
    agreement.optional_features,
    agreement.implications,
    agreement.dependencies,
    capabilities.floating_point,
    capabilities.feature_flags,
    capabilities.intermediate_languages,
    versions.language_features,
    image_formats.minimum_lists,
    minimums.fixed,
    minimums.work_item_sizes,
    limits.plausibility,
    limits.sub_group_sizes,
    minimums.largest_allocation,
    limits.bounds,
    limits.reach,
    platforms.device_against_platform,
)
_FOR_PLATFORMS = (*_FOR_BOTH, agreement.flag_hierarchies, platforms.host_timer)


def _judged(subject: Subject) -> Evidence:
    evidence: Evidence | None = subject.memo.get("evidence")
    if evidence is None:
        evidence = subject.memo["evidence"] = Evidence(subject)
        for check in _FOR_DEVICES if subject.is_device else _FOR_PLATFORMS:
            check(evidence)
        if subject.devices:
            platforms.platform_against_devices(evidence, [_judged(device) for device in subject.devices])
    return evidence


def _faults(name: str, subject: Subject) -> Sequence[Fault]:
    return _judged(subject).faults.get(name, ())


RULES = tuple(replace(rule, check=partial(_faults, rule.name)) for rule in reference.ALL)
