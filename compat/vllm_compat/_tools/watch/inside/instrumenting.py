"""Put probes into a module's syntax tree. Each takes the place of the code beside it as its own."""

import ast
import zlib
from typing import TypeVar

from ..model.sites import Definition, Guard
from .probes import PREFIX

PROBES = "__vllm_compat_probes__"
"""The name under which instrumented code finds the module of the probes."""
_Node = TypeVar("_Node", bound=ast.AST)


def probe_name(key: str) -> str:
    """The same in each process, and in each run, for the sake of compilers' caches."""
    text = key.encode()
    return f"{PREFIX}{zlib.crc32(text):08x}{zlib.adler32(text):08x}"


def at_start(node: Definition | ast.Lambda, probe: str) -> None:
    if isinstance(node, ast.Lambda):
        pair = ast.Tuple([_read(probe, node.body), node.body], ast.Load())
        node.body = _placed(ast.Subscript(pair, ast.Constant(1), ast.Load()), node.body)
        return
    # A docstring must stay first. Neither it nor a declaration has code, which a tracer would see.
    start = 0 if ast.get_docstring(node, clean=False) is None else 1
    running = [e for e in node.body[start:] if not isinstance(e, ast.Global | ast.Nonlocal)]
    node.body.insert(start, _statement(probe, running[0] if running else node))


def bind_the_probes(tree: ast.Module) -> None:
    """As a global, which cloudpickle sends along with a function, as it doesn't a builtin."""
    start = 0 if ast.get_docstring(tree, clean=False) is None else 1
    for position, first in enumerate(tree.body[start:], start):
        if not (isinstance(first, ast.ImportFrom) and first.module == "__future__"):
            binding = ast.Assign([ast.Name(PROBES, ast.Store())], ast.Name(PROBES, ast.Load()))
            tree.body.insert(position, _placed(binding, first))
            return


def at_end(node: Definition, probe: str) -> None:
    node.body.append(_statement(probe, node.body[-1]))


def around(guard: Guard, *, on_trying: str, on_catching: str) -> None:
    node = guard.node
    guard.block.insert(guard.block.index(node), _statement(on_trying, node))
    if isinstance(node, ast.Try):
        for handler in node.handlers:
            handler.body.insert(0, _statement(on_catching, handler.body[0]))
        return
    body: list[ast.stmt] = [_statement(on_catching, node), ast.Raise()]
    handler = _placed(ast.ExceptHandler(ast.Name("ImportError", ast.Load()), None, body), node)
    node.body = [_placed(ast.Try(node.body, [handler], [], []), node.body[0])]


def _read(probe: str, beside: ast.stmt | ast.expr) -> ast.expr:
    return _placed(ast.Attribute(ast.Name(PROBES, ast.Load()), probe, ast.Load()), beside)


def _statement(probe: str, beside: ast.stmt) -> ast.stmt:
    return _placed(ast.Expr(_read(probe, beside)), beside)


def _placed(node: _Node, beside: ast.stmt | ast.expr) -> _Node:
    """On its first line alone, since Python gives an attribute the line on which that ends."""
    first = next(iter(getattr(beside, "decorator_list", ())), beside)
    line, column = first.lineno, first.col_offset
    vars(node).update(lineno=line, end_lineno=line, col_offset=column, end_col_offset=column)
    return ast.fix_missing_locations(node)
