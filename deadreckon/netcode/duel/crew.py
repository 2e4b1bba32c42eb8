"""Jobs in processes of their own, none of which, and none of whose engines, outlives the command.

Each process leads its own session, so the terminal's Ctrl-C reaches only the command, which can then end the duel in
good order. A job stops when its pipe becomes readable, as it also does if the command is killed outright.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from deadreckon.errors import DeadreckonError

Job = Callable[[Connection], None]
_WIND_DOWN_S = 10
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}


class Worker:
    def __init__(self, name: str, job: Job, descriptors: Sequence[int] = ()) -> None:
        self.name = name
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, name, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | _ENVIRONMENT,
                pass_fds=[theirs.fileno(), *descriptors],
                start_new_session=True,
            )
        self._pipe.send(job)

    def fileno(self) -> int:
        return self._pipe.fileno()

    def receive(self) -> Any:
        """What the job sent; None once it has finished, or a `DeadreckonError` if it failed."""
        try:
            return self._pipe.recv()
        except (EOFError, OSError):
            return DeadreckonError(f"the {self.name}'s process ended unexpectedly")

    def ask_to_stop(self) -> None:
        with suppress(OSError):
            self._pipe.send(None)

    def close(self) -> None:
        self._pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_WIND_DOWN_S)
        with suppress(ProcessLookupError):  # What is left in its group is the engine of a job that crashed.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def _work(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)  # An engine must not hold the pipe open.
    with Connection(descriptor) as pipe, suppress(EOFError, ConnectionError):
        try:
            pipe.recv()(pipe)
        except DeadreckonError as error:
            pipe.send(error)
        else:
            pipe.send(None)


if __name__ == "__main__":
    _work(int(sys.argv[2]))
