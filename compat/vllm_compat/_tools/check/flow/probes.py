"""The results of calls that look at an object: `hasattr`, `isinstance`, this library's probes."""

from ...index.model.signatures import signature
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ..model.knowledge.calls import Known, known_at
from ..model.memo import once
from ..model.terms import OPAQUE, UNREAD, Attr, Call, Term
from ..types.types import Types
from ..types.values import NONE, Builtin, Method, Ref, Value, dotted


class Probes:
    """A result is a Python value, UNREAD, or OPAQUE, as with `Conditions`."""

    def __init__(self, types: Types) -> None:
        self._types, self._api = types, types.api

    def has(self, probe: Known, subject: Term, results: list[object]) -> object:
        """`results` are those of the arguments, of which `subject` is the first."""
        address = results[0] if isinstance(results[0], str) else None
        name = results[1] if len(results) > 1 and isinstance(results[1], str) else None
        if address is None or probe in (Known.HASATTR, Known.GETATTR):
            owner = self._types.value(subject)
        elif not is_vllm(Symbol.parse(address).module):
            return UNREAD
        else:
            found = self._api.names.find(Symbol.parse(address))
            if found is None:
                return None  # which is false, and is what `find_spec` gives
            if name is None:
                return UNREAD if found == UNKNOWN else True
            owner = self._types.value_of(found)
        if owner is None or name is None or not self._api.facts.covers(owner.symbol.module):
            return UNREAD
        if probe is Known.HAS_PARAMETER:
            return self._has_parameter(owner.symbol, name)
        if probe is Known.HAS_MODULE:
            return UNREAD
        if self._has_attribute(owner, name):
            return UNREAD if probe is Known.GETATTR or self._is_set_later(owner, name) else True
        # What a backend sets for itself is in no release, so its absence says nothing.
        if address is None and not isinstance(owner, Ref) and not self._ever_has(subject, name):
            return UNREAD
        return results[2] if probe is Known.GETATTR and len(results) == 3 else False

    def _is_set_later(self, owner: Value, name: str) -> bool:
        """Whether only a method of the backend's gives the object the attribute, once it runs."""
        member, facts = self._types.member_of(owner, name), self._api.facts
        if member is None or facts.kind(member) != "var" or facts.default(member):
            return False
        classes = self._types.classes_of(owner)
        return not any(facts.has(each.child(name)) for each in classes if is_vllm(each.module))

    def is_instance(self, subject_term: Term, cls_term: Term) -> object:
        subject, cls = self._types.value(subject_term), self._types.value(cls_term)
        if not subject or not cls or cls.symbol.module != "builtins" or subject is NONE:
            return UNREAD
        if cls.symbol.name == "type" and isinstance(subject, Ref):
            return self._api.facts.kind(subject.symbol) == "class"
        kinds = {each.symbol for each in self._values(subject_term)}
        return subject.symbol == cls.symbol if len(kinds) > 1 else UNREAD

    def length(self, subject: Term) -> int | None:
        """That of a tuple, if it follows the release."""
        sized = self._types.value(subject)
        if isinstance(sized, Builtin) and sized.name == "tuple" and len(self._values(subject)) > 1:
            return len(sized.items)
        return None

    def listed_names(self, owner: Term, name: str) -> frozenset[str] | None:
        """The keys of `signature(function).parameters`, or of `cls.__dataclass_fields__`."""
        if name == "parameters" and isinstance(owner, Call) and owner.arguments:
            inspector = self._types.value(owner.function)
            if inspector and known_at(dotted(inspector.symbol)) is Known.SIGNATURE:
                return self._parameters_of(owner.arguments[0])
        elif name == "__dataclass_fields__":
            record = self._types.value(owner)
            if record and self._api.classes.record_kind(record.symbol) == "dataclass":
                return frozenset(self._api.classes.fields(record.symbol))
        return None

    def _parameters_of(self, function: Term) -> frozenset[str] | None:
        if isinstance(function, Attr) and function.name == "__init__":
            function = function.owner
        found = self._types.value(function)
        if not isinstance(found, Ref | Method) or not self.is_vllms(function):
            return None
        params = self._params(found.symbol)
        return None if params is None else frozenset(signature(params).names)

    def _params(self, function: Symbol) -> tuple[str, ...] | None:
        if self._api.facts.kind(function) == "class":
            return self._api.classes.constructor(function)
        return self._api.facts.params(function)

    def is_vllms(self, subject: Term) -> bool:
        found = self._types.value(subject)
        if found is None:
            return False
        return any(is_vllm(each.module) for each in (found.symbol, *self._types.classes_of(found)))

    def _values(self, term: Term) -> list[Value]:
        return [each for each in self._types.possible(term) if each]

    def _has_parameter(self, function: Symbol, name: str) -> object:
        params = self._params(function)
        return OPAQUE if params is None else name in signature(params).names

    def _has_attribute(self, owner: Value | None, name: str) -> bool:
        if owner is None:
            return False
        if not owner.symbol.name:
            return self._api.names.lookup(owner.symbol.module, name) is not None
        return self._types.member_of(owner, name) is not None

    @once
    def _ever_has(self, subject: Term, name: str) -> bool:
        value = self._types.value
        return bool(self._api.reader.where(lambda: self._has_attribute(value(subject), name)))
