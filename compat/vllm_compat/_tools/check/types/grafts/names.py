"""Follow names through the backend's modules, by their terms alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from ....index.model.entries import FunctionEntry
from ....index.model.symbols import Symbol, is_vllm
from ...model.terms import (
    UNREAD,
    Attr,
    Call,
    Choice,
    Compare,
    Const,
    Defined,
    Display,
    Global,
    Import,
    Narrowed,
    Node,
    Or,
    Parameter,
    Self,
    Subscript,
    Term,
    position_of,
)
from ...model.uses import AttributeUses, CallUses, ClassDefinition, Header, ScannedModule, Store
from ..values import dotted, label

_LONGEST_CHAIN = 12  # of names that stand for each other


class Code(Protocol):
    """What is read of the `Backend`."""

    modules: Mapping[str, ScannedModule]

    def mentioning(self, name: str) -> Sequence[str]: ...

    def calls_named(self, name: str) -> Iterator[CallUses]: ...

    def attributes_in(self, module: str, name: str) -> Sequence[AttributeUses]: ...

    def written_stores(self, name: str) -> Iterator[Store]: ...

    def definers(self, name: str) -> Sequence[Symbol]: ...

    def definition(self, cls: Symbol) -> ClassDefinition | None: ...

    def term_of(self, symbol: Symbol) -> Term: ...


class Names:
    def __init__(self, code: Code) -> None:
        self.code, self._modules = code, code.modules

    def resolved(self, term: Term, steps: int = _LONGEST_CHAIN) -> Term:
        """A `Defined` for one of the backend's definitions, and else as far as names lead."""
        if not steps:
            return UNREAD
        match term:
            case Global(module, name) | Import(Symbol(module, name)) if module in self._modules:
                bound = self._modules[module].names.get(name)
                if bound and bound is not term:
                    return self.resolved(bound, steps - 1)
                return self._as_a_module(term, Symbol(module, name))
            case Import(address):
                return self._as_a_module(term, address)
            case Attr(owner, name):
                return self._attribute(self.resolved(owner, steps - 1), name, steps - 1)
            case Call(Global(_, "getattr"), (owner, Const(str(name)), *_)):
                return self.resolved(Attr(owner, name), steps - 1)
            case Subscript(owner, key) if (position := position_of(key)) is not None:
                row = self.resolved(owner, steps - 1)
                if isinstance(row, Display) and -len(row.items) <= position < len(row.items):
                    return self.resolved(row.items[position], steps - 1)
            case Narrowed(before):
                return self.resolved(before, steps - 1)
            case Or((given, default)):
                return self.resolved(default if given is Const(None) else given, steps - 1)
            case Choice(Compare("Is" | "IsNot" as test, given, Const(None)), one, other):
                holds = (given is Const(None)) == (test == "Is")
                return self.resolved(one if holds else other, steps - 1)
        return term

    def _as_a_module(self, term: Term, address: Symbol) -> Term:
        return Import(Symbol(dotted(address))) if dotted(address) in self._modules else term

    def _attribute(self, owner: Term, name: str, steps: int) -> Term:
        match owner:
            case Import(Symbol(module, "")) if module in self._modules:
                return self.resolved(Import(Symbol(module, name)), steps)
            case Defined(symbol) if name == "__name__":
                return Const(label(symbol).rpartition(".")[2])
            case Defined(cls) | Self(cls) if definition := self.code.definition(cls):
                if method := self.method(cls, name, steps):
                    return Defined(method)
                if name == "__base__" and definition.bases:
                    return self.resolved(definition.bases[0], steps)
                if name == "__bases__":
                    return Display("tuple", definition.bases)
                if name == "__mro__":
                    return Display("tuple", (owner, *definition.bases[:1]))
        return Attr(owner, name)

    def own_class(self, term: Term, steps: int = _LONGEST_CHAIN) -> Symbol | None:
        found = self.resolved(term, steps)
        if isinstance(found, Defined) and self.code.definition(found.symbol):
            return found.symbol
        return None

    def own_function(self, term: Term) -> Symbol | None:
        found = self.resolved(term)
        return found.symbol if isinstance(found, Defined) and self.function(found.symbol) else None

    def function(self, symbol: Symbol) -> FunctionEntry | None:
        entry = self._modules[symbol.module].table.get(symbol.name)
        return entry if isinstance(entry, FunctionEntry) else None

    def method(self, cls: Symbol, name: str, steps: int = _LONGEST_CHAIN) -> Symbol | None:
        return next(filter(self.function, (e.child(name) for e in self.lineage(cls, steps))), None)

    def bases(self, cls: Symbol) -> tuple[Term, ...]:
        definition = self.code.definition(cls)
        return definition.bases if definition else ()

    def header(self, definition: Symbol) -> Header:
        return self._modules[definition.module].headers.get(definition.name) or Header(())

    def lineage(self, cls: Symbol, steps: int = _LONGEST_CHAIN) -> list[Symbol]:
        """The class, and then the backend's classes that it derives from."""
        found = [cls]
        for each in found:
            bases = (self.own_class(base, steps) for base in self.bases(each))
            found += [base for base in bases if base and base not in found]
        return found

    def heirs(self, cls: Symbol) -> list[Symbol]:
        """The class, and then those that derive from it."""
        found = [cls]
        for each in found:
            found += [
                child
                for module in self.users(each)
                for child in (e.symbol for e in module.classes.values())
                if child not in found and each in map(self.own_class, self.bases(child))
            ]
        return found

    def users(self, definition: Symbol) -> list[ScannedModule]:
        """The modules that may name it."""
        return [self._modules[each] for each in self.code.mentioning(label(definition))]

    def is_vllms(self, term: Term) -> bool:
        """Whether it is a name that is imported from vLLM, or an attribute of one."""
        match self.resolved(term):
            case Attr(owner):
                return self.is_vllms(owner)
            case Choice(_, one, other):
                return any(
                    isinstance(e, Import) and is_vllm(e.address.module) for e in (one, other)
                )
            case Import(address):
                return is_vllm(address.module)
        return False


def parts_of(*terms: Node) -> list[Node]:
    """The terms and all within them, the outer ones first. A parameter has no parts."""
    found = list(dict.fromkeys(terms))
    seen = set(found)
    for each in found:
        for part in () if isinstance(each, Parameter) else each.operands():
            if part not in seen:
                seen.add(part)
                found.append(part)
    return found


def replaced(term: Term, stand_in: Callable[[Node], Term | None]) -> Term:
    """The term, with what `stand_in` gives in the place of each part for which it gives any."""
    new: dict[object, object] = {}

    def renewed(field: object) -> object:
        return tuple(map(new.__getitem__, field)) if type(field) is tuple else new.get(field, field)

    for part in sorted(parts_of(term), key=lambda each: each.depth):
        is_leaf = isinstance(part, Parameter) or not any(part.operands())
        new[part] = stand_in(part) or (
            part if is_leaf else type(part)(*map(renewed, part.fields()))
        )
    return new[term]  # type: ignore[return-value]
