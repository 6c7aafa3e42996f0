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


@contextlib.contextmanager
def parallel_context(config, rank, folder, *, dp=1, pp=1, pcp=1, tp=1, ep=False):
    """As `layer_context`, for one of dp * pp * pcp * tp ranks, which vLLM nests in that order."""
    parallel, ranks = config.parallel_config, dp * pp * pcp * tp
    with set_current_vllm_config(config):
        # First, or data parallelism would make the ranks meet on a port.
        init_distributed_environment(ranks, rank, f"file://{folder}/store", rank, "gloo")
        parallel.data_parallel_size, parallel.data_parallel_rank = dp, rank // (ranks // dp)
        parallel.tensor_parallel_size, parallel.enable_expert_parallel = tp, ep
        if pcp > 1:
            parallel.prefill_context_parallel_size = pcp
            ensure_model_parallel_initialized(tp, pp, pcp)
        else:
            ensure_model_parallel_initialized(tp, pp)
        yield


def on_ranks(ranks, check):
    """Run `check(rank)` here for rank 0, and in a fork for each other rank."""
    fork = multiprocessing.get_context("fork")
    others = [fork.Process(target=check, args=[rank]) for rank in range(1, ranks)]
    for other in others:
        other.start()
    check(0)
    for other in others:
        other.join()
        assert other.exitcode == 0


def on_two_ranks(check):
    on_ranks(2, check)
