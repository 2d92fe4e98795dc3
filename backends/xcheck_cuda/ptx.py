"""The kernels, as PTX: the driver's own JIT builds them, so the node needs no compiler."""

TABLE_BYTES = 96
STATIC_SHARED_BYTES = 256

TYPE_BYTES = {
    f"{vector}{scalar}": lanes * int(scalar[1:]) // 8
    for scalar in ("s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f32", "f64")
    for vector, lanes in (("", 1), ("v2.", 2), ("v4.", 4))
    if lanes * int(scalar[1:]) <= 128  # PTX has no wider vector
}

INSTRUCTIONS = {
    "warp_shuffle": (30, "6.0", "shfl.sync.down.b32 %r1, %r0, 1, 31, -1;"),
    "half_arithmetic": (53, "4.2", "add.f16x2 %r1, %r0, %r0;"),
    "double_atomics": (60, "5.0", "atom.global.add.f64 %d1, [%out], 0d3FF0000000000000;"),
    "integer_dot_product": (61, "5.0", "dp4a.u32.u32 %r1, %r0, %r0, %r0;"),
    "warp_match": (70, "6.0", "match.any.sync.b32 %r1, %r0, -1;"),
    "tensor_cores": (75, "6.5", "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r1, %r2}, {%r0}, {%r0}, {%r0, %r0};"),
    "bfloat16": (80, "7.0", "fma.rn.bf16x2 %r1, %r0, %r0, %r0;"),
    "asynchronous_copy": (80, "7.0", "cp.async.commit_group; cp.async.wait_all;"),
    "float8": (89, "8.1", "cvt.rn.satfinite.e4m3x2.f32 %h0, %f0, %f0; cvt.u32.u16 %r1, %h0;"),
    "clusters": (90, "7.8", "mov.u32 %r1, %clusterid.x;"),
}
"""A name -> the compute capability that brought it, the PTX version for that, and code that uses it."""


def module(name: str, body: str, declarations: str = "", *, capability: int = 30, version: str = "3.2") -> str:
    """One kernel with an array `%out`, a number `%n`, and some registers."""
    return f"""
.version {version}
.target sm_{capability}
.address_size 64
{declarations}
.visible .entry {name}(.param .u64 out, .param .u64 n)
{{
    .reg .pred %p; .reg .b16 %h<2>; .reg .b32 %r<8>; .reg .b64 %out, %n, %a<4>; .reg .f32 %f<4>; .reg .f64 %d<4>;
    ld.param.u64 %out, [out];
    cvta.to.global.u64 %out, %out;
    ld.param.u64 %n, [n];
    {body}
    ret;
}}
"""


SAMPLE = module(
    "sample",
    """
    ld.global.u32 %r0, [table];
    mov.u64 %a0, scratch; add.u64 %a0, %a0, %n;
    st.volatile.shared.u32 [%a0], %r0;
    ld.volatile.shared.u32 %r1, [scratch];
    st.global.u32 [%out], %r1;
    """,
    f".visible .global .align 4 .b8 table[{TABLE_BYTES}];\n.shared .align 4 .b8 scratch[{STATIC_SHARED_BYTES}];",
)

COUNT_THREADS = module("count_threads", "red.global.add.u32 [%out], 1;")

COUNT_LANES = module("count_lanes", "mov.u32 %r0, %laneid; add.u32 %r0, %r0, 1; red.global.max.u32 [%out], %r0;")

ECHO_POINTER = module(
    "echo_pointer", "cvta.to.global.u64 %a0, %n; cvta.global.u64 %a0, %a0; st.global.u64 [%out], %a0;"
)

FIRST_BYTE = module(
    "first_byte",
    "st.volatile.global.u32 [%out+4], 0x01020304; ld.volatile.global.u8 %r0, [%out+4]; st.global.u32 [%out], %r0;",
)


def _count_intact(space: str) -> str:
    """Counts the bytes, in words up to %n, that hold their own offset."""
    return f"""
    mov.u64 %a1, 0; mov.u32 %r2, 0;
READ:
    add.u64 %a2, %a0, %a1; ld.{space}.u32 %r0, [%a2];
    cvt.u32.u64 %r1, %a1; setp.eq.u32 %p, %r0, %r1; @%p add.u32 %r2, %r2, 4;
    add.u64 %a1, %a1, 4; setp.lt.u64 %p, %a1, %n; @%p bra READ;
    st.global.u32 [%out], %r2;
    """


FILL_SHARED = module(
    "fill_shared",
    """
    mov.u64 %a0, memory; mov.u64 %a1, 0;
WRITE:
    add.u64 %a2, %a0, %a1; cvt.u32.u64 %r1, %a1; st.volatile.shared.u32 [%a2], %r1;
    add.u64 %a1, %a1, 4; setp.lt.u64 %p, %a1, %n; @%p bra WRITE;
    """
    + _count_intact("volatile.shared"),
    ".extern .shared .align 4 .b8 memory[];",
)


def read_constant(size: int) -> str:
    body = "mov.u64 %a0, memory;" + _count_intact("const")
    return module("read_constant", body, f".visible .const .align 4 .b8 memory[{size}];")


def _measure(n: int, name: str) -> str:
    """Stores a value of all ones in slot n of %out, and behind it the address of a variable of that type."""
    lanes, _, scalar = name.rpartition(".")
    register = {"f32": "%f0", "f64": "%d0"}.get(scalar) or {"64": "%n", "32": "%r0"}.get(scalar[1:], "%h0")
    value = f"{{{', '.join([register] * int(lanes[1]))}}}" if lanes else register
    return f"""
    st.global.{name} [%out+{32 * n}], {value};
    st.volatile.shared.u8 [odd{n}], %h0; mov.u64 %a0, variable{n}; st.global.u64 [%out+{32 * n + 24}], %a0;"""


TYPE_LAYOUT = module(
    "type_layout",
    "cvt.u32.u64 %r0, %n; cvt.u16.u64 %h0, %n; mov.b32 %f0, %r0; mov.b64 %d0, %n;"
    + "".join(_measure(n, name) for n, name in enumerate(TYPE_BYTES)),
    "".join(
        f".shared .b8 odd{n};\n.shared .{name.replace('.', ' .')} variable{n};\n" for n, name in enumerate(TYPE_BYTES)
    ),
)


def _multiply_add(kind: str, register: str, at: int) -> str:
    """Takes three operands from slots of 8 bytes at %out+at, and stores the result in a fourth."""
    a, b, c, result = (f"%{register}{n}" for n in range(4))
    loads = "".join(f"ld.global.{kind} {operand}, [%out+{at + 8 * n}];\n" for n, operand in enumerate((a, b, c)))
    return f"{loads}fma.rn.{kind} {result}, {a}, {b}, {c}; st.global.{kind} [%out+{at + 24}], {result};\n"


FLOATING_POINT = module(
    "floating_point",
    "".join(_multiply_add("f32", "f", at) for at in (0, 32, 64))
    + "".join(_multiply_add("f64", "d", at) for at in (96, 128, 160)),
)


def using(instruction: str) -> str:
    capability, version, code = INSTRUCTIONS[instruction]
    body = f"cvt.u32.u64 %r0, %n; mov.b32 %f0, %r0; mov.u32 %r1, 0; {code} st.global.u32 [%out], %r1;"
    return module(instruction, body, capability=capability, version=version)
