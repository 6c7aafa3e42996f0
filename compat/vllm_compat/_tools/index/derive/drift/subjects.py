"""The signatures and classes whose names differ between releases."""

import ast
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ...model.entries import (
    ClassEntry,
    FunctionEntry,
    VariableEntry,
    is_definition,
)
from ...model.signatures import parameter_name
from ...model.symbols import UNKNOWN, Symbol, is_vllm
from ...query.reader import remembered
from ..lineage import Lineage, Lineages

CONSTRUCTOR = "__init__"
_NOT_FOR_PLUGINS = ("vllm.benchmarks.", "vllm.vllm_flash_attn.")
_OPTIONAL = re.compile(r"^Optional\[|\| None$|^None \|")


@dataclass(frozen=True)
class Slot:
    """One parameter or member, in one release."""

    home: Symbol
    """The function that takes it, or the member's own definition."""
    annotation: str | None = None
    default: str | None = None
    parameters: tuple[str, ...] | None = None
    """The names of a method's parameters. None for anything that isn't called."""
    is_field: bool = False
    """Declared in the class body, and not only set by a method."""
    is_computed: bool = False
    """The class's own code gives it a value, so its default isn't what readers see."""
    is_introduced: bool = True
    """No base class has it too."""
    is_retired: bool = False
    """Still there, but deprecated or reset to None."""

    @property
    def literal_default(self) -> str | None:
        try:
            return None if ast.literal_eval(self.default or "") is ... else self.default
        except (SyntaxError, ValueError):
            return None

    @property
    def plain_value(self) -> str | None:
        """The literal with which a caller seems to ask for nothing. That needs proof."""
        if self.default is None and _OPTIONAL.search(self.annotation or ""):
            return "None"
        return self.literal_default


Slots = Mapping[str, Slot]


@dataclass(frozen=True)
class Subject:
    addresses: tuple[Symbol, ...]
    """Latest first."""
    states: tuple[Slots | None, ...]
    """By the position of the release. None where it is absent, or can't be read."""
    own_names: frozenset[str]
    """The names that it gets rows for. An inherited member's rows are those of its base."""
    is_class: bool

    def is_named(self, patterns: Iterable[str]) -> bool:
        return any(fnmatchcase(each.name, p) for p in patterns for each in self.addresses)

    def steps(self) -> Iterator["Step"]:
        present = [(at, state) for at, state in enumerate(self.states) if state is not None]
        for (previous, before), (position, after) in itertools.pairwise(present):
            if before is not after and before != after:
                yield Step(previous, position, before, after)


@dataclass(frozen=True)
class Step:
    """From one release that has the subject to the next."""

    previous: int
    position: int
    before: Slots
    after: Slots

    @property
    def lost(self) -> list[str]:
        return [name for name in self.before if name not in self.after]

    @property
    def gained(self) -> list[str]:
        return [name for name in self.after if name not in self.before]


class Subjects:
    def __init__(self, lineages: Lineages) -> None:
        self.lineages, self.api, self.index = lineages, lineages.api, lineages.index
        self.reader = self.api.reader

    def definitions(self, module: str) -> Iterator[Lineage]:
        """Those whose latest address is in this module."""
        for name in filter(str.isidentifier, self.index.names_in(module)):
            yield from self.ending_at(Symbol(module, name))

    def ending_at(self, symbol: Symbol) -> list[Lineage]:
        """The definitions whose latest address this is."""
        module, name = symbol
        if module.startswith(_NOT_FOR_PLUGINS) or name == "logger" or name.startswith("__"):
            return []
        if not any(is_definition(entry) for _, entry in self.index.entry_timeline(symbol)):
            return []
        return [each for each in self.lineages.of(symbol) if next(iter(each)) == symbol]

    def members_of(self, lineage: Lineage) -> Subject:
        own = frozenset(name for home in lineage for name in self.index.members(home))
        own = frozenset(name for name in own if not name.startswith("__"))
        return Subject(tuple(lineage), self._states(lineage, self.members), own, is_class=True)

    def signature_of(self, lineage: Lineage, method_names: tuple[str, ...] = ()) -> Subject:
        """Of the definition itself, or of the method that has gone by these names."""

        def parameters(home: Symbol) -> Slots | None:
            if not method_names:
                return self._call_parameters(home)
            if self.api.facts.kind(home) != "class":
                return None
            found = next(filter(None, (self.api.names.member(home, n) for n in method_names)), None)
            return self._function_parameters(found) if found and found != UNKNOWN else None

        states = self._states(lineage, parameters)
        names = frozenset(name for state in states for name in state or ())
        is_class = any(self._is_ever_a_class(home) for home in lineage)
        methods = method_names or ((CONSTRUCTOR,) if is_class else ())
        addresses = [home.child(name) for name in methods for home in lineage]
        if is_class and not method_names:  # it may have become a function
            addresses += [home for home in lineage if not self._is_ever_a_class(home)]
        return Subject(tuple(addresses or lineage), states, names, is_class=False)

    def _is_ever_a_class(self, home: Symbol) -> bool:
        return any(isinstance(entry, ClassEntry) for _, entry in self.index.entry_timeline(home))

    def _states(
        self, lineage: Lineage, read: Callable[[Symbol], Slots | None]
    ) -> tuple[Slots | None, ...]:
        states: list[Slots | None] = [None] * len(self.index.releases)
        for home, releases in lineage.items():
            for agreeing, state in self.reader.across(releases, functools.partial(read, home)):
                for position in agreeing:
                    states[position] = state
        return tuple(states)

    def _call_parameters(self, definition: Symbol) -> Slots | None:
        api = self.api
        if api.facts.kind(definition) != "class":
            return self._function_parameters(definition)
        texts = api.classes.constructor(definition)
        written = api.names.member(definition, CONSTRUCTOR)
        if not (texts or written) and api.classes.foreign_bases(definition) == {"Module"}:
            texts = ("self",)  # torch's takes no argument
        return None if texts is None else _parameters(written or definition, texts[1:])

    def _function_parameters(self, function: Symbol) -> Slots | None:
        entry = self.api.facts.entry(function)
        if not isinstance(entry, FunctionEntry) or entry.params is None or entry.varies:
            return None
        is_bound = "." in function.name and "staticmethod" not in entry.decorators
        return _parameters(function, entry.params[1:] if is_bound else entry.params)

    def members(self, cls: Symbol) -> Slots | None:
        if self.api.facts.kind(cls) != "class":
            return None
        members: dict[str, Slot] = {}
        for base in reversed(self.api.names.mro(cls)):
            if is_vllm(base.module):
                for name, slot in self._own_members(base).items():
                    members[name] = replace(slot, is_introduced=False) if name in members else slot
        return members

    @remembered(in_a_cycle={})
    def _own_members(self, cls: Symbol) -> Slots:
        api, fields = self.api, self.api.facts.own_fields(cls)
        members = {}
        for name in api.facts.members(cls):
            home = cls.child(name)
            match entry := api.facts.entry(home):
                case FunctionEntry(decorators=decorators) if _is_property(decorators):
                    members[name] = Slot(home, entry.returns, is_retired=entry.is_deprecated)
                case FunctionEntry():
                    names = tuple(map(parameter_name, entry.params or ()))
                    members[name] = Slot(home, parameters=names, is_retired=entry.is_deprecated)
                case VariableEntry() if entry.is_instance or api.classes.marker(home) != "InitVar":
                    members[name] = Slot(
                        home,
                        entry.annotation,
                        entry.default,
                        is_field=name in fields or entry.default is not None,
                        is_computed=entry.is_instance or entry.init is False,
                        is_retired=entry.is_deprecated or entry.is_reset,
                    )
        return members


def method_names(members: Subject) -> list[str]:
    """The class's own methods, in any release."""
    states = {id(state): state for state in members.states if state}.values()
    called = {name for state in states for name, slot in state.items() if slot.parameters}
    return sorted(called & members.own_names)


def _is_property(decorators: tuple[str, ...]) -> bool:
    return "property" in decorators or "cached_property" in decorators


def _parameters(home: Symbol, texts: tuple[str, ...]) -> Slots | None:
    names = list(map(parameter_name, texts))
    if any(name.startswith("*") and name[1:2].isalpha() for name in names[:1]):
        return None  # it takes *args first, so its names say nothing of what it is given
    slots = {}
    for name, text in zip(names, texts, strict=True):
        if name.isidentifier():
            declared, equals, default = text.rpartition(" = ")
            annotation = (declared if equals else text).partition(": ")[2]
            slots[name] = Slot(home, annotation or None, default if equals else None)
    return slots
