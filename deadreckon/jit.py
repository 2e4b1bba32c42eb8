"""The one way that hot loops are compiled."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math freedom except assuming away NaN and infinity, which real scans hold.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


class _CompilationNotice(event.Listener):
    """Explains the pause, once a process. Loading from the disk cache raises no such event."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("deadreckon."):
            self.given = True
            print("deadreckon: compiling for this machine, which takes some seconds on first use", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())


def kernel(function: Function) -> Function:
    """Compile with numba: serial and free of the GIL, so safe in threads and in forked workers."""
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # With no writable cache folder, each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)
