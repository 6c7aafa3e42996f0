"""The address that a name resolves to, as far as its own file tells."""

import ast
import builtins
from collections.abc import Iterator

from ...index.extract.blocks import assignments, statements
from ...index.extract.imports import absolute
from ..model.knowledge.calls import UNRESOLVED, Known, known_at, presumed_at
from ..model.terms import Attr, Choice, Global, Import, Term
from .flow import Flow

_BUILTINS = {*vars(builtins), "exit"}  # which is there only if `site` has run


class Addresses:
    def __init__(self, tree: ast.Module, package: str, flow: Flow) -> None:
        self._flow = flow
        self._of_terms: dict[Term, str | None] = {}
        self._top_level: dict[str, str | None] = {}
        """Each name that the module ever binds, with its address if only one import binds it."""
        self._stars: list[str] = []
        for node, _ in statements(tree.body):
            for name, address in _bindings(node, package):
                if name == "*" and address:
                    self._stars.append(address.removesuffix(".*"))
                is_sole = self._top_level.get(name, address) == address
                self._top_level[name] = address if is_sole else None

    def sole_package(self, name: str) -> str | None:
        """The package that a module-level name comes from, if it can come from no other."""
        if name in self._top_level:
            return (self._top_level[name] or "").partition(".")[0] or None
        return "builtins" if name in _BUILTINS and not self._stars else None

    def known(self, function: ast.expr) -> Known | None:
        return presumed_at(self.of(function))

    def known_call(self, node: ast.expr) -> Known | None:
        return self.known(node.func) if isinstance(node, ast.Call) else None

    def of(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self.of(node.value)}.{node.attr}"
        if not isinstance(node, ast.Name):
            return UNRESOLVED
        bound = self._flow.scope.get(node.id)
        address = self.of_term(bound) if bound else self._of_global(node.id)
        return address or f"{UNRESOLVED}.{node.id}"

    def _of_global(self, name: str) -> str | None:
        if bound := self._flow.in_module(name):
            return self.of_term(bound)
        if self._flow.module_scope is not None and name in self._top_level:
            return self._top_level[name]  # bound after the function that uses it
        if name in _BUILTINS:
            return f"builtins.{name}"
        starred = (f"{source}.{name}" for source in reversed(self._stars))
        return next(filter(known_at, starred), None)

    def of_term(self, term: Term) -> str | None:
        if term not in self._of_terms:
            self._of_terms[term] = None  # what a cycle sees, as in `print = print`
            self._of_terms[term] = self._follow(term)
        return self._of_terms[term]

    def _follow(self, term: Term) -> str | None:
        match term:
            case Import(address):
                return str(address).replace(":", ".")
            case Global(_, name):
                return self._of_global(name)
            case Attr(owner, name) if address_of_owner := self.of_term(owner):
                return f"{address_of_owner}.{name}"
            case Choice(_, first, second):  # such as an import with a fallback
                return self.of_term(first) or self.of_term(second)
        return None


def _bindings(node: ast.stmt, package: str) -> Iterator[tuple[str, str | None]]:
    match node:
        case ast.ImportFrom():
            source = absolute(node.module, node.level, package)
            for alias in node.names:
                yield alias.asname or alias.name, f"{source}.{alias.name}"
        case ast.Import():
            for alias in node.names:
                module = alias.name if alias.asname else alias.name.partition(".")[0]
                yield alias.asname or module, module
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name, None
        case _:
            for target, _, _ in assignments(node):
                if isinstance(target, ast.Name):
                    yield target.id, None
