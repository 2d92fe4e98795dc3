"""The context, its queues, and their events."""

from typing import Any

import pyopencl as cl

from xcheck.plugin import Value
from xcheck_opencl.objects import rows
from xcheck_opencl.objects.scene import Scene

_OUT_OF_ORDER, _PROFILING = "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE", "CL_QUEUE_PROFILING_ENABLE"
_ON_DEVICE = [_OUT_OF_ORDER, "CL_QUEUE_ON_DEVICE", "CL_QUEUE_ON_DEVICE_DEFAULT"]
_OWNERS = {"CL_QUEUE_CONTEXT": "context", "CL_QUEUE_DEVICE": "device", "CL_QUEUE_REFERENCE_COUNT": True}


def make_queue(scene: Scene, context: cl.Context, on: str, flags: list[str], supported: object = True) -> Any:
    create = scene.device.unless_busy()(lambda: cl.CommandQueue(context, scene.device.native, _bits(flags)))
    return scene.make(rows.QUEUE, on, create, supported=supported)


def ask_context(scene: Scene) -> None:
    echoes = {"CL_CONTEXT_REFERENCE_COUNT": True, "CL_CONTEXT_DEVICES": ["device"], "CL_CONTEXT_NUM_DEVICES": 1}
    scene.ask_all("context", "context", echoes)


def ask_queues(scene: Scene, context: cl.Context) -> cl.CommandQueue | None:
    """Returns the queue that profiles."""
    echoes: dict[str, Value] = _OWNERS | {"CL_QUEUE_PROPERTIES": [], "CL_QUEUE_DEVICE_DEFAULT": "null"}
    # Only a queue on the device has a size, and only one with properties has a list of them.
    scene.ask_all("queue", "queue", echoes, but=["CL_QUEUE_SIZE", "CL_QUEUE_PROPERTIES_ARRAY"])

    offered = scene.device.claim("QUEUE_ON_HOST_PROPERTIES") or ()
    if make_queue(scene, context, "out_of_order_queue", [_OUT_OF_ORDER], _OUT_OF_ORDER in offered):
        scene.ask("queue", "out_of_order_queue", {"CL_QUEUE_PROPERTIES": [_OUT_OF_ORDER]})
    profiling: cl.CommandQueue | None = make_queue(
        scene, context, "profiling_queue", [_PROFILING], _PROFILING in offered
    )
    if profiling:
        listed = [cl.queue_properties.PROPERTIES, _bits([_PROFILING]), 0]
        scene.ask(
            "queue", "profiling_queue", {"CL_QUEUE_PROPERTIES": [_PROFILING], "CL_QUEUE_PROPERTIES_ARRAY": listed}
        )
    _ask_device_queue(scene, context)
    return profiling


def _ask_device_queue(scene: Scene, context: cl.Context) -> None:
    device = scene.device
    size = device.claim("QUEUE_ON_DEVICE_PREFERRED_SIZE")
    properties: Any = [cl.queue_properties.PROPERTIES, _bits(_ON_DEVICE)]
    if scene.make(
        rows.DEVICE_QUEUE,
        "device_queue",
        lambda: cl.CommandQueue(context, device.native, properties),
        supported=device.version >= (2, 0) and device.claim("QUEUE_ON_DEVICE_PROPERTIES") and size,
    ):
        echoes = {"CL_QUEUE_PROPERTIES": _ON_DEVICE, "CL_QUEUE_SIZE": size, "CL_QUEUE_DEVICE_DEFAULT": "device_queue"}
        scene.ask("queue", "device_queue", _OWNERS | echoes)


def ask_event(scene: Scene, queue: cl.CommandQueue, buffer: cl.Buffer) -> None:
    @scene.device.unless_busy()
    def write() -> cl.Event:
        event = cl.enqueue_copy(queue, buffer, bytes(4))
        queue.finish()
        return event

    if scene.make(rows.EVENT, "event", write):
        echoes = {
            "CL_EVENT_COMMAND_QUEUE": scene.target.handles[queue.int_ptr],
            "CL_EVENT_COMMAND_TYPE": "CL_COMMAND_WRITE_BUFFER",
            "CL_EVENT_REFERENCE_COUNT": True,
            "CL_EVENT_COMMAND_EXECUTION_STATUS": "CL_COMPLETE",
            "CL_EVENT_CONTEXT": "context",
        }
        scene.ask_all("event", "event", echoes)
        if echoes["CL_EVENT_COMMAND_QUEUE"] == "profiling_queue":
            scene.ask_all("profiling", "event", {})


def ask_user_event(scene: Scene, context: cl.Context) -> None:
    def create() -> cl.UserEvent:
        event = cl.UserEvent(context)
        event.set_status(cl.command_execution_status.COMPLETE)  # releasing an unfinished one is undefined
        return event

    if scene.make(rows.USER_EVENT, "user_event", create, supported=scene.device.version >= (1, 1)):
        scene.ask("event", "user_event", {"CL_EVENT_COMMAND_QUEUE": "null", "CL_EVENT_COMMAND_TYPE": "CL_COMMAND_USER"})


def _bits(flags: list[str]) -> Any:
    return sum(getattr(cl.command_queue_properties, flag.removeprefix("CL_QUEUE_")) for flag in flags)
