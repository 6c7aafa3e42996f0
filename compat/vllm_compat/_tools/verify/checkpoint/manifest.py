"""The tensors of a checkpoint: enough to write the same one anywhere, without vLLM."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

MOST_VALUES = 100_000_000
FLOATS = ("float32", "float16", "bfloat16", "float64", "float8_e4m3fn", "float8_e5m2")
INTEGERS = ("int8", "uint8", "int16", "int32", "int64")
_FORMAT = 1
_MOST_TENSORS, _MOST_AXES, _LONGEST_NAME = 20_000, 8, 500
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_DESCRIPTION = re.compile(rf"(\w+)\[(\d+(?:,\d+)*)?\] mean ({_NUMBER}) spread ({_NUMBER})")
_INDICES = re.compile(r"\{\d+(,\d+)+\}")


@dataclass(frozen=True, order=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    mean: float = 0.0
    spread: float = 1.0
    """Integers take any value of their type, unless this is 0: then they are all 0."""


@dataclass(frozen=True)
class Manifest:
    tensors: tuple[Tensor, ...]
    """In the order of their names."""

    def __post_init__(self) -> None:
        if not 0 < len(self.tensors) <= _MOST_TENSORS:
            raise ValueError(f"A checkpoint must have from 1 to {_MOST_TENSORS:,} tensors.")
        if len({each.name for each in self.tensors}) < len(self.tensors):
            raise ValueError("The checkpoint has two tensors of one name.")
        if sum(math.prod(each.shape) for each in self.tensors) > MOST_VALUES:
            raise ValueError(f"The checkpoint has more than {MOST_VALUES:,} values.")

    def as_json(self) -> dict[str, Any]:
        """Tensors that differ only in their layer or expert share a line: `layers.{0,1}.bias`."""
        alike: dict[Tensor, list[str]] = defaultdict(list)
        for each in self.tensors:
            alike[replace(each, name=re.sub(r"(?<=\.)\d+(?=\.)", "", each.name))].append(each.name)
        lines = {name: _described(like) for like, names in alike.items() for name in _folded(names)}
        return {"format": _FORMAT, "tensors": lines}

    @classmethod
    def from_json(cls, data: object) -> "Manifest":
        if not isinstance(data, dict) or not isinstance(data.get("tensors"), dict):
            raise ValueError("The checkpoint's manifest has no table of tensors.")
        if data.get("format") != _FORMAT:
            raise ValueError(f"The checkpoint's manifest isn't of format {_FORMAT}.")
        tensors = itertools.chain.from_iterable(itertools.starmap(_read, data["tensors"].items()))
        return cls(tuple(sorted(itertools.islice(tensors, _MOST_TENSORS + 1))))


def _described(tensor: Tensor) -> str:
    shape = ",".join(map(str, tensor.shape))
    return f"{tensor.dtype}[{shape}] mean {tensor.mean!r} spread {tensor.spread!r}"


def _folded(names: list[str]) -> list[str]:
    columns = zip(*(name.split(".") for name in names), strict=True)
    choices = [list(dict.fromkeys(column)) for column in columns]
    if math.prod(map(len, choices)) != len(names):
        return names
    return [".".join(each[0] if len(each) == 1 else f"{{{','.join(each)}}}" for each in choices)]


def _unfolded(name: str) -> Iterable[str]:
    choices = [
        part[1:-1].split(",") if _INDICES.fullmatch(part) else [part] for part in name.split(".")
    ]
    return map(".".join, itertools.product(*choices))


def _read(name: str, description: object) -> Iterator[Tensor]:
    damage = ValueError(f"The checkpoint's manifest is damaged at {name[:_LONGEST_NAME]!r}.")
    is_short = len(name) <= _LONGEST_NAME and len(str(description)) <= _LONGEST_NAME
    if not (is_short and name.isprintable()):
        raise damage
    match = _DESCRIPTION.fullmatch(str(description))
    if match is None or match[1] not in FLOATS + INTEGERS:
        raise damage
    shape = tuple(map(int, match[2].split(","))) if match[2] else ()
    mean, spread = float(match[3]), float(match[4])
    if len(shape) > _MOST_AXES or 0 in shape or not math.isfinite(mean + spread):
        raise damage
    return (Tensor(each, shape, match[1], mean, spread) for each in _unfolded(name))
