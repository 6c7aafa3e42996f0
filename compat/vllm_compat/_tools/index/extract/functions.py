"""The facts about one function."""

import ast

from ..model.entries import FunctionEntry
from .blocks import Path, statements
from .deprecations import is_marked
from .expressions import annotation_text, default_text, dotted, is_none, last_name

Function = ast.FunctionDef | ast.AsyncFunctionDef
Walked = list[tuple[ast.stmt, Path]]
"""The statements of a function's body, with those in its blocks."""


def function_entry(node: Function) -> FunctionEntry:
    body = without_docstring(node.body)
    walked = list(statements(body))
    return FunctionEntry(
        params=tuple(parameter_texts(node.args)),
        returns=None if node.returns is None else annotation_text(node.returns),
        decorators=tuple(map(last_name, node.decorator_list)),
        is_async=isinstance(node, ast.AsyncFunctionDef),
        is_stub=_is_stub(body),
        tuple_length=_returned_tuple_length(walked) or None,
        platform_calls=_platform_calls(walked),
        is_void=_is_void(body, walked),
        is_deprecated=is_marked(node),
    )


def _is_void(body: list[ast.stmt], walked: Walked) -> bool:
    for statement, _ in walked:
        value = getattr(statement, "value", None)
        if isinstance(value, (ast.Yield, ast.YieldFrom)):
            return False
        if isinstance(statement, ast.Return) and value is not None and not is_none(value):
            return False
    return not (body and isinstance(body[-1], ast.Raise))


def _is_stub(body: list[ast.stmt]) -> bool:
    match body:
        case [ast.Raise(exc=ast.expr() as error)]:
            return last_name(error) == "NotImplementedError"
    return False


def without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    has_one = isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
    return body[1:] if has_one else body


def parameter_texts(arguments: ast.arguments) -> list[str]:
    """The parameter list as it is written, one item for each parameter and for `/` and `*`."""

    def text(argument: ast.arg, default: ast.expr | None = None, stars: str = "") -> str:
        written = stars + argument.arg
        if argument.annotation:
            written += f": {annotation_text(argument.annotation)}"
        if default:
            written += f" = {default_text(default)}"
        return written

    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    texts = list(map(text, positional, defaults))
    if arguments.posonlyargs:
        texts.insert(len(arguments.posonlyargs), "/")
    if arguments.vararg:
        texts.append(text(arguments.vararg, stars="*"))
    elif arguments.kwonlyargs:
        texts.append("*")
    texts += map(text, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        texts.append(text(arguments.kwarg, stars="**"))
    return texts


def _returned_tuple_length(walked: Walked) -> int:
    """The length, if every `return` gives a tuple of that many items; otherwise 0."""
    lengths = set()
    for statement, _ in walked:
        if isinstance(statement, ast.Return):
            items = statement.value.elts if isinstance(statement.value, ast.Tuple) else []
            lengths.add(0 if any(isinstance(item, ast.Starred) for item in items) else len(items))
    return lengths.pop() if len(lengths) == 1 else 0


def _platform_calls(walked: Walked) -> tuple[str, ...]:
    """The platform's methods that the function calls, unless the platform decides whether to."""
    names = set()
    for statement, path in walked:
        call = (
            statement.value if isinstance(statement, (ast.Expr, ast.Assign, ast.Return)) else None
        )
        if isinstance(call, ast.Call) and (dotted(call.func) or "").startswith("current_platform."):
            blocks = [branch.statement for branch in path]
            if all(isinstance(b, ast.If) and "platform" not in ast.unparse(b.test) for b in blocks):
                names.add(last_name(call))
    return tuple(sorted(names))
