"""Tiny seeded models, with a tokenizer, in the folders that an engine loads."""

import itertools
import string
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers

from .settings import MAX_MODEL_LEN

_SIZES = {
    "vocab_size": 256,
    "hidden_size": 256,  # heads of 64, the smallest that most kernels take
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4 * MAX_MODEL_LEN,
    "initializer_range": 0.1,  # wide enough that the next token depends on the whole context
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
_BY_ARCHITECTURE: dict[str, dict[str, int]] = {"qwen3": {"head_dim": 64}, "qwen2_moe": _EXPERTS}
_CHAT = "{% for each in messages %}{{ each.role }}: {{ each.content }} {% endfor %}me:"


def make_model(architecture: str, folder: Path) -> None:
    config = transformers.AutoConfig.for_model(
        architecture, **_SIZES, **_BY_ARCHITECTURE.get(architecture, {})
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.dim() == 1:  # a norm's ones and a bias's zeros would hide a weight left out
                weight.add_(torch.randn_like(weight), alpha=0.1)
            elif name.endswith("embed_tokens.weight"):
                weight.mul_(10)  # as large as what the layers add to it
            weight.copy_(weight.bfloat16())  # so that every dtype holds the same weights
    model.save_pretrained(folder)
    make_tokenizer().save_pretrained(folder)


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
