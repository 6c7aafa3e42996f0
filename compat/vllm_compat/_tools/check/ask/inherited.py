"""What the code that a class inherits from vLLM does with the object."""

from collections.abc import Iterator

from ...index.model.mentions import Mention
from ...index.model.symbols import Symbol
from ...index.query.reader import remembered
from ..model.memo import once
from ..model.terms import Attr, Super, Term
from .project import Project


@remembered(in_a_cycle=())
def running_methods(project: Project, cls: Symbol) -> tuple[Symbol, ...]:
    """vLLM's methods that the class doesn't replace, other than constructors."""
    return tuple(
        method
        for base in project.hierarchy.vllm_bases(cls)
        for method in _methods(project, base)
        if method.last_name != "__init__" and _runs(project, cls, method)
    )


@once
def _methods(project: Project, base: Symbol) -> list[Symbol]:
    functions = project.api.bodies.functions(base.module)
    return [each for each in functions if each.name.rpartition(".")[0] == base.name]


def _runs(project: Project, cls: Symbol, method: Symbol) -> bool:
    found = project.api.names.member(cls, method.last_name)
    if found is None or found.module not in project.backend.modules:
        return found == method
    return calls_its_base(project, found)


def own_mentions(project: Project, cls: Symbol) -> Iterator[tuple[Symbol, Mention]]:
    """Each of those methods, with each attribute of `self` that it can't do without."""
    for method in running_methods(project, cls):
        for mention in project.api.bodies.mentions(method):
            if mention.own and not mention.is_guarded:
                yield method, mention


def calls_its_base(project: Project, method: Symbol) -> bool:
    """Whether one of the backend's methods calls the one of its name on `super()` or on a class."""
    return bool(namesakes_called(project, method))


@once
def namesakes_called(project: Project, method: Symbol) -> list[Term]:
    """The objects on which a method calls a method of its own name."""
    owners = []
    for function, calls in project.backend.calls_in(method.module, method.last_name):
        if not isinstance(function, Attr):
            continue
        if not isinstance(function.owner, Attr) or function.owner.name[:1].isupper():
            is_own_super = function.owner is Super(Symbol(method.module, _owner(method)))
            if any(_is_within(call.place.site.unit, method, is_own_super) for call in calls):
                owners.append(function.owner)
    return owners


def _owner(method: Symbol) -> str:
    return method.name.rpartition(".")[0]


def _is_within(unit: Symbol, method: Symbol, is_own_super: bool) -> bool:
    """The methods of a class within a function are no units, so only `super()` tells theirs."""
    return unit == method or ("@" in method.name and (is_own_super or "." not in unit.name))
