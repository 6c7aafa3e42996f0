import os
import pickle

import pytest
from vllm.v1.worker import worker_base

from support.comparison import compares
from support.engine import start
from support.releases import release_in
from torch_backend.worker import TorchWorker
from vllm_compat import CompilationTimes, UnsupportedError, compilation_result, compilation_times


@compares("compilation_result", "default settings")
def test_the_engine_takes_the_result(models):
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    TorchWorker.compile_or_warm_up_model = lambda _: compilation_result(1.5, encoder=0.25)
    config = start(models.path("qwen3"), async_scheduling=False).llm_engine.vllm_config
    times = compilation_times(config)
    if release_in(">=0.20"):
        assert (times.language_model, times.encoder) == (1.5, 0.25)
    else:
        assert (times.language_model, times.encoder) == (1.75 if release_in(">=0.17") else 0, 0)


def test_compilation_times_is_vllms_own_class_where_there_is_one():
    assert CompilationTimes is getattr(worker_base, "CompilationTimes", CompilationTimes)
    times = CompilationTimes(language_model=2.0, encoder=1.0)
    assert type(pickle.loads(pickle.dumps(times))) is CompilationTimes
    assert compilation_result(2.0, encoder=1.0) == (times if release_in(">=0.20") else 3.0)


def test_num_kv_blocks_is_never_dropped():
    if release_in(">=0.34"):
        assert compilation_result(1.0, num_kv_blocks=7).num_kv_blocks == 7
    else:
        with pytest.raises(UnsupportedError, match=r"'num_kv_blocks' in vLLM 0\..*>=0\.34"):
            compilation_result(1.0, num_kv_blocks=7)
