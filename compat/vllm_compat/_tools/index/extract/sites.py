"""One walk of a module, which lists each scope's calls, attributes and bindings.

Each comes with the branches that lead to it.
"""

import ast
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .expressions import last_name
from .functions import Function
from .walking import children


class Fork(NamedTuple):
    node: Any
    is_first: bool
    """The body of an `if` or a `try`, as against its `else` or a handler."""


Way = tuple[Fork, ...]
_Stretch = tuple[list[Any], Way]

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
TRIES = tuple(kind for name, kind in vars(ast).items() if name in ("Try", "TryStar"))
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_FORKING = frozenset(
    {ast.If, ast.IfExp, ast.BoolOp, ast.match_case, ast.Lambda, *TRIES, *COMPREHENSIONS}
)
_LISTED = frozenset(
    {ast.Assign, ast.AnnAssign, ast.AugAssign, ast.NamedExpr, ast.For, ast.AsyncFor, ast.arg}
    | {ast.Expr, ast.Return, ast.Continue, ast.Raise, ast.ExceptHandler, ast.Subscript, ast.Compare}
)


@dataclass
class Sites:
    """Those of a module's top level, a class's body, or a function with its inner functions."""

    node: ast.Module | ast.ClassDef | Function
    name: str | None
    """The qualified name. It is None within a class that a function defines."""
    owner: str
    """The nearest class."""
    names: list[ast.Name] = field(default_factory=list)
    """A function's list has those of the classes that it defines too."""
    attributes: list[tuple[ast.Attribute, Way]] = field(default_factory=list)
    calls: list[tuple[ast.Call, Way]] = field(default_factory=list)
    others: dict[type, list[tuple[Any, Way]]] = field(default_factory=dict)

    def of(self, *kinds: type) -> list[tuple[Any, Way]]:
        """The nodes of these kinds, each of which is in `_LISTED` or `_FORKING`."""
        return [each for kind in kinds for each in self.others.get(kind, ())]

    def outside_inner_functions(self, *kinds: type) -> list[tuple[Any, Way]]:
        return [
            (node, way)
            for node, way in self.of(*kinds)
            if not any(type(fork.node) in _FUNCTIONS for fork in way)
        ]

    @property
    def own(self) -> str | None:
        """A method's name for `self` or `cls`."""
        if not self.owner or not isinstance(self.node, _FUNCTIONS):
            return None
        positional = self.node.args.posonlyargs + self.node.args.args
        return positional[0].arg if positional and not self.has_decorator("staticmethod") else None

    def has_decorator(self, name: str) -> bool:
        return name in map(last_name, getattr(self.node, "decorator_list", ()))


def sites_of(tree: ast.Module) -> list[Sites]:
    scopes = [Sites(tree, "", "")]
    for scope in scopes:
        _fill(scope, scopes)
    return scopes


def _fill(scope: Sites, scopes: list[Sites]) -> None:
    """It loops, since a chain of `elif` is very deep. Inner scopes are added to `scopes`."""
    start = scope.node
    stretches: list[_Stretch] = [
        ([*start.body] if isinstance(start, _FUNCTIONS) else children(start), ())
    ]
    for pending, way in stretches:
        for node in pending:
            kind = type(node)
            if kind is ast.Name:
                scope.names.append(node)
            elif kind is ast.Attribute:
                scope.attributes.append((node, way))
                pending.append(node.value)
            elif kind is ast.Call:
                scope.calls.append((node, way))
                pending += [node.func, *node.args, *node.keywords]
            elif kind is ast.Constant:
                continue
            elif kind in _LISTED:
                scope.others.setdefault(kind, []).append((node, way))
                pending += children(node)
            elif kind in _FORKING:
                scope.others.setdefault(kind, []).append((node, way))
                always, first, second = _arms(node)
                pending += always
                stretches.append((first, (*way, Fork(node, True))))
                if second:
                    stretches.append((second, (*way, Fork(node, False))))
            elif kind is ast.ClassDef:
                scopes.append(_inner(scope, node))
            elif kind in _FUNCTIONS:
                pending += [part for part in children(node) if not isinstance(part, ast.stmt)]
                if isinstance(start, _FUNCTIONS):
                    stretches.append(([*node.body], (*way, Fork(node, True))))
                else:
                    scopes.append(_inner(scope, node))
            else:
                pending += children(node)


def _inner(outer: Sites, node: ast.ClassDef | Function) -> Sites:
    owner = node.name if isinstance(node, ast.ClassDef) else outer.owner
    if outer.name is None or isinstance(outer.node, _FUNCTIONS):
        return Sites(node, None, owner, outer.names)
    return Sites(node, f"{outer.name}.{node.name}" if outer.name else node.name, owner)


def _arms(node: Any) -> tuple[list[Any], list[Any], list[Any]]:
    """The parts that always run, those of the first arm, and those of the second."""
    kind = type(node)
    if kind is ast.If:
        return [node.test], [*node.body], [*node.orelse]
    if kind is ast.IfExp:
        return [node.test], [node.body], [node.orelse]
    if kind is ast.BoolOp:
        return node.values[:1], node.values[1:], []
    if kind in TRIES:
        return node.orelse + node.finalbody, [*node.body], [*node.handlers]
    if kind in COMPREHENSIONS and not any(each.ifs for each in node.generators):
        return children(node), [], []
    return [], children(node), []


def handled(handler: ast.ExceptHandler) -> list[ast.expr]:
    """The classes that it names."""
    if handler.type is None:
        return [ast.Name("BaseException")]
    return handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]


def is_caught(error: str, way: Way) -> bool:
    """Whether a handler on the way names this class, or takes any."""
    return any(
        last_name(each) in (error, "Exception", "BaseException")
        for fork in way
        if fork.is_first and type(fork.node) in TRIES
        for handler in fork.node.handlers
        if not passes_on(handler)
        for each in handled(handler)
    )


def passes_on(handler: ast.ExceptHandler) -> bool:
    """Whether it ends by raising what it caught."""
    match handler.body[-1]:
        case ast.Raise(exc=None):
            return True
        case ast.Raise(exc=ast.Name(id=name)):
            return name == handler.name
    return False
