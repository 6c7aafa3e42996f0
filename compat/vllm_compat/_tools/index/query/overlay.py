"""Modules outside vLLM, such as a backend's, that are asked about together with vLLM's."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..model.entries import Entry
from ..model.symbols import Symbol


class Overlay(Protocol):
    @property
    def tables(self) -> Mapping[str, Mapping[str, Entry]]:
        """The entries of each module that it has facts about. None of them is vLLM's."""

    def lookup(self, module: str, name: str, /) -> Symbol | None:
        """What `from module import name` gives, for any module outside vLLM."""

    def bases(self, cls: Symbol, /) -> Sequence[Symbol] | None:
        """The bases of a class outside vLLM, or None to look up those that its entry names."""


class NoOverlay:
    """Whatever is imported from outside vLLM is taken at its word."""

    def __init__(self) -> None:
        self.tables: Mapping[str, Mapping[str, Entry]] = {}

    def lookup(self, module: str, name: str, /) -> Symbol:
        return Symbol(module, name)

    def bases(self, cls: Symbol, /) -> None:
        return None
