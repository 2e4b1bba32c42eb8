"""The one way that hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math freedom except assuming away NaN and infinity, which real scans hold.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile with numba: serial and free of the GIL, so safe in threads and in forked workers."""
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # With no writable cache folder, each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)
