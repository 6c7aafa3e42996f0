"""A file's name holds all that its block depends on, so no other engine or request finds it."""

import hashlib
import json
import os

from vllm import ModelRegistry
from vllm.config import VllmConfig
from vllm.v1.request import Request

from vllm_compat import get_field, vllm_version

from .checkpoint import Checkpoint


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def model_key(config: VllmConfig) -> str:
    model, load = config.model_config, config.load_config
    settings = (
        model.dtype,
        model.quantization,
        get_field(model, "quantization_config", default=None),
        model.max_model_len,  # some rotary embeddings depend on it
        load.load_format,
        load.model_loader_extra_config,  # it may hold a pattern that chooses the files
        # The code that runs the model, which a plugin may have replaced, and a plugin's settings.
        ModelRegistry.models.get(model.architecture),
        model.model_impl,
        get_field(model, "model_class_overrides", default=None),
        config.additional_config,
        os.environ.get("VLLM_BATCH_INVARIANT"),
    )
    return digest(
        str(vllm_version()),
        model.hf_config.to_json_string(),
        repr(settings),
        Checkpoint(config).digests(),
    )


def block_keys(request: Request, model: str, block_size: int) -> list[str]:
    """One for each whole block of the prompt. Each depends on all the tokens up to its end."""
    if request.lora_request or request.mm_features or request.prompt_embeds is not None:
        return []  # the cache depends on more than the tokens, and the rest has no lasting name
    prompt = request.prompt_token_ids
    key, keys = digest(model, request.cache_salt), []
    for end in range(block_size, len(prompt) + 1, block_size):
        key = digest(key, list(prompt[end - block_size : end]))
        keys.append(key)
    return keys


def block_file(layout: str, key: str) -> str:
    return f"blocks/{layout}/{key}"


def layout_file(config: VllmConfig, rank: int) -> str:
    """Where a worker tells its engine's scheduler which layout it has."""
    return f"engines/{digest(config.kv_transfer_config.engine_id, rank)}"
