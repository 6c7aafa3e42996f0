"""Cut a config down to one layer of each kind."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from .keys import LAYERS, WINDOW, Config, count_of, is_count

_LEAST_LAYERS = 2
_LONGEST_UNSTATED_PERIOD = 6  # a model's code may give only every sixth layer full attention
_MOST_KINDS_IN_A_LIST = 4  # more values than that are a number for each layer, and no kinds
_PERIOD = re.compile(
    r"\w*(layer_(freq|step|period|interval)|every_n_layers|attention_interval|window_pattern)"
    r"|decoder_sparse_step|layer_group_size|layer_switch"
)
_FIRST_OF_A_KIND = re.compile(
    r"first_k_\w+|\w*dense_layers|max_window_layers|\w*layer_start_(index|idx)|num_hash_layers"
)
_LAST_OF_A_KIND = re.compile(r"\w*layer_end_(index|idx)")
_COUNT_AT_THE_END = re.compile(r"num_kv_shared_layers")
_INDICES = re.compile(r"\w*(layers|layer_(ids|idx|idxs|indices)|attn_idxs)")
_PREDICTING = re.compile(r"num_nextn_predict_layers")
_LAYER_IN_A_NAME = re.compile(r"(?<=layers\.)\d+\b")


def kept_layers(config: Config, total: int) -> list[int]:
    """Each keeps its place in every period, so that `index % period` means what it did."""
    periods = [value for name, value in config.items() if _is_a_period(name, value, total)]
    period = math.lcm(*periods)
    kept: list[int] = []
    seen = set()
    for index in range(total):
        kind = (index % period, json.dumps(_kind(config, index, total)))
        if kind not in seen:
            seen.add(kind)
            kept += range(index - (index - len(kept)) % period, index + 1)
    least = _LEAST_LAYERS
    if _has_a_window(config) and not periods and not any(_lists(config, total)):
        least = _LONGEST_UNSTATED_PERIOD
    spare = [index for index in range(total) if index not in kept]
    return sorted(kept + spare[: max(least - len(kept), 0)])


def cut(config: Config, kept: Sequence[int], total: int) -> None:
    for name, value in config.items():
        if LAYERS.fullmatch(name) and value == total:
            config[name] = len(kept)
        elif _is_by_layer(config, name, total):
            items = [*(value[index] for index in kept), *value[total:]]
            config[name] = "".join(items) if isinstance(value, str) else items
        elif _is_by_index(name, value):
            places = {str(index): str(place) for place, index in enumerate(kept)}
            config[name] = {places[k]: each for k, each in _by_index(value).items() if k in places}
        elif _is_indices(name, value):
            config[name] = [place for place, index in enumerate(kept) if index in value]
        elif _FIRST_OF_A_KIND.fullmatch(name) and is_count(value):
            config[name] = sum(index < value for index in kept)
        elif _LAST_OF_A_KIND.fullmatch(name) and is_count(value):
            config[name] = sum(index <= value for index in kept) - 1
        elif _COUNT_AT_THE_END.fullmatch(name) and is_count(value):
            config[name] = sum(index >= total - value for index in kept)


def renumber(quantization: Config, kept: Sequence[int]) -> None:
    """In its lists of modules, such as those that it leaves alone."""
    for name, value in quantization.items():
        if isinstance(value, list) and all(isinstance(each, str) for each in value):
            renamed = (_renumbered(module, kept) for module in value)
            quantization[name] = [module for module in renamed if module is not None]


def _renumbered(module: str, kept: Sequence[int]) -> str | None:
    match = _LAYER_IN_A_NAME.search(module)
    if match is None:
        return module
    if int(match[0]) not in kept:
        return None
    return _LAYER_IN_A_NAME.sub(str(kept.index(int(match[0]))), module, count=1)


def _kind(config: Config, index: int, total: int) -> list[object]:
    kind: list[object] = []
    for name, value in config.items():
        if _is_by_layer(config, name, total):
            if isinstance(value[0], str) or len(set(map(repr, value))) <= _MOST_KINDS_IN_A_LIST:
                kind.append(value[index])
        elif _is_by_index(name, value):
            kind.append(_by_index(value).get(str(index)))
        elif _is_indices(name, value):
            kind.append(index in value)
        elif _FIRST_OF_A_KIND.fullmatch(name) and is_count(value):
            kind.append(index < value)
        elif _LAST_OF_A_KIND.fullmatch(name) and is_count(value):
            kind.append(index <= value)
        elif _COUNT_AT_THE_END.fullmatch(name) and is_count(value):
            kind.append(index >= total - value)
    return kind


def _lists(config: Config, total: int) -> list[str]:
    return [name for name in config if _is_by_layer(config, name, total)]


def _is_by_layer(config: Config, name: str, total: int) -> bool:
    """A list may go on, for the layers that predict further tokens."""
    value = config[name]
    if not (isinstance(value, list) or (isinstance(value, str) and "pattern" in name)):
        return False
    if name == "architectures" or "token" in name or value == list(range(total)):
        return False
    return len(value) in (total, total + (count_of(config, _PREDICTING) or 0))


def _is_by_index(name: str, value: object) -> bool:
    return "layer" in name and isinstance(value, dict) and all(map(str.isdecimal, value))


def _by_index(table: Config) -> Config:
    """Its keys may be padded with zeros."""
    return {index.lstrip("0") or "0": value for index, value in table.items()}


def _is_indices(name: str, value: Any) -> bool:
    is_numbers = isinstance(value, list) and all(type(each) is int for each in value)
    return is_numbers and bool(_INDICES.fullmatch(name))


def _is_a_period(name: str, value: object, total: int) -> bool:
    return bool(_PERIOD.fullmatch(name)) and is_count(value) and value <= total


def _has_a_window(config: Config) -> bool:
    return bool(count_of(config, WINDOW)) and config.get("use_sliding_window") is not False
