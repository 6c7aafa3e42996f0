"""Enough of a worker's state to build vLLM's layers in the test's own process."""

import contextlib
import tempfile

from vllm.config import VllmConfig, set_current_vllm_config
from vllm.distributed import ensure_model_parallel_initialized, init_distributed_environment


@contextlib.contextmanager
def layer_context(config=None):
    with set_current_vllm_config(config or VllmConfig()), tempfile.TemporaryDirectory() as folder:
        init_distributed_environment(1, 0, f"file://{folder}/store", 0, "gloo")
        ensure_model_parallel_initialized(1, 1)
        yield
