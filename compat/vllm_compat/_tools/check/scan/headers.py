"""What a definition hands to its bases and decorators, which may put its members elsewhere."""

import ast
from collections.abc import Iterator

from ...index.extract.functions import Function
from ..model.terms import UNREAD, Const, Display, Subscript, Table, Term
from ..model.uses import Header
from .expressions import Expressions


def header_of(node: ast.ClassDef | Function, expressions: Expressions) -> Header | None:
    peek, inert = expressions.peek, expressions.draft.inert
    decorators = tuple(each for each in map(peek, node.decorator_list) if not inert[each])
    if not isinstance(node, ast.ClassDef):
        return Header(decorators) if decorators else None
    subscripts = tuple(
        Subscript(peek(base.value), peek(base.slice))
        for base in node.bases
        if isinstance(base, ast.Subscript)
    )
    given = {each.arg: expressions.read(each.value) for each in node.keywords if each.arg}
    keywords = Table(tuple(map(Const, given)), tuple(given.values()))
    return Header(decorators, subscripts, keywords) if decorators or subscripts or given else None


def new_bases(node: ast.Assign | ast.AugAssign, expressions: Expressions) -> Term:
    """What `cls.__bases__` is set to, in order. One item may stand for several, as the old ones."""
    earlier = [UNREAD] if isinstance(node, ast.AugAssign) else []
    return Display("tuple", (*earlier, *map(expressions.peek, _joined(node.value))))


def _joined(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            yield from (*_joined(left), *_joined(right))
        case ast.Tuple(items):
            yield from items
        case _:
            yield node
