"""What the grafts mean for objects, on the release being asked about."""

from collections.abc import Sequence

from ....index.model.signatures import parameter_name
from ....index.model.symbols import Symbol, is_vllm
from ...model.terms import Term
from ..lookup import TypeLookup
from ..values import Instance, Ref, SelfInstance, Value, label
from .records import Host, Rank
from .table import Grafts

_WITHOUT_SELF = {"staticmethod", "classmethod"}


class Hosts:
    def __init__(self, grafts: Grafts, types: TypeLookup) -> None:
        self._grafts, self._types, self._api = grafts, types, types.api

    def class_at(self, target: Term) -> Symbol | None:
        """The class that a target is, or of which it is an object."""
        found = self._types.value(target)
        if not isinstance(found, Ref | Instance | SelfInstance):
            return None
        return found.symbol if self._api.facts.kind(found.symbol) == "class" else None

    def self_in(self, cls: Symbol) -> Value | None:
        """In the methods of a class that is there only to be put onto one of vLLM's."""
        hosts = self._grafts.hosts(cls)
        if not hosts or any(is_vllm(base.module) for base in self._api.names.mro(cls)):
            return None
        is_whole = any(each.definition == cls for each in hosts)
        if not is_whole and any(self._grafts.names.code.calls_named(label(cls))):
            return None  # it has objects of its own too
        found = self._sole_object(hosts)
        return found if found and is_vllm(found.symbol.module) else None

    def first_argument(self, function: Symbol) -> Value | None:
        """Of a function that is no method as it is written, and that the backend makes one."""
        if "." in function.name or _WITHOUT_SELF & set(self._api.facts.decorators(function)):
            return None
        return self._sole_object(self._grafts.hosts(function))

    def member(self, classes: Sequence[Symbol], name: str) -> Symbol | None:
        """The grafted member that an object of these classes has, unless another comes first."""
        grafts = [(self.class_at(each.target), each) for each in self._grafts.named(name)]
        last = None
        for cls in classes if grafts else ():
            has_its_own = self._api.facts.has(cls.child(name))
            for graft in (each for target, each in grafts if target == cls):
                if graft.rank is Rank.LAST:
                    last = graft.member
                elif graft.rank is not Rank.AFTER_OWN or not has_its_own:
                    return graft.member
            if has_its_own:
                return None
        return last

    def _sole_object(self, hosts: Sequence[Host]) -> Instance | None:
        classes = {self.class_at(each.target) for each in hosts if self._passes_self(each)}
        cls = classes.pop() if len(classes) == 1 else None
        return Instance(cls) if cls else None

    def _passes_self(self, host: Host) -> bool:
        if not host.name:
            return True
        owner = self._types.value(host.target)
        if not isinstance(owner, Ref):
            return False  # set on an object, a function isn't bound
        original = self._api.names.member(owner.symbol, host.name)
        facts = self._api.facts
        if original and facts.kind(original) == "def":
            return _WITHOUT_SELF.isdisjoint(facts.decorators(original))
        # An addition may only ever be called on the class.
        return any(parameter_name(e) == "self" for e in facts.params(host.definition) or ())
