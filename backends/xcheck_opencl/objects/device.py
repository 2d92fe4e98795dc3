"""One device as pyopencl sees it: what it claims, how to get a context and a program, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyopencl as cl
from pyopencl._cl import _Program as Program

from xcheck.plugin import Busy, DriverError, Target, Value, host_memory_available
from xcheck_opencl.claims import Release, release
from xcheck_opencl.icd import PlatformCalls
from xcheck_opencl.objects.binding import ROOM_FOR_OBJECTS
from xcheck_opencl.objects.logs import scrubbed
from xcheck_opencl.tables import error_name

OUT_OF_MEMORY = ("CL_MEM_OBJECT_ALLOCATION_FAILURE", "CL_OUT_OF_RESOURCES", "CL_OUT_OF_HOST_MEMORY")
# In exclusive mode NVIDIA's driver calls the device invalid. -9999 is its code for what OpenCL has no name for.
_TAKEN = ("CL_DEVICE_NOT_AVAILABLE", "CL_INVALID_DEVICE", "-9999")


class Device:
    def __init__(self, target: Target, calls: PlatformCalls, handle: int) -> None:
        self.target, self.calls, self.handle = target, calls, handle
        self.native = cl.Device.from_int_ptr(handle, retain=False)
        self.version: Release = release(self.claim("VERSION") or "")[:2]
        self.extensions: list[str] = self.claim("EXTENSIONS") or []
        self.is_cpu = "CL_DEVICE_TYPE_CPU" in (self.claim("TYPE") or ())

    def claim(self, name: str) -> Value:
        """The device's answer to CL_DEVICE_name."""
        return self.target.value(f"CL_DEVICE_{name}")

    def context(self) -> cl.Context:
        with self.unless_busy(*_TAKEN):
            return cl.Context([self.native])

    @contextmanager
    def unless_busy(self, *taken: str) -> Iterator[None]:
        """For calls that need next to nothing: if that is refused, others have the device or its memory."""
        try:
            with driver_errors():
                yield
        except DriverError as error:
            code = error.answer.code
            if not self.is_cpu and code in (*taken, *OUT_OF_MEMORY):
                raise Busy(
                    f"it gives {code}, as a GPU does that another process holds in exclusive mode or has filled. "
                    "Run again when it is idle, or use --depth device"
                ) from None
            if code in OUT_OF_MEMORY and host_memory_available() < ROOM_FOR_OBJECTS:
                raise Busy(f"it gives {code}, and this job has no memory left. Give it more") from None
            raise

    def build(self, context: cl.Context, source: str, options: str = "") -> Program:
        # pyopencl's public class would add its own folder and PYOPENCL_BUILD_OPTIONS to the options.
        with driver_errors():
            program = Program(context, source)
        try:
            program._build(options.encode(), [self.native])
        except cl.Error as error:
            raise DriverError(error_name(error.code), self._log(program)) from None
        return program

    def _log(self, program: Program) -> str | None:
        try:
            return scrubbed(str(program.get_build_info(self.native, cl.program_build_info.LOG))) or None
        except (cl.Error, UnicodeError):
            return None


@contextmanager
def driver_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise DriverError(error_name(error.code)) from None
