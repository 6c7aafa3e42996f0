"""What vLLM's annotations and registries say of the things that it is given."""

import ast
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...index.extract.expressions import dotted, last_name
from ...index.model.mentions import SELF, Action
from ...index.model.signatures import parameter_name
from ...index.model.symbols import Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.knowledge.python import SEQUENCES, TYPE_WRAPPERS
from ..model.knowledge.vllm import MODEL_INTERFACES
from .project import Project

_TABLES = ("dict", "list", "set")


class Declared(NamedTuple):
    """What an annotation admits, by itself or as the items of a list."""

    objects: tuple[str, ...]
    classes: tuple[str, ...]
    """Each `X` of a `type[X]`."""
    arities: tuple[int | None, ...]
    """How many arguments each `Callable` gets, if it says."""


@functools.cache
def declared(annotation: str | None) -> Declared:
    objects, classes, arities = list[str](), list[str](), list[int | None]()
    for node in _options(_parsed(annotation)):
        match node:
            case ast.Subscript(generic, inner) if last_name(generic) == "type":
                classes += map(_name, _options(inner))
            case ast.Subscript(generic, ast.Tuple([ast.List(taken), _])) if (
                last_name(generic) == "Callable"
            ):
                arities.append(len(taken))
            case _ if last_name(node) == "Callable":
                arities.append(None)
            case _:
                objects.append(_name(node))
    return Declared(tuple(objects), tuple(classes), tuple(arities))


def _parsed(annotation: str | None) -> ast.expr:
    return ast.parse(annotation or "None", mode="eval").body


def _options(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.BinOp(left, _, right):
            yield from _options(left)
            yield from _options(right)
        case ast.Subscript(generic, inner) if last_name(generic) in SEQUENCES | TYPE_WRAPPERS:
            yield from _options(inner)
        case ast.Constant():
            pass
        case _:
            yield node


def _name(node: ast.expr) -> str:
    return dotted(node.value if isinstance(node, ast.Subscript) else node) or ""


def _classes_within(annotation: str | None) -> Iterator[str]:
    """Each `X` of a `type[X]`, however deep it stands."""
    for node in ast.walk(_parsed(annotation)):
        if isinstance(node, ast.Subscript) and last_name(node.value) == "type":
            yield from map(_name, _options(node.slice))


def annotations_of(params: Iterable[str]) -> dict[str, str]:
    """By parameter. Empty for one that has none."""
    return {parameter_name(text): text.partition(" = ")[0].partition(": ")[2] for text in params}


def declared_class(
    project: Project, module: str, text: str | None, is_class: bool
) -> Symbol | None:
    """The one class of vLLM's that an annotation asks for, or whose object it asks for."""
    found = declared(text)
    return _sole(_vllm_classes(project, module, found.classes if is_class else found.objects))


def _vllm_classes(project: Project, module: str, names: Iterable[str]) -> set[Symbol]:
    """Without the interfaces of models, of which a model need have only a part."""
    api = project.api
    found = (api.names.find(Symbol(module, name), True) for name in names if name)
    classes = {each for each in found if each and api.facts.kind(each) == "class"}
    return {
        each for each in classes if is_vllm(each.module) and each.module not in MODEL_INTERFACES
    }


def _sole(classes: set[Symbol]) -> Symbol | None:
    return next(iter(classes)) if len(classes) == 1 else None


@remembered(in_a_cycle=None)
def registered_as(project: Project, function: Symbol) -> Symbol | None:
    """If the function fills a table of classes, the class that vLLM takes those for.

    That is the first to be the only one named: by the table's annotation, by the function's body or
    result, or by what reads the table, such as `get_class() -> type[X]`.
    """
    facts, module = project.api.facts, function.module
    read = _read_by(project, function)
    tables = [each for each in read if _is_a_table(project, each)]
    if not tables:
        return None

    def named_in(annotations: Iterable[str | None]) -> Symbol | None:
        names = (name for text in annotations for name in _classes_within(text))
        return _sole(_vllm_classes(project, module, names))

    return (
        named_in(map(facts.annotation, tables))
        or _sole({each for each in read if project.api.classes.abstract_methods(each)})
        or named_in([facts.returns(function)])
        or named_in(map(facts.returns, _methods_beside(project, function)))
    )


def _read_by(project: Project, function: Symbol) -> list[Symbol]:
    """The module's names and its class's members that a function reads."""
    names, owner = project.api.names, _owner(function)
    found = []
    for action, path, _ in project.api.bodies.mentions(function):
        if path[0] == SELF and owner.name:
            found.append(names.member(owner, path[1]))
        elif len(path) == 1 and action is Action.READ:
            found.append(names.lookup(function.module, path[0]))
    return [each for each in found if each and each.name and is_vllm(each.module)]


def _is_a_table(project: Project, variable: Symbol) -> bool:
    facts = project.api.facts
    return (facts.annotation(variable) or facts.value(variable) or "").startswith(_TABLES)


def _methods_beside(project: Project, function: Symbol) -> list[Symbol]:
    """Those of its own class, and of the enums that it takes as keys."""
    api, owner = project.api, _owner(function)
    texts = annotations_of(api.facts.params(function) or ()).values()
    taken = (name for text in texts for name in declared(text).objects)
    keys = filter(api.classes.is_enum, _vllm_classes(project, function.module, taken))
    classes = [owner, *keys] if owner.name else list(keys)
    return [cls.child(name) for cls in classes for name in api.facts.members(cls)]


def _owner(function: Symbol) -> Symbol:
    return Symbol(function.module, function.name.rpartition(".")[0])
