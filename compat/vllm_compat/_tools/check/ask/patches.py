"""The functions that the backend puts in the place of vLLM's."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...index.model import facts
from ...index.model.signatures import signature
from ...index.model.symbols import Symbol, is_vllm
from ..calls.adaptation import Adaptation
from ..calls.hints import Hints, read_hints
from ..model.knowledge.calls import LIBRARY, Known, known_at
from ..model.knowledge.python import SIGNATURE_KEEPERS
from ..model.knowledge.vllm import OTHER_QUANTITIES
from ..model.memo import once
from ..model.terms import (
    NO_KEYWORDS,
    UNREAD,
    Attr,
    Call,
    Defined,
    Global,
    Import,
    Self,
    Term,
    When,
    text_of,
)
from ..model.uses import Place, ScannedModule, Store
from ..types.grafts.members import bound_in
from ..types.grafts.records import Graft, Rank
from ..types.values import Instance, Method, Ref, SelfInstance, dotted
from .grafts import calls_the_original, grafts_in
from .launchers import launched_by
from .project import Project
from .relays import Relayed
from .stand_ins import Fit, Gap, Swap, calls_on, gaps, if_positional, reordered

_RESOLVE = Import(Symbol(LIBRARY, "resolve"))


class DeclaredPatch(NamedTuple):
    """A `PatchSet`'s patch, which follows moves."""

    target: Symbol
    function: Symbol | None
    is_wrapper: bool
    place: Place
    hints: Hints | None


class Replacement(NamedTuple):
    place: Place
    fit: Callable[[], Fit | None]
    """On the release being asked about. None if there is no telling."""
    is_declared: bool
    target: Callable[[], Symbol | None]
    """The address at which it is put, on that release."""
    wraps: bool
    """Whether it has the original at hand."""


def declared_patches(project: Project, module: ScannedModule) -> Iterator[DeclaredPatch]:
    for known in (Known.WRAP_PATCH, Known.REPLACE_PATCH):
        for call in project.calls_of(module, known):
            if not call.positional or "reason" not in call.keywords:
                continue
            address, place = text_of(call.positional[0].value) or "", call.place
            if when := call.keywords.get("when"):
                place = place._replace(site=place.site.under(When(when.value)))
            if address.startswith(("vllm.", "vllm:")):
                is_wrapper = known is Known.WRAP_PATCH
                keywords = {name: each.value for name, each in call.keywords.items()}
                hints = read_hints(project.backend, keywords)
                yield DeclaredPatch(Symbol.parse(address), call.decorated, is_wrapper, place, hints)


def located(project: Project, target: Symbol) -> Symbol | None:
    """What a `PatchSet` or `locate` finds. They follow a member's new name too."""
    return located_by(project.types.moved, project, target)


def located_by(
    moved: Callable[[Symbol], Symbol | None], project: Project, target: Symbol
) -> Symbol | None:
    owner, _, name = target.name.rpartition(".")
    cls = moved(Symbol(target.module, owner)) if owner else None
    if cls is None or project.api.facts.kind(cls) != "class":
        return moved(target)
    local = project.bridges.live_name(project.api.names.mro(cls), name)
    return moved(Symbol(target.module, f"{owner}.{local}"))


def _located_stores(project: Project, module: ScannedModule) -> Iterator[Replacement]:
    """`locate(address).set(replacement)`."""
    located_at = {
        Call(call.function, (call.positional[0].value,), NO_KEYWORDS): call.positional[0].value
        for call in project.calls_of(module, Known.LOCATE)
        if call.positional and text_of(call.positional[0].value)
    }
    for function, calls in module.calls if located_at else ():
        if isinstance(function, Attr) and function.name == "set" and function.owner in located_at:
            target = Call(_RESOLVE, (located_at[function.owner],), NO_KEYWORDS)
            address = Symbol.parse(text_of(located_at[function.owner]) or "")
            for call in filter(lambda each: each.positional, calls):
                fit = functools.partial(_assigned_fit, project, target, call.positional[0].value)
                home = functools.partial(located, project, address)
                yield Replacement(call.place, fit, False, home, True)


def stores_on_vllm(project: Project, module: ScannedModule) -> Iterator[Store]:
    """The assignments to attributes of what may be, or may hold, something of vLLM's."""
    for stores in module.stores.values():
        for store in stores:
            if not isinstance(store.owner, Self) and any(project.types.possible(store.owner)):
                yield store


@once
def stores_on_instances(project: Project, module_name: str) -> list[Store]:
    """The assignments to attributes that an object has from a class of vLLM's, on some release."""
    return [
        store
        for name, stores in project.backend.modules[module_name].stores.items()
        for store in stores
        if any(
            isinstance(each, Instance | SelfInstance)
            and name in project.hierarchy.inheritable(each.symbol)
            for each in project.types.possible(store.owner)
        )
    ]


def replacements_in(project: Project, module: ScannedModule) -> Iterator[Replacement]:
    for store in stores_on_vllm(project, module):
        if isinstance(store.value, Global | Import | Defined | Attr | Call):
            target = Attr(store.owner, store.name)
            if any(each and is_vllm(each.symbol.module) for each in project.types.possible(target)):
                fit = functools.partial(_assigned_fit, project, target, store.value)
                address = functools.partial(_address, project, store)
                yield Replacement(store.place, fit, False, address, store.is_update)
    for graft, store in grafts_in(project, module):
        if isinstance(store.value, Global | Import | Defined | Attr | Call):
            fit = functools.partial(_grafted_fit, project, graft, store.value)
            if project.reader.where(fit):
                address = functools.partial(_address, project, store)
                wraps = calls_the_original(module, graft, store)
                yield Replacement(store.place, fit, False, address, wraps)
    for patch in declared_patches(project, module):
        fit = functools.partial(_declared_fit, project, patch)
        address = functools.partial(located, project, patch.target)
        yield Replacement(patch.place, fit, True, address, patch.is_wrapper)
    yield from _located_stores(project, module)


def _address(project: Project, store: Store) -> Symbol | None:
    owner = project.types.value(store.owner)
    return owner.symbol.child(store.name) if isinstance(owner, Ref) else None


def _grafted_fit(project: Project, graft: Graft, replacement: Term) -> Fit | None:
    facts, cls = project.api.facts, project.types.hosts.class_at(graft.target)
    if cls and graft.rank is Rank.AFTER_OWN and facts.has(cls.child(graft.name)):
        return None
    target = Attr(Defined(cls) if cls and graft.is_bound else graft.target, graft.name)
    fit = _assigned_fit(project, target, replacement)
    unknown = set(facts.decorators(graft.member)) - SIGNATURE_KEEPERS
    if fit and graft.is_by_decorator and len(unknown) == 1:  # which is the helper
        params = facts.params(graft.member) or ()
        return _fit(project, fit.original, graft.member, params, is_strict=False)
    return fit


def _assigned_fit(project: Project, target: Term, replacement: Term) -> Fit | None:
    if isinstance(target, Attr) and (bound := bound_in(replacement)):
        cls = project.types.hosts.class_at(target.owner)
        if cls is None or bound[1] is not target.owner:
            return None
        target, replacement = Attr(Defined(cls), target.name), bound[0]
    original, patch = project.types.value(target), project.types.value(_bare(project, replacement))
    if original is None or not is_vllm(original.symbol.module):
        return None
    is_a_kernel = "jit" in project.api.facts.decorators(original.symbol)
    if is_a_kernel and (fit := _launched_fit(project, original.symbol, replacement)):
        return fit
    if patch is None:
        return None
    if isinstance(original, Method) and not isinstance(original.receiver, Ref):
        return None  # set on an instance, a function gets no `self`
    params = project.api.facts.params(patch.symbol)
    is_own = patch.symbol.module in project.backend.modules
    if is_own and params is not None and project.callees.signature_of(patch.symbol, is_bound=False):
        return _fit(project, original.symbol, patch.symbol, params, is_strict=False)
    return Fit(patch.symbol, original.symbol, {})


def _launched_fit(project: Project, kernel: Symbol, launcher: Term) -> Fit | None:
    launched = launched_by(project, launcher)
    upstream = project.callees.signature_of(kernel, is_bound=False)
    if launched is None or upstream is None:
        return None
    found = gaps(launched.signature, upstream, calls_of(project, kernel))
    # A kernel's constants come last and by keyword, so new ones don't push the others out.
    lacking = {name: gap for name, gap in found.items() if name not in launched.signature.names}
    return Fit(launched.function, kernel, lacking or found)


def _bare(project: Project, replacement: Term) -> Term:
    """The function within `staticmethod(function)` and the like."""
    if not isinstance(replacement, Call):
        return replacement
    wrapper = project.types.value(replacement.function)
    if wrapper and known_at(dotted(wrapper.symbol)) is Known.DESCRIPTOR and replacement.arguments:
        return replacement.arguments[0]
    return UNREAD


def _declared_fit(project: Project, patch: DeclaredPatch) -> Fit | None:
    original = located(project, patch.target)
    params = project.api.facts.params(patch.function) if patch.function else None
    if original is None or patch.function is None or params is None:
        return None
    if patch.is_wrapper:
        params = params[1:]  # the first gets the original
    fit = _fit(project, original, patch.function, params, is_strict=True)
    if fit is None or patch.hints is None or not (fit.gaps or fit.swap):
        return fit if patch.hints else None
    return _bridged_fit(project, fit, params, patch.hints, is_wrapper=patch.is_wrapper)


def _bridged_fit(
    project: Project, fit: Fit, params: tuple[str, ...], hints: Hints, *, is_wrapper: bool
) -> Fit:
    """A patch that differs from its target only as the table or its hints say gets a relay."""
    original = fit.original
    owner, _, name = original.name.rpartition(".")
    upstream = project.callees.signature_of(original, is_bound=bool(owner))
    if upstream is None or upstream.takes_args:
        return fit
    if owner:
        classes = project.api.names.mro(Symbol(original.module, owner))
        bridge = project.bridges.of_method(classes, name, upstream)
    else:
        bridge = project.bridges.of_function(original, upstream)
    is_bound = bool(owner) and "staticmethod" not in project.api.facts.decorators(original)
    own = signature(params, skip_first=is_bound)
    relayed = Relayed(own, params, Adaptation(upstream, bridge, hints))
    if not relayed.has_drifted():
        return fit
    return Fit(fit.own, original, relayed.gaps(calls_of(project, original), passes_on=is_wrapper))


def calls_of(project: Project, function: Symbol) -> Sequence[facts.Call]:
    """vLLM's calls of one of its functions or methods."""
    owner, _, name = function.name.rpartition(".")
    if owner:
        return calls_on(project, Symbol(function.module, owner), name)
    return [each for each in project.api.usage.calls_to(name) if ":" not in each.receiver]


def _fit(
    project: Project, original: Symbol, patch: Symbol, params: tuple[str, ...], *, is_strict: bool
) -> Fit | None:
    owner = original.name.rpartition(".")[0]
    upstream = project.callees.signature_of(original, is_bound=bool(owner))
    if upstream is None:
        return None
    is_bound = bool(owner) and "staticmethod" not in project.api.facts.decorators(original)
    decorators = project.api.facts.decorators(patch)
    gets_first = "classmethod" in decorators or (is_bound and "staticmethod" not in decorators)
    own = signature(params, skip_first=gets_first)
    calls = calls_of(project, original)
    found = gaps(own, upstream, calls)
    if not is_strict and Gap.REQUIRES in found.values() and _has_new_callers(project, original):
        found = {name: gap for name, gap in found.items() if gap is not Gap.REQUIRES}
    if is_strict and not own.takes_kwargs and not own.takes_args:  # a PatchSet refuses any gap
        for parameter in upstream.names:
            if parameter not in own.names:
                found.setdefault(parameter, Gap.LEAVES_OUT)
    pairs = map(Swap, own.positional, upstream.positional)
    swap = next((pair for pair in pairs if set(pair) in OTHER_QUANTITIES), None)
    if swap is None and not found:
        swap = reordered(own, upstream)
    return Fit(patch, original, found, if_positional(swap, upstream, calls))


def _has_new_callers(project: Project, function: Symbol) -> bool:
    """Whether the backend calls it, and replaces all that calls it in its module of vLLM's."""
    bodies, name = project.api.bodies, function.last_name
    if name not in project.backend.called:
        return False
    callers = [
        each
        for each in bodies.functions(function.module)
        if any(mention.name == name for mention in bodies.mentions(each))
    ]
    return bool(callers) and all(_is_replaced_whole(project, each) for each in callers)


def _is_replaced_whole(project: Project, function: Symbol) -> bool:
    stores = project.backend.stores(function.last_name)
    return any(not each.is_update and _address(project, each) == function for each in stores)
