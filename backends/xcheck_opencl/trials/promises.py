"""What each extension and OpenCL C feature promises, as a kernel that must build. Others promise nothing."""

from msgspec import Struct


class Promise(Struct, frozen=True):
    body: str  # it works on the ints that `p` points to
    parameter: str = ""
    since: tuple[int, int] = (1, 0)  # the oldest OpenCL C that it is defined for
    before: str = ""
    also: tuple[str, ...] = ()  # the other extensions or features that this use of it needs


def _atomics(space: str, kind: str, function: str) -> Promise:
    cell = f"__local {kind} cell[1]; cell[0] = p[1];" if space == "local" else f"__global {kind} *cell = q;"
    return Promise(f"{cell} p[0] = (int){function}(cell, ({kind})p[2]);", f"__global {kind} *q")


def _ordered(order: str, scope: str) -> Promise:
    call = f"atomic_fetch_add_explicit(q, 1, memory_order_{order}, memory_scope_{scope})"
    return Promise(f"p[0] = {call};", "__global atomic_int *q")


def _sub_group(value: str) -> Promise:
    # Before 3.0, the functions of every sub-group extension come with the first one's pragma.
    enable = "#ifdef cl_khr_subgroups\n#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n#endif"
    return Promise(f"p[get_global_id(0)] = {value};", since=(2, 0), before=enable)


def _intel(value: str) -> Promise:
    return Promise(f"p[get_global_id(0)] = {value};", since=(1, 2))


def _float_atomics(bits: int, space: str, operation: str) -> Promise:
    kind = {16: "half", 32: "float", 64: "double"}[bits]
    function = {"add": "fetch_add", "min_max": "fetch_min", "load_store": "exchange"}[operation]
    call = f"atomic_{function}_explicit(q, ({kind})p[1], memory_order_relaxed, memory_scope_work_group)"
    wide = ("cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics")
    also = {16: ("cl_khr_fp16",), 32: (), 64: wide}[bits]
    return Promise(f"p[0] = (int){call};", f"__{space} atomic_{kind} *q", also=("cl_ext_float_atomics", *also))


_DOUBLES = Promise("q[0] = sqrt(q[1]) + p[0];", "__global double *q")
_WRITE_3D = Promise("write_imagei(q, (int4)(0), (int4)(p[0]));", "__write_only image3d_t q")
_OWN = "p[get_global_id(0)]"

EXTENSIONS = {
    "cl_khr_fp64": _DOUBLES,
    "cl_khr_fp16": Promise("q[0] = sqrt(q[1]) + (half)p[0];", "__global half *q"),
    "cl_khr_byte_addressable_store": Promise("q[1] = (char)p[0];", "__global char *q"),
    "cl_khr_global_int32_base_atomics": _atomics("global", "int", "atom_add"),
    "cl_khr_global_int32_extended_atomics": _atomics("global", "int", "atom_max"),
    "cl_khr_local_int32_base_atomics": _atomics("local", "int", "atom_add"),
    "cl_khr_local_int32_extended_atomics": _atomics("local", "int", "atom_max"),
    "cl_khr_int64_base_atomics": _atomics("global", "long", "atom_add"),
    "cl_khr_int64_extended_atomics": _atomics("global", "long", "atom_max"),
    "cl_khr_3d_image_writes": _WRITE_3D,
    "cl_khr_depth_images": Promise("p[0] = (int)read_imagef(q, (int2)(0));", "__read_only image2d_depth_t q", (1, 2)),
    "cl_khr_gl_msaa_sharing": Promise("p[0] = get_image_num_samples(q);", "__read_only image2d_msaa_t q", (1, 2)),
    "cl_khr_mipmap_image": Promise("p[0] = get_image_num_mip_levels(q);", "__read_only image2d_t q", (2, 0)),
    "cl_khr_mipmap_image_writes": Promise(
        "write_imagei(q, (int2)(0), p[1], (int4)(p[0]));", "__write_only image2d_t q", (2, 0)
    ),
    "cl_khr_extended_bit_ops": Promise("p[0] = bit_reverse(p[1]) + bitfield_insert(p[2], p[3], 4u, 8u);"),
    "cl_khr_integer_dot_product": Promise("p[0] = dot_4x8packed_ss_int((uint)p[1], (uint)p[2]);"),
    "cl_khr_extended_async_copies": Promise(
        "event_t e = async_work_group_copy_2D2D(q, 0, p, 0, 4, 2, 2, 2, 2, 0); wait_group_events(1, &e); p[0] = q[1];",
        "__local int *q",
    ),
    "cl_khr_async_work_group_copy_fence": Promise("async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE); p[0] = 1;"),
    "cl_khr_work_group_uniform_arithmetic": Promise(f"{_OWN} = work_group_reduce_mul({_OWN});", since=(2, 0)),
    "cl_khr_subgroups": _sub_group(f"sub_group_reduce_add({_OWN}) + get_sub_group_size()"),
    "cl_khr_subgroup_extended_types": _sub_group(f"sub_group_reduce_add((char){_OWN})"),
    "cl_khr_subgroup_non_uniform_vote": _sub_group(f"sub_group_elect() + sub_group_non_uniform_all({_OWN})"),
    "cl_khr_subgroup_ballot": _sub_group(f"sub_group_ballot({_OWN}).x"),
    "cl_khr_subgroup_non_uniform_arithmetic": _sub_group(f"sub_group_non_uniform_reduce_mul({_OWN})"),
    "cl_khr_subgroup_shuffle": _sub_group(f"sub_group_shuffle({_OWN}, 0u)"),
    "cl_khr_subgroup_shuffle_relative": _sub_group(f"sub_group_shuffle_up({_OWN}, 1u)"),
    "cl_khr_subgroup_clustered_reduce": _sub_group(f"sub_group_clustered_reduce_add({_OWN}, 1u)"),
    "cl_khr_subgroup_rotate": _sub_group(f"sub_group_rotate({_OWN}, 1)"),
    "cl_intel_subgroups": _intel(f"intel_sub_group_shuffle({_OWN}, 0u)"),
    "cl_intel_subgroups_char": _intel(f"intel_sub_group_reduce_add((char){_OWN})"),
    "cl_intel_subgroups_short": _intel(f"intel_sub_group_reduce_add((short){_OWN})"),
    "cl_intel_subgroups_long": _intel("(int)intel_sub_group_block_read_ul((const __global ulong *)p)"),
    "cl_amd_media_ops": Promise("p[0] = amd_bitalign((uint)p[1], (uint)p[2], (uint)p[3]);"),
    "cl_amd_media_ops2": Promise("p[0] = amd_bfe((uint)p[1], (uint)p[2], (uint)p[3]);"),
    "cl_arm_core_id": Promise("p[0] = arm_get_core_id();"),
    "cl_arm_integer_dot_product_int8": Promise("p[0] = arm_dot(as_char4(p[1]), as_char4(p[2]));", since=(1, 2)),
}

FEATURES = {
    f"__opencl_c_{name}": promise
    for name, promise in {
        "fp64": _DOUBLES,
        "int64": Promise("q[0] = mul_hi(q[1], (long)p[0]);", "__global long *q"),
        "images": Promise("p[0] = read_imagei(q, (int2)(0)).x;", "__read_only image2d_t q"),
        "3d_image_writes": _WRITE_3D,
        "read_write_images": Promise(
            "write_imagei(q, (int2)(0), read_imagei(q, (int2)(1)));", "__read_write image2d_t q"
        ),
        "atomic_order_acq_rel": _ordered("acq_rel", "work_group"),
        "atomic_order_seq_cst": _ordered("seq_cst", "work_group"),
        "atomic_scope_device": _ordered("relaxed", "device"),
        "atomic_scope_all_devices": _ordered("relaxed", "all_devices"),
        "generic_address_space": Promise("int *any = p; any[0] = 1;"),
        "program_scope_global_variables": Promise("p[0] = total++;", before="__global int total;"),
        "pipes": Promise("int packet = 0; read_pipe(q, &packet); p[0] = packet;", "__read_only pipe int q"),
        "device_enqueue": Promise(
            "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ p[0] = 1; });"
        ),
        "subgroups": EXTENSIONS["cl_khr_subgroups"],
        "work_group_collective_functions": Promise(f"{_OWN} = work_group_reduce_add({_OWN});"),
        "integer_dot_product_input_4x8bit": Promise("p[0] = dot(as_char4(p[1]), as_char4(p[2]));"),
        "integer_dot_product_input_4x8bit_packed": EXTENSIONS["cl_khr_integer_dot_product"],
        **{
            f"kernel_clock_scope_{scope}": Promise(f"p[0] = clock_read_hilo_{scope}().x;")
            for scope in ("device", "work_group", "sub_group")
        },
        **{
            f"ext_fp{bits}_{space}_atomic_{operation}": _float_atomics(bits, space, operation)
            for bits in (16, 32, 64)
            for space in ("global", "local")
            for operation in ("add", "min_max", "load_store")
            if bits == 16 or operation != "load_store"
        },
    }.items()
}

LANGUAGES = {f"CL{major}.{minor}": (major, minor) for major, minor in ((1, 1), (1, 2), (2, 0), (3, 0), (3, 1))}
"""The values of -cl-std."""
