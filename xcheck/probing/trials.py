"""What the trials of every backend have in common."""

import math
from collections.abc import Callable

from xcheck.probing.session import DriverError


def most_that_works(claim: int, works: Callable[[int], bool], *, step: int = 1, ceiling: int) -> int:
    """The claim if it holds, else the largest multiple of `step` that does. Nothing above `ceiling` is tried."""

    def holds(amount: int) -> bool:
        try:
            return works(amount)
        except DriverError:
            return False

    if claim <= ceiling and holds(claim):
        return claim
    low, high = 0, min(claim - 1, ceiling) // step
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if holds(middle * step) else (low, middle - 1)
    return low * step


def telling_sums(digits: int, least_exponent: int, most_exponent: int) -> dict[str, tuple[float, ...]]:
    """Operands a, b and c, and what a * b + c is under IEEE 754 with one rounding."""
    ulp = 2.0 ** (1 - digits)
    return {
        "denormals": (2.0**least_exponent, 0.5, 0.0, 2.0 ** (least_exponent - 1)),
        "infinities": (2.0**most_exponent, 4.0, 0.0, math.inf),
        # Scaled, so that the result is no denormal even in half precision.
        "fused multiply-add": (1024 * (1 + ulp), 1 - ulp, -1024.0, -1024 * ulp * ulp),
    }
