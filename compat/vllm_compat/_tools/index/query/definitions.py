"""What is written at an address, in the release being asked about. No import is followed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, TypeVar

from ..model.entries import ClassEntry, Entry, FunctionEntry, ModuleEntry, VariableEntry
from ..model.facts import MODULES, Fact
from ..model.symbols import Symbol, is_vllm
from ..model.timelines import Timeline, projected
from .overlay import Overlay
from .reader import Reader
from .trail import TRAIL, Read, folded, note
from .watched import module_outline, note_part, outline, outline_of, unwatched

Kind = Literal["module", "class", "def", "var", "import"]
Part = TypeVar("Part")
OneKind = TypeVar("OneKind", bound=Entry)
Aspect = Callable[[Entry | None], Part]
"""A function that gives a part of an entry's outline. Answers are kept by it: define it once."""
_Known = tuple[Timeline[Part], Read | None]


def aspect(kind: type[OneKind], part_of: Callable[[OneKind], Part], absent: Part) -> Aspect[Part]:
    """A part of one kind of entry."""
    return lambda entry: part_of(entry) if isinstance(entry, kind) else absent


def _whole(entry: Entry | None) -> Entry | None:
    return entry


def _kind(entry: Entry | None) -> Kind | None:
    return None if entry is None else entry.kind


def _varies(entry: Entry | None) -> bool:
    return entry is not None and entry.varies


def _is_deprecated(entry: Entry | None) -> bool | None:
    return None if entry is None else entry.is_deprecated


def _decorators(entry: Entry | None) -> tuple[str, ...]:
    return entry.decorators if isinstance(entry, FunctionEntry | ClassEntry) else ()


_NO_NAMES: tuple[str, ...] = ()
_PARAMS = aspect(FunctionEntry, lambda entry: entry.params, None)
_RETURNS = aspect(FunctionEntry, lambda entry: entry.returns, None)
_IS_ASYNC = aspect(FunctionEntry, lambda entry: entry.is_async, False)
_IS_STUB = aspect(FunctionEntry, lambda entry: entry.is_stub, False)
_TUPLE_LENGTH = aspect(FunctionEntry, lambda entry: entry.tuple_length, None)
_PLATFORM_CALLS = aspect(FunctionEntry, lambda entry: entry.platform_calls, _NO_NAMES)
_HAS_SETTER = aspect(FunctionEntry, lambda entry: entry.has_setter, None)
_IS_RESET = aspect(VariableEntry, lambda entry: entry.is_reset, None)
_BASES = aspect(ClassEntry, lambda entry: entry.bases, _NO_NAMES)
_FIELDS = aspect(ClassEntry, lambda entry: entry.fields, _NO_NAMES)
_METACLASS = aspect(ClassEntry, lambda entry: entry.metaclass, None)
_IS_OPEN = aspect(ClassEntry, lambda entry: entry.is_open, False)
_ANNOTATION = aspect(VariableEntry, lambda entry: entry.annotation, None)
_DEFAULT = aspect(VariableEntry, lambda entry: entry.default, None)
_VALUE = aspect(VariableEntry, lambda entry: entry.value, None)
_BEYOND_THE_OUTLINE = (_whole, _FIELDS)


class Definitions:
    """The smaller the part of an entry that a question reads, the more releases share an answer."""

    def __init__(self, reader: Reader, overlay: Overlay) -> None:
        self._index, self._pick, self._overlay = reader.index, reader.pick, overlay
        self._plain = unwatched(reader.index)
        self._is_among, self._with_marks = reader.is_among, reader.index.knowing(Fact.MARKS)
        self._timelines: dict[Hashable, dict[Hashable, _Known[Any]]] = defaultdict(dict)

    def covers(self, module: str) -> bool:
        """Whether there are facts about the module, if it exists."""
        return is_vllm(module) or module in self._overlay.tables

    def read(self, symbol: Symbol, part_of: Aspect[Part]) -> Part:
        known: _Known[Part] | None = self._timelines[part_of].get(symbol)
        if known is None:
            if not is_vllm(symbol.module):
                table = self._overlay.tables.get(symbol.module)
                return part_of(None if table is None else table.get(symbol.name))
            start = len(TRAIL)
            known = self._timelines[part_of][symbol] = self._part(symbol, part_of), folded(start)
        elif known[1]:
            note(known[1])
        return self._pick(known[0])

    def _part(self, symbol: Symbol, part_of: Aspect[Part]) -> Timeline[Part]:
        if part_of in _BEYOND_THE_OUTLINE:
            return projected(self._index.entry_timeline(symbol), part_of)
        note_part(self._index, symbol.module, outline_of(symbol.name))
        timeline = self._plain.entry_timeline(symbol)
        return projected(timeline, lambda entry: part_of(outline(entry)))

    def read_module(self, name: str, part_of: Callable[[ModuleEntry | None], Part]) -> Part:
        """As `read`, for one of vLLM's modules."""
        known: _Known[Part] | None = self._timelines[part_of].get(name)
        if known is None:
            start, whole = len(TRAIL), self._plain.module_timeline(name)
            note_part(self._index, MODULES, outline_of(name))
            timeline = projected(whole, lambda entry: part_of(module_outline(entry)))
            known = self._timelines[part_of][name] = timeline, folded(start)
        elif known[1]:
            note(known[1])
        return self._pick(known[0])

    def module(self, name: str) -> ModuleEntry | None:
        return self._pick(self._index.module_timeline(name))

    def members(self, cls: Symbol) -> Sequence[str]:
        """The names that the class itself has in any release."""
        if is_vllm(cls.module):
            return self._index.members(cls)
        keys = (key.rpartition(".") for key in self._overlay.tables.get(cls.module, ()))
        return sorted(name for owner, _, name in keys if owner == cls.name)

    def entry(self, symbol: Symbol) -> Entry | None:
        return self.read(symbol, _whole)

    def has(self, symbol: Symbol) -> bool:
        return self.read(symbol, _kind) is not None

    def kind(self, symbol: Symbol) -> Kind | None:
        """None also for what is outside the index and the overlay."""
        if symbol.name:
            return self.read(symbol, _kind)
        return "module" if self.covers(symbol.module) else None

    def varies(self, symbol: Symbol) -> bool:
        return self.read(symbol, _varies)

    def decorators(self, symbol: Symbol) -> tuple[str, ...]:
        return self.read(symbol, _decorators)

    def params(self, function: Symbol) -> tuple[str, ...] | None:
        return self.read(function, _PARAMS)

    def returns(self, function: Symbol) -> str | None:
        return self.read(function, _RETURNS)

    def is_async(self, function: Symbol) -> bool:
        return self.read(function, _IS_ASYNC)

    def is_stub(self, function: Symbol) -> bool:
        return self.read(function, _IS_STUB)

    def tuple_length(self, function: Symbol) -> int | None:
        return self.read(function, _TUPLE_LENGTH)

    def platform_calls(self, function: Symbol) -> tuple[str, ...]:
        return self.read(function, _PLATFORM_CALLS)

    def bases(self, cls: Symbol) -> tuple[str, ...]:
        return self.read(cls, _BASES)

    def own_fields(self, cls: Symbol) -> tuple[str, ...]:
        return self.read(cls, _FIELDS)

    def metaclass(self, cls: Symbol) -> str | None:
        return self.read(cls, _METACLASS)

    def is_open(self, cls: Symbol) -> bool:
        return self.read(cls, _IS_OPEN)

    def annotation(self, variable: Symbol) -> str | None:
        return self.read(variable, _ANNOTATION)

    def default(self, variable: Symbol) -> str | None:
        return self.read(variable, _DEFAULT)

    def value(self, variable: Symbol) -> str | None:
        return self.read(variable, _VALUE)

    def has_setter(self, getter: Symbol) -> bool | None:
        return self._mark(getter, _HAS_SETTER)

    def is_deprecated(self, symbol: Symbol) -> bool | None:
        return self._mark(symbol, _is_deprecated)

    def is_reset(self, field: Symbol) -> bool | None:
        return self._mark(field, _IS_RESET)

    def _mark(self, symbol: Symbol, part_of: Aspect[bool | None]) -> bool | None:
        """None if there is no such entry, or if the release's extractor didn't look."""
        if is_vllm(symbol.module) and not self._is_among(self._with_marks):
            return None
        return self.read(symbol, part_of)
