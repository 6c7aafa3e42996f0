"""What the backend keeps for later: a function of vLLM's that it saves, or a table of classes."""

from collections.abc import Iterator

from ...index.model.entries import VariableEntry
from ...index.model.symbols import Symbol, is_vllm
from ...index.query.definitions import aspect
from ..model.knowledge.python import PLAIN_DECORATORS
from ..model.memo import once
from ..model.terms import (
    Attr,
    Display,
    Global,
    Import,
    Parameter,
    SavedAttr,
    Self,
    Table,
    Term,
    text_of,
)
from ..model.uses import ScannedModule, Store
from .backend import Backend
from .lookup import TypeLookup
from .several import Held, one_of
from .values import Method, Owner, Ref, Value

_LONGEST_CHAIN = 4
_BINDING_DECORATORS = PLAIN_DECORATORS - {"staticmethod"} | {"contextmanager"}
_IS_SET_BY_A_METHOD = aspect(VariableEntry, lambda entry: entry.is_instance, False)


class Kept:
    def __init__(self, backend: Backend, types: TypeLookup) -> None:
        self._backend, self._types, self._facts = backend, types, types.api.facts
        self._put_on_classes = backend.tables.gathered("saved", _saved_in)

    def spelt_out(self, term: Term) -> Term:
        """What one of the backend's variables or attributes was given. Any other term as it is."""
        for _ in range(_LONGEST_CHAIN):
            variable = self._variable(term)
            if variable is None:
                break
            if "." in variable.name:
                term = self._backend.term_of(variable)
            else:
                term = self._backend.modules[variable.module].names.get(variable.name, term)
        return term

    def _variable(self, term: Term) -> Symbol | None:
        """The backend's variable that the term reads."""
        found: Symbol | None = None
        match term:
            case Global(module, name):
                found = Symbol(module, name)
            case Import(address) if address.name:
                found = address
            case Attr(owner, name):
                found = self._variable_of(self._types.value(owner), name)
        return found if found and found.module in self._backend.modules else None

    def _variable_of(self, owner: Value | None, name: str) -> Symbol | None:
        if not isinstance(owner, Owner):
            return None
        if not owner.symbol.name:
            return owner.symbol.child(name)
        member = self._types.member_of(owner, name)
        return member if member and self._facts.kind(member) == "var" else None

    def row(self, table: Term, key: Term) -> Held:
        """What a dictionary that is written out gives for the key."""
        match self.spelt_out(table):
            case Table(keys, values) if key in keys:
                rows: tuple[Term, ...] = (values[keys.index(key)],)
            case Table(_, rows) | Display("dict", rows) if text_of(key) is None:
                pass
            case _:
                return None
        if all(isinstance(each, Global | Import | Attr) for each in rows):
            return one_of(*map(self._types.held, rows))
        return None

    def is_function(self, value: Held) -> bool:
        return isinstance(value, Ref | Method) and self._facts.kind(value.symbol) == "def"

    def through(self, function: Ref | Method, member: Symbol, owner: Value) -> Value | None:
        """A function as an object gives it: bound if its class holds it, and else as it was set."""
        if not self._facts.read(member, _IS_SET_BY_A_METHOD):
            return self._bound(function, owner)
        if self._facts.default(member) not in (None, "None"):
            return None
        module = self._backend.modules.get(member.module)
        if module is None:
            return function
        # A class method's first parameter is the class.
        cls = Self(Symbol(member.module, member.name.rpartition(".")[0]))
        is_on_objects = any(each.owner is cls for each in module.stores.get(member.last_name, ()))
        return function if is_on_objects else self._bound(function, owner)

    def _bound(self, function: Ref | Method, owner: Value) -> Value | None:
        decorators = self._facts.decorators(function.symbol)
        is_of_an_object = isinstance(function, Method) and not isinstance(function.receiver, Ref)
        if is_of_an_object or "classmethod" in decorators or isinstance(owner, Ref):
            return function
        return Method(function.symbol, owner) if {*decorators} <= _BINDING_DECORATORS else None

    def put_on_its_class(self, owner: Value, name: str) -> Value | None:
        """The function of vLLM's that is saved from outside, as by `Worker._load = Worker.load`."""
        if name not in self._put_on_classes():
            return None
        found = one_of(*(self._types.value(each.value) for each in self._stores_on(owner, name)))
        if isinstance(found, Ref | Method) and self.is_function(found):
            return self._bound(found, owner) if is_vllm(found.symbol.module) else None
        return None

    def _stores_on(self, owner: Value | None, name: str) -> Iterator[Store]:
        classes = self._types.classes_of(owner) if owner else ()
        for store in self._stores(name):
            target = self._types.value(store.owner)
            if isinstance(target, Ref) and target.symbol in classes:
                yield store

    @once
    def _stores(self, name: str) -> list[Store]:
        return [each for each in self._backend.stores(name) if not isinstance(each.owner, Self)]

    def saver_of(self, function: Term) -> str | None:
        """The module that read the function earlier, if the term doesn't read it anew."""
        match function:
            case SavedAttr(owner, _, module) if isinstance(self._types.value(owner), Ref):
                return module
            case Parameter(_, _, symbol):
                return symbol.module
            case Attr(owner, name) if self.is_function(found := self._types.value(function)):
                if found and found.symbol.last_name == name:
                    return None
                for store in self._stores_on(self._types.value(owner), name):
                    return store.place.site.unit.module
        variable = self._variable(function)
        return variable.module if variable else None


def _saved_in(module: ScannedModule) -> Iterator[tuple[str, str]]:
    """The attributes, other than those of `self`, that it gives what another name holds."""
    for name, stores in module.stores.items():
        if any(
            isinstance(each.value, Attr | Global | Import) and not isinstance(each.owner, Self)
            for each in stores
        ):
            yield name, module.name
