"""Where an import may be put or dropped, so that it runs just when it did."""

import ast

from ..ask.document import Document, Located

_EAGER = ast.Call | ast.keyword | ast.Attribute | ast.Subscript | ast.Tuple | ast.List | ast.BinOp
"""Each always evaluates all of its parts."""
_EFFECTS = ast.Call | ast.Await | ast.Yield | ast.YieldFrom


def statement_that_starts_with(document: Document, node: ast.expr) -> ast.stmt | None:
    """One that surely evaluates the node, before anything that has an effect."""
    part: ast.AST = node
    while isinstance(outer := document.parent(part), _EAGER):
        part = outer
    match outer:
        case ast.Expr(first) | ast.Return(first) | ast.Assign(_, first) | ast.For(_, first):
            is_first = part is first
        case ast.AnnAssign(_, _, first) | ast.AugAssign(_, _, first) | ast.Raise(first):
            is_first = part is first
        case ast.If():
            is_first = not document.text.startswith("elif", document.start(outer))
        case ast.ClassDef():
            is_first = not outer.decorator_list
        case _:
            return None
    scopes = (e for e in document.ancestors(outer) if isinstance(e, ast.ClassDef | ast.FunctionDef))
    if not is_first or isinstance(next(scopes, None), ast.ClassDef):
        return None  # in a class's body, the name would become an attribute
    earlier = (e for e in ast.walk(outer) if isinstance(e, _EFFECTS))
    return None if any(document.end(e) <= document.start(node) for e in earlier) else outer


def is_attempted(document: Document, statement: Located) -> bool:
    """Whether its failure may be what the code asks about, as in a `try` or `with suppress`."""
    for each in document.ancestors(statement):
        if isinstance(each, ast.With | ast.AsyncWith) or hasattr(each, "handlers"):
            return True
    return False
