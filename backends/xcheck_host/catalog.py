"""The simulated host's queries."""

from xcheck.plugin import (
    Array,
    Bool,
    Catalog,
    Enum,
    Flags,
    Int,
    Row,
    Standing,
    Subject,
    Text,
    ValueType,
    Words,
    Worse,
)

_U32, _U64, _BOOL, _TEXT = Int("uint32_t", 4), Int("uint64_t", 8), Bool("bool", 1), Text("char[]")
DEVICE_TYPE = Enum("device type", 4, {1: "host"})
FP_CONFIG = Flags(
    "floating-point flags",
    4,
    {1: "denorm", 2: "fma", 4: "inf_nan", 8: "round_to_inf", 16: "round_to_nearest", 32: "round_to_zero"},
)
SCALAR_BYTES = {"char": 1, "short": 2, "int": 4, "long": 8, "half": 2, "float": 4, "double": 8}
MEMORY = "HOST_DEVICE_GLOBAL_MEM_SIZE"

_PLATFORM: tuple[tuple[str, ValueType, str], ...] = (
    ("NAME", _TEXT, "platform_name"),
    ("VENDOR", _TEXT, "platform_vendor"),
)
_DEVICE: tuple[tuple[str, ValueType, str], ...] = (
    ("NAME", _TEXT, "name"),
    ("TYPE", DEVICE_TYPE, "device_type"),
    ("VENDOR", _TEXT, "vendor"),
    ("DRIVER_VERSION", _TEXT, "driver_version"),
    ("NUM_COMPUTE_UNITS", _U32, "compute_units"),
    ("MAX_CLOCK_FREQUENCY", _U32, "max_clock_mhz"),
    ("ADDRESS_BITS", _U32, "address_bits"),
    ("LITTLE_ENDIAN", _BOOL, "little_endian"),
    ("GLOBAL_MEM_SIZE", _U64, "global_mem_bytes"),
    ("MAX_MEM_ALLOC_SIZE", _U64, "max_alloc_bytes"),
    ("LOCAL_MEM_SIZE", _U64, "local_mem_bytes"),
    ("CACHE_SIZE", _U64, "cache_bytes"),
    ("CACHE_LINE_SIZE", _U32, "cache_line_bytes"),
    ("MAX_WORK_GROUP_SIZE", _U32, "max_work_group_size"),
    ("MAX_WORK_GROUP_SIZE_PER_DIMENSION", Array(_U32, length=3), "max_work_item_sizes"),
    ("HALF_FP_SUPPORT", _BOOL, "fp16"),
    ("DOUBLE_FP_SUPPORT", _BOOL, "fp64"),
    *((f"{kind.upper()}_FP_CONFIG", FP_CONFIG, f"{kind}_fp_config") for kind in ("half", "single", "double")),
    *((f"NATIVE_VECTOR_WIDTH_{kind.upper()}", _U32, f"native_vector_width_{kind}") for kind in SCALAR_BYTES),
    ("FEATURES", Words("char[]"), "extensions"),
)
_FOLLOWS = {"MAX_MEM_ALLOC_SIZE": (MEMORY,)}

NOT_FOR_A_HOST = frozenset(
    f"HOST_DEVICE_{name}" for name in ("HALF_FP_SUPPORT", "HALF_FP_CONFIG", "NATIVE_VECTOR_WIDTH_HALF", "DRIVER_ID")
)
"""These need only answer: a host has no half precision and no driver's numbering."""

_EXEMPT = "It doesn't apply to a host, so it may be zero."
INFO = Row("hostGetInfo", kind="function", meaning="The simulator's query function.")
INVALID_SIZE, INVALID_NAME, NULL_POINTER = "HOST_INVALID_SIZE", "HOST_INVALID_NAME", "HOST_NULL_POINTER"


class HostCatalog(Catalog):
    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        return (
            Standing.OPTIONAL
            if row.name.startswith(("HOST_DEVICE_CACHE", "HOST_DEVICE_MAX_CLOCK"))
            else Standing.REQUIRED
        )

    def error_codes(self, row: Row, path: str) -> tuple[str, ...]:
        return {"invalid_name": (INVALID_NAME,), "null_pointers": (NULL_POINTER,)}.get(path, (INVALID_SIZE,))


def _row(number: int, scope: str, short_name: str, kind: ValueType, schema_name: str) -> Row:
    name = f"HOST_{scope.upper()}_{short_name}"
    meaning = _EXEMPT if name in NOT_FOR_A_HOST else ""
    return Row(name, number, kind, scope, property=schema_name, follows=_FOLLOWS.get(short_name, ()), meaning=meaning)


CATALOG = HostCatalog(
    [
        *(_row(number, "platform", *entry) for number, entry in enumerate(_PLATFORM, 0x100)),
        *(_row(number, "device", *entry) for number, entry in enumerate(_DEVICE, 0x200)),
        Row("HOST_DEVICE_DRIVER_ID", 0x2FF, _U32, worse=Worse.NEVER, meaning=_EXEMPT),
        INFO,
    ]
)
