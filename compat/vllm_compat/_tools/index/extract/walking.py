"""Walk a syntax tree several times as fast as `ast.walk`, by passing over what holds no node."""

import ast
from collections.abc import Iterator
from typing import Any

# They hold only a name, a number or an operator.
_FLAT_FIELDS = frozenset(
    {"arg", "asname", "attr", "conversion", "ctx", "id", "is_async", "kind", "kwd_attrs", "level"}
    | {"module", "names", "op", "ops", "rest", "simple", "type_comment"}
)
_DEEP_FIELDS: dict[type, list[str]] = {
    kind: [name for name in kind._fields if name not in _FLAT_FIELDS]
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and kind is not ast.Constant
}
_BLOCK_FIELDS = ("body", "cases", "finalbody", "handlers", "orelse")


def children(node: Any) -> list[Any]:
    """The parts of a node, but no operator or context. A gap, as in a dict's keys, is None."""
    found: list[Any] = []
    for name in _DEEP_FIELDS.get(type(node), ()):
        value = getattr(node, name)
        if type(value) is list:
            found += value
        elif value is not None:
            found.append(value)
    return found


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
        for name in _DEEP_FIELDS[type(statement)]:
            if name in _BLOCK_FIELDS:
                pending += getattr(statement, name)
