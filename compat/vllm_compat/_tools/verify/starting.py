"""The command's side of the starter: start engines, hear from them within a time, and end them."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from multiprocessing import connection, reduction
from pathlib import Path

import psutil

from .records import Launch
from .starter import end_descendants

DIED = "The process that starts the engines has died."
_SECONDS_TO_END = 15
# Without the working folder on its path, where a checkout could hide the installed package.
_START = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    f"from {__package__}.starter import main; main(int(sys.argv[1]))"
)


@dataclass(frozen=True)
class Silence:
    """In the place of an answer."""

    cause: str


class Starter:
    def __init__(self, environment: Mapping[str, str], log: Path) -> None:
        self.log = log
        self._control, theirs = multiprocessing.Pipe()
        with log.open("ab") as output, theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environment,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def await_import(self, seconds: float) -> object:
        """None once vLLM is imported."""
        if not self._control.poll(seconds):
            return Silence(f"Importing vLLM took more than {seconds:g} seconds.")
        try:
            return self._control.recv()
        except EOFError:
            return Silence(f"Importing vLLM ended Python, with {_ending(self._process.wait())}.")

    @contextlib.contextmanager
    def engine(self, launch: Launch) -> Iterator["Line"]:
        """Afterwards, none of its processes is left. On an interrupt, `close` sees to that."""
        ours, theirs = multiprocessing.Pipe()
        with ours:
            with theirs:
                reduction.send_handle(self._control, theirs.fileno(), self._process.pid)
            ours.send(launch)
            try:
                yield Line(ours, self._control)
            except Exception:
                self._end_the_engine()
                raise
            self._end_the_engine()

    def _end_the_engine(self) -> None:
        self._control.send(None)
        while self._control.recv() is not None:  # an exit code may come first
            pass

    def close(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:  # as in a driver's code, which no signal handler leaves
            end_descendants(psutil.Process(self._process.pid))
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._control.close()


class Line:
    """To the process that holds one engine."""

    def __init__(self, pipe: connection.Connection, control: connection.Connection) -> None:
        self._pipe, self._control = pipe, control

    def ask(self, job: Callable[..., object]) -> None:
        """It is called there with the engine."""
        with contextlib.suppress(ConnectionError):  # `answer` tells how it ended
            self._pipe.send(job)

    def answer(self, started: float, seconds: float) -> object:
        left = max(started + seconds - time.monotonic(), 0)
        ready = connection.wait([self._pipe, self._control], left)
        if not ready:
            return Silence(f"It took more than {seconds:g} seconds.")
        if self._pipe in ready:
            with contextlib.suppress(EOFError, ConnectionError):
                return self._pipe.recv()
        return Silence(f"The engine's caller ended, with {_ending(self._control.recv())}.")


def _ending(code: int) -> str:
    return f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
