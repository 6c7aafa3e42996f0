"""Whether code is how a project turns down a release. That enforces the range, so it stays."""

import ast
import re
from collections.abc import Sequence

from ..ask.document import Function
from .bindings import Bindings, Definition, File

_ALARMS = {
    *("exit", "_exit", "abort", "quit", "require_vllm", "skip", "fail"),
    *("warn", "warning", "warning_once", "error", "critical", "fatal"),
}
_COMPLAINT = re.compile(r"(?i)support|requir|\bneeds\b|upgrade|too (old|new)|compatible")


class Refusals:
    def __init__(self, bindings: Bindings, file: File) -> None:
        self._bindings, self._file = bindings, file

    def is_among(self, dead: Sequence[ast.stmt | ast.expr]) -> bool:
        return _declines(dead) or self._raises_alarm(self._file, dead, set())

    def _raises_alarm(self, file: File, block: Sequence[ast.AST], seen: set[ast.AST]) -> bool:
        pending = list(block)
        while pending:
            match node := pending.pop():
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                    continue
                case ast.Raise() | ast.Assert(ast.Constant()):
                    return True
                case ast.Constant(str(text)) if " " in text and _COMPLAINT.search(text):
                    return True
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _ALARMS:
                    return True
                case ast.Call(function):
                    for home, callee in self._callees(file, function):
                        if callee not in seen:
                            seen.add(callee)
                            if self._raises_alarm(home, callee.body, seen):
                                return True
            pending += ast.iter_child_nodes(node)
        return False

    def _callees(self, file: File, function: ast.expr) -> list[tuple[File, Function]]:
        match self._bindings.of(file, function), function:
            case Definition(home, ast.FunctionDef() as callee), _:
                return [(home, callee)]
            case None, ast.Name(name) | ast.Attribute(attr=name):
                namesakes = file.bindings.get(name, [])
                return [(file, each) for each in namesakes if isinstance(each, Function)]
        return []


def _declines(block: Sequence[ast.stmt | ast.expr]) -> bool:
    """As a platform plugin does by giving None, or a predicate by giving False."""
    match block:
        case [*_, ast.Return(None | ast.Constant(None | False))]:
            return all(isinstance(each, ast.Expr) for each in block[:-1])
        case [ast.Assert() | ast.Constant(False) | ast.Assign(value=ast.Constant(False))]:
            return True
        case [ast.If(_, body, orelse)]:
            return _declines(body) or _declines(orelse)
    return False
