"""Where a keyword ends that goes into `**kwargs`, be they vLLM's or the backend's own."""

from typing import NamedTuple

from ...index.model.signatures import Signature
from ...index.model.symbols import Symbol
from ...index.query.reader import remembered
from ..model.memo import once
from ..model.terms import Attr, Defined, Forwarded, Self, Super, Term, text_of
from ..types.annotations import origin_term
from ..types.backend import Backend
from ..types.types import Types
from ..types.values import Method, Ref
from .callees import Callee, Callees

_MOST_HANDOVERS = 5


class Taker(NamedTuple):
    """A function with `**kwargs` that a call runs."""

    definition: Symbol
    signature: Signature


class Handover(NamedTuple):
    function: Term
    taken: tuple[str | None, ...]
    """The keys that may be taken out first."""


class Handovers:
    def __init__(self, backend: Backend, types: Types, callees: Callees) -> None:
        self.reader, self._api, self._facts = types.reader, types.api, types.api.facts
        self._backend, self._types, self._callees = backend, types, callees

    @once
    def may_hand_over(self, function: Term) -> bool:
        """On some release."""
        for each in self._types.possible(function):
            if isinstance(each, Ref | Method) and self._facts.covers(each.symbol.module):
                return bool(self.reader.where(lambda: self._handover_of(function)))
        return False

    def _handover_of(self, function: Term) -> Handover | None:
        taker = self.taker(function)
        return self._handover(taker.definition) if taker else None

    def refuser(self, function: Term, keyword: str) -> Callee | None:
        """The function of vLLM's that the keyword is passed on to, and that has no use for it."""
        classes = self._callees.classes(function)
        for _ in range(_MOST_HANDOVERS):
            taker = self.taker(function)
            if taker is None or keyword in taker.signature.keywords:
                return None
            handover = self._handover(taker.definition)
            if handover is None or keyword in handover.taken:
                return None
            function = handover.function
            if not _starts_at_the_object(function):
                classes = self._callees.classes(function)
            elif not self._is_as_written(function, classes):
                return None
            callee = self._callees.of(function)
            if callee and not callee.adaptation and not callee.signature.takes_kwargs:
                return None if keyword in callee.signature.keywords else callee
        return None

    @remembered(in_a_cycle=None)
    def taker(self, function: Term) -> Taker | None:
        callee, found = self._callees.of(function), self._types.value(function)
        if callee and not callee.adaptation:
            definition, taken = callee.symbol, callee.signature
            if self._facts.kind(definition) == "class":
                definition = definition.child("__init__")
            return Taker(definition, taken) if taken.takes_kwargs else None
        if isinstance(found, Ref | Method) and found.symbol.module in self._backend.modules:
            return self._own_taker(found)
        return None

    def _own_taker(self, found: Ref | Method) -> Taker | None:
        definition: Symbol | None = found.symbol
        is_bound = isinstance(found, Method) and not isinstance(found.receiver, Ref)
        if self._facts.kind(found.symbol) == "class":
            is_generated = self._api.classes.record_kind(found.symbol)
            definition = None if is_generated else self._types.member_of(found, "__init__")
            is_bound = True
        if definition is None or definition.module not in self._backend.modules:
            return None
        taken = self._callees.signature_of(definition, is_bound=is_bound)
        return Taker(definition, taken) if taken and taken.takes_kwargs else None

    def _handover(self, function: Symbol) -> Handover | None:
        if function.module in self._backend.modules:
            return self._own_handovers(function.module).get(function)
        forwarding = self._api.conduct.forwarding(function)
        return forwarding and Handover(_term_of(function, forwarding.callee), forwarding.taken)

    @once
    def _own_handovers(self, module: str) -> dict[Symbol, Handover]:
        return {
            each.function: Handover(function, tuple(map(text_of, each.taken)))
            for function, calls in self._backend.modules[module].calls
            for call in calls
            for each in call.unpacked
            if isinstance(each, Forwarded) and not call.place.site.catches
        }

    def _is_as_written(self, function: Term, classes: tuple[Symbol, ...]) -> bool:
        """Whether it runs the same for an object of these classes as for one of its own class."""
        names = self._api.names
        match function:
            case Attr(Super(cls)) if cls in classes:
                return classes[classes.index(cls) :] == names.mro(cls)
            case Attr(Self(cls), "__class__") | Defined(cls):
                return classes[:1] == (cls,)
            case Attr(Self(cls), name) if classes:
                return names.member(classes[0], name) == names.member(cls, name)
        return False


def _starts_at_the_object(function: Term) -> bool:
    """Then what it runs depends on the object's class."""
    if isinstance(function, Attr):
        return isinstance(function.owner, Self | Super)
    return isinstance(function, Defined)  # a class method's `cls`


def _term_of(function: Symbol, callee: str) -> Term:
    """`callee` is as the index writes it."""
    cls = Symbol(function.module, function.name.rpartition(".")[0])
    if callee == "cls":
        return Attr(Self(cls), "__class__")
    if callee.startswith("super()."):
        return Attr(Super(cls), callee.removeprefix("super()."))
    return origin_term(function, callee)
