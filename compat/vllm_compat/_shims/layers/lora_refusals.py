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
    locate = resolve("vllm.lora.utils:get_adapter_absolute_path")
    folder, name = Path(locate(lora_request.lora_path)), lora_request.lora_name
    if (folder / CONFIG_FILE).is_file():  # otherwise vLLM says what is missing
        refuse_ignored_settings(name, json.loads((folder / CONFIG_FILE).read_bytes()))
    if LORA_LOADING.found() == "extra_vocabulary":
        return
    for file in ("new_embeddings.safetensors", "new_embeddings.bin"):
        if (folder / file).is_file():
            raise UnsupportedError(
                f"{name} has {file}, but {installed_label()} would ignore "
                "an adapter's extra vocabulary. It left vLLM in 0.12."
            )
