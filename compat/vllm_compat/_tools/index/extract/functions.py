"""The facts about one function."""

import ast

from ..facts import Entry
from .blocks import statements
from .expressions import annotation_text, default_text, dotted, last_name

Function = ast.FunctionDef | ast.AsyncFunctionDef


def function_entry(node: Function) -> Entry:
    entry: Entry = {"k": "def", "params": parameter_texts(node.args)}
    if node.returns is not None:
        entry["returns"] = annotation_text(node.returns)
    if node.decorator_list:
        entry["decorators"] = [last_name(decorator) for decorator in node.decorator_list]
    if isinstance(node, ast.AsyncFunctionDef):
        entry["async"] = True
    body = without_docstring(node.body)
    match body:
        case [ast.Raise(exc=error)] if error and last_name(error) == "NotImplementedError":
            entry["stub"] = True
    if length := _returned_tuple_length(body):
        entry["tuple"] = length
    if hooks := _platform_calls(body):
        entry["platform"] = hooks
    return entry


def without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    has_one = isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
    return body[1:] if has_one else body


def parameter_texts(arguments: ast.arguments) -> list[str]:
    """The parameter list as it is written, one item for each parameter and for `/` and `*`."""

    def text(argument: ast.arg, default: ast.expr | None = None, stars: str = "") -> str:
        annotation = f": {annotation_text(argument.annotation)}" if argument.annotation else ""
        return f"{stars}{argument.arg}{annotation}" + (
            f" = {default_text(default)}" if default else ""
        )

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


def _returned_tuple_length(body: list[ast.stmt]) -> int:
    """The length, if every `return` gives a tuple of that many items; otherwise 0."""
    lengths = set()
    for statement, _ in statements(body):
        if isinstance(statement, ast.Return):
            items = statement.value.elts if isinstance(statement.value, ast.Tuple) else []
            lengths.add(0 if any(isinstance(item, ast.Starred) for item in items) else len(items))
    return lengths.pop() if len(lengths) == 1 else 0


def _platform_calls(body: list[ast.stmt]) -> list[str]:
    """The platform's methods that the function calls, unless the platform decides whether to."""
    names = set()
    for statement, path in statements(body):
        call = (
            statement.value if isinstance(statement, ast.Expr | ast.Assign | ast.Return) else None
        )
        if isinstance(call, ast.Call) and (dotted(call.func) or "").startswith("current_platform."):
            blocks = [branch.statement for branch in path]
            if all(isinstance(b, ast.If) and "platform" not in ast.unparse(b.test) for b in blocks):
                names.add(last_name(call))
    return sorted(names)
