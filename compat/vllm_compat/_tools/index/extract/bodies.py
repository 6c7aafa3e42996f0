"""A hash of what a function's body does, whatever its spelling and whichever Python reads it.

`ast.dump` and `ast.unparse` both differ between Pythons, so the tree is written out here. Stored
hashes are compared with new ones: a change to the result needs a new name for `Fact.BODIES`.
"""

import ast
import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterator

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
    pending: list[object] = [_without_idle(body)]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Name):
            tokens.append(f"${item.id}")
        elif isinstance(item, ast.Constant):
            tokens.append(_constant(item.value))
        elif isinstance(item, ast.AST):
            if isinstance(item, ast.ClassDef):
                class_fields.update(statement for statement, _ in statements(item.body))
            elif isinstance(item, ast.AnnAssign) and item not in class_fields:
                item = _without_annotation(item)
            elif isinstance(item, ast.JoinedStr):
                item = _joined(item)
                if isinstance(item, ast.Constant):
                    pending.append(item)
                    continue
            # An empty field is left out, since later Pythons add some, such as `type_params`.
            label = type(item).__name__
            for name in _telling(item._fields):
                value = getattr(item, name, None)
                if type(value) is list and value and isinstance(value[0], ast.stmt):
                    value = _without_idle(value)
                if name == "is_lazy" and not value:  # every import has it from Python 3.15
                    continue
                if value is not None and value != []:
                    label += f",{name}"
                    pending.append(value)
            tokens.append(label)
        elif isinstance(item, list):
            tokens.append(f"[{len(item)}]")
            pending += item
        else:
            tokens.append(_constant(item))
    return tokens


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
