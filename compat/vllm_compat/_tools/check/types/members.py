"""Whether an object can have an attribute."""

from ...index.extract.calls import words
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.knowledge.python import FOREIGN_MEMBERS
from ..model.knowledge.vllm import OP_BASES
from ..model.terms import Attr, Term
from .backend import Backend
from .hierarchy import Hierarchy
from .types import Types
from .values import Instance, SelfInstance, SuperProxy, Value


class Members:
    def __init__(self, backend: Backend, types: Types, hierarchy: Hierarchy) -> None:
        self.reader, self._api, self._facts = types.reader, types.api, types.api.facts
        self._backend, self._types, self._hierarchy = backend, types, hierarchy

    @remembered(in_a_cycle=False)
    def lacks(self, owner: Value, name: str) -> bool:
        """Whether neither the class nor its bases can have the attribute."""
        facts = self._facts
        found = self._types.member_of(owner, name)
        if found is not None:
            return not self._api.classes.is_member(found)
        if name == "weight" and self._types.member_of(owner, "quant_method"):
            return False  # that method registers it, by a name that the index doesn't see
        classes = self._types.classes_of(owner)
        for base in classes:
            if not facts.covers(base.module):
                known = FOREIGN_MEMBERS.get(base.last_name)
                if base == UNKNOWN or known is None:
                    return False
                if name in known or name.startswith("model_dump"):
                    return False
            elif not is_vllm(base.module) and facts.is_open(base):
                return False  # vLLM's own computed names are only those of weights
            # A platform's only forwards to torch's device module, and otherwise gives None.
            is_dynamic = base.name != "Platform" and facts.has(base.child("__getattr__"))
            if is_dynamic and isinstance(owner, SelfInstance | Instance):
                return False
        return bool(classes)

    def is_set(self, owner: Value, owner_term: Term, name: str) -> bool:
        """Whether the backend, or vLLM from outside the class, gives the object this attribute."""
        cls = owner.symbol
        spelling = owner_term.name if isinstance(owner_term, Attr) else None
        related = self._api.names.mro(cls) if self._facts.kind(cls) == "class" else (cls,)
        telling = [base for base in related if base.name not in OP_BASES]
        class_words = {word for base in telling for word in words(base.last_name)}

        def is_named_like(variable: str) -> bool:
            return bool(words(variable) - {"config"}) and words(variable) <= class_words

        for store in self._backend.stores(name):
            if store.is_update:
                continue
            target = self._types.value(store.owner)
            if target is None:
                is_alike = store.spelling == spelling or is_named_like(store.spelling)
                if is_alike or (isinstance(owner, Instance) and spelling is None):
                    return True
            elif target.symbol in related or cls in self._types.classes_of(target):
                return True
        if isinstance(owner, SuperProxy) or not cls.name:
            return False
        if any(map(is_named_like, self._api.usage.receivers(name))):
            return True
        if self._hierarchy.subclass_defines(cls, name):
            return True
        return isinstance(owner, Instance) and self._is_in_a_vllm_subclass(cls, name)

    def _is_in_a_vllm_subclass(self, cls: Symbol, name: str) -> bool:
        """Only the class's own module is searched."""
        keys = self._api.index.names_in(cls.module) if is_vllm(cls.module) else ()
        for key in keys:
            if key.endswith(f".{name}"):
                sibling = Symbol(cls.module, key.partition(".")[0])
                if self._facts.has(sibling.child(name)) and cls in self._api.names.mro(sibling)[1:]:
                    return True
        return False
