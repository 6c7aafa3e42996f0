"""vLLM's subclasses of a class, of which an object that is declared as that class may be one."""

from ...index.model.symbols import Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.terms import Call, Term
from .hierarchy import Hierarchy
from .types import Types
from .values import Instance, Method, Ref, Value


class Heirs:
    def __init__(self, types: Types, hierarchy: Hierarchy) -> None:
        self.reader, self._api = types.reader, types.api
        self._types, self._hierarchy = types, hierarchy

    def members(self, owner: Value, term: Term, name: str) -> list[Symbol]:
        """The definitions of the name that the term's object may well have from a subclass."""
        if not isinstance(owner, Instance) or not self._is_likely_an_heir(owner.symbol, term, name):
            return []
        found = (self._api.names.member(heir, name) for heir in self._of(owner.symbol))
        return list(dict.fromkeys(filter(None, found)))

    def _is_likely_an_heir(self, cls: Symbol, term: Term, name: str) -> bool:
        made = self._types.kept.spelt_out(term)
        if isinstance(made, Call):
            maker = self._types.value(made.function)
            if isinstance(maker, Ref | Method):
                return self._api.facts.kind(maker.symbol) != "class"
        if self._hierarchy.possible_subclasses(cls):
            return False  # it is likelier the backend's own
        having = self._hierarchy.releases_with(cls, name)
        is_to_come = not having or not self.reader.is_among(
            self._api.index.everywhere.since(having.first)
        )
        return is_to_come or bool(self._api.classes.abstract_methods(cls))

    @remembered(in_a_cycle=())
    def _of(self, cls: Symbol) -> tuple[Symbol, ...]:
        """At any depth."""
        if not is_vllm(cls.module):
            return ()
        named = self._api.usage.heirs(cls.name)
        children = [each for each in named if cls in self._api.names.mro(each)[1:]]
        return (*children, *(each for child in children for each in self._of(child)))
