"""The errors that a user can mend. Commands print these as one line, with no traceback."""


class DeadreckonError(Exception):
    """The base of every error that deadreckon raises on purpose."""


class InputError(DeadreckonError, ValueError):
    """A file, argument or setting is wrong. The message names it and the cause."""


class MissingDependencyError(DeadreckonError, ImportError):
    """An optional package or system library is absent. The message says what to install."""
