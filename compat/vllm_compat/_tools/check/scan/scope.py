"""What each name holds, in layers, so that a branch costs only as much as it binds."""

from __future__ import annotations

from ..model.terms import Term

Key = str | Term
"""A local name. A term stands for an attribute that `isinstance` has narrowed."""


class Scope:
    __slots__ = ("_outer", "own")

    def __init__(self, outer: Scope | None = None) -> None:
        self._outer = outer
        self.own: dict[Key, Term] = {}

    def get(self, key: Key) -> Term | None:
        layer: Scope | None = self
        while layer is not None:
            if key in layer.own:
                return layer.own[key]
            layer = layer._outer
        return None

    def __setitem__(self, key: Key, value: Term) -> None:
        self.own[key] = value

    def own_names(self) -> dict[str, Term]:
        return {key: value for key, value in self.own.items() if isinstance(key, str)}
