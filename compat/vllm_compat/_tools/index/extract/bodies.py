"""A hash of what a function's body does, whatever its spelling and whichever Python reads it.

`ast.dump` and `ast.unparse` both differ between Pythons, so the tree is written out here. Stored
hashes are compared with new ones: a change to the result needs a new name for `Fact.BODIES`.
"""

import ast
import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .blocks import statements
from .expressions import last_name
from .functions import Function

_HASH_BYTES = 4
# These tell only how something was spelt, or follow from its place in the tree.
_IGNORED_FIELDS = ("ctx", "kind", "type_comment", "simple")


def body_hashes(tree: ast.Module) -> dict[str, str]:
    """Each function's and method's, by qualified name. An inner function counts to its outer."""
    return {name: body_hash(*functions) for name, functions in functions_by_name(tree).items()}


def functions_by_name(tree: ast.Module) -> dict[str, list[Function]]:
    found = defaultdict(list)
    for name, function in _functions(tree.body, ""):
        found[name].append(function)
    return found


def body_hash(*functions: Function) -> str:
    """One name may have several definitions, such as a property's getter and setter."""
    text = "\n".join(" ".join(_tokens(function.body)) for function in functions)
    return hashlib.blake2s(text.encode("utf-8"), digest_size=_HASH_BYTES).hexdigest()


def _functions(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, Function]]:
    for statement, _ in statements(body):
        if isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body, f"{prefix}{statement.name}.")
        elif isinstance(statement, Function):
            is_overload = "overload" in map(last_name, statement.decorator_list)
            if not is_overload:
                yield prefix + statement.name, statement


def _tokens(body: list[ast.stmt]) -> list[str]:
    """Each node, then its children. A loop, since a long chain of `+` or `elif` is very deep."""
    tokens = []
    class_fields: set[ast.AST] = set()
    pending: list[Any] = [_without_idle(body)]
    while pending:
        item = pending.pop()
        kind = type(item)
        if kind is ast.Name:
            tokens.append("$" + item.id)
        elif kind is ast.Attribute:  # as below, but sooner
            tokens.append("Attribute,attr,value")
            pending += item.attr, item.value
        elif kind is list:
            tokens.append(f"[{len(item)}]")
            pending += item
        elif kind is ast.Constant:
            tokens.append(_constant(item.value))
        elif not isinstance(item, ast.AST):
            tokens.append(_constant(item))
        else:
            if type(item) is ast.ClassDef:
                class_fields.update(statement for statement, _ in statements(item.body))
            elif type(item) is ast.AnnAssign and item not in class_fields:
                item = _without_annotation(item)
            elif type(item) is ast.JoinedStr:
                item = _joined(item)
                if isinstance(item, ast.Constant):
                    pending.append(item)
                    continue
            tokens.append(_open(item, pending))
    return tokens


def _open(node: ast.AST, pending: list[Any]) -> str:
    """Add its fields to `pending`, and give its label, which names them.

    An empty field is left out, since later Pythons add some, such as `type_params`.
    """
    label = type(node).__name__
    for name in _telling(node._fields):
        value = getattr(node, name, None)
        if type(value) is list:
            if value and isinstance(value[0], ast.stmt):
                value = _without_idle(value)
            if not value:
                continue
        elif value is None or (name == "is_lazy" and not value):  # on imports, from Python 3.15
            continue
        label += "," + name
        pending.append(value)
    return label


@functools.cache
def _telling(fields: tuple[str, ...]) -> list[str]:
    return sorted(name for name in fields if name not in _IGNORED_FIELDS)


def _constant(value: object) -> str:
    """Not `repr`, which depends on Python's Unicode tables and refuses a very long int."""
    return hex(value) if type(value) is int else ascii(value)


def _without_idle(block: list[ast.stmt]) -> list[ast.stmt]:
    """Without docstrings, other bare constants such as `...`, and `pass`."""
    return [
        statement
        for statement in block
        if not isinstance(statement, ast.Pass)
        and not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
    ]


def _without_annotation(node: ast.AnnAssign) -> ast.stmt:
    """In a function an annotation has no effect, and vLLM respells them all the time."""
    if node.value is None:
        return ast.AnnAssign(target=node.target, annotation=ast.Constant(None), simple=0)
    return ast.Assign(targets=[node.target], value=node.value)


def _joined(node: ast.JoinedStr) -> ast.expr:
    """Pythons differ in how they split an f-string's text, and in where they leave empty parts."""
    parts: list[ast.expr] = []
    text = ""
    for part in node.values:
        if isinstance(part, ast.Constant):
            text += str(part.value)
        else:
            parts += [ast.Constant(text), part]
            text = ""
    if not parts:
        return ast.Constant(text)
    return ast.JoinedStr([*parts, ast.Constant(text)])
