import torch

from support.engine import make_config
from support.layers import layer_context
from torch_backend import attention, limits
from vllm_compat import describe_kv_cache, import_first, kv_cache_layers

Attention = import_first(
    "vllm.model_executor.layers.attention:Attention", "vllm.attention.layer:Attention"
)


def test_windows_are_described_and_layers_without_a_cache_are_left_out(models):
    limits.refuse = attention.refuse = lambda features: None  # the example refuses these layers
    config = make_config(models.path("qwen3"))
    with layer_context(config):
        shape = {"num_heads": 4, "head_size": 16, "scale": 1.0, "num_kv_heads": 2}
        full = Attention(**shape, prefix="layers.0.attn")
        window = Attention(**shape, prefix="layers.1.attn", per_layer_sliding_window=32)
        Attention(**shape, prefix="layers.2.attn", kv_sharing_target_layer_name="layers.0.attn")
        described = describe_kv_cache(vllm_config=config)
        layers = kv_cache_layers(vllm_config=config)

    assert layers == {"layers.0.attn": full, "layers.1.attn": window}
    for description in described.values():
        spec = getattr(description, "spec", description)
        assert (spec.num_kv_heads, spec.head_size, spec.dtype) == (2, 16, torch.float32)
    assert "sliding_window=32" in repr(described["layers.1.attn"])
    assert "sliding_window=32" not in repr(described["layers.0.attn"])
