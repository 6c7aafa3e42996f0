"""The classes that the backend names to vLLM through a hook or a setting."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..model.knowledge.vllm import CLASS_HOOKS
from ..model.terms import Choice, Term, text_of
from ..model.uses import Place, ScannedModule
from ..types.values import Ref
from .project import Project


class HandedOver(NamedTuple):
    cls: Symbol
    original: Symbol
    """The class of vLLM's that it is used as, at one of that class's addresses."""
    place: Place


def handed_over(project: Project, module: ScannedModule) -> Iterator[HandedOver]:
    named = [
        (method.symbol.last_name, project.backend.term_of(method.symbol), method.place)
        for methods in module.methods.values()
        for method in methods
        if method.symbol.last_name in CLASS_HOOKS
    ]
    for hook in CLASS_HOOKS:
        named += [(hook, store.value, store.place) for store in module.stores.get(hook, ())]
    for hook, term, place in named:
        for cls in classes_in(project, term):
            own = module.classes.get(cls.name) if cls.module == module.name else None
            yield HandedOver(
                cls, CLASS_HOOKS[hook], place._replace(span=own.place.span) if own else place
            )


def classes_in(project: Project, term: Term) -> list[Symbol]:
    """Those of the backend that a term may be, or may be the address of."""
    if isinstance(term, Choice):
        return classes_in(project, term.if_true) + classes_in(project, term.if_false)
    if text := text_of(term):
        module, _, name = text.replace(":", ".").rpartition(".")
        found = [Symbol(module, name)]
    else:
        found = [each.symbol for each in project.types.possible(term) if isinstance(each, Ref)]
    return [each for each in found if project.backend.definition(each)]
