"""What a call runs, and which parameters that has."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...index.model.releases import Releases
from ...index.model.signatures import Signature, signature
from ...index.model.symbols import Symbol
from ...index.query.reader import remembered
from ..model.knowledge.calls import Known
from ..model.knowledge.python import SIGNATURE_KEEPERS
from ..model.memo import once
from ..model.terms import Attr, SavedAttr, Table, Term, text_of
from ..model.uses import CallUse, CallUses, ScannedModule
from ..types.backend import Backend
from ..types.heirs import Heirs
from ..types.hierarchy import Hierarchy
from ..types.types import Types
from ..types.values import Adapted, Instance, Method, Ref, SuperProxy, Value
from .adaptation import Adaptation
from .bridges import Bridges
from .hints import Hints, by_name, read_hints
from .layers import forward_of, when_compiled


class Callee(NamedTuple):
    symbol: Symbol
    """A function, or the class that gives a constructor its parameters."""
    signature: Signature
    adaptation: Adaptation | None = None
    """If it is called through `adapt_call`."""
    is_hidden: bool = False
    """Whether a wrapper stands in front of it, so that `adapt_call` can't see the parameters."""

    def misfits(self, call: CallUse) -> list[tuple[str, str]]:
        if self.adaptation:
            return self.adaptation.misfits(call)
        keywords = call.keywords
        return self.signature.misfits(len(call.positional), keywords, is_partial=call.is_partial)


class Callees:
    """Only callees whose parameters are vLLM's are known."""

    def __init__(
        self, backend: Backend, types: Types, hierarchy: Hierarchy, bridges: Bridges
    ) -> None:
        self.reader, self._api, self._facts = types.reader, types.api, types.api.facts
        self._backend, self._types, self._hierarchy = backend, types, hierarchy
        self._bridges, self._is_upstream = bridges, types.copies.is_upstream
        self.heirs = Heirs(types, hierarchy)
        self._located = backend.tables.gathered("located", _located_in)

    def in_module(self, module: ScannedModule) -> Iterator[CallUses]:
        """The module's calls that have a callee on some release."""
        return (uses for uses in module.calls if self.possible(uses.function))

    @once
    def possible(self, function: Term) -> dict[Callee, Releases]:
        """Each callee that the function has, with the releases that give it. The oldest first."""
        found: dict[Callee, Releases] = {}
        options = self._types.possible_options(function)
        if _is_init(function) or any(map(self._may_be_vllms, options)):
            everywhere = self._api.index.everywhere
            for releases, callee in self.reader.across(everywhere, lambda: self.of(function)):
                if callee is not None:
                    found[callee] = releases | found.get(callee, releases)
        return found

    def _may_be_vllms(self, value: Value | None) -> bool:
        if not isinstance(value, Ref | Method):
            return isinstance(value, Adapted | Instance)
        return self._is_upstream(value.symbol.module) or self._facts.kind(value.symbol) == "class"

    def of(self, function: Term) -> Callee | None:
        if isinstance(function, Attr) and _is_init(function):
            owner = self._types.value(function.owner)
            if not isinstance(owner, SuperProxy | Ref):
                return None
            saver = function.module if isinstance(function, SavedAttr) else None
            classes = self._types.classes_of(owner)
            return self.constructor(classes, isinstance(owner, SuperProxy), saver)
        found = self._types.value(function)
        if found is None:
            agreed = set(self.of_several(function))
            return agreed.pop()._replace(is_hidden=True) if len(agreed) == 1 else None
        if isinstance(found, Adapted):
            return self._of_adapter(found)
        if forward := forward_of(self._backend, self._types, function):
            callee = self._of_value(forward)
            return callee._replace(is_hidden=True) if callee else None
        if not isinstance(found, Ref | Method):
            return None
        return self._of_value(found) or self._of_the_original(found, function)

    def of_several(self, function: Term) -> list[Callee]:
        """One for each thing that the term may hold. None at all unless every one is vLLM's."""
        options = self._types.options(function)
        known = list(filter(None, map(self.of_option, options)))
        return known if len(known) == len(options) > 1 else []

    def of_option(self, option: Value) -> Callee | None:
        return self._of_value(option) if isinstance(option, Ref | Method) else None

    def is_a_saved_original(self, function: Term) -> bool:
        found = self._types.value(function)
        if found is None or not self._types.kept.is_function(found):
            return False
        return self._is_replaced(found.symbol, None) and self.of(function) is not None

    def _of_the_original(self, found: Ref | Method, function: Term) -> Callee | None:
        """What a module has saved of a function that it then replaces."""
        saver = self._types.kept.saver_of(function) if self._may_be_vllms(found) else None
        return self._of_value(found, saver) if saver else None

    @remembered(in_a_cycle=None)
    def _of_adapter(self, adapter: Adapted) -> Callee | None:
        if not isinstance(adapter.hints, Table):
            return None
        hints = read_hints(self._backend, by_name(adapter.hints))
        return None if hints is None else self.adapted(adapter.function, hints)

    def adapted(self, function: Term, hints: Hints) -> Callee | None:
        """What `adapt_call` makes of the function, with these hints."""
        callee = self.of(function)
        if callee is None or callee.adaptation or callee.is_hidden:
            return None
        symbol, taken = callee.symbol, callee.signature
        owner, _, name = symbol.name.rpartition(".")
        if self._facts.kind(symbol) == "class":
            bridge = self._bridges.of_method(self.classes(function), "__init__", taken)
        elif owner:
            bridge = self._bridges.of_method(self.classes(function), name, taken)
        else:
            bridge = self._bridges.of_function(symbol, taken)
        return callee._replace(adaptation=Adaptation(taken, bridge, hints))

    def classes(self, function: Term) -> tuple[Symbol, ...]:
        """Those in which a method or a constructor is looked up."""
        if isinstance(function, Attr) and _is_init(function):
            function = function.owner
        found = self._types.value(function)
        if isinstance(found, Method):
            found = found.receiver
        return self._types.classes_of(found) if found else ()

    @remembered(in_a_cycle=None)
    def _of_value(self, function: Ref | Method, saver: str | None = None) -> Callee | None:
        symbol = function.symbol
        if self._is_replaced(symbol, saver):
            return None
        if self._facts.kind(symbol) == "class":
            return self.constructor(self._api.names.mro(symbol), True)
        if not self._is_upstream(symbol.module):
            return None
        receiver = function.receiver if isinstance(function, Method) else None
        if isinstance(receiver, Instance) and self._hierarchy.subclass_defines(
            receiver.symbol, symbol.last_name
        ):
            return None
        is_bound = receiver is not None and not isinstance(receiver, Ref)
        if symbol.last_name == "__init__":  # a record's is generated, and not the one it inherits
            owner = Ref(Symbol(symbol.module, symbol.name.rpartition(".")[0]))
            classes = self._types.classes_of(receiver if isinstance(receiver, Ref) else owner)
            return self.constructor(classes, is_bound, saver)
        taken = self.signature_of(symbol, is_bound=is_bound)
        return Callee(symbol, taken) if taken else None

    @remembered(in_a_cycle=None)
    def constructor(
        self, classes: tuple[Symbol, ...], is_bound: bool, saver: str | None = None
    ) -> Callee | None:
        facts, is_compiled = self._facts, False
        for cls in classes:
            init = cls.child("__init__")
            is_compiled |= "support_torch_compile" in facts.decorators(cls)
            if self._is_replaced(init, saver) or self._is_replaced(cls.child("__new__"), None):
                return None
            if facts.has(init):
                is_readable = self._is_upstream(cls.module) and bool(
                    self.signature_of(init, is_bound=True)
                )
                break
            if not facts.covers(cls.module) or self._api.classes.record_kind(cls):
                is_readable = any(self._is_upstream(each.module) for each in classes)
                break
        else:
            return None
        params = self._api.classes.constructor_among(classes) if is_readable else None
        if not params:
            return None
        taken = signature(params, skip_first=is_bound)
        return Callee(cls, when_compiled(taken) if is_compiled else taken, is_hidden=is_compiled)

    def signature_of(self, function: Symbol, *, is_bound: bool) -> Signature | None:
        """None if a decorator may have changed it."""
        if self._facts.varies(function):
            return None
        params, decorators = self._facts.params(function), self._facts.decorators(function)
        return decorated_signature(params, decorators, is_bound=is_bound)

    def upstream_of(self, callee: Callee) -> Symbol | None:
        """The vLLM function whose change explains a misfit."""
        if self._facts.kind(callee.symbol) != "class":
            return callee.symbol
        bases = self._hierarchy.vllm_bases(callee.symbol)
        return bases[0].child("__init__") if bases else None

    def _is_replaced(self, symbol: Symbol, saver: str | None) -> bool:
        """The backend patches it, so the parameters are the backend's own.

        A module that has saved it has done so ahead of its own patches.
        """
        for owner, module in self._patched_owners(symbol.last_name):
            found = self._types.value(owner)
            if isinstance(found, Ref) and module != saver:
                patched = found.symbol.child(symbol.last_name)
                if symbol in (patched, self._api.names.find(patched)):
                    return True
        return symbol in map(self._types.moved, self._located())

    @once
    def _patched_owners(self, name: str) -> list[tuple[Term, str]]:
        """Each with the module that patches it."""
        stores = self._backend.stores(name)
        owners = dict.fromkeys((each.owner, each.place.site.unit.module) for each in stores)
        return [
            (owner, module)
            for owner, module in owners
            if any(isinstance(each, Ref) for each in self._types.possible(owner))
        ]


def decorated_signature(
    params: tuple[str, ...] | None, decorators: Sequence[str], *, is_bound: bool
) -> Signature | None:
    if params is None or not SIGNATURE_KEEPERS.issuperset(decorators):
        return None
    skip_first = "classmethod" in decorators or (is_bound and "staticmethod" not in decorators)
    return signature(params, skip_first=skip_first)


def _is_init(function: Term) -> bool:
    return isinstance(function, Attr) and function.name == "__init__"


def _located_in(module: ScannedModule) -> Iterator[tuple[Symbol, str]]:
    """What it may set through `locate`."""
    for call in module.known_calls.get(Known.LOCATE.name, ()):
        if call.positional and (text := text_of(call.positional[0].value)):
            yield Symbol.parse(text), module.name
