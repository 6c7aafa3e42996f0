"""A function's variables: those that are at hand, and those that a new parameter would disturb."""

import ast
from collections.abc import Iterable

from ..ask.document import Document, Function
from . import syntax

_EXITS = ast.Return | ast.Raise | ast.Continue | ast.Break


def at_hand(document: Document, node: ast.expr) -> set[str]:
    """The function's parameters, and what the statements that surely ran before have assigned."""
    scope = document.scope_of(node)
    names = {each.arg for each in _parameters(scope)} if isinstance(scope, Function) else set()
    for ancestor in document.ancestors(node):
        if ancestor is scope:
            break
        if isinstance(ancestor, ast.stmt):
            block, parent = document.block_of(ancestor), document.parent(ancestor)
            names |= _assigned_by(block[: block.index(ancestor)])
            if isinstance(parent, ast.With):
                names |= _bound_in(each.optional_vars for each in parent.items)
    deleted = (each.targets for each in ast.walk(scope) if isinstance(each, ast.Delete))
    return names - {e.id for targets in deleted for e in targets if isinstance(e, ast.Name)}


def _parameters(function: Function) -> list[ast.arg]:
    return [each for each in ast.walk(function.args) if isinstance(each, ast.arg)]


def _assigned_by(block: list[ast.stmt]) -> set[str]:
    """On each way to its end."""
    names = set[str]()
    for statement in block:
        match statement:
            case ast.Assign(targets):
                names |= _bound_in(targets)
            case ast.AnnAssign(target, value=ast.expr()):
                names |= _bound_in([target])
            case ast.With(items, body):
                names |= _bound_in(each.optional_vars for each in items)
                names |= set() if any(map(_may_swallow, items)) else _assigned_by(body)
            case ast.If(_, body, orelse):
                arms = [arm for arm in (body, orelse) if not (arm and isinstance(arm[-1], _EXITS))]
                names |= set.intersection(*map(_assigned_by, arms)) if arms else set()
    return names


def _may_swallow(item: ast.withitem) -> bool:
    manager = item.context_expr
    name = syntax.dotted_name(manager.func) if isinstance(manager, ast.Call) else None
    return (name or "").endswith(("suppress", "raises"))


def _bound_in(targets: Iterable[ast.expr | None]) -> set[str]:
    nodes = (part for target in targets if target for part in ast.walk(target))
    return set(filter(None, map(syntax.bound_name, nodes)))


def is_local(function: Function, name: str) -> bool:
    """Whether it assigns a variable of this name, which a parameter then hides from nothing."""
    nodes = syntax.own_nodes(function)
    if any(isinstance(each, ast.Global | ast.Nonlocal) and name in each.names for each in nodes):
        return False
    targets = [target for each in nodes if isinstance(each, ast.Assign) for target in each.targets]
    targets += [each.target for each in nodes if isinstance(each, ast.AnnAssign | ast.For)]
    return name in _bound_in(targets)


def sees_its_keywords(function: Function) -> bool:
    """Whether it would notice a new parameter, in `locals()` or as missing from its `**kwargs`."""
    rest = function.args.kwarg
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Name("locals" | "vars"), []):
                return True
            case ast.Name(name, ast.Load()) if rest and name == rest.arg:
                return True
    return False
