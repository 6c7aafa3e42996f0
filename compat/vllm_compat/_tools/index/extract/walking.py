"""Walk a syntax tree several times as fast as `ast.walk`, by passing over what holds no node."""

import ast
import functools
from collections.abc import Iterator
from typing import Any

# They hold only a name, a number or an operator.
_FLAT_FIELDS = frozenset(
    {"arg", "asname", "attr", "conversion", "ctx", "id", "is_async", "kind", "kwd_attrs", "level"}
    | {"module", "names", "op", "ops", "rest", "simple", "type_comment"}
)
_BLOCK_FIELDS = ("body", "cases", "finalbody", "handlers", "orelse")


def children(node: Any) -> list[Any]:
    """The parts of a node, but no operator or context. A gap, as in a dict's keys, is None."""
    found: list[Any] = []
    for name in _deep_fields(type(node)):
        value = getattr(node, name)
        if type(value) is list:
            found += value
        elif value is not None:
            found.append(value)
    return found


@functools.cache
def _deep_fields(kind: type) -> tuple[str, ...]:
    if kind is ast.Constant:
        return ()
    return tuple(name for name in getattr(kind, "_fields", ()) if name not in _FLAT_FIELDS)


def nodes_below(node: ast.AST) -> list[Any]:
    """Its children, theirs, and so on."""
    found = children(node)
    for each in found:
        found += children(each)
    return found


def nested_statements(tree: ast.Module) -> Iterator[ast.AST]:
    """Those of every scope, in no particular order."""
    pending: list[ast.AST] = [*tree.body]
    for statement in pending:
        yield statement
        for name in _deep_fields(type(statement)):
            if name in _BLOCK_FIELDS:
                pending += getattr(statement, name)
