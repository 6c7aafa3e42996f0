"""Whether a `try` has another way to do its work, or does without it."""

import ast
import sys
from collections.abc import Iterator

from ...index.extract.expressions import last_name

_IMPORTERS = ("import_module", "__import__")


def has_another_way(node: ast.Try) -> bool:
    """A handler imports something, or gives a real value to a name that the body would bind."""
    parts = [part for handler in node.handlers for part in ast.walk(handler)]
    if any(map(_imports_a_package, parts)):
        return True
    supplied = {name for part in parts if _is_real(part) for name in _bound(part)}
    if not supplied:
        return False
    tried = (part for statement in node.body for part in ast.walk(statement))
    return any(name in supplied for part in tried for name in _bound(part))


def may_serve_other_releases(node: ast.Try) -> bool:
    """Whether the handlers look like the way for another release, though no import is tried."""
    if any(_imports_a_package(part) for each in node.body for part in ast.walk(each)):
        return False
    is_for_imports = any(
        each.type and last_name(each.type) == "ImportError" for each in node.handlers
    )
    return is_for_imports or has_another_way(node)


def _imports_a_package(node: ast.AST) -> bool:
    """Python's own modules are there to report the failure, as `warnings` is."""
    match node:
        case ast.Import(aliases):
            return not all(_is_standard(each.name) for each in aliases)
        case ast.ImportFrom(module, _, level):
            return level > 0 or not _is_standard(module or "")
        case ast.Call(function):
            return last_name(function) in _IMPORTERS
    return False


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.alias(name, asname):
            yield asname or name
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.Assign(targets):
            yield from filter(None, map(last_name, targets))
        case ast.AnnAssign(target):
            yield last_name(target)
        case ast.Return():
            yield "return"


def _is_real(node: ast.AST) -> bool:
    """Whether it is more than a placeholder, such as `None`, `object` or an empty class."""
    match node:
        case ast.alias():
            return True
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return any(map(_is_real, node.body))
        case ast.Assign() | ast.AnnAssign() | ast.Return():
            return isinstance(node.value, ast.Call | ast.Attribute | ast.BinOp | ast.Subscript)
    return isinstance(node, ast.If | ast.For | ast.While | ast.With)
