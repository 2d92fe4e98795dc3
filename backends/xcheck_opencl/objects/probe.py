"""Makes and asks every object of one device, within one context."""

import pyopencl as cl

from xcheck.plugin import Busy, DriverError, StartFailure
from xcheck_opencl.objects import memory, programs, queues, rows
from xcheck_opencl.objects.device import Device
from xcheck_opencl.objects.scene import Scene

_CONTEXT, _RELEASED = f"context:{rows.CONTEXT.name}", f"context:{rows.RELEASE.name}"
# A driver that lacks one of these of OpenCL 1.0 is a stub, made to answer queries.
_BASICS = ("clReleaseContext", "clGetContextInfo", "clGetCommandQueueInfo", "clGetMemObjectInfo", "clGetProgramInfo")

_never_released: list[object] = []


def probe_objects(device: Device) -> None:
    target = device.target
    if device.claim("AVAILABLE") is False:
        target.skip("objects", "the device says that it is not available")
    elif _RELEASED not in target.answers:  # or an earlier worker has finished this device
        target.session.with_context(target, lambda: _work(device))
    if (made := target.answers.get(_CONTEXT)) and made.status == "unsupported":
        target.skip("objects", f"its driver answers queries but makes no objects ({made.detail})")


def _work(device: Device) -> None:
    scene, busy = Scene(device), None
    _never_released.append(scene)  # if releasing ended an earlier worker
    try:
        _make_and_ask(scene)
    except Busy as error:
        busy = str(error)  # the exception's frames hold objects
    except StartFailure as missing:
        device.target.skip("objects", f"{missing}. Report it to the driver's vendor", blocked=True)
    if busy:
        scene.release()
        raise Busy(busy)
    if device.target.answers[_CONTEXT].status == "answered":
        device.target.make(rows.RELEASE, scene.release, on="context")


def _make_and_ask(scene: Scene) -> None:
    context = scene.make(rows.CONTEXT, "context", lambda: _context(scene.device))
    # Without a queue, no program gets anywhere: that is the one finding.
    if not context or not (queue := queues.make_queue(scene, context, "queue", [])):
        return
    queues.ask_context(scene)
    profiling_queue = queues.ask_queues(scene, context)
    if buffer := memory.ask_buffers(scene, context):
        queues.ask_event(scene, profiling_queue or queue, buffer)
    queues.ask_user_event(scene, context)
    memory.ask_image_formats(scene)
    memory.ask_image(scene, context)
    memory.ask_sampler(scene, context)
    memory.ask_pipe(scene, context)
    programs.ask_program(scene, context)
    scene.try_bad_arguments()


def _context(device: Device) -> cl.Context:
    if not device.calls.is_icd:
        raise DriverError(None, "it is no installable client driver", unsupported=True)
    _require(device, rows.CONTEXT.name)
    try:
        _never_released.append(device.context())
    except DriverError as error:
        if error.answer.code != "CL_INVALID_OPERATION":
            raise
        raise DriverError(error.answer.code, "clCreateContext is not implemented", unsupported=True) from None
    _require(device, *_BASICS)
    context = _never_released.pop()
    assert isinstance(context, cl.Context)
    return context


def _require(device: Device, *functions: str) -> None:
    if missing := next((name for name in functions if not device.calls.has(name, device.handle)), None):
        raise DriverError(None, f"it has no {missing}", unsupported=True)
