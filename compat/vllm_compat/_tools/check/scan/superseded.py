"""Functions that a later definition in the same block replaces before anything can use them."""

import ast

from ...index.extract.expressions import last_name
from ...index.extract.functions import Function

_KEEPING_NO_HOLD = {"staticmethod", "classmethod", "property", "cached_property", "abstractmethod"}


def without_superseded(body: list[ast.stmt]) -> list[ast.stmt]:
    """Of such a function, only the defaults are ever evaluated."""
    kept: list[ast.stmt] = []
    following: dict[str, int] = {}
    for position, node in reversed(list(enumerate(body))):
        if isinstance(node, Function):
            later, following[node.name] = following.get(node.name), position
            if later and not _may_be_used(node, body[position + 1 : later + 1]):
                defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
                kept += (ast.copy_location(ast.Expr(each), node) for each in defaults)
                continue
        kept.append(node)
    return kept[::-1]


def _may_be_used(function: Function, until_replaced: list[ast.stmt]) -> bool:
    if not _KEEPING_NO_HOLD.issuperset(map(last_name, function.decorator_list)):
        return True
    for statement in until_replaced:
        is_deferred = isinstance(statement, Function)
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and node.id == function.name:
                return True
            if isinstance(node, ast.Call) and not is_deferred:
                return True  # which may lead to it
    return False
