"""Refuse an adapter of which this release would silently ignore a part."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.probes import has_field
from ..._core.version import installed_label
from .specs import LORA_LOADING

CONFIG_FILE = "adapter_config.json"
# vLLM drops the settings that it doesn't know. Each of these changes what the adapter computes.
_SETTINGS = {
    **dict.fromkeys(("rank_pattern", "alpha_pattern"), "a rank or alpha for each module"),
    "alora_invocation_tokens": "activated LoRA",
    "layer_replication": "replicated layers",
    "lora_bias": "a bias",
    "use_bdlora": "block-diagonal LoRA",
    "use_qalora": "QA-LoRA",
}
# With any other, such as PiSSA or LoftQ, PEFT changes the base model's weights as it loads.
_PLAIN_INITS = ("eva", "gaussian", "lora_ga", "mica", "orthogonal")
_HELPER = "vllm.lora.peft_helper:PEFTHelper"


def refuse_ignored_settings(name: str, peft_config: Mapping[str, Any]) -> None:
    init = peft_config.get("init_lora_weights")
    changes_the_base = isinstance(init, str) and init.lower() not in _PLAIN_INITS
    if changes_the_base and not has_field(resolve(_HELPER), "init_lora_weights"):
        raise UnsupportedError(
            f"The adapter {name} was trained on changed base weights (init_lora_weights={init!r}), "
            f"which {installed_label()} would ignore. Convert it to plain LoRA with PEFT or, if "
            "you serve the changed weights, set init_lora_weights to true."
        )
    for setting, meaning in _SETTINGS.items():
        if peft_config.get(setting) and not has_field(resolve(_HELPER), setting):
            raise UnsupportedError(
                f"The adapter {name} has {meaning} ({setting}), "
                f"which {installed_label()} would ignore."
            )


def refuse_ignored_files(lora_request: Any) -> None:
    config, name = _folder(lora_request) / CONFIG_FILE, lora_request.lora_name
    if config.is_file():  # otherwise vLLM says what is missing
        refuse_ignored_settings(name, json.loads(config.read_bytes()))
    if LORA_LOADING.found() != "extra_vocabulary" and (file := _extra_vocabulary(lora_request)):
        raise UnsupportedError(
            f"{name} has {file}, but {installed_label()} would ignore "
            "an adapter's extra vocabulary. It left vLLM in 0.12."
        )


def refuse_extra_vocabulary(lora_request: Any) -> None:
    if file := _extra_vocabulary(lora_request):
        raise UnsupportedError(
            f"{lora_request.lora_name} has {file}, but LoRADriver doesn't support "
            "an adapter's extra vocabulary."
        )


def refuse_unused_weights(lora_request: Any, adapter: Any, model_manager: Any) -> None:
    """vLLM checks only the last part of a name, and skips a module that no LoRA layer wraps."""
    if getattr(model_manager.lora_config, "target_modules", None):  # the user asked for that
        return
    parts = (part for packed in model_manager.packed_modules.values() for part in packed)
    names = (*model_manager.modules, *parts)
    used = {id(model_manager._get_lora_layer_weights(adapter, name)) for name in names}
    unused = [name for name, weights in adapter.loras.items() if id(weights) not in used]
    # vLLM finds the two halves of stacked experts by one name.
    unused = [name for name in unused if not name.endswith(".experts.base_layer")]
    if unused:
        raise UnsupportedError(
            f"The adapter {lora_request.lora_name} has weights for {unused[0]}, which "
            f"{installed_label()} would ignore: this engine's model has no LoRA layer of that name."
        )


def _extra_vocabulary(lora_request: Any) -> str | None:
    files = ("new_embeddings.safetensors", "new_embeddings.bin")
    return next((file for file in files if (_folder(lora_request) / file).is_file()), None)


def _folder(lora_request: Any) -> Path:
    return Path(resolve("vllm.lora.utils:get_adapter_absolute_path")(lora_request.lora_path))
