"""Short, normalised text for annotations, defaults and the kinds of values."""

import ast
import re
from collections.abc import Mapping

_BUILTIN_GENERICS = {name: name.lower() for name in ("Dict", "List", "Set", "Tuple", "Type")}
_DISPLAYS: dict[type, str] = {
    ast.List: "list()",
    ast.ListComp: "list()",
    ast.Tuple: "tuple()",
    ast.Set: "set()",
    ast.SetComp: "set()",
    ast.Dict: "dict()",
    ast.DictComp: "dict()",
    ast.JoinedStr: "str()",
}
_LONGEST_DEFAULT = 48
_PLAIN_STRING = re.compile(r"[\w./:-]*")
# Triton takes these for itself, and doesn't pass them to the kernel.
LAUNCH_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg", "launch_pdl", "waves_per_eu")


def dotted(node: ast.AST) -> str | None:
    """`a.b.c` for a chain of attributes, and None for anything else."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return f"{owner}.{node.attr}"
    return None


def last_name(node: ast.AST) -> str:
    """The final identifier of a name, attribute, call or subscript."""
    if type(node) is ast.Name:
        return node.id
    while isinstance(node, (ast.Call, ast.Subscript)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def is_launch(callee: ast.Subscript) -> bool:
    """Whether `callee(...)` reads as Triton's `kernel[grid](...)`, and not `handlers[key](...)`."""
    grid = callee.slice
    if isinstance(grid, ast.Tuple):
        return not last_name(callee.value)[:1].isupper()  # as in `Mapping[Key, Value]()`
    return "grid" in last_name(grid).lower() or "kernel" in last_name(callee.value).lower()


def annotation_text(node: ast.expr) -> str:
    """One spelling for each type, so that `Optional["X"]` becoming `X | None` is no change."""
    match node:
        case ast.Name() | ast.Attribute():  # the commonest, so first
            pass
        case ast.Constant(value=str(text)):
            try:
                return annotation_text(ast.parse(text.strip(), mode="eval").body)
            except (SyntaxError, ValueError):
                return "..."
        case ast.Constant(value=value):
            return "..." if value is ... else repr(value)
        case ast.BinOp(left=left, op=ast.BitOr(), right=right):
            return f"{annotation_text(left)} | {annotation_text(right)}"
        case ast.List(elts=items):
            return f"[{', '.join(map(annotation_text, items))}]"
        case ast.Subscript(value=generic, slice=inner):
            items = inner.elts if isinstance(inner, ast.Tuple) and inner.elts else [inner]
            name = last_name(generic)
            if name == "Literal":
                return f"Literal[{', '.join(map(ast.unparse, items))}]"
            if name in ("Annotated", "SkipValidation"):
                return annotation_text(items[0])
            if name == "Union":
                return " | ".join(map(annotation_text, items))
            if name == "Optional":
                return " | ".join([*map(annotation_text, items), "None"])
            return f"{annotation_text(generic)}[{', '.join(map(annotation_text, items))}]"
    text = dotted(node) or "..."
    return _BUILTIN_GENERICS.get(text, text)


def default_text(node: ast.expr) -> str:
    """A default if it is a short literal or a name, and otherwise `...`."""
    match node:
        case ast.Constant(value=str(text)) if not _PLAIN_STRING.fullmatch(text):
            return "..."
        case ast.Constant(value=None | True | False as value):  # far quicker than unparsing
            text = repr(value)
        case ast.Constant() | ast.UnaryOp(operand=ast.Constant()):
            text = ast.unparse(node)
        case ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]):
            text = ast.unparse(node)
        case _:
            text = dotted(node) or "..."
    return text if len(text) <= _LONGEST_DEFAULT else "..."


def value_text(node: ast.expr, local_values: Mapping[str, str | None]) -> str | None:
    """Where a value comes from, without arguments: `list()`, `Foo()`, `_of[Config].cache`."""
    match node:
        case ast.Name():
            return local_values.get(node.id, node.id)
        case ast.Attribute():
            text = value_text(node.value, local_values)
            return text and f"{text}.{node.attr}"
        case ast.Constant(value=value):
            return "None" if value is None else f"{type(value).__name__}()"
        case ast.Call():
            text = value_text(node.func, local_values)
            return text and f"{text}()"
        case ast.IfExp(body=first, orelse=second):
            options = {value_text(first, local_values), value_text(second, local_values)} - {"None"}
            return options.pop() if len(options) == 1 else None
    return _DISPLAYS.get(type(node))
