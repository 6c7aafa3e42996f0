"""The overrides that `adapt_override`, or a shim's base class, puts behind a relay."""

from collections.abc import Sequence
from typing import NamedTuple

from ...._shims.registry import BASE_CLASSES
from ...index.model.signatures import Signature, parameter_name, signature
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ...index.query.reader import remembered
from ..calls.adaptation import Adaptation
from ..calls.callees import decorated_signature
from ..calls.hints import NO_HINTS, Hints, read_hints
from ..model.knowledge.calls import LIBRARY, Known
from ..model.memo import once
from ..model.terms import Attr, Super
from ..model.uses import CallUse, MethodDefinition
from .project import Project
from .relays import Relayed


class Inherited(NamedTuple):
    """The method whose parameters a relay goes by."""

    method: Symbol
    signature: Signature


class AdaptedOverride(NamedTuple):
    inherited: Inherited
    relayed: Relayed
    is_by_a_shim: bool = False
    """A shim's own method has its own order of parameters."""


@once
def definition_of(project: Project, method: Symbol) -> MethodDefinition | None:
    module, owner = project.backend.modules.get(method.module), method.name.rpartition(".")[0]
    definitions = module.methods.get(owner, ()) if module else ()
    return next((each for each in reversed(definitions) if each.symbol == method), None)


@once
def super_calls(project: Project, method: Symbol) -> list[CallUse]:
    """Its calls of `super()`'s method of the same name."""
    owner, _, name = method.name.rpartition(".")
    function = Attr(Super(Symbol(method.module, owner)), name)
    calls = dict(project.backend.calls_in(method.module, name)).get(function, ())
    # A class within a function has no units of its own.
    return [
        call
        for call in calls
        if call.place.site.unit == method or not call.place.site.unit.name.startswith(f"{owner}.")
    ]


def is_relayed(project: Project, call: CallUse) -> bool:
    """Whether it is an adapted override's call of `super()`."""
    match call.function:
        case Attr(Super(cls), name) if adapted_override(project, cls.child(name)):
            return call in super_calls(project, cls.child(name))
        case Attr(Super(cls), name):
            definition = definition_of(project, cls.child(name))
            return definition is not None and definition.is_adapted
    return False


@remembered(in_a_cycle=None)
def adapted_override(project: Project, method: Symbol) -> AdaptedOverride | None:
    """None if no relay serves it on this release, or if there is no telling what that does."""
    definition = definition_of(project, method)
    if definition is None:
        return None
    if definition.is_adapted:
        hints = _written_hints(project, method)
        return None if hints is None else as_adapted(project, definition, hints)

    shims = [
        BASE_CLASSES[base.name]
        for base in project.api.names.mro(class_of(method))
        if base.module == LIBRARY and base.name in BASE_CLASSES
    ]
    for shim in shims:
        if method.last_name in shim.relayed:
            supplied = frozenset(shim.relayed[method.last_name])
            hints = Hints(needless=supplied, supplied=supplied)
            found = as_adapted(project, definition, hints, past_shims=True)
            return found._replace(is_by_a_shim=True) if found else None
    found = as_adapted(project, definition, NO_HINTS) if shims else None
    if found is None or found.relayed.own.takes_args:
        return None
    is_renamed = found.inherited.method.last_name != method.last_name
    return found if is_renamed or found.relayed.has_drifted() else None


def as_adapted(
    project: Project, definition: MethodDefinition, hints: Hints, *, past_shims: bool = False
) -> AdaptedOverride | None:
    """What a relay with these hints would do for the method."""
    method, entry = definition.symbol, definition.entry
    decorators = entry.decorators[1:] if definition.is_adapted else entry.decorators
    own = decorated_signature(entry.params, decorators, is_bound=True)
    bases = project.api.names.mro(class_of(method))[1:]
    if past_shims:
        bases = tuple(base for base in bases if is_vllm(base.module))
    name = name_in_use(project, method)
    inherited = _inherited(project, bases, name)
    if own is None or inherited is None or "staticmethod" in decorators:
        return None
    start = bases.index(class_of(inherited.method))
    of_vllm = [base for place, base in enumerate(bases) if place >= start or is_vllm(base.module)]
    bridge = project.bridges.of_method(tuple(of_vllm), name, inherited.signature)
    adaptation = Adaptation(inherited.signature, bridge, hints)
    relayed = Relayed(own, entry.params or (), adaptation, is_constructor=name == "__init__")
    return AdaptedOverride(inherited, relayed)


def name_in_use(project: Project, method: Symbol) -> str:
    """What the release calls the method that this one overrides."""
    cls, has = class_of(method), project.api.facts.has
    bases = project.api.names.mro(cls)[1:]
    if any(has(base.child(method.last_name)) and not is_vllm(base.module) for base in bases):
        return method.last_name
    local = project.bridges.live_name(bases, method.last_name)
    return method.last_name if has(cls.child(local)) else local


def class_of(member: Symbol) -> Symbol:
    return Symbol(member.module, member.name.rpartition(".")[0])


def _inherited(project: Project, bases: Sequence[Symbol], name: str) -> Inherited | None:
    """The nearest that names its parameters, and isn't adapted itself."""
    facts = project.api.facts
    for base in bases:
        method = base.child(name)
        if base == UNKNOWN or project.api.names.may_override(base):
            return None
        is_generated = name == "__init__" and project.api.classes.record_kind(base)
        if not facts.has(method) and not is_generated:
            continue
        if base.module == LIBRARY or "staticmethod" in facts.decorators(method):
            return None
        if _passes_through(facts.params(method)) or adapted_override(project, method):
            continue
        if is_generated and not facts.has(method):
            params = project.api.classes.constructor(base)
            found = signature(params, skip_first=True) if params else None
        else:
            found = project.callees.signature_of(method, is_bound=True)
        return Inherited(method, found) if found and not found.takes_args else None
    return None


def _passes_through(params: Sequence[str] | None) -> bool:
    names = [parameter_name(text) for text in (params or ())[1:]]
    return [name.count("*") for name in names] == [1, 2] and names[0] != "*"


@once
def _written_hints(project: Project, method: Symbol) -> Hints | None:
    for call in project.calls_of(project.backend.modules[method.module], Known.ADAPT_OVERRIDE):
        if call.decorated == method:
            keywords = {name: each.value for name, each in call.keywords.items()}
            return None if call.is_partial else read_hints(project.backend, keywords)
    return NO_HINTS
