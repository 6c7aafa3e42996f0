"""A process that imports vLLM once, and forks for each engine. It ends whatever those leave.

The command sends a pipe for each engine, and then a word when it is done with that engine.
"""

import contextlib
import ctypes
import importlib
import io
import os
import signal
import sys
from collections.abc import Collection
from multiprocessing import reduction
from multiprocessing.connection import Connection
from typing import NoReturn

import psutil

from .records import Launch, Raised
from .shortcut import inspect_models_in_a_fork
from .tracebacks import formatted

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SECONDS_TO_TIDY = 3


def main(descriptor: int) -> NoReturn:
    control = Connection(descriptor)
    signal.signal(signal.SIGTERM, _leave)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whole lines, since processes share the log
            stream.reconfigure(line_buffering=True, write_through=False)
    if sys.platform == "linux":
        # Hear of the command's death, and inherit the processes that leave their parent.
        prctl = ctypes.CDLL(None).prctl
        prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)
        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        importlib.import_module(f"{__package__}.engine")
        control.send(None)
        with contextlib.suppress(EOFError, ConnectionError):
            while True:
                _fork_an_engine(control)
    except Exception as error:
        control.send(Raised(formatted(error)))
    finally:
        _leave()


def _leave(*_: object) -> NoReturn:
    """Also SIGTERM's handler, which may strike as we leave and so must finish the job itself."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    end_descendants(psutil.Process())
    os._exit(0)  # a plugin's thread mustn't keep us


def _fork_an_engine(control: Connection) -> None:
    pipe = Connection(reduction.recv_handle(control))
    earlier = psutil.Process().children(recursive=True)
    child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            control.close()
            _run_an_engine(pipe)
        finally:
            os._exit(1)
    pipe.close()
    while not control.poll(0.1):
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            control.send(os.waitstatus_to_exitcode(status))
            break
    control.recv()
    end_descendants(psutil.Process(), spared=earlier)
    control.send(None)


def _run_an_engine(pipe: Connection) -> None:
    from .engine import Engine
    from .server import HOST, Server, free_port

    launch: Launch = pipe.recv()
    inspect_models_in_a_fork()
    with launch.log.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    # For a backend that joins its ranks by torch's `env://`.
    os.environ.update(launch.environment, MASTER_ADDR=HOST, MASTER_PORT=str(free_port()))
    engine: Server | Engine | Launch = launch
    try:
        if launch.has_engine:
            engine = Server(launch) if launch.is_server else Engine(launch)
        pipe.send(engine.traits if isinstance(engine, Engine) else None)
        while True:
            job = pipe.recv()
            pipe.send(job(engine))
    except BaseException as error:
        pipe.send(engine.raised(error) if isinstance(engine, Engine) else Raised(formatted(error)))


def end_descendants(root: psutil.Process, spared: Collection[psutil.Process] = ()) -> None:
    """Python's resource tracker goes last, since it frees the others' shared memory."""
    for spares_trackers in (True, False, False):
        processes = [each for each in root.children(recursive=True) if each not in spared]
        for process in processes:
            with contextlib.suppress(psutil.Error):
                if not (spares_trackers and "resource_tracker" in " ".join(process.cmdline())):
                    process.kill()
        psutil.wait_procs(processes, _SECONDS_TO_TIDY)
