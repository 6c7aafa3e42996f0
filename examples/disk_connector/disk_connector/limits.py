"""What this connector can't do. It refuses all of it, so that it never gives a wrong answer."""

from pathlib import Path

from vllm.config import VllmConfig


def check_config(config: VllmConfig) -> None:
    model, parallel = config.model_config, config.parallel_config
    features = {
        "a model that isn't a local folder": not Path(model.model).is_dir(),
        "dummy weights": config.load_config.load_format == "dummy",
        "weights quantised while loading": model.quantization
        and "quantization_config" not in model.hf_config.to_dict(),
        "sliding windows": model.get_sliding_window() or model.attention_chunk_size,
        "state-space models": model.is_hybrid or model.is_attention_free,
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


def check_layers(config: VllmConfig) -> None:
    """In a worker. Only the layers tell that a block also depends on the tokens after it."""
    for name, layer in config.compilation_config.static_forward_context.items():
        if any(cls.__name__ == "PrefillPrefixLMAttention" for cls in type(layer).__mro__):
            raise ValueError(
                f"The disk connector doesn't support bidirectional attention, which {name} has."
            )
