"""Walk the statements of one scope, and keep track of the branches that lead to each."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from .expressions import last_name


class Branch(NamedTuple):
    statement: ast.stmt
    is_first: bool
    """The body of an `if` or `try`, as against its `else` or a handler."""


Path = tuple[Branch, ...]
_COMMONEST_WITHOUT_BLOCKS = frozenset(
    {ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return, ast.Assert, ast.Raise}
    | {ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom}
)


def statements(body: list[ast.stmt], path: Path = ()) -> Iterator[tuple[ast.stmt, Path]]:
    """Each statement of a scope, including those in blocks, but not in nested scopes."""
    for statement in body:
        yield statement, path
        if type(statement) in _COMMONEST_WITHOUT_BLOCKS:
            continue
        first, other = (*path, Branch(statement, True)), (*path, Branch(statement, False))
        if isinstance(statement, ast.If):
            if not _is_main_guard(statement.test):
                yield from statements(statement.body, first)
            yield from statements(statement.orelse, other)
        elif isinstance(statement, (ast.With, ast.AsyncWith)):
            yield from statements(statement.body, path)
        elif isinstance(statement, ast.For | ast.AsyncFor | ast.While):
            yield from statements(statement.body + statement.orelse, first)
        elif isinstance(statement, ast.Match):
            for case in statement.cases:
                yield from statements(case.body, first)
        elif is_try(statement):
            block: ast.Try = statement  # type: ignore[assignment]
            yield from statements(block.body + block.orelse, first)
            for handler in block.handlers:
                yield from statements(handler.body, other)
            yield from statements(block.finalbody, path)


def is_try(statement: ast.stmt) -> bool:
    return type(statement).__name__ in ("Try", "TryStar")  # Python 3.10 has no ast.TryStar


def typing_side(branch: Branch) -> bool | None:
    """True where only type checkers go, False for the other side, None for any other branch."""
    if not isinstance(branch.statement, ast.If):
        return None
    test, is_first = branch.statement.test, branch.is_first
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, is_first = test.operand, not is_first
    return is_first if last_name(test) == "TYPE_CHECKING" else None


def assigned_names(target: ast.expr) -> Iterator[ast.expr]:
    """The single targets within `a, (b, *c)`."""
    if isinstance(target, (ast.Tuple, ast.List)):
        for item in target.elts:
            yield from assigned_names(item)
    elif isinstance(target, ast.Starred):
        yield from assigned_names(target.value)
    else:
        yield target


def assignments(statement: ast.stmt) -> Iterator[tuple[ast.expr, ast.expr | None, ast.expr | None]]:
    """Each target that a statement binds, with its annotation and its value if it has one alone."""
    targets: list[ast.expr] = []
    if isinstance(statement, ast.AnnAssign):
        yield statement.target, statement.annotation, statement.value
    elif isinstance(statement, ast.Assign):
        for target in statement.targets:
            if isinstance(target, (ast.Tuple, ast.List)):
                targets.append(target)
            else:
                yield target, None, statement.value
    elif isinstance(statement, (ast.For, ast.AsyncFor)):
        targets = [statement.target]
    elif isinstance(statement, (ast.With, ast.AsyncWith)):
        targets = [item.optional_vars for item in statement.items if item.optional_vars]
    for target in targets:
        for single in assigned_names(target):
            yield single, None, None


def _is_main_guard(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left=ast.Name(id="__name__"), comparators=[ast.Constant("__main__")]):
            return isinstance(test.ops[0], ast.Eq)
    return False
