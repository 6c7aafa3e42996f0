"""What one of vLLM's functions does with its parameters, its own class and exceptions."""

from ..extract.areas import is_core, is_vendored
from ..model.conduct import Forwarding
from ..model.facts import Call, Fact, conduct_table
from ..model.roles import BUILDING
from ..model.symbols import Symbol, is_vllm
from ..model.timelines import projected
from .reader import Reader

_ONLY_IN_THE_CORE = ("raises", "catches", "conditional")


class Conduct:
    """Each answer is None if the release's extractor didn't look, or didn't in that module."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._index = reader, reader.index
        self._known = self._index.knowing(Fact.CONDUCT)

    def raises(self, function: Symbol) -> tuple[str, ...] | None:
        """The classes, as they are written, that it raises and doesn't catch itself."""
        return self._words(function, "raises")

    def catches(self, function: Symbol) -> tuple[str, ...] | None:
        """The classes of its handlers, but for those that end by raising the same again."""
        return self._words(function, "catches")

    def conditional_calls(self, method: Symbol) -> dict[str, tuple[str, ...]] | None:
        """The methods of `self` that it calls only in a branch, with names that decide on that."""
        words = self._words(method, "conditional")
        if words is None:
            return None
        return {name: tuple(tested) for name, *tested in (word.split(",") for word in words)}

    def ignored_params(self, function: Symbol) -> tuple[str, ...] | None:
        return self._words(function, "ignores")

    def forwarding(self, function: Symbol) -> Forwarding | None:
        words = self._words(function, "forwards")
        return Forwarding(words[0], words[1:]) if words else None

    def own_class_calls(self, method: Symbol) -> tuple[Call, ...] | None:
        """Those of `self.__class__`, `type(self)` and a class method's `cls`."""
        words = self._words(method, "rebuilds")
        if words is None:
            return None
        return tuple(Call.of_shape(BUILDING, word.split(",")) for word in words)

    def _words(self, function: Symbol, part: str) -> tuple[str, ...] | None:
        module = function.module
        is_kept = is_core(module) if part in _ONLY_IN_THE_CORE else not is_vendored(module)
        if not (is_vllm(module) and is_kept and self._reader.is_among(self._known)):
            return None
        timeline = self._index.timeline(conduct_table(module), function.name)
        text: str = self._reader.pick(projected(timeline, lambda each: (each or {}).get(part, "")))
        return tuple(text.split())
