"""Whether an object can have an attribute."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index.extract.calls import words
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.knowledge.calls import Known
from ..model.knowledge.python import FOREIGN_MEMBERS
from ..model.knowledge.vllm import ANY_LAYER, OP_BASES
from ..model.memo import once
from ..model.terms import Attr, Global, Import, Term, text_of
from ..model.uses import ScannedModule
from .backend import Backend
from .decorated import Decorated
from .heirs import Heirs
from .hierarchy import Hierarchy
from .types import Types
from .values import Instance, Ref, SelfInstance, SuperProxy, Value

_SETTERS = (Known.SETATTR, Known.REGISTER_MEMBER)


class _Naming(NamedTuple):
    """A call like `owner.register_buffer("name", value)` or `helper(owner, "name", value)`."""

    owner: Term
    helper: Term | None


class Members:
    def __init__(self, backend: Backend, types: Types, hierarchy: Hierarchy) -> None:
        self.reader, self._api, self._facts = types.reader, types.api, types.api.facts
        self._backend, self._types, self._hierarchy = backend, types, hierarchy
        self._decorated, self._heirs = Decorated(types.api), Heirs(types, hierarchy)
        self._namings = backend.tables.gathered("namings", _namings_in)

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
            elif self._decorated.gives(base, name):
                return False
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
        receivers = self._api.usage.receivers(name)
        class_names = {base.last_name for base in related}
        for receiver in receivers:
            # A class stands for itself alone: `MLAAttention` says nothing of `MLAAttentionImpl`.
            is_a_class = receiver[:1].isupper()
            if receiver in class_names or (not is_a_class and is_named_like(receiver)):
                return True
        is_on_any_layer = any(each in ANY_LAYER for each in receivers)
        if is_on_any_layer and not isinstance(owner, Ref) and self.is_a_layer(cls):
            return True
        for target in map(self._types.value, self._given_by_name(name)):
            if target is None or target.symbol in related or cls in self._types.classes_of(target):
                return True
        if self.is_the_class_itself(owner, owner_term):
            return False
        if self._hierarchy.subclass_defines(cls, name):
            return True
        if self._heirs.members(owner, owner_term, name):
            return True
        return isinstance(owner, Instance) and self._is_in_a_vllm_subclass(cls, name)

    def is_a_layer(self, cls: Symbol) -> bool:
        return "Module" in self._api.classes.foreign_bases(cls)

    def has_known_decorators(self, cls: Symbol) -> bool:
        return all(map(self._decorated.is_readable, self._api.names.mro(cls)))

    def is_the_class_itself(self, owner: Value, term: Term) -> bool:
        """Whether the term names one of vLLM's classes, and no subclass can stand in its place."""
        if not isinstance(owner, Ref) or not is_vllm(owner.symbol.module):
            return False
        if isinstance(term, Attr):
            holder = self._types.value(term.owner)
            is_named = isinstance(holder, Ref) and not holder.symbol.name
        else:
            is_named = isinstance(term, Global | Import)
        return is_named and owner.symbol.last_name not in self._backend.stored_names

    def is_set_nowhere(self, owner: Value, name: str) -> bool:
        """Whether no code gives a layer or a model this member, however that gets at the object."""
        backend, classes = self._backend, self._types.classes_of(owner)
        # Each release of torch has other private members.
        if name.startswith("_") or name in backend.stored_names or self._given_by_name(name):
            return False
        if not self.has_known_decorators(owner.symbol):
            return False
        if isinstance(owner, SuperProxy) and self._hierarchy.subclasses(owner.symbol):
            return False  # their other bases come next
        if isinstance(owner, Ref | SuperProxy):
            return not self._api.usage.receivers(name)
        # The method that quantizes a layer makes up the names of its weights.
        if self._types.member_of(owner, "quant_method") or any(map(self._facts.is_open, classes)):
            return False
        return self._api.usage.may_set(name) is False

    @once
    def _given_by_name(self, name: str) -> list[Term]:
        """What the backend may set it on, as `layer.register_buffer("name", value)` does."""
        return [
            each.owner
            for each in self._namings().get(name, ())
            if each.helper is None or self._may_set(each.helper)
        ]

    def _may_set(self, function: Term) -> bool:
        """Any of vLLM's functions, and one of the backend's whose module sets a name."""
        for name in (each.symbol.module for each in self._types.possible(function) if each):
            module = self._backend.modules.get(name)
            if is_vllm(name) or (module and any(e.name in module.known_calls for e in _SETTERS)):
                return True
        return False

    def _is_in_a_vllm_subclass(self, cls: Symbol, name: str) -> bool:
        """Only the class's own module is searched."""
        keys = self._api.index.names_in(cls.module) if is_vllm(cls.module) else ()
        for key in keys:
            if key.endswith(f".{name}"):
                sibling = Symbol(cls.module, key.partition(".")[0])
                if self._facts.has(sibling.child(name)) and cls in self._api.names.mro(sibling)[1:]:
                    return True
        return False


def _namings_in(module: ScannedModule) -> Iterator[tuple[str, _Naming]]:
    for call in module.known_calls.get(Known.REGISTER_MEMBER.name, ()):
        if call.arguments and (name := text_of(call.arguments[0].value)):
            function = call.function
            yield name, _Naming(function.owner if isinstance(function, Attr) else function, None)
    for function, calls in module.calls:
        for call in calls:
            match call.arguments:
                case (owner, named, _, *_) if owner.value and (name := text_of(named.value)):
                    yield name, _Naming(owner.value, function)
