"""What a `try` is there for, and which side of one around imports can't work in the range."""

import ast

from ...index.model.symbols import Symbol, is_vllm
from ..ask.document import Document, Function
from ..ask.occasion import Setting
from . import syntax
from .bindings import Bindings


def is_tried(document: Document, node: ast.AST) -> bool:
    """Without vLLM or this library the code raises, and a handler around it may be for that."""
    for outer in document.ancestors(node):
        if isinstance(outer, Function):
            return False
        if getattr(outer, "handlers", None) and node in getattr(outer, "body", ()):
            return True
        if isinstance(outer, ast.With) and any(map(_may_catch, outer.items)):
            return True
        node = outer
    return False


def _may_catch(item: ast.withitem) -> bool:
    match item.context_expr:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name in ("suppress", "raises", "assertRaises")
    return False


def live_side(setting: Setting, bindings: Bindings, node: ast.Try) -> list[ast.stmt] | None:
    """That an import works is never known, since its module may need a package that is absent."""
    if len(node.handlers) != 1 or node.orelse or node.finalbody or node.handlers[0].name:
        return None
    handler = node.handlers[0]
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    errors = {each and syntax.dotted_name(each) for each in caught}
    if not errors <= {"ImportError", "ModuleNotFoundError"}:
        return None
    if not all(map(_imported, [*node.body, *handler.body])) or is_tried(setting.document, node):
        return None
    if _fails(setting, bindings, _imported(handler.body[0])[0]):
        return node.body
    tried = _imported(node.body[0])[0]
    is_caught = "ImportError" in errors or _fails(setting, bindings, Symbol(tried.module))
    return handler.body if is_caught and _fails(setting, bindings, tried) else None


def _fails(setting: Setting, bindings: Bindings, address: Symbol) -> bool:
    project = setting.project
    having = project.reader.where(lambda: project.api.names.find(address))
    if not having or having & setting.releases:
        return False  # what no release has may be a fork's
    module, _, name = f"{address.module}.{address.name}".rstrip(".").rpartition(".")
    is_injected = any("sys.modules" in each.document.text for each in bindings.holding("vllm."))
    return not is_injected and not bindings.is_replaced(module, name)


def _imported(statement: ast.stmt) -> list[Symbol]:
    found = []
    if isinstance(statement, ast.Import):
        found = [Symbol(alias.name) for alias in statement.names]
    elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
        found = [Symbol(statement.module, each.name.replace("*", "")) for each in statement.names]
    return found if all(is_vllm(each.module) for each in found) else []
