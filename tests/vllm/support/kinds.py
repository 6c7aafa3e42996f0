"""Each kind of model and of attention layer, on a platform that refuses none of them."""

import json
import tempfile
from pathlib import Path

import tokenizers
import torch
import transformers

from torch_backend import attention, limits
from torch_backend.platform import TorchPlatform
from vllm_compat import resolve

from .releases import release_in

WINDOW = 16
WORDS = ["<end>", "yes", "no", "maybe", *(f"word{number}" for number in range(4, 256))]
_DENSE = {
    "architectures": ["Qwen3ForCausalLM"],
    "model_type": "qwen3",
    "vocab_size": 256,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 256,
    "torch_dtype": "float32",
}
_MODELS = {
    "dense": {},
    "chunked": {"attention_chunk_size": 32},
    "hybrid": {
        "architectures": ["Lfm2ForCausalLM"],
        "model_type": "lfm2",
        "layer_types": ["full_attention", "conv"],
        "conv_L_cache": 3,
        "conv_dim": 64,
    },
    "state_space": {"architectures": ["Mamba2ForCausalLM"], "model_type": "mamba2", "num_heads": 8},
    "mla": {
        "architectures": ["DeepseekV2ForCausalLM"],
        "model_type": "deepseek_v2",
        "kv_lora_rank": 12,
        "qk_rope_head_dim": 4,
        "n_routed_experts": 4,
        "num_experts_per_tok": 2,
    },
}


def model_folder(kind="dense", **changes):
    """A model's configuration, without weights."""
    folder = tempfile.mkdtemp()
    Path(folder, "config.json").write_text(json.dumps({**_DENSE, **_MODELS[kind], **changes}))
    return folder


def with_tokenizer(folder):
    words = tokenizers.models.WordLevel({word: i for i, word in enumerate(WORDS)}, "maybe")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(words), eos_token=WORDS[0]
    )
    tokenizer.save_pretrained(folder)
    return {"model": folder, "skip_tokenizer_init": False}


def eagle():
    """The settings for speculative decoding with three drafts."""
    draft = model_folder(architectures=["LlamaForCausalLM"], model_type="llama")
    return {"speculative_config": {"method": "eagle", "model": draft, "num_speculative_tokens": 3}}


def refuse_nothing():
    limits.refuse = attention.refuse = lambda features: None
    TorchPlatform.support_hybrid_kv_cache = classmethod(lambda cls: True)
    builder = resolve("vllm.v1.attention.backend:AttentionMetadataBuilder")
    attention.TorchAttentionBackend.get_builder_cls = staticmethod(lambda: builder)


def _attention(config, name, cls="vllm.attention.layer:Attention", **options):
    sizes = {"num_heads": 4, "head_size": 16, "scale": 1.0, "num_kv_heads": 2}
    return resolve(cls)(**sizes | options, cache_config=config.cache_config, prefix=name)


def _mla(config, name):
    if release_in("==0.11.0"):
        return _attention(config, name, num_kv_heads=1, use_mla=True)
    # Its constructor needs a GPU's prefill backend. These are all that its cache depends on.
    cls = resolve("vllm.attention.layer:MLAAttention")
    layer = cls.__new__(cls)
    torch.nn.Module.__init__(layer)
    vars(layer).update(
        attn_backend=attention.TorchAttentionBackend,
        head_size=16,
        kv_cache_dtype=config.cache_config.cache_dtype,
        layer_name=name,
        indexer=None,
        sliding_window=None,
        topk_buffer_width=None,
        non_causal_multi_token_decode=False,
        _vllm_config=config,
    )
    config.compilation_config.static_forward_context[name] = layer
    return layer


def _state_space(config, name):
    from vllm.model_executor.layers.mamba.short_conv import ShortConv

    settings = type("Settings", (), {"conv_L_cache": 3, "conv_bias": False})
    return ShortConv(settings, 64, 0, config.model_config, config.cache_config, prefix=name)


def _subclass(address, **options):
    return lambda config, name: _attention(
        config, name, f"vllm.attention.layers.{address}", **options
    )


_LAYERS = {
    "full": _attention,
    "window": lambda config, name: _attention(config, name, per_layer_sliding_window=WINDOW),
    "sharing": lambda config, name: _attention(
        config, name, kv_sharing_target_layer_name="layers.0.full"
    ),
    "chunked": _subclass("chunked_local_attention:ChunkedLocalAttention", attention_chunk_size=32),
    "encoder": _subclass("encoder_only_attention:EncoderOnlyAttention"),
    "cross": _subclass("cross_attention:CrossAttention"),
    "mla": _mla,
    "states": _state_space,
}


def build_layers(config, *kinds, first=0):
    """The layers by name, such as `layers.0.full`. Call it where vLLM's config is set."""
    names = {f"layers.{number}.{kind}": kind for number, kind in enumerate(kinds, first)}
    return {name: _LAYERS[kind](config, name) for name, kind in names.items()}
