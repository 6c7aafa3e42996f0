"""The patches on a target, as code that may itself call the target."""

from __future__ import annotations

import functools
import sys
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from .callables import Function, imitating
from .heap import frames_from
from .layer import Layer
from .reach import Reach, package_of
from .references import Reference
from .sources import source_of


@dataclass(frozen=True)
class Caller:
    """What a patch may call, and what it must get where it names the target."""

    layer: Layer
    beneath: Any
    closed: str

    @functools.cached_property
    def reach(self) -> Reach:
        return Reach(self.layer.function, closed=self.closed)


class Callers:
    def __init__(self) -> None:
        self.all: list[Caller] = []
        """Innermost first."""

    def reach_of(self, layer: Layer) -> Reach:
        return next(each.reach for each in self.all if each.layer is layer)

    def hold(self, value: object) -> bool:
        return any(value in each.reach for each in self.all)

    def name(self, attribute: object) -> bool:
        return any(each.reach.names(attribute) for each in self.all)

    def own(self, value: object) -> bool:
        """Whether it is a patch, or a function that one calls."""
        is_patch = any(value is each.layer.function for each in self.all)
        return is_patch or (type(value) is FunctionType and self.hold(value))

    def read(self, reference: Reference) -> bool:
        """Whether a patch may fetch the target from this place in a container."""
        return not reference.is_key and any(map(self.hold, reference.holders()))

    def saved(self, place: Reference) -> bool:
        """Whether a backend has put the original on vLLM's class or object, for a patch to call."""
        if not self.name(place.key):
            return False
        classes = [each if isinstance(each, type) else type(each) for each in place.holders()]
        modules = {place.module, *(base.__module__ for cls in classes for base in cls.__mro__)}
        packages = [each for each in modules if package_of(each) == package_of(place.module)]
        return not any(place.key in source_of(module) for module in packages)

    def shared(self, model: Any, patched: Function, beneath: Function | None = None) -> Function:
        """For a place that both vLLM and a patch call: only the patch gets what is beneath it."""

        def call(*args: Any, **kwargs: Any) -> Any:
            for frame in frames_from(sys._getframe(1)):
                for caller in self.all:
                    # The first function in a patch's reach is the one that it starts with.
                    if any(frame.f_code is each.__code__ for each in caller.reach.functions[:1]):
                        return (beneath or caller.beneath)(*args, **kwargs)
            return patched(*args, **kwargs)

        return imitating(model, call)
