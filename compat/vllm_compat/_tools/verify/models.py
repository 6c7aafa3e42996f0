"""Tiny seeded models, with a tokenizer, in the folders that an engine loads."""

import itertools
import string
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from safetensors.torch import load_file, save_file

from .seeding import seeded_values
from .settings import MAX_MODEL_LEN

_SPREAD = 0.1  # wide enough that the next token depends on the whole context
_SIZES = {
    "vocab_size": 256,
    "hidden_size": 256,  # heads of 64, the smallest that most kernels take
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4 * MAX_MODEL_LEN,
    "tie_word_embeddings": False,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
_EXPERTS = {
    "num_experts": 4,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 128,
    "shared_expert_intermediate_size": 128,
}
_WINDOWS = {"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
_BY_ARCHITECTURE: dict[str, dict[str, Any]] = {
    "qwen3": {"head_dim": 64},
    "qwen2_moe": _EXPERTS,
    "exaone4": _WINDOWS,
}
_CHAT = "{% for each in messages %}{{ each.role }}: {{ each.content }} {% endfor %}me:"


def make_model(architecture: str, folder: Path) -> None:
    config = transformers.AutoConfig.for_model(
        architecture, **_SIZES, **_BY_ARCHITECTURE.get(architecture, {})
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    # By the names in the file, since transformers' own differ between its versions.
    path = folder / "model.safetensors"
    shapes = {name: tuple(weight.shape) for name, weight in load_file(path).items()}
    weights = {name: torch.from_numpy(_weight(name, shape)) for name, shape in shapes.items()}
    save_file(weights, path, {"format": "pt"})
    make_tokenizer().save_pretrained(folder)


def _weight(name: str, shape: tuple[int, ...]) -> Any:
    """A norm's ones and a bias's zeros would hide a weight left out, so those vary too."""
    if name.endswith("embed_tokens.weight"):
        return seeded_values(name, shape, 1.0)  # as large as what the layers add to it
    return seeded_values(name, shape, _SPREAD, mean=1.0 if name.endswith("norm.weight") else 0.0)


def make_tokenizer(size: int = int(_SIZES["vocab_size"])) -> Any:
    """Token 0 ends a text, token 1 is a space, and the rest are printable ASCII."""
    words = (
        "".join(letters)
        for length in itertools.count(2)
        for letters in itertools.product(string.ascii_lowercase, repeat=length)
    )
    characters = [*string.ascii_letters, *string.digits, *string.punctuation]
    pieces = itertools.islice(itertools.chain(["<end>", "\u0120"], characters, words), size)
    model = tokenizers.models.BPE({piece: number for number, piece in enumerate(pieces)}, [])
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<end>", chat_template=_CHAT
    )
