"""What each of OpenCL's rules means. The other modules hold the checks that fire them."""

from xcheck.plugin import Rule

PLATFORM_TABLE = "Querying Platform Info"
DEVICE_TABLE = "Querying Devices"
REQUIRED_EXTENSIONS = "Required OpenCL Extensions"
EMBEDDED_PROFILE = "OpenCL Embedded Profile"
OPTIONAL_FEATURES = "OpenCL 3.0 Backwards Compatibility"
IMAGE_FORMATS = "Minimum List of Supported Image Formats"
MIXED_VERSIONS = "Mixed Version Support"


def _source(*sections: str) -> str:
    return "OpenCL API specification, " + ", ".join(f'"{section}"' for section in sections)


def _report(meanwhile: str) -> str:
    return f"Report it to the driver's vendor. Until it is fixed, {meanwhile}."


_TABLES = _source(PLATFORM_TABLE, DEVICE_TABLE)

FORMAT = Rule(
    "spec.format",
    "error",
    "A string doesn't have the form that the spec gives it, so programs that parse it fail.",
    _report("parse that string leniently, or read its numeric twin"),
    _TABLES,
)
VALUE = Rule(
    "spec.value",
    "error",
    "An answer is not one of the values that the spec allows. It is a warning for an id or a bit that is only unknown.",
    _report("don't rely on that answer"),
    _TABLES,
)
DEVICE_TYPE = Rule(
    "spec.device_type",
    "error",
    "A device has no type, or several at once. Several are a warning below OpenCL 3.0, whose specs allowed them.",
    _report("choose the device by name, not by type"),
    _source(DEVICE_TABLE),
)
MINIMUM = Rule(
    "spec.minimum",
    "error",
    "A limit is below the minimum for the device's version and profile. It is a warning where the conformance suite "
    "accepts less than the spec. Custom devices are exempt.",
    "Look for a variable or a limit of the job that lowers it. Otherwise report it to the driver's vendor, and have "
    "programs ask for the limit and not assume the minimum.",
    _source(DEVICE_TABLE, EMBEDDED_PROFILE) + "; for OpenCL 1.x, section 4.2 of that version's specification",
)
CAPABILITY = Rule(
    "spec.capability",
    "error",
    "A flag, extension, language version, image format or feature is missing, although the device's version and "
    "profile, or something else that it claims, requires it.",
    _report("have programs test for it and not infer it from the version"),
    _source(DEVICE_TABLE, REQUIRED_EXTENSIONS, IMAGE_FORMATS, EMBEDDED_PROFILE),
)
OPTIONAL_FEATURE = Rule(
    "spec.optional_feature",
    "error",
    "A device says that it lacks an optional feature but reports limits for it, or has it and reports none.",
    _report("treat the feature as missing"),
    _source(OPTIONAL_FEATURES, DEVICE_TABLE),
)
FEATURE = Rule(
    "consistency.feature",
    "error",
    "An extension, a query and a feature macro disagree on whether the device has a feature. It is a warning where "
    "the spec or its conformance suite lets that pass.",
    _report("treat the feature as missing"),
    _source(OPTIONAL_FEATURES, DEVICE_TABLE, REQUIRED_EXTENSIONS),
)
DEPENDENCY = Rule(
    "consistency.extension_dependency",
    "warning",
    "An extension is listed without another one that it builds on.",
    _report("treat the extension as missing"),
    _source("OpenCL Extensions") + ", under each extension's dependencies",
)
LISTS = Rule(
    "consistency.lists",
    "error",
    "Two lists that describe one thing differ, such as the extensions with and without versions, or a list "
    "differs from its count.",
    _report("rely only on what both have"),
    _TABLES,
)
DUPLICATE = Rule(
    "consistency.duplicate",
    "warning",
    "A list has a member more than once. It is an error for the versioned lists in which the spec forbids that.",
    _report("read the list as a set"),
    _TABLES,
)
ELEMENT_WIDTH = Rule(
    "consistency.element_width",
    "error",
    "An array's elements have another width than its declared type. Wider ones show as zeros between the values, "
    "narrower ones as two values in one.",
    _report("don't rely on that answer"),
    _source(DEVICE_TABLE) + ", or the extension that defines the query",
)
VERSION = Rule(
    "consistency.version",
    "error",
    "A numeric version differs from its string, or the OpenCL C version from the list of them or from the device's "
    "version. A compiler that is newer than its device is a warning.",
    _report("go by the lower version"),
    _TABLES,
)
PLATFORM = Rule(
    "consistency.platform",
    "error",
    "A device and its platform contradict each other. It is a warning if the platform only leaves out extensions "
    "that all its devices have.",
    _report("ask the device and not the platform"),
    _source(PLATFORM_TABLE, MIXED_VERSIONS),
)
LIMITS = Rule(
    "consistency.limits",
    "error",
    "A limit is larger than another one that bounds it. It is a warning for a hint, or a limit that is only "
    "out of reach.",
    _report("stay below the smaller one"),
    _source(DEVICE_TABLE),
)
ZERO = Rule(
    "consistency.zero",
    "error",
    "A device has no name or no memory. An empty vendor, platform name or driver version is a warning.",
    "Check that the driver supports this device and has its data files. Otherwise report it to the driver's vendor.",
    _TABLES,
)
IMPLAUSIBLE = Rule(
    "consistency.implausible",
    "warning",
    "A value is legal, but no real device has it, such as a GPU clock of 5 MHz or a sub-group size of 0.",
    _report("don't tune or schedule by that answer"),
    _source(DEVICE_TABLE) + "; the bounds are xcheck's own",
)

ALL = (
    *(FORMAT, VALUE, DEVICE_TYPE, MINIMUM, CAPABILITY, OPTIONAL_FEATURE),
    *(FEATURE, DEPENDENCY, LISTS, DUPLICATE, ELEMENT_WIDTH, VERSION, PLATFORM, LIMITS, ZERO, IMPLAUSIBLE),
)
