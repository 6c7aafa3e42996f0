"""What this connector can't do. It refuses all of it, so that it never gives a wrong answer."""

from pathlib import Path

from vllm.config import VllmConfig
from vllm.v1.request import Request

from vllm_compat import get_field

# Other loaders may take the weights from a server, another process or a file of their own choice.
_LOADS_FROM_THE_FOLDER = (
    *("auto", "hf", "safetensors", "fastsafetensors", "instanttensor", "mistral", "pt", "npcache"),
    *("sharded_state", "runai_streamer", "runai_streamer_sharded", "bitsandbytes"),
)


def check_config(config: VllmConfig) -> None:
    model, parallel = config.model_config, config.parallel_config
    loader = config.load_config.load_format
    features = {
        "a model that isn't a local folder": not Path(model.model).is_dir()
        or get_field(model, "model_weights", default=None),
        "dummy weights": loader == "dummy",
        f"the load format {loader}": loader not in (*_LOADS_FROM_THE_FOLDER, "dummy"),
        "weights sent by a trainer": get_field(config, "weight_transfer_config", default=None),
        "weights quantised while loading": model.quantization
        and "quantization_config" not in model.hf_config.to_dict(),
        "sliding windows": model.get_sliding_window() or model.attention_chunk_size,
        "state-space models": model.is_hybrid or model.is_attention_free,
        "bidirectional attention": not get_field(model.hf_config, "is_causal", default=True)
        or get_field(config, "attention_config.use_non_causal", default=False),
        "diffusion models": get_field(config, "diffusion_config", default=None),
        "routed experts in the output": get_field(
            model, "enable_return_routed_experts", default=False
        ),
        "pooling models": model.runner_type != "generate",
        "speculative decoding": config.speculative_config,
        "a quantised KV cache": config.cache_config.cache_dtype != "auto",
        "pipeline parallelism": parallel.pipeline_parallel_size > 1,
        "context parallelism": parallel.decode_context_parallel_size > 1
        or parallel.world_size > parallel.tensor_parallel_size * parallel.pipeline_parallel_size,
    }
    in_use = [name for name, is_used in features.items() if is_used]
    if in_use:
        raise ValueError(f"The disk connector doesn't support {', '.join(in_use)}.")


def must_be_computed(request: Request) -> bool:
    """Whether it asks to skip caches, or needs the logits of the prompt's positions."""
    params = request.sampling_params
    return (
        bool(get_field(params, "skip_reading_prefix_cache", default=False))
        or params.prompt_logprobs is not None
        or get_field(params, "prompt_logprob_token_ids", default=None) is not None
    )


def check_layers(config: VllmConfig) -> None:
    """In a worker. Only the layers tell that a block also depends on the tokens after it."""
    for name, layer in config.compilation_config.static_forward_context.items():
        if any(cls.__name__ == "PrefillPrefixLMAttention" for cls in type(layer).__mro__):
            raise ValueError(
                f"The disk connector doesn't support bidirectional attention, which {name} has."
            )
