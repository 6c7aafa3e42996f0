"""A file's name holds all that its block depends on, so no other engine or request finds it."""

import hashlib
import json
from pathlib import Path

from vllm.config import VllmConfig
from vllm.v1.request import Request

from vllm_compat import vllm_version

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".gguf")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def model_key(config: VllmConfig) -> str:
    """It reads all the weights, since a path says nothing of what is there today."""
    model = config.model_config
    files = sorted(path for path in Path(model.model).iterdir() if path.suffix in _WEIGHTS)
    if not files:
        raise ValueError(f"The disk connector found no weights in {model.model}.")
    return digest(
        str(vllm_version()),
        model.hf_config.to_json_string(),
        str(model.dtype),
        model.quantization,
        model.max_model_len,  # some rotary embeddings depend on it
        config.load_config.load_format,
        {path.name: _file_digest(path) for path in files},
    )


def _file_digest(path: Path) -> str:
    checksum = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum.update(chunk)
    return checksum.hexdigest()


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
