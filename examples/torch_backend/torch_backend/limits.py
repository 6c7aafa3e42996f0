"""What this backend can't do. It refuses all of it, so that it never gives a wrong answer."""

from typing import TYPE_CHECKING

from vllm_compat import AttentionRequest

if TYPE_CHECKING:
    from vllm.config import VllmConfig


def refuse(features: dict[str, object]) -> None:
    """Raise if any of these features is in use."""
    in_use = [name for name, is_used in features.items() if is_used]
    if in_use:
        raise ValueError(f"The PyTorch example backend doesn't support {', '.join(in_use)}.")


def check_config(config: "VllmConfig") -> None:
    parallel, model = config.parallel_config, config.model_config
    speculation = config.speculative_config
    refuse(
        {
            "fully sharded LoRA": config.lora_config and config.lora_config.fully_sharded_loras,
            "speculative decoding other than ngram": speculation and speculation.method != "ngram",
            "a quantised KV cache": config.cache_config.cache_dtype != "auto",
            "pipeline parallelism": parallel.pipeline_parallel_size > 1,
            "expert load balancing": parallel.enable_eplb,
            "data parallelism": parallel.data_parallel_size > 1,
            "context parallelism": parallel.decode_context_parallel_size > 1,
        }
    )
    if model is not None:  # vLLM also builds a default config, with no model
        refuse(
            {
                "multimodal models": model.is_multimodal_model,
                "state-space models": model.is_hybrid or model.is_attention_free,
                "chunked local attention": model.attention_chunk_size,
                "prompt embeddings": model.enable_prompt_embeds,
            }
        )


def check_quantization(name: str) -> None:
    """A plugin's method brings its own code. vLLM's own methods call its compiled kernels."""
    from vllm.model_executor.layers.quantization import get_quantization_config

    is_vllms = get_quantization_config(name).__module__.startswith("vllm.")
    refuse({f"{name} quantisation, which needs vLLM's compiled kernels": is_vllms})


def check_attention(request: AttentionRequest) -> None:
    features = sorted(request.features - {"use_kv_connector", "has_sliding_window", "has_sink"})
    refuse({f"attention with {feature}": True for feature in features})
