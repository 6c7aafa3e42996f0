import os

import pytest
from vllm import SamplingParams

from support.engine import Events, generate, make_config, start, tokens
from vllm_compat import import_first


@pytest.mark.parametrize(
    ("model", "is_async", "device"),
    [("llama", False, "full"), ("qwen3", True, "full"), ("qwen3", False, "lite")],
)
def test_tokens_equal_transformers(models, tmp_path, model, is_async, device):
    os.environ["TORCH_BACKEND_DEVICE"] = device
    events = Events(tmp_path)
    llm = start(
        models.path(model),
        async_scheduling=is_async,
        worker_cls="support.workers.RecordingWorker",
        disable_log_stats=False,
    )
    outputs = generate(llm)

    assert tokens(outputs) == models.expected(model)
    [worker] = events.of("worker")
    assert worker["pid"] != os.getpid()
    assert worker["scheduler"].endswith(".AsyncTorchScheduler" if is_async else ".TorchScheduler")
    if model == "qwen3":  # 0.35 runs Llama through Transformers' own layers
        assert ("LiteSiluAndMul" if device == "lite" else "TorchSiluAndMul") in worker["layers"]
    requests = events.of("request")
    assert {request["status"] for request in requests} == {"new", "running", "resumed"}
    assert not all(request["needs_sample"] for request in requests), "no prefill was chunked"
    counters = {m.name: m.value for m in llm.get_metrics() if type(m).__name__ == "Counter"}
    assert counters["vllm:num_preemptions"] > 0
    assert outputs[2].num_cached_tokens == 32


def test_defaults_work_and_unsupported_requests_leave_the_engine_running(models):
    llm = start(models.path("qwen3"), block_size=None, num_gpu_blocks_override=None)
    assert llm.llm_engine.vllm_config.cache_config.block_size == 16
    bad_request = import_first("vllm.exceptions:VLLMClientError", default=ValueError)
    with pytest.raises(bad_request, match="doesn't support the extra argument ngram_size"):
        llm.generate({"prompt_token_ids": [5, 6]}, SamplingParams(extra_args={"ngram_size": 3}))
    assert tokens(generate(llm)) == models.expected("qwen3")


@pytest.mark.parametrize(
    ("settings", "feature"),
    [
        ({"enable_lora": True, "fully_sharded_loras": True}, "fully sharded LoRA"),
        ({"pipeline_parallel_size": 2}, "pipeline parallelism"),
    ],
)
def test_unsupported_settings_are_refused(models, settings, feature):
    with pytest.raises(ValueError, match=f"doesn't support {feature}"):
        make_config(models.path("qwen3"), **settings)
