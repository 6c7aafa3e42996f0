"""The backend's methods that override vLLM's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...index.extract.calls import words
from ...index.model.entries import FunctionEntry
from ...index.model.facts import Call
from ...index.model.signatures import Signature, signature
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ...index.query.reader import remembered
from ..calls.callees import decorated_signature
from ..model.knowledge.calls import LIBRARY
from ..model.knowledge.vllm import PLUG_IN_BASES
from ..model.memo import once
from ..model.uses import MethodDefinition, Place, ScannedModule
from ..types.values import label
from .adapted_overrides import AdaptedOverride, adapted_override, class_of, super_calls
from .project import Project
from .registrations import is_registered
from .stand_ins import Fit, Gap, calls_on, gaps, if_positional, reordered, takes_the_same

_CALLED_DUNDERS = ("__post_init__", "__call__")
_SAYING_NOTHING = {"cls", "class", "factory", "obj"}


class Override(NamedTuple):
    cls: Symbol
    """The class that defines the method, or that mixes it in."""
    method: Symbol
    entry: FunctionEntry
    place: Place


def methods_of_subclasses(project: Project, module: ScannedModule) -> Iterator[Override]:
    """Every method of the module's classes that derive from vLLM's on some release."""
    for name, methods in module.methods.items():
        cls = Symbol(module.name, name)
        if project.hierarchy.possible_vllm_bases(cls):
            for method in methods:
                # The method itself may be out of reach just because it is dead. Its class is not.
                place = within_class(module, cls, method.place)
                yield Override(cls, method.symbol, method.entry, place)


def within_class(module: ScannedModule, cls: Symbol, place: Place) -> Place:
    """The place, as code that runs wherever the class is used."""
    return place._replace(site=place.site.within(cls)) if cls.name in module.units else place


def is_ordinary(name: str) -> bool:
    """Whether vLLM would call a method of this name, as against Python."""
    return not name.startswith("__") or name in _CALLED_DUNDERS


def overrides_in(project: Project, module: ScannedModule) -> Iterator[Override]:
    """The methods, other than constructors, that override one of vLLM's on some release."""
    hierarchy = project.hierarchy
    for each in methods_of_subclasses(project, module):
        name = each.method.last_name
        if is_ordinary(name) and name in hierarchy.inheritable(each.cls):
            yield each
    for cls_name, methods in module.methods.items():
        cls = Symbol(module.name, cls_name)
        if not hierarchy.possible_vllm_bases(cls):
            for user in hierarchy.possible_subclasses(cls):
                if inheritable := hierarchy.inheritable(user):
                    yield from _mixed_in(user, list(methods), inheritable)


def _mixed_in(user: Symbol, methods: list[MethodDefinition], names: set[str]) -> Iterator[Override]:
    """A mixin's method overrides whatever follows it in a subclass."""
    for method in methods:
        name = method.symbol.last_name
        if name in names and not name.startswith("__"):
            yield Override(user, method.symbol, method.entry, method.place)


def overridden(project: Project, cls: Symbol, name: str) -> Symbol | None:
    """vLLM's method, unless a shim or an unreadable base stands in between."""
    has = project.api.facts.has
    for base in project.api.names.mro(cls)[1:]:
        if base == UNKNOWN or (base.module == LIBRARY and has(base.child(name))):
            break
        if project.copies.is_upstream(base.module) and has(base.child(name)):
            return base.child(name)
    return None


@remembered(in_a_cycle=None)
def override_fit(project: Project, override: Override) -> Fit | None:
    """None if there is no telling."""
    cls, method, entry, _ = override
    name = method.last_name
    if adapted := adapted_override(project, method):
        return relayed_fit(project, method, adapted, calls_on(project, cls, name))
    base = overridden(project, cls, name)
    if base is None or project.api.names.member(cls, name) != method:
        return None
    upstream = project.callees.signature_of(base, is_bound=True)
    own = decorated_signature(entry.params, entry.decorators, is_bound=True)
    if upstream is None or own is None:
        return None
    if takes_the_same(own, upstream):
        return Fit(method, base, {})
    calls = calls_on(project, cls, name)
    found = gaps(own, upstream, calls)
    if name in project.backend.called and Gap.REQUIRES in found.values():
        return None  # only the name is still vLLM's
    swap = None if found else reordered(own, upstream)
    return Fit(method, base, found, if_positional(swap, upstream, calls))


def relayed_fit(
    project: Project, method: Symbol, adapted: AdaptedOverride, calls: Sequence[Call]
) -> Fit | None:
    inherited = adapted.inherited
    found = adapted.relayed.gaps(calls, passes_on=bool(super_calls(project, method)))
    if is_vllm(inherited.method.module):
        return Fit(method, inherited.method, found)
    # The relay goes by one of the backend's own methods, which has to take what vLLM passes.
    base = overridden(project, class_of(method), inherited.method.last_name)
    upstream = project.callees.signature_of(base, is_bound=True) if base else None
    if base is None or upstream is None:
        return None
    return Fit(method, base, {**found, **gaps(inherited.signature, upstream, calls)})


class Built(NamedTuple):
    """How vLLM builds one of the backend's classes."""

    original: Symbol
    upstream: Signature
    calls: Sequence[Call]


@remembered(in_a_cycle=None)
def built_by_vllm(project: Project, cls: Symbol) -> Built | None:
    api, bases = project.api, project.hierarchy.vllm_bases(cls)
    if not bases or UNKNOWN in api.names.mro(cls) or not is_built_by_vllm(project, cls):
        return None
    params = api.classes.constructor(bases[0])
    if not params:
        return None
    # An op's override is built in place of one class. Others are, in place of any of their bases.
    replaced = bases[:1] if api.classes.is_overridable(cls) else bases
    calls = [call for base in replaced for call in api.usage.calls_to(base.last_name)]
    calls += _builds_of(project, replaced)
    if project.members.is_a_layer(cls) and not is_registered(project, cls):
        calls = []  # it goes to a model as an argument, and only that model builds it
    return Built(bases[0].child("__init__"), signature(params, skip_first=True), calls)


def constructor_fit(project: Project, init: Override) -> Fit | None:
    """None if there is no telling."""
    built = built_by_vllm(project, init.cls)
    if built is None:
        return None
    if adapted := adapted_override(project, init.method):
        return relayed_fit(project, init.method, adapted, built.calls)
    has, mro = project.api.facts.has, project.api.names.mro(init.cls)
    own = decorated_signature(init.entry.params, init.entry.decorators, is_bound=True)
    if own is None or any(base.module == LIBRARY and has(base.child("__init__")) for base in mro):
        return None
    found = {} if takes_the_same(own, built.upstream) else gaps(own, built.upstream, built.calls)
    return Fit(init.method, built.original, found)


def _builds_of(project: Project, classes: tuple[Symbol, ...]) -> Iterator[Call]:
    """vLLM's calls of a class from a registry, through a variable that is named like these."""
    for variable in _variables_named_like(project, classes):
        yield from project.api.usage.builds(variable)


@once
def _variables_named_like(project: Project, classes: tuple[Symbol, ...]) -> list[str]:
    class_words = {word for cls in classes for word in words(cls.last_name)}
    return [
        variable
        for variable in project.api.usage.class_variables()
        if (telling := words(variable) - _SAYING_NOTHING) and telling <= class_words
    ]


def is_built_by_vllm(project: Project, cls: Symbol) -> bool:
    """The backend hands the class over, and doesn't build it or only derive from it."""
    if is_registered(project, cls):
        return True
    is_plug_in = any(base.name in PLUG_IN_BASES for base in project.hierarchy.vllm_bases(cls))
    if not is_plug_in and not project.backend.is_mentioned(label(cls)):
        return False
    if label(cls) in project.backend.called or project.api.classes.is_overridable(cls):
        return False
    return all(
        project.api.names.member(subclass, "__init__") == cls.child("__init__")
        for subclass in project.hierarchy.subclasses(cls)
    )
