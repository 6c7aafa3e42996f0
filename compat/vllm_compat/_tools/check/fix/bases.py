"""Derive one of the backend's classes from a shim's base class, in the place of vLLM's."""

import ast
from functools import partial

from ...._shims.common.declaration import BaseClass, Shim
from ...index.model.symbols import Symbol
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..calls.hints import Hints
from ..model.knowledge.calls import LIBRARY
from ..model.uses import ClassDefinition
from ..types.values import Ref
from . import syntax
from .overrides import is_served_by_a_relay

_UNCHANGING_BASES = ("Scheduler", "AsyncScheduler")
"""The other base classes refuse, or add, hooks that a subclass may have got by without."""
_REWRITTEN_BASES = (*_UNCHANGING_BASES, "WorkerBase", "KVConnectorBase", "RMSNormGated")


def mend_with_a_base(occasion: Occasion, shim: Shim) -> Remedy | None:
    """For the class in which the finding is, or for its ancestor in the same file."""
    document, symbol = occasion.document, occasion.problem.symbol
    node = document.enclosing(occasion.place.span, ast.ClassDef)
    use = document.enclosing(occasion.place.span, ast.Attribute)
    if node is None or symbol is None or (use is not None and not _is_own(use.value)):
        return None
    for base in shim.bases:
        if base.name in _REWRITTEN_BASES and symbol.last_name in base.adapted:
            for each in _lineage(occasion, node):
                if remedy := _derived(occasion, each, base):
                    return remedy
    return None


def _is_own(owner: ast.expr) -> bool:
    match owner:
        case ast.Name("self") | ast.Call(ast.Name("super")):
            return True
    return False


def _classes(occasion: Occasion) -> dict[str, ast.ClassDef]:
    return {e.name: e for e in occasion.document.tree.body if isinstance(e, ast.ClassDef)}


def _lineage(occasion: Occasion, node: ast.ClassDef) -> list[ast.ClassDef]:
    """The class, and then its ancestors in this file."""
    classes, lineage = _classes(occasion), [node]
    for each in lineage:
        parents = (classes.get(syntax.dotted_name(base) or "") for base in each.bases)
        lineage += [parent for parent in parents if parent and parent not in lineage]
    return lineage


def _derived(occasion: Occasion, node: ast.ClassDef, base: BaseClass) -> Remedy | None:
    definition = occasion.module.classes.get(node.name)
    place = _place_of(occasion, definition, base) if definition else None
    if place is None:
        return None
    spelling = syntax.dotted_name(node.bases[place])
    heirs = [each for each in _classes(occasion).values() if node in _lineage(occasion, each)]
    if not all(_can_derive(occasion, each, spelling, base) for each in {node, *heirs}):
        return None
    text = f"{LIBRARY}.{base.name}"
    caution = f"{text} also checks, and completes, the class's other hooks."
    return Remedy(
        f"class {node.name}({text})",
        (syntax.replacing(occasion.document, node.bases[place], text),),
        caution="" if base.name in _UNCHANGING_BASES else caution,
    )


def _place_of(occasion: Occasion, cls: ClassDefinition, base: BaseClass) -> int | None:
    types = occasion.project.types

    def place() -> int | None:
        upstream = Ref(types.moved(Symbol.parse(base.upstream)) or cls.symbol)
        values = [types.value(term) for term in cls.bases]
        return values.index(upstream) if upstream in values else None

    places = set(occasion.answers(place))
    return places.pop() if len(places) == 1 else None


def _can_derive(
    occasion: Occasion, node: ast.ClassDef, spelling: str | None, base: BaseClass
) -> bool:
    for each in ast.walk(node):
        if isinstance(each, ast.Attribute) and syntax.dotted_name(each.value) == spelling:
            return False  # `Base.method(self)` would pass the shim by
    for method in occasion.module.methods.get(node.name, ()):
        name = method.symbol.last_name
        if method.is_adapted and name in base.adapted:
            return False
        if name in base.relayed:
            supplied = frozenset(base.relayed[name])
            hints = Hints(needless=supplied, supplied=supplied)
            is_served = partial(is_served_by_a_relay, occasion, method, hints, past_shims=True)
            if not occasion.always(is_served):
                return False
    return True
