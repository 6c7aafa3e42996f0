"""The modules of vLLM's that a file puts into `sys.modules`, other than by a plain assignment."""

import ast
import re
from collections.abc import Iterator

from ...index.extract.expressions import dotted, last_name

_MODULE = re.compile(r"vllm(\.\w+)+")
_TABLE = "sys.modules"
_SETTERS = ("setitem", "dict")  # of pytest's `monkeypatch`, and of `mock.patch`


def injected_modules(tree: ast.Module) -> Iterator[str]:
    """Where a key is computed, as in a helper or a loop, it may be any that the file spells out."""
    for key in _keys(tree):
        for node in ast.walk(key if isinstance(key, ast.Constant) else tree):
            if isinstance(node, ast.Constant) and _MODULE.fullmatch(str(node.value)):
                yield str(node.value)
        if not isinstance(key, ast.Constant):
            return


def _keys(tree: ast.Module) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(table, key, ast.Store()) if dotted(table) == _TABLE:
                yield key
            case ast.Call(ast.Attribute(table, "update" | "setdefault"), [given, *_]):
                yield from _keys_of(given) if dotted(table) == _TABLE else ()
            case ast.Call(setter, [table, given, *_]) if last_name(setter) in _SETTERS:
                is_named = isinstance(table, ast.Constant) and table.value == _TABLE
                yield from _keys_of(given) if is_named or dotted(table) == _TABLE else ()


def _keys_of(given: ast.expr) -> list[ast.expr]:
    return [key or given for key in given.keys] if isinstance(given, ast.Dict) else [given]
