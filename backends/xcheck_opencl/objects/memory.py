"""Buffers, images, samplers and pipes."""

import ctypes
from functools import partial

import pyopencl as cl

from xcheck.plugin import Answer, Value
from xcheck_opencl.icd import API
from xcheck_opencl.objects import rows
from xcheck_opencl.objects.scene import Scene

_PAGE = 4096
_WIDTH, _HEIGHT = 16, 8
_MOST_FORMATS = 4096
# The kinds of image whose formats are listed, each with the version that brought it.
_FORMAT_LISTS = (
    ("read_only", "image2d", (1, 0)),
    ("write_only", "image2d", (1, 0)),
    ("read_write", "image2d", (1, 0)),
    ("kernel_read_and_write", "image2d", (2, 0)),
    ("read_only", "image3d", (1, 0)),
    ("write_only", "image3d", (1, 0)),
    ("read_only", "image1d", (1, 2)),
    ("read_only", "image1d_buffer", (1, 2)),
    ("read_only", "image1d_array", (1, 2)),
    ("read_only", "image2d_array", (1, 2)),
)


def ask_buffers(scene: Scene, context: cl.Context) -> cl.Buffer | None:
    create = scene.device.unless_busy()(lambda: cl.Buffer(context, cl.mem_flags.READ_WRITE, 2 * _PAGE))
    if buffer := scene.make(rows.BUFFER, "buffer", create):
        echoes: dict[str, Value] = {
            "CL_MEM_TYPE": "CL_MEM_OBJECT_BUFFER",
            "CL_MEM_FLAGS": ["CL_MEM_READ_WRITE"],
            "CL_MEM_SIZE": 2 * _PAGE,
            "CL_MEM_HOST_PTR": "null",
            "CL_MEM_MAP_COUNT": 0,
            "CL_MEM_REFERENCE_COUNT": True,
            "CL_MEM_CONTEXT": "context",
            "CL_MEM_ASSOCIATED_MEMOBJECT": "null",
            "CL_MEM_OFFSET": 0,
            "CL_MEM_USES_SVM_POINTER": False,
            "CL_MEM_PROPERTIES": [],
        }
        # Only a buffer that was made for it has a device address.
        scene.ask_all("mem", "buffer", echoes, but=["CL_MEM_DEVICE_ADDRESS_EXT"])
        _ask_sub_buffer(scene, buffer)
    return buffer


def _ask_sub_buffer(scene: Scene, buffer: cl.Buffer) -> None:
    origin = 0 if 8 * _PAGE % (scene.device.claim("MEM_BASE_ADDR_ALIGN") or 1) else _PAGE
    create = partial(buffer.get_sub_region, origin, 256, cl.mem_flags.READ_ONLY)
    if scene.make(rows.SUB_BUFFER, "sub_buffer", create, supported=scene.device.version >= (1, 1)):
        echoes = {
            "CL_MEM_TYPE": "CL_MEM_OBJECT_BUFFER",
            "CL_MEM_FLAGS": ["CL_MEM_READ_ONLY"],
            "CL_MEM_SIZE": 256,
            "CL_MEM_ASSOCIATED_MEMOBJECT": "buffer",
            "CL_MEM_OFFSET": origin,
        }
        scene.ask("mem", "sub_buffer", echoes)


def ask_image(scene: Scene, context: cl.Context) -> None:
    def create() -> cl.Image:
        layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)  # every profile has it
        # Below OpenCL 1.2, pyopencl makes no image without pixels and a pitch.
        flags, pixels = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, bytes(4 * _WIDTH * _HEIGHT)
        return cl.create_image(context, flags, layout, (_WIDTH, _HEIGHT), (4 * _WIDTH,), pixels)

    if scene.make(rows.IMAGE, "image", create, supported=scene.device.claim("IMAGE_SUPPORT")):
        flags = ["CL_MEM_READ_ONLY", "CL_MEM_COPY_HOST_PTR"]
        scene.ask("mem", "image", {"CL_MEM_TYPE": "CL_MEM_OBJECT_IMAGE2D", "CL_MEM_FLAGS": flags})
        zeros = ("SLICE_PITCH", "DEPTH", "ARRAY_SIZE", "NUM_MIP_LEVELS", "NUM_SAMPLES")
        echoes = {
            "CL_IMAGE_FORMAT": {"order": "CL_RGBA", "type": "CL_UNORM_INT8"},
            "CL_IMAGE_ELEMENT_SIZE": 4,
            "CL_IMAGE_WIDTH": _WIDTH,
            "CL_IMAGE_HEIGHT": _HEIGHT,
            "CL_IMAGE_BUFFER": "null",
        }
        scene.ask_all("image", "image", echoes | {f"CL_IMAGE_{name}": 0 for name in zeros})


def ask_image_formats(scene: Scene) -> None:
    for access, kind, since in _FORMAT_LISTS:
        if scene.device.claim("IMAGE_SUPPORT") and scene.device.version >= since:
            flags, number = getattr(cl.mem_flags, access.upper()), getattr(cl.mem_object_type, kind.upper())
            scene.target.observe(rows.IMAGE_FORMATS, partial(_formats, scene, flags, number), on=f"{access}_{kind}")


def _formats(scene: Scene, flags: int, kind: int) -> Answer:
    context, layout = scene.address("context"), rows.IMAGE_FORMATS.type
    listing = partial(scene.device.calls.function(rows.IMAGE_FORMATS.name, context), context, flags, kind)
    count = ctypes.c_uint()
    if code := listing(0, None, ctypes.byref(count)):
        return API.refusal(code)
    entries = min(count.value, _MOST_FORMATS)
    formats = ctypes.create_string_buffer(entries * layout.stride)
    if entries and (code := listing(entries, formats, None)):
        return API.refusal(code, "read")
    return Answer(value=sorted(set(layout.decode(formats.raw, {}))))


def ask_sampler(scene: Scene, context: cl.Context) -> None:
    def create() -> cl.Sampler:
        return cl.Sampler(context, True, cl.addressing_mode.REPEAT, cl.filter_mode.LINEAR)  # none is the default

    if scene.make(rows.SAMPLER, "sampler", create, supported=scene.device.claim("IMAGE_SUPPORT")):
        echoes = {
            "CL_SAMPLER_REFERENCE_COUNT": True,
            "CL_SAMPLER_CONTEXT": "context",
            "CL_SAMPLER_NORMALIZED_COORDS": True,
            "CL_SAMPLER_ADDRESSING_MODE": "CL_ADDRESS_REPEAT",
            "CL_SAMPLER_FILTER_MODE": "CL_FILTER_LINEAR",
            "CL_SAMPLER_PROPERTIES": [
                *(cl.sampler_info.NORMALIZED_COORDS, 1),
                *(cl.sampler_info.ADDRESSING_MODE, cl.addressing_mode.REPEAT),
                *(cl.sampler_info.FILTER_MODE, cl.filter_mode.LINEAR, 0),
            ],
        }
        scene.ask_all("sampler", "sampler", echoes)


def ask_pipe(scene: Scene, context: cl.Context) -> None:
    device = scene.device
    supported = device.claim("PIPE_SUPPORT") if device.version >= (3, 0) else device.version >= (2, 0)
    if scene.make(rows.PIPE, "pipe", lambda: cl.Pipe(context, cl.mem_flags.READ_WRITE, 4, 16, ()), supported=supported):
        scene.ask("mem", "pipe", {"CL_MEM_TYPE": "CL_MEM_OBJECT_PIPE"})
        scene.ask_all("pipe", "pipe", {"CL_PIPE_PACKET_SIZE": 4, "CL_PIPE_MAX_PACKETS": 16})
