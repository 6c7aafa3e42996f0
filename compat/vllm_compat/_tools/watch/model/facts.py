"""What the watched processes write down, each as soon as it is first seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Caller = Literal["vllm", "other", "compiler"]
SET = "a value"
"""Stands for a setting that isn't None, and isn't known to be safe to keep."""


@dataclass(frozen=True)
class Ran:
    function: str
    caller: Caller
    within: str
    """The nearest function further up the stack that vLLM also called, if any."""
    is_serving: bool


@dataclass(frozen=True)
class Decorates:
    """A wrapper that only stands between vLLM and another of the plugin's functions."""

    function: str


@dataclass(frozen=True)
class Passed:
    function: str
    parameter: str
    form: str


@dataclass(frozen=True)
class Tried:
    guard: str


@dataclass(frozen=True)
class Fired:
    guard: str
    name: str
    """What failed to be imported. Empty if that was no import statement of the guard's own."""


@dataclass(frozen=True)
class Configured:
    settings: Mapping[str, str]
    is_of_an_engine: bool
    num_blocks: int | None


@dataclass(frozen=True)
class Loaded:
    """An entry point. An error's text is for this run's report, and goes into no record."""

    group: str
    name: str
    target: str
    error: str = ""
    path: str = ""
    line: int = 0


@dataclass(frozen=True)
class Served:
    role: str
    name: str
    roots: Sequence[str]
    """Those that define the class, or one of its bases."""


Fact = Ran | Decorates | Passed | Tried | Fired | Configured | Loaded | Served
