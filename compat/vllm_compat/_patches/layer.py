"""A patch's own code, as one of the layers on its target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Layer:
    label: str
    function: Any
    is_wrap: bool
    hints: frozenset[str] = frozenset()
    renamed: Mapping[str, str] | None = None

    @property
    def author(self) -> str:
        return self.label.rpartition(".")[0]
