"""The processes that read a source tree end with the command, however it ends."""

import gc
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection

import pytest
from loopback import fails_with

from made_up import files_of
from vllm_compat._core.errors import CompatError
from vllm_compat._tools.base import workers
from vllm_compat._tools.cli.main import run
from vllm_compat._tools.index.fetch import files, shares

MODULES = {f"m{number}.py": f"def f{number}(): ..." for number in range(130)}
# The real command, with two workers that each tell their id and then read slowly.
SLOW_COMMAND = """
import multiprocessing, os, signal, time
from vllm_compat._tools.base import workers
from vllm_compat._tools.cli.main import run
from vllm_compat._tools.index.fetch import shares

told, packed_share = [], shares.packed_share

def read_slowly(path, source):
    if not told:
        told.append(os.write(1, b"%d\\n" % os.getpid()))
    time.sleep(0.2 if os.getenv("KEEPS_SENDING") else 600)
    return packed_share(path, source)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
multiprocessing.set_start_method("fork")
shares.packed_share, workers.usable_cores = read_slowly, lambda: 2
run()
"""


@pytest.fixture
def tree(home):
    (home / "vllm").mkdir()
    for path, source in files_of(MODULES).items():
        (home / path).write_bytes(source)
    return home


def test_workers_give_the_tables_that_one_process_gives(monkeypatch, cache):
    shared = files.extract(files_of(MODULES))
    shutil.rmtree(cache.parent)
    monkeypatch.setattr(shares, "_FILES_PER_WORKER", 1000)
    assert list(shared.items()) == list(files.extract(files_of(MODULES)).items())
    assert not multiprocessing.active_children()


def test_a_workers_error_is_the_commands(command, small_package_data, tree):
    (tree / "vllm/m1.py").write_text("def (")
    fails_with(command("history", "f", "--vllm-source", tree), "Can't parse vllm/m1.py")
    assert not multiprocessing.active_children()


def test_a_worker_that_exits_is_an_error():
    with pytest.raises(CompatError, match="ended early, with exit code 3"):
        list(workers.in_workers(os._exit, [(3,)], 1))


@pytest.mark.parametrize(
    ("victim", "sent", "status", "line"),
    [
        ("command", signal.SIGTERM, 143, "vllm-compat: Stopped by SIGTERM."),
        ("group", signal.SIGTERM, 143, "vllm-compat: Stopped by SIGTERM."),
        ("group", signal.SIGINT, 130, None),
        ("worker", signal.SIGKILL, 2, "ended early, with exit code -9"),
        ("command", signal.SIGKILL, -9, None),
    ],
)
def test_a_signal_ends_every_process(tree, monkeypatch, victim, sent, status, line):
    if status == -9:
        monkeypatch.setenv("KEEPS_SENDING", "1")
    arguments = [sys.executable, "-c", SLOW_COMMAND, "history", "f", "--vllm-source", tree]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    monkeypatch.chdir(tree / "vllm")  # from above it, the tree would also seem to be installed
    with subprocess.Popen(arguments, start_new_session=True, **pipes) as process:
        try:
            ids = [int(process.stdout.readline()) for _ in range(2)]
            os.kill({"command": process.pid, "group": -process.pid, "worker": ids[0]}[victim], sent)
            # The workers share the pipes, which therefore end only when all of them have.
            _, err = process.communicate(timeout=10)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    lines = [each for each in err.splitlines() if not each.endswith("files...")]
    assert process.returncode == status
    assert [line in each for each in lines] == ([True] if line else [])


@pytest.fixture
def own_process_settings():
    """Undo what a worker or the command sets for its whole process."""
    handlers = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
    gc.enable()
    gc.unfreeze()


def test_a_worker_stops_at_an_error_or_when_nobody_listens(own_process_settings):
    reader, writer = multiprocessing.Pipe(duplex=False)
    with writer, Connection(os.dup(reader.fileno())) as parent:
        workers._work(int, [(0, ("7",)), (1, ("x",)), (2, ("8",))], reader, writer)
        assert (parent.recv(), type(parent.recv()), parent.poll()) == ((0, 7), ValueError, False)
        parent.close()
        done = []
        workers._work(done.append, [(0, ("first",)), (1, ("second",))], reader, writer)
    assert done == ["first"]


def test_a_signal_just_after_a_worker_starts_still_ends_it(monkeypatch, own_process_settings):
    start = multiprocessing.Process.start

    def start_and_interrupt(worker):
        start(worker)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(multiprocessing.Process, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        list(workers.in_workers(time.sleep, [(5,)], 1))
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_during_a_write_leaves_no_file(
    server, cache, monkeypatch, own_process_settings, sent, status
):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(sys, "argv", ["vllm-compat", "index", "add", "2.0"])
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(sent))
    with pytest.raises(SystemExit) as stop:
        run()
    assert (stop.value.code, os.listdir(cache)) == (status, [])
