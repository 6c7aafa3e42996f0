"""Mend an override whose name or parameters are another release's."""

import ast
from collections.abc import Sequence

from ...index.model.symbols import Symbol
from ..ask.adapted_overrides import as_adapted, class_of, definition_of, name_in_use, super_calls
from ..ask.document import Function
from ..ask.ignored import ignored_by
from ..ask.occasion import Occasion
from ..ask.overrides import (
    Override,
    built_by_vllm,
    constructor_fit,
    overridden,
    override_fit,
    relayed_fit,
)
from ..ask.problems import Remedy
from ..ask.project import Project
from ..ask.stand_ins import calls_on, reordered
from ..calls.hints import NO_HINTS, Hints
from ..model.knowledge.calls import LIBRARY
from ..model.terms import Attr
from ..model.uses import CallUse, MethodDefinition
from . import syntax
from .parameters import Original, StandIn

_ADAPTABLE_DECORATORS = {"classmethod", "override", "final", "inference_mode", "no_grad"}


def mend_override(override: Override, occasion: Occasion) -> Remedy | None:
    project, method = occasion.project, override.method
    definition = definition_of(project, method)
    node = occasion.document.enclosing(override.place.span, ast.FunctionDef, ast.AsyncFunctionDef)
    if definition is None or definition.is_adapted or not isinstance(node, Function):
        return None
    if not occasion.always(lambda: name_in_use(project, method) == node.name):
        return _renamed(occasion, definition, node) or _adapted(occasion, definition, node)

    forwards = _forwards(node)
    if forwards and not occasion.always(lambda: _parent_takes_all(occasion, override)):
        is_waiting = occasion.where(lambda: _parent_is_to_be_mended(occasion, override))
        if (adapted := _adapted(occasion, definition, node)) or is_waiting:
            return adapted
        forwards = []
    is_extended = _is_extended(occasion, override)
    stand_in = StandIn(
        occasion,
        node,
        lambda: _original(occasion, override),
        num_unnamed=int("staticmethod" not in override.entry.decorators),
        forwards=forwards,
        is_called_by_backend=_called_as(method) in project.backend.called or is_extended,
    )
    remedy = (
        stand_in.forwarding_by_name()
        or _adapted(occasion, definition, node)
        or stand_in.forwarding_the_rest()
        or stand_in.doing_without()
    )
    if (remedy and remedy.edits) or is_extended or not stand_in.can_ignore():
        return remedy
    # No one list of parameters serves, as when one comes in the middle. A relay goes by names.
    adapted = _adapted(occasion, definition, node, stand_in.lacked)
    return adapted._replace(caution=stand_in.caution_about(stand_in.lacked)) if adapted else remedy


def _is_extended(occasion: Occasion, override: Override) -> bool:
    """Whether another of the backend's methods may reach it through `super()`."""
    project, cls = occasion.project, class_of(override.method)
    definers = project.backend.definers(override.method.last_name)
    users = project.hierarchy.possible_subclasses(cls)
    return cls != override.cls or any(each in definers for each in users)


def mend_around(call: CallUse, occasion: Occasion) -> Remedy | None:
    """Mending an override also mends its call of the method that it overrides."""
    method, project = call.place.site.unit, occasion.project
    definition = definition_of(project, method)
    if definition is None or not isinstance(call.function, Attr):
        return None
    override = Override(class_of(method), method, definition.entry, definition.place)
    fit = constructor_fit if method.last_name == "__init__" else override_fit

    def is_at_fault() -> bool:
        found = fit(project, override)
        return found is not None and bool(found.gaps or found.swap)

    is_its_own = call.function.name == method.last_name
    return mend_override(override, occasion) if is_its_own and occasion.where(is_at_fault) else None


def is_served_by_a_relay(
    occasion: Occasion, definition: MethodDefinition, hints: Hints, *, past_shims: bool = False
) -> bool:
    """On the release being asked about."""
    project, method = occasion.project, definition.symbol
    adapted = as_adapted(project, definition, hints, past_shims=past_shims)
    if adapted is None:
        return False
    is_constructor = method.last_name == "__init__"
    built = built_by_vllm(project, class_of(method)) if is_constructor else None
    name = adapted.inherited.method.last_name
    calls = built.calls if built else calls_on(project, class_of(method), name)
    fit = relayed_fit(project, method, adapted, calls)
    is_called_by_vllm = past_shims or built is not None or not is_constructor
    misfits = [
        adapted.relayed.misfits_of_super(call, is_called_by_vllm=is_called_by_vllm)
        for call in super_calls(project, method)
    ]
    return fit is not None and not fit.gaps and not any(misfits)


def _adapted(
    occasion: Occasion, definition: MethodDefinition, node: Function, needless: Sequence[str] = ()
) -> Remedy | None:
    if not _ADAPTABLE_DECORATORS.issuperset(definition.entry.decorators):
        return None
    if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in syntax.own_nodes(node)):
        return None
    if len(_forwards(node)) > len(super_calls(occasion.project, definition.symbol)):
        return None  # a call that names the base class would pass the relay by
    if occasion.where(lambda: _would_misread_a_call(occasion.project, definition)):
        return None
    hints = Hints(needless=frozenset(needless))
    if not occasion.always(lambda: is_served_by_a_relay(occasion, definition, hints)):
        return None
    decorator = f"@{LIBRARY}.adapt_override"
    if needless:
        listed = ", ".join(f'"{name}"' for name in needless)
        decorator += f"(hints=[{listed}])"
    edit = syntax.preceding(occasion.document, node, [decorator])
    return Remedy(f"{decorator}  # on {node.name}()", (edit,) if edit else ())


def _would_misread_a_call(project: Project, definition: MethodDefinition) -> bool:
    """A relay takes positions for vLLM's, but the backend's own calls go by the override's."""
    adapted = as_adapted(project, definition, NO_HINTS)
    if adapted is None or _called_as(definition.symbol) not in project.backend.called:
        return False
    return reordered(adapted.relayed.own, adapted.inherited.signature) is not None


def _called_as(method: Symbol) -> str:
    return class_of(method).last_name if method.last_name == "__init__" else method.last_name


def _renamed(occasion: Occasion, definition: MethodDefinition, node: Function) -> Remedy | None:
    project, document, method = occasion.project, occasion.document, definition.symbol
    names = set(occasion.answers(lambda: name_in_use(project, method)))
    is_used = (
        project.backend.is_mentioned(node.name) or len(project.backend.definers(node.name)) > 1
    )
    if len(names) > 1 or is_used:
        return None

    def takes_the_same() -> bool:
        adapted = as_adapted(project, definition, NO_HINTS)
        return (
            adapted is not None and adapted.relayed.own.names == adapted.inherited.signature.names
        )

    if not occasion.always(takes_the_same):
        return None
    name, edits = names.pop(), []
    for call in _forwards(node):
        if isinstance(call.func, ast.Attribute):
            edits.append(syntax.renaming(document, call.func, name))
    return Remedy(f"def {name}(...)", (syntax.renaming_function(document, node, name), *edits))


def _forwards(node: Function) -> list[ast.Call]:
    """Its calls of `super().method(...)`, and of `Base.method(self, ...)`."""
    first = [each.arg for each in [*node.args.posonlyargs, *node.args.args][:1]]
    found = []
    for call in syntax.own_nodes(node):
        match call:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), node.name)):
                found.append(call)
            case ast.Call(ast.Attribute(_, node.name), [ast.Name(owner), *_]) if owner in first:
                found.append(call)
    return found


def _original(occasion: Occasion, override: Override) -> Original | None:
    project, name = occasion.project, override.method.last_name
    if name == "__init__":
        built = built_by_vllm(project, override.cls)
        params = project.api.classes.constructor(class_of(built.original)) if built else None
        if built is None or not params:
            return None
        init = project.api.names.member(class_of(built.original), name) or built.original
        return Original(built.upstream, params, built.calls, ignored_by(project, init))
    base = overridden(project, override.cls, name)
    upstream = project.callees.signature_of(base, is_bound=True) if base else None
    if base is None or upstream is None:
        return None
    params = project.api.facts.params(base) or ()
    calls = calls_on(project, override.cls, name)
    return Original(upstream, params, calls, ignored_by(project, base))


def _own_parent(occasion: Occasion, override: Override) -> Symbol | None:
    """The method that it passes its call to, if that is the backend's too."""
    project, name = occasion.project, override.method.last_name
    for function, calls in occasion.module.calls:
        if not isinstance(function, Attr) or function.name != name:
            continue
        owner = project.types.value(function.owner)
        member = project.types.member_of(owner, name) if owner else None
        is_its_call = any(call.place.site.unit == override.method for call in calls)
        if is_its_call and member and member.module in project.backend.modules:
            return member
    return None


def _parent_takes_all(occasion: Occasion, override: Override) -> bool:
    parent, original = _own_parent(occasion, override), _original(occasion, override)
    if parent is None or original is None:
        return True
    taken = occasion.project.callees.signature_of(parent, is_bound=True)
    return taken is not None and (
        taken.takes_kwargs or {*original.signature.names} <= {*taken.names}
    )


def _parent_is_to_be_mended(occasion: Occasion, override: Override) -> bool:
    """Then this one waits for it, since it may yet be able to pass the argument on."""
    project, parent = occasion.project, _own_parent(occasion, override)
    definition = definition_of(project, parent) if parent else None
    if parent is None or definition is None:
        return False
    fit = constructor_fit if parent.last_name == "__init__" else override_fit
    found = fit(project, Override(class_of(parent), parent, definition.entry, definition.place))
    return found is not None and bool(found.gaps)
