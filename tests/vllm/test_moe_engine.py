import os

import pytest

from support.engine import Events, generate, start, tokens
from support.releases import IS_THOROUGH

METHODS = {"lite": "AllGatherMoE", "full": "AllToAllMoE"}
MODELS = ["qwen2_moe", "qwen3_moe"] if IS_THOROUGH else ["qwen2_moe"]


@pytest.mark.parametrize("device", METHODS)
@pytest.mark.parametrize("model", MODELS)
def test_tokens_equal_transformers_on_two_ranks(models, tmp_path, model, device):
    os.environ["TORCH_BACKEND_DEVICE"] = device
    events, is_expert_parallel = Events(tmp_path), model == "qwen3_moe"
    llm = start(
        models.path(model),
        tensor_parallel_size=2,
        enable_expert_parallel=is_expert_parallel,
        worker_cls="support.workers.RecordingWorker",
    )

    assert tokens(generate(llm)) == models.expected(model)
    runs = {(run["pid"], run["method"], run["local"]) for run in events.of("experts")}
    assert [run[1:] for run in runs] == [(METHODS[device], 2 if is_expert_parallel else 4)] * 2
