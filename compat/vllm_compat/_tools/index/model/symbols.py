"""The address of a module or of a definition."""

import functools
from typing import NamedTuple


class Symbol(NamedTuple):
    """A definition, or with an empty name a module."""

    module: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.module}:{self.name}" if self.name else self.module

    @classmethod
    def parse(cls, address: str) -> "Symbol":
        module, _, name = address.partition(":")
        return cls(module, name)

    @functools.lru_cache(maxsize=1 << 14)  # noqa: B019 - the checker asks for few, very often
    def child(self, name: str) -> "Symbol":
        return Symbol(self.module, f"{self.name}.{name}" if self.name else name)

    @property
    def last_name(self) -> str:
        return (self.name or self.module).rpartition(".")[2]


UNKNOWN = Symbol("?")
"""Something that may well exist, but can't be read from the source."""


@functools.cache
def is_vllm(module: str) -> bool:
    return module == "vllm" or module.startswith("vllm.")
