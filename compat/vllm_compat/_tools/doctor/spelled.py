"""The names of classes that a platform's source spells out, on any of its branches."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

HOOK = re.compile(r"get_\w+_cls|get_punica_wrapper|get_compile_backend")
"""The methods of a platform that answer with a name."""
SETTING = re.compile(r"\w+_cls|distributed_executor_backend")
"""The fields of vLLM's configs that may hold one."""
_DOTTED = re.compile(r"\w+(\.\w+)+")


class Spelled(NamedTuple):
    role: str
    name: str


def spelled_names(source: bytes) -> Iterator[Spelled]:
    for node in ast.walk(ast.parse(source)):
        for role, value in _roles(node):
            yield from (Spelled(role, name) for name in _choices(value))


def _roles(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Assign([ast.Attribute(attr=role)], value) | ast.keyword(str(role), value):
            if SETTING.fullmatch(role):
                yield role, value
        case ast.FunctionDef(name=role) if HOOK.fullmatch(role):
            for inner in ast.walk(node):
                if isinstance(inner, ast.Dict):
                    yield role, inner
                elif isinstance(inner, ast.Return) and inner.value:
                    yield role, inner.value


def _choices(node: ast.expr) -> Iterator[str]:
    """Whole names only, and no piece of one that is put together."""
    match node:
        case ast.Constant(str(text)) if _DOTTED.fullmatch(text):
            yield text
        case ast.IfExp(_, first, second):
            yield from (*_choices(first), *_choices(second))
        case ast.BoolOp(_, values) | ast.Dict(_, values):
            for each in values:
                yield from _choices(each)
