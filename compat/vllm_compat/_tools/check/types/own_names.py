"""The names that the backend itself puts into vLLM's modules."""

from collections.abc import Iterator
from enum import IntEnum

from ...index.model.symbols import Symbol
from ..model.knowledge.calls import Known
from ..model.memo import once
from ..model.terms import Const, Self, Subscript, Term, last_name_of, text_of
from ..model.uses import CallUse, ScannedModule
from .backend import Backend
from .types import Types
from .values import Ref


class Sets(IntEnum):
    """Whether the backend sets a module's name."""

    NO = 0
    MAYBE = 1
    YES = 2


class OwnNames:
    """Nothing here depends on a release."""

    def __init__(self, backend: Backend, types: Types) -> None:
        self._backend, self._types = backend, types
        self._mocked = backend.tables.gathered("mocked", self._mocked_in)
        self._filled = backend.tables.gathered("filled", self._filled_by)

    @once
    def sets(self, address: Symbol) -> Sets:
        found = Sets.NO
        for store in self._backend.stores(address.name):
            if address.module in self._modules_at(store.owner):
                return Sets.YES
            if self._may_be_a_module(store.owner):
                found = Sets.MAYBE  # perhaps at another of its addresses
        if address.module in self._filled():
            modules = self._backend.modules.values()
            is_defined = any(address.name in each.table for each in modules)
            return Sets.YES if is_defined else Sets.MAYBE
        return found

    def may_supply(self, name: str, importer: str) -> bool:
        """Whether it sets the name on what may be any module, such as one that it is passed."""
        owners = (each.owner for each in self._backend.stores_for(name, importer))
        return any(map(self._is_unknown, owners))

    def is_mocked(self, name: str) -> bool:
        """In any module."""
        return name in self._mocked()

    def is_mocked_at(self, address: Symbol) -> bool:
        return address.module in self._mocked().get(address.name, ())

    def _modules_at(self, term: Term) -> set[str]:
        """With the one that `sys.modules[...]` names."""
        if isinstance(term, Subscript) and last_name_of(term.owner) == "modules":
            return {text_of(term.key) or ""}
        values = self._types.possible(term)
        return {v.symbol.module for v in values if isinstance(v, Ref) and not v.symbol.name}

    def _may_be_a_module(self, term: Term) -> bool:
        return self._is_unknown(term) or bool(self._modules_at(term))

    def _is_unknown(self, term: Term) -> bool:
        return not isinstance(term, Self) and not any(self._types.possible(term))

    def _mocked_in(self, module: ScannedModule) -> Iterator[tuple[str, str]]:
        """Each name, with the module in which it is mocked."""
        for call in _calls(module, Known.MOCK_ADDRESS, Known.MOCK_ATTRIBUTE):
            match [each.value for each in call.positional]:
                case [Const(str(address)), *_]:
                    home, _, name = address.rpartition(".")
                    yield name, home
                case [owner, Const(str(name)), *_]:
                    yield from ((name, each) for each in sorted(self._modules_at(owner)) or [""])

    def _filled_by(self, module: ScannedModule) -> Iterator[tuple[str, str]]:
        """The modules in which it sets computed names, or whose table of names it gets hold of."""
        owners = [
            call.positional[0].value
            for call in _calls(module, Known.SETATTR)
            if len(call.positional) > 1 and not text_of(call.positional[1].value)
        ]
        for call in _calls(module, Known.INSPECT):
            if last_name_of(call.function) == "vars":
                owners += [each.value for each in call.positional]
        if "__dict__" in module.mentions:
            owners += [each.owner for each, _ in module.attributes if each.name == "__dict__"]
        for owner in owners:
            yield from ((each, module.name) for each in sorted(self._modules_at(owner)))


def _calls(module: ScannedModule, *kinds: Known) -> Iterator[CallUse]:
    for kind in kinds:
        yield from module.known_calls.get(kind.name, ())
