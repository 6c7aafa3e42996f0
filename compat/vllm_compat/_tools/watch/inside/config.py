"""The settings of a `VllmConfig` that are known to be safe to keep. The rest are only "set"."""

import dataclasses
import enum
import re
import typing
from collections.abc import Iterator

from ..model.facts import SET

_QUANTITY = re.compile(
    r"(^|_)(size|sizes|len|num|max|min|threshold|utilization|fraction|ratio|level|mode|interval)(_|$)"
)
_OF_THE_MACHINE = re.compile(r"num_[cg]pu_blocks|kv_cache_(size_tokens|max_concurrency)")
_WORD = re.compile(r"[\w.+-]{1,40}")
_DEEPEST = 3


def settings_of(config: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Such as `cache_config.block_size` and `16`."""
    values = getattr(config, "__dict__", {})  # a property may warn, or compute
    for field in dataclasses.fields(config):  # type: ignore[arg-type]
        if field.name.startswith("_") or field.name not in values:
            continue
        value, inner = values[field.name], (*path, field.name)
        yield ".".join(inner), _text(field, value)
        if _is_vllms(type(value)) and dataclasses.is_dataclass(value) and len(inner) < _DEEPEST:
            yield from settings_of(value, inner)


def _text(field: "dataclasses.Field[object]", value: object) -> str:
    kind = type(value)
    if value is None or kind is bool:
        return str(value)
    if isinstance(value, enum.Enum) and _is_vllms(kind):
        return str(value.value) if isinstance(value, int) else value.name
    if (kind.__module__, kind.__name__) == ("torch", "dtype"):
        return str(value)
    if isinstance(value, str) and _WORD.fullmatch(value) and value in _choices(field.type):
        return repr(value)
    numbers = value if isinstance(value, list) else [value]
    is_quantity = _QUANTITY.search(field.name) and not _OF_THE_MACHINE.fullmatch(field.name)
    if is_quantity and all(type(each) in (int, float) for each in numbers):
        return str(value)
    return SET


def _choices(annotation: object) -> list[object]:
    """The strings that vLLM's own source lists for a field."""
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [each for inner in typing.get_args(annotation) for each in _choices(inner)]


def _is_vllms(kind: type) -> bool:
    return kind.__module__.startswith("vllm.")
