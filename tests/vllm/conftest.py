"""Tests against the real vLLM of this environment. Each test runs in a fork of this process.

vLLM is imported once, here, and what a test registers, patches or starts ends with its fork.
"""

import contextlib
import fcntl
import gc
import importlib
import multiprocessing
import os
import re
import signal
import traceback

import pytest

os.environ.update(
    VLLM_NO_USAGE_STATS="1",
    DO_NOT_TRACK="1",
    VLLM_HOST_IP="127.0.0.1",
    VLLM_LOOPBACK_IP="127.0.0.1",
    GLOO_SOCKET_IFNAME="lo",
    OMP_NUM_THREADS="1",  # OpenMP's thread pool doesn't survive a fork
    # So that spawned engine processes can import the support package.
    PYTHONPATH=os.pathsep.join(filter(None, [os.path.dirname(__file__), os.getenv("PYTHONPATH")])),
)
pytest.register_assert_rewrite("support")

import vllm.entrypoints.llm  # noqa: E402
import vllm.v1.engine.core  # noqa: E402, F401

from support import measuring  # noqa: E402
from support.comparison import cells_of  # noqa: E402
from support.models import TinyModels  # noqa: E402
from support.releases import release_in  # noqa: E402
from support.unknown import FIELD  # noqa: E402
from vllm_compat import UnsupportedError, has_module  # noqa: E402
from vllm_compat._shims.registry import SHIMS  # noqa: E402

LOADED_BY_EVERY_ENGINE = (
    "transformers.models.qwen3.modeling_qwen3",
    "vllm.entrypoints.common.cli_args",
    "vllm.model_executor.model_loader",
    "vllm.model_executor.models.qwen3",
    "vllm.v1.executor.multiproc_executor",
    "vllm.v1.sample.logits_processor",
)
TIMEOUT_SECONDS = int(os.getenv("TEST_TIMEOUT_SECONDS", "600"))


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return TinyModels(tmp_path_factory.mktemp("models"))


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop():
    """One release's engines run at a time, while tox installs the next release."""
    with open(__file__, "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            return (yield)
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # closing isn't enough while a fork has the file


def pytest_configure(config):
    config.addinivalue_line("markers", "compares(cells): see support/comparison.py")
    config.addinivalue_line("markers", "refuses_unknown(shim, releases): see support/unknown.py")


def applies_here(item):
    ranges = [cell.releases for cell in cells_of(item)]
    ranges += [mark.kwargs["releases"] for mark in item.iter_markers("refuses_unknown")]
    return all(map(release_in, ranges))


def pytest_collection_modifyitems(config, items):
    lacking = [item for item in items if not applies_here(item)]
    config.hook.pytest_deselected(items=lacking)
    items[:] = [item for item in items if item not in lacking]


def pytest_collection_finish():
    """Do here, once, what would take each test's engine two seconds."""
    for name in filter(has_module, LOADED_BY_EVERY_ENGINE):
        importlib.import_module(name)
    gc.freeze()  # vLLM collects garbage several times as it starts
    # Those imports probe for a GPU, after which vLLM would spawn every engine. No test uses one.
    importlib.import_module("torch.cuda")._is_in_bad_fork = lambda: False


def pytest_sessionfinish():
    measuring.save()


def expected_outcome(item):
    if mark := item.get_closest_marker("refuses_unknown"):
        title = SHIMS[mark.kwargs["shim"]].title
        return pytest.raises(UnsupportedError, match=rf'accept_unknown\("{title}", "\w+\.{FIELD}"')
    refused = [cell for cell in cells_of(item) if cell.refused and release_in(cell.refused)]
    if not refused:
        return contextlib.nullcontext()
    names = "|".join(re.escape(cell.feature) for cell in refused)
    return pytest.raises(UnsupportedError, match=names)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run():
        os.setpgrp()
        arcs = {}
        try:
            with measuring.measured(arcs), expected_outcome(pyfuncitem):
                pyfuncitem.obj(**arguments)
        except BaseException:
            sender.send((traceback.format_exc(), arcs))
        else:
            sender.send((None, arcs))
        # If pytest itself is killed, this fork would otherwise hold the lock for good.
        multiprocessing.parent_process().join()
        os.killpg(0, signal.SIGKILL)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    try:
        ready = multiprocessing.connection.wait([receiver, process.sentinel], TIMEOUT_SECONDS)
        if receiver in ready:
            failure, arcs = receiver.recv()
            measuring.gather(arcs)
        else:
            failure = f"The test's process hung or died (exit code {process.exitcode})."
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # with any engine that it started
        process.join()
    if failure:
        pytest.fail(failure, pytrace=False)
    return True
