"""The backend's methods that override vLLM's."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index.entries import FunctionEntry
from ...index.query.reader import remembered
from ...index.symbols import UNKNOWN, Symbol, is_vllm
from ..knowledge.calls import LIBRARY
from ..uses import MethodDefinition, Place, ScannedModule
from .callees import decorated_signature
from .project import Project
from .stand_ins import Fit, Gap, calls_on, gaps, if_positional, reordered, takes_the_same

_CALLED_DUNDERS = ("__post_init__", "__call__")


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
        if is_vllm(base.module) and has(base.child(name)):
            return base.child(name)
    return None


@remembered(in_a_cycle=None)
def override_fit(project: Project, override: Override) -> Fit | None:
    """None if there is no telling."""
    cls, method, entry, _ = override
    name = method.last_name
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
