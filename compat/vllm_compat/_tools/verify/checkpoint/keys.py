"""What the keys of a model's config mean, by the names that models give them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeGuard

Config = dict[str, Any]

LAYERS = re.compile(r"num_hidden_layers|n_layers?|num_layers|depth")
HIDDEN = re.compile(r"hidden_size|n_embd|n_embed|d_model|model_dim|dim")
HEADS = re.compile(r"(\w+_)?(num|n)_(attention_|query_|q_|key_|value_)?heads?(_per_layer)?")
KV_HEADS = re.compile(
    r"\w*(key_value|kv)_(n_)?heads?\w*|n_head_kv|multi_query_group_num|num_(attention|query)_groups"
)
HEAD_SIZE = re.compile(r"head_dim|head_size|kv_channels|d_head|attention_head_dim")
FEED_FORWARD = re.compile(r"\w*(intermediate_(size|dim)|ffn?_(hidden_)?(size|dim))\w*|n_inner|d_ff")
EXPERTS = re.compile(r"(moe_)?(num|n)_(local_|routed_|moe_)?experts?|zero_expert_num")
CHOSEN_EXPERTS = re.compile(
    r"\w*experts_per_tok(en)?|moe_(top_?)?k|top_k_experts|(num|n)_(selected|activated)_experts"
)
EXPERT_GROUPS = re.compile(r"n_group|num_expert_groups?|n_expert_groups")
CHOSEN_GROUPS = re.compile(r"topk_groups?|num_limited_groups|n_limited_groups")
VOCABULARY = re.compile(r"\w*vocab_size\w*")
TOKEN = re.compile(r"\w+_token_(ids?|index)")
WINDOW = re.compile(r"\w*sliding_windows?(_size)?|(attention_|local_)?window_size")
CONTEXT = re.compile(
    r"max_position_embeddings|n_positions|max_seq_len(gth)?|seq_length|model_max_length"
    r"|max_sequence_length"
)
LAYER_KINDS = re.compile(r"layer_types|layers_block_type")
_TEXT_PARTS = ("text_config", "llm_config", "language_config", "thinker_config")


def is_count(value: object) -> TypeGuard[int]:
    return type(value) is int and value > 0  # so not a bool


def count_of(config: Mapping[str, Any], keys: re.Pattern[str]) -> int | None:
    """The count under the shortest of those keys, since longer ones name special cases."""
    names = sorted((name for name in config if keys.fullmatch(name)), key=len)
    return next((config[name] for name in names if is_count(config[name])), None)


def layer_count(config: Mapping[str, Any]) -> int | None:
    """Some configs only list their layers."""
    lists = (value for name, value in config.items() if LAYER_KINDS.fullmatch(name))
    listed = next((len(each) for each in lists if each and isinstance(each, list)), None)
    return count_of(config, LAYERS) or listed


def text_part(config: Config) -> Config:
    """The config of the language model, which may be nested."""
    for name in _TEXT_PARTS:
        if isinstance(config.get(name), dict):
            return text_part(config[name])
    return config


def parts(config: Config) -> Iterator[Config]:
    """The config, and each that is nested in it."""
    yield config
    for name, value in config.items():
        if isinstance(value, dict) and name != "quantization_config":
            yield from parts(value)
