"""How the backend's classes and vLLM's derive from each other."""

from collections.abc import Iterator

from ...index.model.releases import Releases
from ...index.model.symbols import Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.memo import once
from ..model.uses import ScannedModule
from .backend import Backend
from .history import History
from .types import Types
from .values import Ref


class Hierarchy:
    def __init__(self, backend: Backend, types: Types, history: History) -> None:
        self.reader, self._api, self._mro = types.reader, types.api, types.api.names.mro
        self._backend, self._types, self._history = backend, types, history
        self._children = backend.tables.gathered("children", self._children_in)

    @remembered(in_a_cycle=())
    def vllm_bases(self, cls: Symbol) -> tuple[Symbol, ...]:
        """With the class itself, if it is vLLM's."""
        return tuple(base for base in self._mro(cls) if is_vllm(base.module))

    @once
    def possible_vllm_bases(self, cls: Symbol) -> set[Symbol]:
        """Those of any release."""
        answers = self.reader.across(self._api.index.everywhere, lambda: self.vllm_bases(cls))
        return {base for _, bases in answers for base in bases}

    @once
    def inheritable(self, cls: Symbol) -> set[str]:
        """The names of the members that those have in any release."""
        bases = self.possible_vllm_bases(cls)
        return {name for base in bases for name in self._api.facts.members(base)}

    @once
    def releases_with(self, cls: Symbol, name: str) -> Releases:
        """The releases in which a vLLM class that this one is or derives from has the member."""
        members = (base.child(name) for base in self._possible_nearest(cls))
        return Releases.union(map(self._history.releases_with, members))

    def home_of(self, cls: Symbol, name: str) -> Symbol:
        """The first of the class's vLLM bases that has ever had the member, or else the first."""
        bases = self.vllm_bases(cls)
        having = (base for base in bases if self._history.releases_with(base.child(name)))
        return next(having, bases[0])

    def subclasses(self, cls: Symbol) -> list[Symbol]:
        """Those of one of the backend's own classes."""
        return [each for each in self.possible_subclasses(cls) if cls in self._mro(each)[1:]]

    @once
    def possible_subclasses(self, cls: Symbol) -> list[Symbol]:
        found, pending = set[Symbol](), [cls]
        while pending:
            children = set(self._children().get(pending.pop(), ())) - found
            found |= children
            pending += children
        return sorted(found)

    def subclass_defines(self, cls: Symbol, name: str) -> bool:
        """Whether an instance may have the member from one of the backend's own classes."""
        if any(cls in self._mro(definer)[1:] for definer in self._backend.definers(name)):
            return True
        if cls.module not in self._backend.modules:
            return False
        # A mixin's methods use what the other bases of its subclasses define.
        return any(self._api.names.member(each, name) for each in self.subclasses(cls))

    @once
    def _possible_nearest(self, cls: Symbol) -> set[Symbol]:
        def nearest() -> list[Symbol]:
            bases = self.vllm_bases(cls) if self._api.facts.kind(cls) == "class" else ()
            farther = {each for base in bases for each in self._mro(base)[1:]}
            return [base for base in bases if base not in farther]

        answers = self.reader.across(self._api.index.everywhere, nearest)
        return {base for _, bases in answers for base in bases}

    def _children_in(self, module: ScannedModule) -> Iterator[tuple[Symbol, Symbol]]:
        """Each class, under each base that it names on any release."""
        for cls in module.classes.values():
            for base in (each for term in cls.bases for each in self._types.possible(term)):
                if isinstance(base, Ref):
                    yield base.symbol, cls.symbol
