"""Whether the backend's own code may call one of its methods."""

from ...index.model.symbols import Symbol, is_vllm
from ..model.terms import Attr, Super
from ..model.uses import Site
from ..types.values import Ref, SelfInstance, Value
from .project import Project


def may_call(project: Project, cls: Symbol, name: str) -> bool:
    """A use of the name counts, unless it is known to be on an object of an unrelated class."""
    backend = project.backend
    for module in backend.mentioning(name):
        on_others = set[Site]()
        for attribute, places in backend.attributes_in(module, name):
            if isinstance(attribute.owner, Super):
                continue
            if _may_be_a(project, attribute, cls):
                return True
            on_others.update(each.site for each in places)
        if not on_others.issuperset(backend.modules[module].mentions[name]):
            return True
    return False


def _may_be_a(project: Project, attribute: Attr, cls: Symbol) -> bool:
    values = list(filter(None, project.types.possible(attribute.owner)))
    return not values or not all(_is_another(project, each, attribute.name, cls) for each in values)


def _is_another(project: Project, value: Value, name: str, cls: Symbol) -> bool:
    hierarchy, other = project.hierarchy, value.symbol
    if isinstance(value, Ref) and is_vllm(other.module):
        return True  # as in `Base.method(self)`, which runs the base's
    if not isinstance(value, Ref | SelfInstance):
        return False  # an annotation may name a protocol
    # An object of a base, or of a mixin, may be one of the class too.
    heirs = {cls, *hierarchy.possible_subclasses(cls)}
    if not heirs.isdisjoint([other, *hierarchy.possible_subclasses(other)]):
        return False
    return not other.name or other in project.backend.definers(name)
