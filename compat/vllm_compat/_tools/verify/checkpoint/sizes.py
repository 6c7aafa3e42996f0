"""Narrow the sizes in a config. Two ranks can share each, and a GPU's kernels can take it."""

import re
from dataclasses import dataclass
from typing import Any

from . import keys
from .keys import Config, count_of, is_count, parts

VOCABULARY_SIZE = 256
_HIDDEN, _HEADS, _KV_HEADS, _HEAD_SIZE = 256, 4, 2, 64
_FEED_FORWARD, _EXPERT_FEED_FORWARD, _RANK = 256, 64, 128
_EXPERTS, _CHOSEN_EXPERTS, _EXPERT_GROUPS = 8, 2, 2
_WINDOW = 40  # no multiple of a block's size, and shorter than most of the scenarios' prompts
_CHUNK = 48  # vLLM wants whole blocks
_CONTEXT = 32768  # a table of rotations has a row for each position
_TIED_TO_THE_HEAD_SIZE = re.compile(
    r"\w+_head_dim|rotary_dim|rope_dim|kv_lora_rank|long_factor|mrope_section"
)
_STATE_SPACE_GROUPS = re.compile(r"(mamba_)?n_?groups")
_STATE_SPACE_HEADS = {"mamba_n_heads": "mamba_d_head", "num_heads": "head_dim"}
"""The key of their number, and that of their size."""
_ROTARY_SHARE = re.compile(r"partial_rotary_factor|rotary_pct|rope_pct|rotary_percentage")
_ANOTHER_WIDTH = re.compile(r"\w*(hidden|embed|emb|proj|model|output)\w*_(size|dim)|\w*_width")


@dataclass(frozen=True)
class _Change:
    old: int | None
    new: int


@dataclass(frozen=True)
class _Geometry:
    """The sizes that depend on each other."""

    hidden: _Change
    head_size: _Change
    heads: int | None


def narrow(config: Config, text: Config, *, is_quantised: bool) -> None:
    """`text` is the language model's part, whose width the other parts may name."""
    of_text = _geometry(text)
    geometries = [
        (part, _geometry(part) if count_of(part, keys.HIDDEN) else of_text)
        for part in parts(config)
    ]
    for part, geometry in geometries:
        old = dict(part)
        for name, value in old.items():
            limit = _limit(name, old, geometry, is_quantised)
            if limit is not None:
                part[name] = _at_most(value, limit)
            elif _ANOTHER_WIDTH.fullmatch(name) and is_count(value):
                widths = {each.hidden.old: each.hidden.new for each in (of_text, geometry)}
                part[name] = widths.get(value, value)
        _fit_state_space_heads(part, old, geometry.hidden)
        _move_special_tokens(part)


def _geometry(config: Config) -> _Geometry:
    hidden, heads = count_of(config, keys.HIDDEN), _heads(config)
    if hidden is None or heads is None:
        return _Geometry(
            _Change(hidden, min(hidden or _HIDDEN, _HIDDEN)), _Change(None, _HEAD_SIZE), heads
        )
    old_size = count_of(config, keys.HEAD_SIZE) or hidden // heads
    new_size = min(old_size, _HEAD_SIZE) if _is_head_size_free(config) else old_size
    new_hidden = min(heads, _HEADS) * new_size
    if old_size * heads != hidden or "kv_lora_rank" in config:
        new_hidden = _HIDDEN
    return _Geometry(_Change(hidden, min(hidden, new_hidden)), _Change(old_size, new_size), heads)


def _heads(config: Config) -> int | None:
    stated = config.get("num_attention_heads")
    return stated if is_count(stated) else count_of(config, keys.HEADS)


def _is_head_size_free(config: Config) -> bool:
    for part in parts(config):
        for name, value in part.items():
            if value and _TIED_TO_THE_HEAD_SIZE.fullmatch(name):
                return False
            if _ROTARY_SHARE.fullmatch(name) and type(value) is float and value * _HEAD_SIZE % 2:
                return False
    return True


def _limit(name: str, config: Config, geometry: _Geometry, is_quantised: bool) -> int | None:
    if keys.HIDDEN.fullmatch(name):
        return geometry.hidden.new
    if keys.HEAD_SIZE.fullmatch(name) or name == "query_pre_attn_scalar":
        return geometry.head_size.new
    if keys.KV_HEADS.fullmatch(name):
        return _HEADS if config[name] == geometry.heads else _KV_HEADS
    if keys.FEED_FORWARD.fullmatch(name):
        is_of_experts = "moe" in name or "expert" in name
        # A rank's share must hold a whole group of quantised weights, which is 128 at most.
        return _EXPERT_FEED_FORWARD if is_of_experts and not is_quantised else _FEED_FORWARD
    if keys.CHOSEN_GROUPS.fullmatch(name):
        return _EXPERT_GROUPS if config[name] == count_of(config, keys.EXPERT_GROUPS) else 1
    if name.endswith("_rank") and name != "kv_lora_rank":  # latent attention's kernels fix that
        return _RANK
    if name == "attention_chunk_size":
        return _CHUNK
    limits = {
        keys.HEADS: _HEADS,
        keys.EXPERTS: _EXPERTS,
        keys.CHOSEN_EXPERTS: _CHOSEN_EXPERTS,
        keys.EXPERT_GROUPS: _EXPERT_GROUPS,
        _STATE_SPACE_GROUPS: _KV_HEADS,
        keys.VOCABULARY: VOCABULARY_SIZE,
        keys.WINDOW: _WINDOW,
        keys.CONTEXT: _CONTEXT,
    }
    return next((limit for names, limit in limits.items() if names.fullmatch(name)), None)


def _at_most(value: Any, limit: int) -> Any:
    if isinstance(value, list):
        return [_at_most(each, limit) for each in value]
    return min(value, limit) if is_count(value) else value


def _fit_state_space_heads(config: Config, old: Config, hidden: _Change) -> None:
    """Together they are as wide as `mamba_d_ssm`, or else a multiple of the hidden size."""
    expansion = old.get("mamba_expand", old.get("expand"))
    for heads, size in _STATE_SPACE_HEADS.items():
        if is_count(expansion) and is_count(old.get(heads)) and is_count(config.get(size)):
            config[heads] = max(expansion * hidden.new // config[size], 1)
            if is_count(old.get("mamba_d_ssm")):
                config["mamba_d_ssm"] = config[heads] * config[size]


def _move_special_tokens(config: Config) -> None:
    """The made-up tokenizer ends a text with token 0. The others come from the far end."""
    names = sorted(name for name in config if keys.TOKEN.fullmatch(name))
    for number, name in enumerate(names):
        is_usual = name.startswith(("eos_", "bos_", "pad_"))
        token = 0 if is_usual else VOCABULARY_SIZE - 1 - number % VOCABULARY_SIZE
        if isinstance(config[name], list):
            config[name] = [token]
        elif is_count(config[name]):
            config[name] = token
