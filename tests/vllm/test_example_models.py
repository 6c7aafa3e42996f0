"""What models ask of the example backend beyond plain attention, held against transformers."""

import pytest
import torch
import transformers
from vllm.config import KVTransferConfig, VllmConfig, set_current_vllm_config
from vllm.model_executor.layers import activation

from support import models as tiny
from support.engine import GREEDY, Events, generate, start, tokens
from support.releases import IS_THOROUGH
from torch_backend.activations import ACTIVATIONS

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


def test_the_experts_activations_equal_vllms_ops():
    projected = torch.linspace(-9, 9, 64).view(4, 16)
    ops = {
        "silu": activation.SiluAndMul,
        "gelu": activation.GeluAndMul,
        "gelu_tanh": lambda: activation.GeluAndMul(approximate="tanh"),
        "relu2_no_mul": activation.ReLUSquaredActivation,
        "swigluoai": activation.SwigluOAIAndMul,
    }
    with set_current_vllm_config(VllmConfig()):
        for name, op in ops.items():
            torch.testing.assert_close(ACTIVATIONS[name](projected), op().forward_native(projected))


if IS_THOROUGH:

    def test_a_connector_loads_the_blocks_of_layers_with_and_without_a_window(tmp_path):
        expected = saved(CONFIGS["windows in some layers, and soft caps"](), tmp_path)
        events = Events(tmp_path)
        llm = start(
            str(tmp_path),
            kv_transfer_config=KVTransferConfig(
                kv_connector="Keeping",
                kv_connector_module_path="support.keeping",
                kv_role="kv_both",
            ),
            enable_prefix_caching=False,
            async_scheduling=False,
            worker_cls="support.workers.RecordingWorker",
        )
        first, _, with_its_start = ({"prompt_token_ids": each} for each in tiny.prompts())
        assert tokens(llm.generate(first, GREEDY, use_tqdm=False)) == expected[:1]
        before = len(events.of("request"))
        assert tokens(llm.generate(with_its_start, GREEDY, use_tqdm=False)) == expected[2:]
        assert events.of("request")[before]["needs_sample"], "the prompt was computed in chunks"
