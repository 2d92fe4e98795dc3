"""The sycl backend's catalog: SYCL's descriptors and aspects, and dpctl's attribute for each."""

from xcheck.plugin import (
    DEVICE_SET,
    PROPERTIES,
    Catalog,
    Depth,
    Derived,
    Row,
    Standing,
    Subject,
    Value,
    ValueType,
    Worse,
)
from xcheck_cuda.spelling import slice_profile

DEVICE, PLATFORM, ASPECT, INTEL = "info::device::", "info::platform::", "aspect::", "ext::intel::info::device::"
BACKEND, SIZES, TYPE = "platform::get_backend", f"{DEVICE}max_work_item_sizes<3>", f"{DEVICE}device_type"
SOURCE = "SYCL 2020, the device and platform classes"
_EXTENSIONS = "intel/llvm, sycl/doc/extensions"


class _Decoded(ValueType):
    """dpctl gives values and no sizes."""

    def __init__(self, name: str, plain: type, *, many: bool = False) -> None:
        self.name, self._many = name, many
        self.plain = (int, float) if plain is int else (plain,)

    def accepts(self, value: Value) -> bool:
        members = value if self._many else [value]
        return isinstance(members, list) and all(isinstance(member, self.plain) for member in members)


_BOOL, _NUMBER, _TEXT = _Decoded("bool", bool), _Decoded("integer", int), _Decoded("string", str)
_NUMBERS, _NAMES = _Decoded("integers", int, many=True), _Decoded("names", str, many=True)

_FOLLOWS = {
    "max_mem_alloc_size": (f"{DEVICE}global_mem_size",),
    "max_work_item_sizes<3>": (f"{DEVICE}max_work_group_size",),
    "max_work_item_sizes<2>": (SIZES,),
    "max_work_item_sizes<1>": (SIZES,),
    "max_num_sub_groups": (f"{DEVICE}max_work_group_size",),
    "partition_max_sub_devices": (f"{DEVICE}max_compute_units",),
    "global_mem_cache_size": (f"{DEVICE}max_compute_units", f"{DEVICE}global_mem_cache_type"),
    **{
        f"image2d_max_{side}": (f"{DEVICE}max_mem_alloc_size", f"{DEVICE}global_mem_size")
        for side in ("width", "height")
    },
    **{f"{kind}_vector_width_double": (f"{ASPECT}fp64",) for kind in ("native", "preferred")},
    **{f"{kind}_vector_width_half": (f"{ASPECT}fp16",) for kind in ("native", "preferred")},
}


def _query(
    name: str, kind: ValueType, sense: str | Worse, attribute: str | None, meaning: str = ""
) -> tuple[Row, str | None]:
    """`sense` is the schema's property, or else which way is worse."""
    row = Row(
        name,
        type=kind,
        scope="platform" if name.startswith((PLATFORM, BACKEND)) else "device",
        worse=sense if isinstance(sense, Worse) else None,
        property=sense if isinstance(sense, str) else None,
        follows=(DEVICE_SET,) if "peer" in name else _FOLLOWS.get(name.removeprefix(DEVICE), ()),
        aliases=(f"sycl::{name}",),
        meaning=meaning,
        source=_EXTENSIONS if name.startswith("ext::") or "::ext_" in name else SOURCE,
    )
    return row, attribute


# Descriptors that dpctl names as SYCL does, each with its type and its property.
_NAMED_ALIKE = {
    "name": (_TEXT, "name"),
    "vendor": (_TEXT, "vendor"),
    "device_type": (_TEXT, "device_type"),
    "driver_version": (_TEXT, "driver_version"),
    "max_compute_units": (_NUMBER, "compute_units"),
    "max_clock_frequency": (_NUMBER, "max_clock_mhz"),
    "max_work_group_size": (_NUMBER, "max_work_group_size"),
    "max_num_sub_groups": (_NUMBER, "max_sub_groups"),
    "sub_group_sizes": (_NUMBERS, "sub_group_sizes"),
    "global_mem_size": (_NUMBER, "global_mem_bytes"),
    "max_mem_alloc_size": (_NUMBER, "max_alloc_bytes"),
    "local_mem_size": (_NUMBER, "local_mem_bytes"),
    "global_mem_cache_size": (_NUMBER, "cache_bytes"),
    "global_mem_cache_line_size": (_NUMBER, "cache_line_bytes"),
    "max_read_image_args": (_NUMBER, "max_read_image_args"),
    "max_write_image_args": (_NUMBER, "max_write_image_args"),
    "profiling_timer_resolution": (_NUMBER, "timer_resolution_ns"),
    "partition_max_sub_devices": (_NUMBER, "max_sub_devices"),
    **{name: (_NUMBER, name) for name in PROPERTIES if "_vector_width_" in name},
}
_NOT_IN_DPCTL = {
    "partition_properties": (_NAMES, "partition_properties"),
    "partition_affinity_domains": (_NAMES, "partition_affinity_domains"),
    "vendor_id": (_NUMBER, "vendor_id"),
    "version": (_TEXT, "api_version"),
    "address_bits": (_NUMBER, "address_bits"),
    "max_parameter_size": (_NUMBER, "max_parameter_bytes"),
    "max_samplers": (_NUMBER, "max_samplers"),
    "image_max_buffer_size": (_NUMBER, "image_max_buffer_size"),
    "error_correction_support": (_BOOL, "ecc"),
    "is_available": (_BOOL, "available"),
    **{f"{kind}_fp_config": (_NAMES, f"{kind}_fp_config") for kind in ("half", "single", "double")},
}
_ASPECTS: dict[str, str | Worse] = {
    "fp16": "fp16",
    "fp64": "fp64",
    "image": "image_support",
    "online_compiler": "compiler_available",
    "online_linker": "linker_available",
    **dict.fromkeys(("cpu", "gpu", "accelerator", "custom"), Worse.CHANGED),
    **dict.fromkeys(("atomic64", "queue_profiling", "host_debuggable"), Worse.LOWER),
    **{
        f"usm_{kind}_allocations": Worse.LOWER
        for kind in ("device", "host", "shared", "system", "atomic_host", "atomic_shared")
    },
    "emulated": Worse.HIGHER,
    "ext_oneapi_is_component": Worse.RENAMED,
    "ext_oneapi_is_composite": Worse.RENAMED,
}
_OF_INTEL: dict[str, tuple[str | Worse, str]] = {
    "device_id": (Worse.RENAMED, "The PCI device id, or a CPU's model."),
    "gpu_eu_count": (Worse.LOWER, "Execution units."),
    "gpu_hw_threads_per_eu": (Worse.LOWER, "Hardware threads of one execution unit."),
    "gpu_eu_simd_width": (Worse.CHANGED, "The SIMD width of an execution unit."),
    "gpu_slices": (Worse.LOWER, "Slices."),
    "gpu_subslices_per_slice": (Worse.LOWER, "Subslices of one slice."),
    "gpu_eu_count_per_subslice": (Worse.LOWER, "Execution units of one subslice."),
    "max_mem_bandwidth": (Worse.LOWER, "Bytes of memory per second."),
    "free_memory": (Worse.VOLATILE, "Bytes of memory that are free."),
    "memory_clock_rate": ("memory_clock_mhz", ""),
    "memory_bus_width": ("memory_bus_bits", ""),
}
IMAGE_LIMITS = tuple(name for name in PROPERTIES if name.startswith(("image2d_", "image3d_")))
COMPONENTS, PEERS = "ext::oneapi::info::device::component_devices", "device::ext_oneapi_can_access_peer"

_QUERIES = [
    *(_query(PLATFORM + name, _TEXT, f"platform_{name}", name) for name in ("name", "vendor", "version")),
    _query(BACKEND, _TEXT, Worse.CHANGED, "backend", "The API under the platform."),
    *(_query(DEVICE + name, kind, sense, name) for name, (kind, sense) in _NAMED_ALIKE.items()),
    _query(f"{DEVICE}platform", _TEXT, Worse.CHANGED, "sycl_platform", "The platform that lists the device."),
    _query(f"{DEVICE}max_work_item_dimensions", _NUMBER, "max_work_item_dimensions", "max_work_item_dims"),
    *(
        _query(
            f"{DEVICE}max_work_item_sizes<{rank}>",
            _NUMBERS,
            Worse.LOWER,
            f"max_work_item_sizes{rank}d",
            "Work-items along each dimension of a work-group. SYCL's last dimension is the other APIs' first.",
        )
        for rank in (3, 2, 1)
    ),
    *(_query(DEVICE + name, _NUMBER, name, name.replace("image", "image_")) for name in IMAGE_LIMITS),
    _query(f"{DEVICE}global_mem_cache_type", _TEXT, Worse.RENAMED, "global_mem_cache_type", "What the cache can do."),
    _query(
        f"{DEVICE}sub_group_independent_forward_progress",
        _BOOL,
        Worse.LOWER,
        "sub_group_independent_forward_progress",
        "Whether one sub-group can wait for another.",
    ),
    _query("default_selector_v", _NUMBER, Worse.NEVER, "default_selector_score", "How much SYCL prefers the device."),
    _query(COMPONENTS, _NUMBER, Worse.LOWER, "component_devices", "How many devices a composite one consists of."),
    _query(PEERS, _NUMBER, Worse.LOWER, "can_access_peer", "How many other devices' memory this one can reach."),
    *(_query(DEVICE + name, kind, sense, None) for name, (kind, sense) in _NOT_IN_DPCTL.items()),
    *(
        _query(
            ASPECT + name,
            _BOOL,
            sense,
            f"has_aspect_{name.removeprefix('ext_oneapi_')}",
            "Whether the device has this aspect.",
        )
        for name, sense in _ASPECTS.items()
    ),
    *(_query(INTEL + name, _NUMBER, sense, None, meaning) for name, (sense, meaning) in _OF_INTEL.items()),
]

ATTRIBUTE_OF = {row.name: attribute for row, attribute in _QUERIES if attribute}
"""A query -> dpctl's attribute, where it has one."""

_DERIVED = (
    Derived("max_work_item_sizes", (SIZES,), lambda sizes: sizes[::-1]),
    Derived("slice_profile", (f"{DEVICE}name",), slice_profile),
    Derived(
        "pci_device_id",
        (f"{INTEL}device_id", TYPE),
        lambda model, kind: int(model) << 16 | 0x8086 if kind == "gpu" else None,
    ),
)


class SyclCatalog(Catalog):
    def standing(self, subject: Subject, key: str, row: Row) -> Standing:
        # SYCL deprecated the one for sub-groups, and defines the image limits only with aspect::image.
        core = row.source == SOURCE and "image" not in key and not key.endswith("forward_progress")
        return Standing.REQUIRED if core else Standing.OPTIONAL

    def first_depth(self, platform: Subject) -> Depth:
        return "objects" if platform.value(BACKEND) == "cuda" else "device"


CATALOG = SyclCatalog([row for row, _ in _QUERIES], _DERIVED)
