"""Enough of a worker's state to build vLLM's layers in the test's own process."""

import contextlib
import multiprocessing
import tempfile

from vllm.config import VllmConfig, set_current_vllm_config
from vllm.distributed import ensure_model_parallel_initialized, init_distributed_environment


@contextlib.contextmanager
def layer_context(config=None, *, rank=0, ranks=1, folder=None):
    config = config or VllmConfig()
    config.parallel_config.tensor_parallel_size = ranks
    with set_current_vllm_config(config), tempfile.TemporaryDirectory() as own:
        init_distributed_environment(ranks, rank, f"file://{folder or own}/store", rank, "gloo")
        ensure_model_parallel_initialized(ranks, 1)
        yield


def on_two_ranks(check):
    """Run `check(rank)` here for rank 0, and in a fork for rank 1."""
    other = multiprocessing.get_context("fork").Process(target=check, args=[1])
    other.start()
    check(0)
    other.join()
    assert other.exitcode == 0
