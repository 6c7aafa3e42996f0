"""Read the annotations and origins that entries hold as text."""

import ast
import functools
from collections.abc import Callable

from ...index.extract.expressions import last_name
from ...index.model.symbols import Symbol
from ..model.knowledge.python import CONTAINERS, SEQUENCES, TYPE_WRAPPERS
from ..model.terms import UNREAD, Annotated, Call, Global, Self, Term, attribute
from .several import Held, one_of, sole
from .values import ELLIPSIS, NONE, Value, builtin

InstanceOf = Callable[[Term], Value | None]

_ITERATORS = ("Iterator", "Generator", "AsyncIterable", "AsyncIterator", "AsyncGenerator")


def annotated(module: str, text: str, instance_of: InstanceOf) -> Held:
    """A value of the annotation's type. `instance_of` gives one for a name in it."""
    return _read(module, instance_of, _parsed(text))


def _read(module: str, instance_of: InstanceOf, node: ast.expr | None) -> Held:
    read = functools.partial(_read, module, instance_of)
    match node:
        case ast.Name() | ast.Attribute():
            return instance_of(_term(Symbol(module), node))
        case ast.Constant(value=None):
            return NONE
        case ast.Constant(value=constant) if constant is ...:
            return ELLIPSIS
        case ast.BinOp(left=left, right=right):
            return one_of(read(left), read(right))
        case ast.Subscript(value=generic, slice=inner):
            name = last_name(generic)
            if name in TYPE_WRAPPERS:
                return read(inner)
            items = inner.elts if isinstance(inner, ast.Tuple | ast.List) else [inner]
            if name in _ITERATORS and items:
                return builtin("Iterable", sole(read(items[0])))
            if name in CONTAINERS or name in SEQUENCES:
                return builtin(name, *(sole(read(each)) for each in items))
            return read(generic)
    return None


def origin_term(variable: Symbol, text: str) -> Term:
    """The term for a variable entry's `value`."""
    return _term(variable, _parsed(text))


def _term(variable: Symbol, node: ast.expr | None) -> Term:
    match node:
        case ast.Name(id="self") if "." in variable.name:
            return Self(Symbol(variable.module, variable.name.rpartition(".")[0]))
        case ast.Name(id=name):
            return Global(variable.module, name)
        case ast.Attribute(value=owner, attr=name):
            return attribute(_term(variable, owner), name)
        case ast.Call(func=ast.Subscript(slice=ast.Subscript(ast.Name(id="type"), cls))):
            return Annotated(variable.module, ast.unparse(cls))  # built from a `type[cls]`
        case ast.Call(func=function):
            return Call(_term(variable, function), (), UNREAD)
        case ast.Subscript(slice=annotation):
            return Annotated(variable.module, ast.unparse(annotation))
    return UNREAD


@functools.cache
def _parsed(text: str) -> ast.expr | None:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return None
