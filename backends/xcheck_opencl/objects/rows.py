"""The calls that make objects, and the queries that the generated table lacks."""

import struct

from xcheck.plugin import Array, Custom, Row, Worse
from xcheck_opencl.values import declared


def _make(name: str, scope: str, *follows: str) -> Row:
    meaning = f"Makes the {scope} object that is then asked."
    return Row(name, scope=scope, kind="make", follows=follows, meaning=meaning, source=_source(name))


def _source(function: str) -> str:
    return f"OpenCL API specification, {function}"


CONTEXT = _make("clCreateContext", "context")
QUEUE = _make("clCreateCommandQueue", "queue", "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES")
DEVICE_QUEUE = _make(
    "clCreateCommandQueueWithProperties",
    "queue",
    "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES",
    "CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES",
    "CL_DEVICE_VERSION",
)
BUFFER = _make("clCreateBuffer", "mem")
SUB_BUFFER = _make("clCreateSubBuffer", "mem", "CL_DEVICE_VERSION")
IMAGE = _make("clCreateImage", "image", "CL_DEVICE_IMAGE_SUPPORT")
SAMPLER = _make("clCreateSampler", "sampler", "CL_DEVICE_IMAGE_SUPPORT")
PIPE = _make("clCreatePipe", "pipe", "CL_DEVICE_PIPE_SUPPORT", "CL_DEVICE_MAX_PIPE_ARGS", "CL_DEVICE_VERSION")
PROGRAM = _make("clBuildProgram", "program", "CL_DEVICE_COMPILER_AVAILABLE")
KERNEL = _make("clCreateKernel", "kernel")
EVENT = _make("clEnqueueWriteBuffer", "event")
USER_EVENT = _make("clCreateUserEvent", "event", "CL_DEVICE_VERSION")
RELEASE = Row(
    "clReleaseContext",
    scope="context",
    kind="make",
    meaning="Releases each object that was made, and then the context.",
    source=_source("clReleaseContext"),
)


def _format_name(raw: bytes) -> str:
    order, kind = struct.unpack("4s4s", raw)
    return f"{declared('cl_channel_order').decode(order, {})}/{declared('cl_channel_type').decode(kind, {})}"


IMAGE_FORMATS = Row(
    "clGetSupportedImageFormats",
    type=Array(Custom("cl_image_format", 8, _format_name), unordered=True),
    scope="image_formats",
    worse=Worse.MISSING,
    # A format that goes is usually gone from every list.
    follows=("CL_DEVICE_IMAGE_SUPPORT", "read_only_image2d:clGetSupportedImageFormats"),
    meaning="The channel orders and types that one kind of image can have.",
    source=_source("clGetSupportedImageFormats"),
)

OBJECT_ROWS = (
    *(CONTEXT, QUEUE, DEVICE_QUEUE, BUFFER, SUB_BUFFER, IMAGE, SAMPLER, PIPE, PROGRAM, KERNEL, EVENT, USER_EVENT),
    *(RELEASE, IMAGE_FORMATS),
)
