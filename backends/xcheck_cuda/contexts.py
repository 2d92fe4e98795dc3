"""Contexts from pycuda, and its exceptions as answers."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import pycuda.driver as pycuda

from xcheck.plugin import Busy, DriverError, NotAsked, Target
from xcheck_cuda.catalog import COMPUTE_MODE
from xcheck_cuda.enums import RESULTS
from xcheck_cuda.object_rows import MAKE_CONTEXT

_Result = TypeVar("_Result")

OUT_OF_MEMORY = "CUDA_ERROR_OUT_OF_MEMORY"
_IN_USE = ("CUDA_ERROR_DEVICE_UNAVAILABLE", "CUDA_ERROR_CONTEXT_ALREADY_IN_USE", "CUDA_ERROR_MPS_MAX_CLIENTS_REACHED")
_ADVICE = "Check when it is free, or use --depth device"


class Gpu:
    """One device, for the work that needs a context."""

    def __init__(self, cuda: ctypes.CDLL, ordinal: int, target: Target) -> None:
        self.cuda, self.ordinal, self.target = cuda, ordinal, target

    def call(self, function: Callable[..., _Result], *arguments: object, **options: object) -> _Result:
        """Calls pycuda, and raises DriverError for the driver's errors."""
        try:
            return function(*arguments, **options)
        except pycuda.Error as error:
            # pycuda keeps the driver's words for an error, but not its number.
            words, _, log = str(error).partition(" failed: ")[2].partition(" - ")
            raise DriverError(self._result_with(words.strip()) or str(error), log.strip() or None) from error

    def allocate(self, function: Callable[..., _Result], *arguments: object, **options: object) -> _Result:
        """A small allocation, which fails only if others have filled the device."""
        try:
            return self.call(function, *arguments, **options)
        except DriverError as error:
            if error.answer.code == OUT_OF_MEMORY:
                raise NotAsked(f"others use the GPU's memory. {_ADVICE}") from error
            raise

    @contextmanager
    def context(self) -> Iterator[Any]:
        """A current context, or None if the driver is at fault. Raises Busy if others are."""
        context = self.target.make(MAKE_CONTEXT, self._make_context, on="context")
        try:
            yield context
        finally:
            if context is not None:
                with suppress(pycuda.Error):  # a kernel's fault spoils its context, and is already recorded
                    context.detach()

    def _make_context(self) -> Any:
        mode = self.target.value(COMPUTE_MODE)
        try:
            self.call(pycuda.init)
            device = self.call(pycuda.Device, self.ordinal)
            return self.call(device.make_context)
        except DriverError as error:
            code = error.answer.code
            if mode == "CU_COMPUTEMODE_PROHIBITED":
                raise Busy("a GPU's compute mode prohibits contexts. Use --depth device") from error
            if code in _IN_USE or (code == "CUDA_ERROR_INVALID_DEVICE" and mode != "CU_COMPUTEMODE_DEFAULT"):
                raise Busy(f"a GPU is busy in exclusive mode ({code}). {_ADVICE}") from error
            if code == OUT_OF_MEMORY:
                raise Busy(f"a GPU has no memory left for a context ({code}). {_ADVICE}") from error
            raise

    def _result_with(self, words: str) -> str | None:
        text = ctypes.c_char_p()
        for code, name in RESULTS.items():
            if not self.cuda.cuGetErrorString(code, ctypes.byref(text)) and text.value == words.encode():
                return name
        return None
