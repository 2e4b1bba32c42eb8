"""The errors that a user can mend. Commands print these as one line, with no traceback."""

import sys


class DeadreckonError(Exception):
    """The base of every error that deadreckon raises on purpose."""


class InputError(DeadreckonError, ValueError):
    """A file, argument or setting is wrong. The message names it and the cause."""


class MissingDependencyError(DeadreckonError, ImportError):
    """An optional package or system library is absent. The message says what to install."""


def install_advice(extra: str) -> str:
    """The command that adds an extra. It names this Python, whose pip finds deadreckon already installed."""
    return f'{sys.executable} -m pip install "deadreckon[{extra}]"'
