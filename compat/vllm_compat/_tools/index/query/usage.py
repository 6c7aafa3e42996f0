"""How vLLM's own code calls, reads and sets a name."""

import fnmatch

from ..model.facts import (
    BUILDS,
    DROPS,
    FLAGS,
    HEIRS,
    HOOKS,
    PATTERN,
    STORES,
    UNREAD_NAMES,
    Call,
    Fact,
    calls_table,
)
from ..model.roles import ResultUse
from ..model.symbols import Symbol
from .reader import Reader, remembered
from .subjects import Subjects


class Usage:
    def __init__(self, reader: Reader) -> None:
        self.reader, self._index = reader, reader.index
        self._with_reliance = self._index.knowing(Fact.RELIANCE)
        self._with_indirect_stores = self._index.knowing(Fact.INDIRECT_STORES)
        self._with_models = self._index.knowing(Fact.MODELS)
        self._with_drops = self._index.knowing(Fact.DROPS)
        self._subjects = Subjects(reader)

    def is_used(self, name: str) -> bool:
        """Whether vLLM reads or calls a method of this name."""
        return self._subjects.has(calls_table(name), name)

    @remembered(in_a_cycle=())
    def calls_to(self, name: str) -> tuple[Call, ...]:
        """The calls that do more than pass the required arguments by position."""
        return tuple(map(Call.parse, self._subjects.keys_about(calls_table(name), name)))

    @remembered(in_a_cycle=())
    def builds(self, variable: str) -> tuple[Call, ...]:
        """The calls of a class that is held in a variable. A call's receiver is its module."""
        return tuple(map(Call.parse, self._subjects.keys_about(BUILDS, variable)))

    def class_variables(self) -> list[str]:
        """Those that any release calls."""
        return self._subjects.all_in(BUILDS)

    def heirs(self, name: str) -> list[Symbol]:
        """The classes, other than those of models, that have a base of this name."""
        return [
            Symbol.parse(key.partition(" ")[2]) for key in self._subjects.keys_about(HEIRS, name)
        ]

    def is_unread(self, attribute: str) -> bool | None:
        """Whether a class has an attribute of this name, which vLLM reads on no object."""
        if not self.reader.is_among(self._with_reliance):
            return None
        return self._subjects.has(UNREAD_NAMES, attribute)

    def flags(self) -> set[str]:
        """Those that `vllm serve` accepts in any release."""
        return self._index.keys(FLAGS)

    def has_flag(self, flag: str) -> bool | None:
        return self._subjects.has(FLAGS, flag) if self._subjects.has(FLAGS, "--help") else None

    def receivers(self, attribute: str) -> tuple[str, ...]:
        """The variables, other than `self`, on which vLLM sets the attribute."""
        return tuple(self.reader.pick(self._index.timeline(STORES, attribute)) or ())

    def may_set(self, attribute: str) -> bool | None:
        """Whether vLLM may set it where no class's entries show that. None if that isn't known."""
        if self.receivers(attribute):
            return True
        if not self.reader.is_among(self._with_indirect_stores):
            return None
        patterns = (key.partition(" ")[2] for key in self._subjects.keys_about(STORES, PATTERN))
        return any(fnmatch.fnmatchcase(attribute, pattern) for pattern in patterns)

    def is_hook_read(self, name: str) -> bool | None:
        """Whether vLLM reads it as a method, as a model's class variable or by a string."""
        if not self.reader.is_among(self._with_models):
            return None
        return self._subjects.has(HOOKS, name) or self.is_used(name)

    def knows_results(self) -> bool:
        return self.reader.is_among(self._with_drops)

    def droppers(self, method: str) -> list[str]:
        """The receivers on which some call drops the result, of a method that may give one."""
        return [key.partition(" ")[2] for key in self._subjects.keys_about(DROPS, method)]

    def result_use(self, method: str, receiver: str) -> ResultUse | None:
        """None unless the receiver is one of the `droppers`."""
        callers = [*map(Symbol.parse, self._subjects.value(DROPS, f"{method} {receiver}") or ())]
        return ResultUse(callers[0], callers[1] if callers[1:] else None) if callers else None
