"""Pebble, a made-up model that neither vLLM nor transformers knows."""


def register() -> None:
    """vLLM calls this in each of its processes."""
    from transformers import AutoConfig
    from vllm import ModelRegistry

    from .config import PebbleConfig

    AutoConfig.register("pebble", PebbleConfig, exist_ok=True)
    ModelRegistry.register_model("PebbleForCausalLM", "pebble_model.model:PebbleForCausalLM")
