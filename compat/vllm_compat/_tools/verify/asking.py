"""What a scenario asks of an engine."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

_FIRST_ORDINARY_TOKEN = 3


@dataclass(frozen=True)
class Request:
    label: str
    prompt: list[int]
    length: int
    options: Mapping[str, object] = field(default_factory=dict)
    """Of vLLM's `SamplingParams`. Without any, the request is greedy."""
    pattern: str | None = None
    """A regular expression that the answer must match."""


def random_prompt(label: str, length: int, vocabulary_size: int) -> list[int]:
    """The same in every run."""
    return random.Random(label).choices(range(_FIRST_ORDINARY_TOKEN, vocabulary_size), k=length)
