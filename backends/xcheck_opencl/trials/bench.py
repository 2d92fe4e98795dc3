"""A context in which trials build and run their kernels."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyopencl as cl

from xcheck.plugin import Busy, NotAsked, Value
from xcheck_opencl.claims import release
from xcheck_opencl.objects.device import Device, driver_errors
from xcheck_opencl.trials.promises import LANGUAGES
from xcheck_opencl.trials.rows import compile_trial

Argument: TypeAlias = int | cl.Buffer | cl.LocalMemory

BUILT = "CL_SUCCESS"


def set_argument(kernel: cl.Kernel, index: int, argument: Argument) -> None:
    value: Any = np.uint32(argument) if isinstance(argument, int) else argument  # its stubs forget LocalMemory
    kernel.set_arg(index, value)


class Bench:
    """Every kernel is named `trial`, and its first parameter is the memory that it reports in."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._context: cl.Context | None = None
        self._queue: cl.CommandQueue | None = None

    @property
    def context(self) -> cl.Context:
        self._context = self._context or self.device.context()
        return self._context

    @property
    def queue(self) -> cl.CommandQueue:
        with self.device.unless_busy():
            self._queue = self._queue or cl.CommandQueue(self.context, self.device.native)
        return self._queue

    def release(self) -> None:
        self._queue = self._context = None

    def result(self, trial: str) -> Value:
        return self.device.target.value(f"trial:{trial}")

    def builds(self, name: str) -> bool:
        """Whether the device lists this extension or feature, and has kept that promise."""
        return bool(self.result(compile_trial(name)) == BUILT)

    @cached_property
    def languages(self) -> list[str]:
        """The values of -cl-std that the device claims, oldest first."""
        if self.device.version >= (3, 0):
            listed = [release(name)[:2] for name in self.device.claim("OPENCL_C_ALL_VERSIONS") or ()]
            return [name for name, version in LANGUAGES.items() if version in listed]
        newest = release(self.device.claim("OPENCL_C_VERSION") or "")[:2]
        return [name for name, version in LANGUAGES.items() if version <= newest]

    @property
    def newest_language(self) -> str | None:
        return self.languages[-1] if self.languages else None

    def kernel(self, source: str, language: str | None = None) -> cl.Kernel:
        self.device.target.session.still_working()
        with driver_errors():
            program = self.device.build(self.context, source, f"-cl-std={language}" if language else "")
            return cl.Kernel(program, "trial")

    def run(
        self,
        kernel: cl.Kernel,
        data: bytes,
        *arguments: Argument,
        group: tuple[int, ...] = (1,),
        items: int | None = None,
    ) -> bytes:
        """Runs one work-group, or that many `items`, on a copy of `data`. Returns what became of it."""
        self.device.target.session.still_working()
        queue, result = self.queue, bytearray(len(data))
        try:
            with self.device.unless_busy():
                out = cl.Buffer(self.context, cl.mem_flags.READ_WRITE, len(data))
                cl.enqueue_copy(queue, out, data)
        except Busy as busy:
            raise NotAsked(str(busy)) from None
        with driver_errors():
            for index, argument in enumerate((out, *arguments)):
                set_argument(kernel, index, argument)
            cl.enqueue_nd_range_kernel(queue, kernel, (items,) if items else group, None if items else group)
            cl.enqueue_copy(queue, result, out)
        return bytes(result)

    def words(self, kernel: cl.Kernel, count: int, *arguments: Argument, group: tuple[int, ...] = (1,)) -> list[int]:
        """Runs one work-group on that many zeroed uints."""
        return memoryview(self.run(kernel, bytes(4 * count), *arguments, group=group)).cast("I").tolist()
