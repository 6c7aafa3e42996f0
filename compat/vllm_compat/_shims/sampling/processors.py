"""Which custom logits processors an engine has. The front end asks too, so this needs no torch."""

import functools
from importlib import metadata
from typing import Any


def configured(vllm_config: Any) -> tuple[Any, ...]:
    return tuple(vllm_config.model_config.logits_processors or ())


@functools.cache  # each request with extra_args asks, and a search takes milliseconds
def installed() -> tuple[str, ...]:
    """vLLM loads these whatever `VLLM_PLUGINS` says."""
    return tuple(each.name for each in metadata.entry_points(group="vllm.logits_processors"))


def has_processors(vllm_config: Any) -> bool:
    return bool(installed() or (vllm_config is not None and configured(vllm_config)))
