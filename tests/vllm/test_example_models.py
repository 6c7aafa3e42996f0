"""What models ask of the example backend beyond plain attention, held against transformers."""

import pytest
import torch
import transformers

from support import models as tiny
from support.engine import Events, generate, start, tokens

WINDOW = 20
MIXED = {"sliding_window": WINDOW, "layer_types": ["sliding_attention", "full_attention"]}
YARN = {
    "rope_type": "yarn",
    "factor": 2.0,
    "original_max_position_embeddings": 128,
    "beta_fast": 32.0,
    "beta_slow": 1.0,
    "truncate": True,  # vLLM 0.11 always does
}
CONFIGS = {
    "windows in some layers, and soft caps": lambda: transformers.Gemma2Config(
        **{**tiny.SIZES, "tie_word_embeddings": True, "initializer_range": 0.5},
        **MIXED,
        head_dim=16,
        attn_logit_softcapping=2.0,
        hidden_act="gelu_pytorch_tanh",
    ),
    # Only here does vLLM give other requests the blocks that a window has left.
    "a window in every layer": lambda: transformers.MistralConfig(
        **tiny.SIZES, head_dim=16, sliding_window=WINDOW
    ),
    "sinks, and experts with biases": lambda: transformers.GptOssConfig(
        **tiny.SIZES,
        **MIXED,
        head_dim=16,
        num_local_experts=4,
        num_experts_per_tok=2,
        rope_scaling=dict(YARN),
    ),
}


def saved(config, folder):
    """transformers' answers. Its other kinds of attention leave the soft cap out."""
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    for name, weight in model.eval().named_parameters():
        if name.endswith(("bias", "sinks")):
            torch.nn.init.normal_(weight)
    model.save_pretrained(folder)
    return [tiny._greedy(model, prompt) for prompt in tiny.prompts()]


@pytest.mark.parametrize("name", CONFIGS)
def test_tokens_equal_transformers(tmp_path, name):
    expected, events = saved(CONFIGS[name](), tmp_path), Events(tmp_path)
    worker = "support.workers.RecordingWorker"
    llm = start(str(tmp_path), worker_cls=worker, num_gpu_blocks_override=8)
    outputs = generate(llm)

    assert tokens(outputs) == expected
    requests = events.of("request")
    assert not all(request["needs_sample"] for request in requests), "no prefill was chunked"
    assert any(request["status"] == "resumed" for request in requests), "none was preempted"
    assert outputs[2].num_cached_tokens == 32
