"""Checking the numbers in settings."""

import math
from numbers import Integral, Real
from typing import Any

from deadreckon.errors import InputError


def check_number(name: str, value: Any, low: float = 0, high: float = math.inf, *, whole: bool = False) -> None:
    """Refuse anything but a finite number from `low` to `high`."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {'whole ' if whole else ''}number {span}, not {value!r}")
