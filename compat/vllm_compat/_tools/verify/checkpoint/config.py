"""Read a model's `config.json`, and make it tiny."""

import json
import re
from pathlib import Path
from typing import Any

from ...._core.errors import UsageError
from ..settings import MAX_MODEL_LEN
from . import keys
from .keys import Config, count_of, is_count, layer_count, parts, text_part
from .layers import cut, kept_layers, renumber
from .sizes import VOCABULARY_SIZE, narrow

_MOST_BYTES, _MOST_LEVELS = 4 << 20, 32
_MOST_LAYERS, _MOST_KEPT_LAYERS = 512, 24
_LEAST_VOCABULARY = 96  # the made-up tokenizer's characters
_TINY: dict[re.Pattern[str], int] = {
    keys.LAYERS: 8,
    keys.HIDDEN: 512,
    keys.FEED_FORWARD: 2048,
    keys.EXPERTS: 16,
    keys.VOCABULARY: 4096,
}
"""A config within all of these is tiny already."""


def tiny_config(path: Path) -> dict[str, Any]:
    config = read_config(path)
    _require_a_model(config, path)
    for part in parts(config):
        part.pop("_name_or_path", None)  # a machine's path, which a record would keep
    text = text_part(config)
    if not _is_tiny(config):
        _cut_layers(config, path)
        narrow(config, text, is_quantised=any("quantization_config" in c for c in parts(config)))
        text.setdefault("vocab_size", VOCABULARY_SIZE)
    for name, value in text.items():
        if keys.CONTEXT.fullmatch(name) and is_count(value):
            text[name] = max(value, MAX_MODEL_LEN)
    if vocabulary_size(config) < _LEAST_VOCABULARY:
        text["vocab_size"] = VOCABULARY_SIZE
    return config


def vocabulary_size(config: Config) -> int:
    return count_of(text_part(config), keys.VOCABULARY) or 0


def read_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}.") from None
    if len(content) > _MOST_BYTES:
        raise UsageError(f"{path} is no model's config: it has more than {_MOST_BYTES >> 20} MB.")
    try:
        config = json.loads(_decoded(content))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} isn't valid JSON: {error}.") from None
    if not isinstance(config, dict):
        raise UsageError(f"{path} is no model's config: it holds no JSON object.")
    if _is_deeper(config, _MOST_LEVELS):
        raise UsageError(f"{path} is no model's config: it is nested over {_MOST_LEVELS} deep.")
    return config


def _require_a_model(config: Config, path: Path) -> None:
    text = text_part(config)
    names = config.get("architectures")
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise UsageError(f'{path} needs "architectures", a list with the name of your model class.')
    sizes = {"num_hidden_layers": layer_count(text), "hidden_size": count_of(text, keys.HIDDEN)}
    for name, size in sizes.items():
        if size is None:
            raise UsageError(f'{path} needs "{name}", a whole number, to be made tiny.')


def _decoded(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:  # keys and sizes are ASCII, so a wrong guess spoils only a remark
        return content.decode("cp1252", errors="replace")


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(each, levels - 1) for each in inner)


def _is_tiny(config: Config) -> bool:
    if not vocabulary_size(config):  # the config class would give a real one
        return False
    for part in parts(config):
        for name, value in part.items():
            limit = next((most for names, most in _TINY.items() if names.fullmatch(name)), None)
            sizes = value if isinstance(value, list) else [value]
            if limit and any(is_count(size) and size > limit for size in sizes):
                return False
    return True


def _cut_layers(config: Config, path: Path) -> None:
    text = text_part(config)
    for part in list(parts(config)):
        total = layer_count(part)
        if total is None:
            continue
        if total > _MOST_LAYERS:
            raise UsageError(f"{path} has {total} layers, and the limit is {_MOST_LAYERS}.")
        kept = kept_layers(part, total)
        if len(kept) > _MOST_KEPT_LAYERS:
            raise UsageError(
                f"{path} needs {len(kept)} layers to have one of each kind, and the limit is "
                f"{_MOST_KEPT_LAYERS}. Pass a config with fewer, or a folder with weights."
            )
        cut(part, kept, total)
        if part is text:
            for each in parts(config):
                if isinstance(each.get("quantization_config"), dict):
                    renumber(each["quantization_config"], kept)
