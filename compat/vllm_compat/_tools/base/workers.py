"""Share work among processes, which end whenever this one ends or any of them dies.

The standard pools won't do: their workers outlive a parent that is killed, and they wait for ever
on a worker that dies while it sends a result. Here each worker has a pipe of its own.
"""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from ..._core.errors import CompatError

Result = TypeVar("Result")
Task = tuple[Any, ...]


def usable_cores() -> int:
    """A container or `taskset` may give this process fewer than the machine has."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_workers(
    function: Callable[..., Result], tasks: Sequence[Task], count: int
) -> Generator[tuple[int, Result], None, None]:
    """Each task's position and result, as they arrive. Close the iterator to end the workers."""
    numbered = list(enumerate(tasks))
    workers: dict[Connection, multiprocessing.Process] = {}
    try:
        _hold_signals(True)  # or one could strike between starting a worker and noting it
        for number in range(count):
            reader, writer = multiprocessing.Pipe(duplex=False)
            arguments = (function, numbered[number::count], reader, writer)
            worker = multiprocessing.Process(target=_work, args=arguments, daemon=True)
            with writer:
                worker.start()
            workers[reader] = worker
        _hold_signals(False)
        yield from _results(workers)
    finally:
        for reader, worker in workers.items():
            worker.kill()
            worker.join()
            reader.close()
        _hold_signals(False)  # if a worker could not be started


def _hold_signals(hold: bool) -> None:
    if sys.platform != "win32":
        how = signal.SIG_BLOCK if hold else signal.SIG_UNBLOCK
        signal.pthread_sigmask(how, {signal.SIGINT, signal.SIGTERM})


def _results(workers: dict[Connection, multiprocessing.Process]) -> Iterator[Any]:
    running = list(workers)
    while running:
        ready = wait(running)
        for reader in [each for each in running if each in ready]:
            try:
                message = reader.recv()
            except (EOFError, OSError):
                _require_success(workers[reader])
                running.remove(reader)
                continue
            if isinstance(message, Exception):
                raise message
            yield message


def _require_success(worker: multiprocessing.Process) -> None:
    worker.join()
    if worker.exitcode != 0:
        raise CompatError(
            f"A process that read files ended early, with exit code {worker.exitcode}. "
            "The machine may be out of memory."
        )


def _work(
    function: Callable[..., object],
    tasks: list[tuple[int, Task]],
    reader: Connection,
    writer: Connection,
) -> None:
    reader.close()  # so that sending fails once the parent is gone
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it, and ends the workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _hold_signals(False)
    gc.disable()  # syntax trees have no cycles, and collecting them takes a third of the time
    try:
        for position, task in tasks:
            writer.send((position, function(*task)))
    except BrokenPipeError:
        return
    except Exception as error:
        writer.send(error)
