"""Which names a definition binds itself, and which it takes from around it."""

import ast
import contextlib
from collections.abc import Iterator

from ..check.ask.document import Function
from ..check.fix.syntax import bound_name
from ..index.extract.expressions import last_name

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Scope = Function | ast.Lambda | ast.ClassDef


def free_names(node: ast.AST) -> Iterator[ast.Name]:
    """Each use of a variable that isn't the node's own."""
    if isinstance(node, ast.Name):
        yield node
    elif isinstance(node, _Comprehension):
        yield from _free_in_a_comprehension(node)
    elif isinstance(node, _Scope):
        bound, body = _bound_in(node), set(_body_of(node))
        for child in ast.iter_child_nodes(node):
            for name in free_names(child):
                is_in_a_method = isinstance(node, ast.ClassDef) and is_in_the_body(name, child)
                if name.id not in bound or child not in body or is_in_a_method:
                    yield name
    else:
        for child in ast.iter_child_nodes(node):
            yield from free_names(child)


def _bound_in(scope: _Scope) -> set[str]:
    """Its parameters and local variables."""
    bound, declared = set[str | None](), set[str]()
    pending = _body_of(scope)
    if not isinstance(scope, ast.ClassDef):
        pending += [each for each in ast.iter_child_nodes(scope.args) if isinstance(each, ast.arg)]
    while pending:
        node = pending.pop()
        bound.add(bound_name(node))
        if isinstance(node, ast.Global | ast.Nonlocal):
            declared.update(node.names)
        elif isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, _Scope):
            pending += ast.iter_child_nodes(node)
    return {each for each in bound if each} - declared


def is_in_the_body(node: ast.expr, function: ast.AST) -> bool:
    """So that it runs when the function is called, and not when it is defined."""
    if not isinstance(function, Function):
        return False
    first, last = function.body[0], function.end_lineno or function.lineno
    return (first.lineno, first.col_offset) <= (
        node.lineno,
        node.col_offset,
    ) and node.lineno <= last


def evaluated_annotations(node: Function | ast.ClassDef) -> Iterator[ast.expr]:
    """Those that Python works out when it defines this, unless the module postpones them."""
    if isinstance(node, ast.ClassDef):
        yield from (each.annotation for each in node.body if isinstance(each, ast.AnnAssign))
        return
    parameters = (each for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg))
    yield from filter(None, [*(each.annotation for each in parameters), node.returns])


def quoted_names(tree: ast.AST) -> set[str]:
    """Those in the strings of its annotations."""
    nodes = list(ast.walk(tree))
    annotations = [each.annotation for each in nodes if isinstance(each, ast.arg | ast.AnnAssign)]
    annotations += [each.returns for each in nodes if isinstance(each, Function)]
    return {name for each in annotations if each for name in _quoted_in(each)}


def _quoted_in(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with contextlib.suppress(SyntaxError, ValueError):
            yield from (each.id for each in free_names(ast.parse(node.value, mode="eval")))
    elif last_name(node) != "Literal":
        for child in ast.iter_child_nodes(node):
            yield from _quoted_in(child)


def _body_of(scope: _Scope) -> list[ast.AST]:
    return [scope.body] if isinstance(scope, ast.Lambda) else [*scope.body]


def _free_in_a_comprehension(node: _Comprehension) -> Iterator[ast.Name]:
    targets = {bound_name(part) for each in node.generators for part in ast.walk(each.target)}
    outside = set(ast.walk(node.generators[0].iter))
    for child in ast.iter_child_nodes(node):
        yield from (each for each in free_names(child) if each.id not in targets or each in outside)
