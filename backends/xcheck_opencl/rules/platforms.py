"""A platform against its devices."""

from xcheck.plugin import listing
from xcheck_opencl.claims import claims_of
from xcheck_opencl.rules.evidence import EXTENSIONS, Claim, Evidence, dotted
from xcheck_opencl.rules.reference import CAPABILITY, MINIMUM, MIXED_VERSIONS, PLATFORM, PLATFORM_TABLE

# The platform's list is what all its devices have.
_SHARED_LISTS = (
    "SEMAPHORE_TYPES_KHR",
    "SEMAPHORE_IMPORT_HANDLE_TYPES_KHR",
    "SEMAPHORE_EXPORT_HANDLE_TYPES_KHR",
    "EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR",
)
_ON_SOME_DEVICE = ("CL_DEVICE_SEMAPHORE_TYPES_KHR", "CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR")


def host_timer(it: Evidence) -> None:
    query = "CL_PLATFORM_HOST_TIMER_RESOLUTION"
    if it.version in ((2, 1), (2, 2)) and it.exact(query) == 0:
        it.blame(MINIMUM, query, f"{it.edition} requires a host timer", "at least 1")


def device_against_platform(it: Evidence) -> None:
    platform = it.subject.platform
    version = claims_of(platform).version
    if it.version and version and it.version > version:
        message = f"The device has {it.edition}, but its platform only OpenCL {dotted(version)}"
        expected = f"at most {dotted(version)}"
        it.report(PLATFORM, "CL_DEVICE_VERSION", message, expected, dotted(it.version), section=MIXED_VERSIONS)
    if it.is_full_profile and platform.value("CL_PLATFORM_PROFILE") == "EMBEDDED_PROFILE":
        objection = "an embedded platform has only embedded devices"
        it.blame(PLATFORM, "CL_DEVICE_PROFILE", objection, "EMBEDDED_PROFILE", section=PLATFORM_TABLE)
    if it.values.get("CL_DEVICE_PLATFORM", "platform") != "platform":
        it.blame(PLATFORM, "CL_DEVICE_PLATFORM", "it must be the platform that lists the device", "platform")


def platform_against_devices(it: Evidence, devices: list[Evidence]) -> None:
    for name in _SHARED_LISTS:
        for member in dict.fromkeys(it.values.get(it.prefix + name, ())):
            if any(device.holds(Claim(f"CL_DEVICE_{name}", member)) is False for device in devices):
                objection = f"a device's CL_DEVICE_{name} lacks it"
                it.blame(PLATFORM, Claim(it.prefix + name, member), objection, "what all devices have")
    if it.subject.driver.is_partial_dump:
        return  # the rest takes all devices
    for query in _ON_SOME_DEVICE:
        if all(device.holds(Claim(query)) is False for device in devices):
            it.report(
                CAPABILITY, query, f"{query} is empty on every device, but one must have a member", "a member", []
            )
    if it.since((3, 0)):
        _common_extensions(it, devices)


def _common_extensions(it: Evidence, devices: list[Evidence]) -> None:
    """Older specs asked the reverse: that the platform list nothing but what all devices have."""
    query = "CL_PLATFORM_EXTENSIONS"
    if (listed := it.exact(query)) is None:
        return
    common = set.intersection(*(set(device.values.get(EXTENSIONS, ())) for device in devices)).difference(listed)
    missing = [
        name
        for name in sorted(common)
        if it.holds(Claim(query, name)) is False and all(device.holds(Claim(EXTENSIONS, name)) for device in devices)
    ]
    if missing:
        message = f"{query} leaves out extensions that all its devices have: {listing(missing, most=3)}"
        # The driver keeps its list by hand, so each extension that a device gains is the same fault.
        it.report(PLATFORM, query, message, "complete", "incomplete", severity="warning", section=PLATFORM_TABLE)
