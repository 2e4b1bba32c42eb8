"""The one way that hot loops are compiled."""

import inspect
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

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
    function.__qualname__ += f"_{_imports_checksum(function):x}"  # The name of its file in the disk cache.
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # With no writable cache folder, each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)


def _imports_checksum(function: Callable[..., Any]) -> int:
    """Imported kernels and constants are compiled in, yet numba notices changes in a kernel's own file only."""
    parts: list[object] = []
    for value in function.__globals__.values():
        if isinstance(value, Number):
            parts.append(value)
        elif is_jitted(value) and value.__module__ != function.__module__:
            parts += [value.py_func.__qualname__, zlib.crc32(Path(inspect.getfile(value.py_func)).read_bytes())]
    return zlib.crc32(repr(parts).encode())
