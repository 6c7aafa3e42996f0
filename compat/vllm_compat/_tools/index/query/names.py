"""Follow a name to its definition: through imports, star imports, aliases and base classes."""

import sys
from collections.abc import Sequence

from ..model.entries import Entry, ImportEntry, ModuleEntry, VariableEntry
from ..model.symbols import UNKNOWN, Symbol, is_vllm
from .definitions import Definitions, aspect
from .overlay import Overlay
from .reader import Reader, remembered

_EMPTY_BASES = {"ABC", "Generic", "Protocol", "object"}
_NEUTRAL_PACKAGES = {
    *sys.stdlib_module_names,
    *("msgspec", "numpy", "pydantic", "torch", "transformers", "typing_extensions"),
}


class Names:
    """Each lookup gives a `Symbol`, or None if the name certainly doesn't exist."""

    def __init__(self, reader: Reader, facts: Definitions, overlay: Overlay) -> None:
        self.reader, self._facts, self._overlay = reader, facts, overlay

    def module(self, name: str) -> Symbol | None:
        if not is_vllm(name) or self._facts.read_module(name, _exists):
            return Symbol(name)
        return None

    def lookup(self, module: str, name: str, for_typing: bool = False) -> Symbol | None:
        """What `from module import name` gives, at run time or to a type checker."""
        if is_vllm(module):
            return self._lookup_in_vllm(module, name, for_typing)
        if module == UNKNOWN.module:
            return UNKNOWN
        return self._overlay.lookup(module, name)

    @remembered(in_a_cycle=None)
    def _lookup_in_vllm(self, module: str, name: str, for_typing: bool) -> Symbol | None:
        facts, here = self._facts, Symbol(module, name)
        if facts.has(here) and (for_typing or not facts.read(here, _is_typing_only)):
            source = facts.read(here, _SOURCE)
            if source is None:
                return self._aliased(here) or here
            if source != here:
                return self.find(source, for_typing) or UNKNOWN
        found = self.starred(module, name, for_typing)
        if found is None or found == UNKNOWN:
            found = self.module(f"{module}.{name}") or found
        if found is None and (facts.read_module(module, _is_open) or name.startswith("__")):
            return UNKNOWN
        return found

    def starred(self, module: str, name: str, for_typing: bool = False) -> Symbol | None:
        """What the module's star imports give under the name."""
        is_uncertain = False
        for source in reversed(self._facts.read_module(module, _stars)):
            found = self.exported(source, name, for_typing)
            if found == UNKNOWN:
                is_uncertain = True
            elif found is not None:
                return found
        return UNKNOWN if is_uncertain else None

    def exported(self, module: str, name: str, for_typing: bool = False) -> Symbol | None:
        """What `from module import *` gives under the name."""
        if not self._facts.covers(module):
            return UNKNOWN
        entry = self._facts.module(module)
        listed = entry.exported if entry else None
        if listed is None and name.startswith("_"):
            return None
        if listed is not None and name not in listed:
            return None
        return self.lookup(module, name, for_typing)

    def find(self, address: Symbol, for_typing: bool = False) -> Symbol | None:
        """The definition at an address, whose name may be dotted."""
        found = self.module(address.module)
        if not address.name:
            return found
        for name in address.name.split("."):
            if found is None:
                break
            if not found.name:
                found = self.lookup(found.module, name, for_typing)
            elif self._facts.kind(found) == "class":
                found = self.member(found, name)
            else:
                found = UNKNOWN
        return found

    @remembered(in_a_cycle=UNKNOWN)
    def member(self, owner: Symbol, name: str) -> Symbol | None:
        """A class or instance attribute, as far as the classes that there are facts about go."""
        for base in self.mro(owner):
            if self._facts.has(member := base.child(name)):
                return member
        return None

    @remembered(in_a_cycle=(UNKNOWN,))
    def mro(self, cls: Symbol) -> tuple[Symbol, ...]:
        """The class and its bases in Python's order, without those that add no member."""
        bases = []
        for base in self.base_symbols(cls):
            if self._facts.kind(base) == "class":
                bases.append(base)
            elif base.last_name not in _EMPTY_BASES:
                bases.append(UNKNOWN if self._facts.covers(base.module) else base)
        lines = [list(self.mro(base)) for base in bases]
        for place, base in enumerate(bases):
            if not is_vllm(cls.module) and self.may_override(base):
                # It may derive from what the earlier bases do, and would then come before that.
                earlier = (each for line in lines[:place] for each in line[1:])
                lines[place] += [e for e in dict.fromkeys(earlier) if is_vllm(e.module)]
        return (cls, *_linearised([*lines, bases]))

    def may_override(self, base: Symbol) -> bool:
        """Whether a base is from another package, which may have its own take on vLLM's methods."""
        package = base.module.partition(".")[0]
        return not self._facts.covers(base.module) and package not in _NEUTRAL_PACKAGES

    def base_symbols(self, cls: Symbol) -> Sequence[Symbol]:
        if not is_vllm(cls.module) and (given := self._overlay.bases(cls)) is not None:
            return given
        return [self._base(cls, text) for text in self._facts.bases(cls)]

    def _base(self, cls: Symbol, text: str) -> Symbol:
        if text == "...":
            return UNKNOWN
        head, _, rest = text.partition(".")
        outer = self.lookup(cls.module, head) if rest else None
        if outer and outer.module.partition(".")[0] == "torch":  # as `from torch import nn` gives
            return Symbol(outer.module, f"{outer.name}.{rest}".lstrip("."))
        found = self.find(Symbol(cls.module, text))
        if found is None and text.isidentifier() and text.islower():
            return Symbol("builtins", text)
        if found is None or found == cls:
            return UNKNOWN
        return found

    def _aliased(self, variable: Symbol) -> Symbol | None:
        """The class or function that `Old = New` stands for."""
        target = self._facts.read(variable, _alias_target)
        if target is None:
            return None
        found = self.find(Symbol(variable.module, target))
        return found if found and self._facts.kind(found) in ("class", "def") else None


def _linearised(lines: list[list[Symbol]]) -> list[Symbol]:
    """Python's C3 merge. Where Python would refuse the order, the first line goes first."""
    order = []
    while lines := [line for line in lines if line]:
        heads = (line[0] for line in lines)
        free = (head for head in heads if not any(head in line[1:] for line in lines))
        order.append(next(free, lines[0][0]))
        lines = [[base for base in line if base != order[-1]] for line in lines]
    return order


_SOURCE = aspect(ImportEntry, lambda entry: entry.source, None)


def _is_typing_only(entry: Entry | None) -> bool:
    return entry is not None and entry.is_typing_only


def _alias_target(entry: Entry | None) -> str | None:
    match entry:
        case VariableEntry(value=str(text), varies=False) if text.replace(".", "_").isidentifier():
            return text
    return None


def _exists(module: ModuleEntry | None) -> bool:
    return module is not None


def _is_open(module: ModuleEntry | None) -> bool:
    return module is not None and module.is_open


def _stars(module: ModuleEntry | None) -> tuple[str, ...]:
    return () if module is None else module.stars
