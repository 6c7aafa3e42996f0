"""Mend a patch whose parameters are another release's."""

import ast

from ...index.model.symbols import Symbol
from ..ask.adapted_overrides import definition_of
from ..ask.document import Function
from ..ask.ignored import ignored_by
from ..ask.occasion import Occasion
from ..ask.patches import Replacement, calls_of
from ..ask.problems import Remedy
from ..model.terms import Term
from ..types.values import Method, Ref
from . import syntax
from .parameters import Original, StandIn


def mend_patch(replacement: Replacement, occasion: Occasion) -> Remedy | None:
    project, module = occasion.project, occasion.module
    fits = [each for each in occasion.answers(replacement.fit) if each]
    if (
        not fits
        or any(each.own != fits[0].own for each in fits)
        or fits[0].own.module != module.name
    ):
        return None
    patch, original = fits[-1].own, fits[-1].original
    method = definition_of(project, patch)
    place = method.place if method else module.functions.get(patch.name)
    if place is None:
        return None
    node = occasion.document.enclosing(place.span, ast.FunctionDef, ast.AsyncFunctionDef)
    if not isinstance(node, Function):
        return None
    original_decorators = occasion.in_newest(lambda: project.api.facts.decorators(original))
    is_bound = "." in original.name and "staticmethod" not in original_decorators
    gets_original = replacement.is_declared and replacement.wraps
    decorators = occasion.in_newest(lambda: project.api.facts.decorators(patch))
    # What stands in for a kernel may be a method of its launcher.
    is_a_launcher = method is not None and "jit" in original_decorators
    gets_an_object = (is_bound or is_a_launcher) and "staticmethod" not in decorators
    gets_first = gets_an_object or "classmethod" in decorators

    def on_this_release() -> Original | None:
        fit = replacement.fit()
        upstream = project.callees.signature_of(fit.original, is_bound=is_bound) if fit else None
        if fit is None or upstream is None:
            return None
        params = project.api.facts.params(fit.original) or ()
        calls = calls_of(project, fit.original)
        return Original(upstream, params, calls, ignored_by(project, fit.original))

    originals = {each.original for each in fits}
    if gets_original:
        calls = [each for each in syntax.own_nodes(node) if isinstance(each, ast.Call)]
        first = [each.arg for each in [*node.args.posonlyargs, *node.args.args][:1]]
        forwards = [each for each in calls if syntax.dotted_name(each.func) in first]
    else:
        forwards = _calls_of(occasion, node, originals)
    if (
        replacement.wraps
        and not forwards
        and (gets_original or _may_hold(occasion, node, originals))
    ):
        return None  # it may hand the original to a helper
    stand_in = StandIn(
        occasion,
        node,
        on_this_release,
        num_unnamed=int(gets_first) + int(gets_original),
        forwards=forwards,
        is_called_by_backend=node.name in project.backend.called,
    )
    return (
        stand_in.forwarding_by_name() or stand_in.forwarding_the_rest() or stand_in.doing_without()
    )


def _may_hold(occasion: Occasion, node: Function, originals: set[Symbol]) -> bool:
    """An original may have been saved only to be put back."""
    if node not in occasion.document.tree.body:
        return True  # in an outer function's variable, or on its class
    names = occasion.module.names
    used = (names[name] for name in syntax.names_in(node) if name in names)
    return any(_may_be(occasion, term, originals) for term in used)


def _may_be(occasion: Occasion, term: Term, originals: set[Symbol]) -> bool:
    values = occasion.project.types.possible(term)
    return any(isinstance(each, Ref | Method) and each.symbol in originals for each in values)


def _calls_of(occasion: Occasion, node: Function, originals: set[Symbol]) -> list[ast.Call]:
    found = []
    for function, calls in occasion.module.calls:
        if _may_be(occasion, function, originals):
            for call in calls:
                if node.lineno <= call.place.span.line <= (node.end_lineno or 0):
                    found.append(occasion.document.enclosing(call.place.span, ast.Call))
    return [each for each in found if each]
