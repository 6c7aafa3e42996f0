"""The address that a name resolves to, as far as its own file tells."""

import ast
import builtins

from ...index.extract.imports import absolute
from ..knowledge.calls import UNRESOLVED, Known, known_at, presumed_at
from ..terms import Attr, Choice, Global, Import, Term
from .draft import Draft
from .flow import Flow

_BUILTINS = {*vars(builtins), "exit"}  # which is there only if `site` has run


class Addresses:
    def __init__(self, tree: ast.Module, package: str, flow: Flow, draft: Draft) -> None:
        self._flow, self._draft = flow, draft
        self._of_terms: dict[Term, str | None] = {}
        self._imported: dict[str, str] = {}
        """The module's top-level imports, which may come after a function that uses them."""
        for node in tree.body:
            if isinstance(node, ast.ImportFrom):
                source = absolute(node.module, node.level, package)
                for alias in node.names:
                    self._imported[alias.asname or alias.name] = f"{source}.{alias.name}"
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    self._imported[alias.asname or module] = module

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
        address = self._of_term(bound) if bound else self._of_global(node.id)
        return address or f"{UNRESOLVED}.{node.id}"

    def _of_global(self, name: str) -> str | None:
        if bound := self._flow.in_module(name):
            return self._of_term(bound)
        if name in self._imported:
            return self._imported[name]
        if name in _BUILTINS:
            return f"builtins.{name}"
        starred = (f"{source}.{name}" for source in reversed(self._draft.stars))
        return next(filter(known_at, starred), None)

    def _of_term(self, term: Term) -> str | None:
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
            case Attr(owner, name) if address_of_owner := self._of_term(owner):
                return f"{address_of_owner}.{name}"
            case Choice(_, first, second):  # such as an import with a fallback
                return self._of_term(first) or self._of_term(second)
        return None
