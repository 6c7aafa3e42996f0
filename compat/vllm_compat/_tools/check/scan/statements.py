"""Follow the flow of a block: what each name holds, and under which conditions a statement runs."""

import ast
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...index.extract.blocks import is_try
from ...index.extract.expressions import annotation_text, dotted, last_name
from ...index.extract.imports import absolute
from ...index.names import Symbol, is_vllm
from ..terms import OPAQUE, UNREAD, Term, choice, entries_of, term, text_of
from ..uses import ScannedModule
from .expressions import ExpressionScanner, Scope

_EXITS = ("sys.exit", "exit", "os._exit", "pytest.skip")
_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_DRIFT_ERRORS = {"AttributeError", "TypeError"}


class _End(NamedTuple):
    """How a branch came out."""

    goes_on: bool
    scope: Scope
    assumed: tuple[Term, ...]


class StatementScanner(ExpressionScanner):
    def __init__(self, module: ScannedModule) -> None:
        super().__init__(module)
        self.rebound: set[str] = set()
        """The module's names that a function assigns to."""
        self.results: list[tuple[tuple[Term, ...], Term]] = []
        self._attempts: list[Term] | None = None
        self._is_unrolling = False
        self.module_scope: Scope = {}
        """The module's names, as they were when the function being read was defined."""

    def block(self, body: list[ast.stmt]) -> bool:
        """Whether control can reach its end."""
        for node in body:
            self.site = self.site._replace(first_line=node.lineno)
            if not self.statement(node):
                return False
        return True

    def statement(self, node: Any) -> bool:
        reader = getattr(
            self, "_on_try" if is_try(node) else f"_on_{type(node).__name__.lower()}", None
        )
        if reader is not None:
            return reader(node) is not False
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.read(child)
        return not isinstance(node, ast.Raise | ast.Break | ast.Continue)

    def _on_expr(self, node: ast.Expr) -> bool:
        value = self.read(node.value)
        if isinstance(node.value, ast.Call):
            if last_name(node.value) == "require_vllm":
                self.assume(value)
            elif last_name(node.value) == "importorskip" and value.args[1:]:
                module = text_of(value.args[1]) or ""
                self.assume(term("works", term("import", Symbol(module))) if module else UNREAD)
            return dotted(node.value.func) not in _EXITS
        return True

    def _on_return(self, node: ast.Return) -> bool:
        value = self.read(node.value) if node.value else term("const", None)
        self.hand_over(value, node.lineno)
        self.results.append((self.site.guard, value))
        return False

    def _on_assign(self, node: ast.Assign) -> None:
        value = self.read(node.value)
        for target in node.targets:
            self.bind(target, value, last_name(node.value))

    def _on_annassign(self, node: ast.AnnAssign) -> None:
        value = self.read(node.value) if node.value else UNREAD
        annotation = annotation_text(node.annotation)
        if isinstance(node.target, ast.Name) and annotation.partition("[")[0] not in (
            "bool",
            "str",
            "Final",
            "Gate",
        ):
            value = term("annotated", self.module.name, annotation)
        self.bind(node.target, value)

    def _on_augassign(self, node: ast.AugAssign) -> None:
        self.read(node.target)
        self.read(node.value)
        if isinstance(node.target, ast.Name):
            self.scope[node.target.id] = UNREAD

    def _on_global(self, node: ast.Global) -> None:
        self.rebound.update(node.names)

    def _on_assert(self, node: ast.Assert) -> None:
        self.assume(self.read(node.test))
        self.narrow(node.test, True)

    def _on_import(self, node: ast.Import) -> None:
        for alias in node.names:
            imported = self._import(Symbol(alias.name), alias.lineno)
            top = alias.name.partition(".")[0]
            self.scope[alias.asname or top] = (
                imported if alias.asname else term("import", Symbol(top))
            )

    def _on_importfrom(self, node: ast.ImportFrom) -> None:
        module = self.module
        package = module.name if module.is_package else module.name.rpartition(".")[0]
        source = absolute(node.module, node.level, package)
        self._import(Symbol(source), node.lineno)
        for alias in node.names:
            if alias.name == "*":
                module.stars.append(source)
                continue
            self.mention(f"{source}.{alias.name}")
            if alias.asname:
                self.mention(alias.name)
            imported = self._import(Symbol(source, alias.name), alias.lineno)
            self.scope[alias.asname or alias.name] = imported

    def _import(self, address: Symbol, line: int) -> Term:
        imported, module = term("import", address), address.module
        while module and not address.name:
            self.mention(module)
            module = module.rpartition(".")[0]
        if is_vllm(address.module) or address.module in ("vllm_compat", "vllm_compat.moves"):
            self.module.imports.append((imported, self.place(line)))
            if self._attempts is not None:
                self._attempts.append(term("works", imported))
                self.assume(self._attempts[-1])
        return imported

    def _on_if(self, node: ast.If) -> bool:
        def side(body: list[ast.stmt], is_true: bool) -> bool:
            self.narrow(node.test, is_true)
            return self.block(body)

        condition = self.read(node.test)
        return self._fork(
            condition, lambda: side(node.body, True), lambda: side(node.orelse, False)
        )

    def _on_for(self, node: ast.For | ast.AsyncFor) -> None:
        iterable = self.read(node.iter)
        literal = None if self._is_unrolling else self._literal_items(iterable)

        def body() -> bool:
            self.bind(node.target, term("item", iterable), last_name(node.iter))
            self.block(node.body)
            return True

        def round_with(item: Term) -> bool:
            parts = item.args[1:] if item.op == "display" else ()
            targets = getattr(node.target, "elts", ())
            is_paired = targets and len(targets) == len(parts)
            for target, part in (
                zip(targets, parts, strict=True) if is_paired else [(node.target, item)]
            ):
                self.bind(target, part)
            return self.block(node.body) or True

        self._is_unrolling, outer = self._is_unrolling or bool(literal), self._is_unrolling
        for item in literal or ():
            self._loop(UNREAD, functools.partial(round_with, item), [])
        self._is_unrolling = outer
        self._loop(UNREAD, (lambda: True) if literal else body, node.orelse)

    def _literal_items(self, iterable: Term) -> list[Term] | None:
        """The items of a table of names, so that each is checked as if it were spelt out."""
        method = ""
        if iterable.op == "call" and iterable.args[0].op == "attr":
            iterable, method = iterable.args[0].args
        if iterable.op == "global":
            iterable = self.module_scope.get(iterable.args[1], UNREAD)
        if iterable.op == "table" and method in ("", "keys", "items"):
            pairs = entries_of(iterable)
            return [
                term("display", "tuple", *pair) if method == "items" else pair[0] for pair in pairs
            ]
        items = list(iterable.args[1:]) if iterable.op == "display" and not method else []
        names = (item.args[1] if item.op == "display" and item.args[1:] else item for item in items)
        return items if items and all(map(text_of, names)) else None

    _on_asyncfor = _on_for

    def _on_while(self, node: ast.While) -> None:
        self._loop(self.read(node.test), lambda: self.block(node.body) or True, node.orelse)

    def _loop(self, condition: Term, body: Callable[[], bool], orelse: list[ast.stmt]) -> None:
        site = self.site
        self._fork(condition, body, lambda: self.block(orelse) or True)
        self.site = site

    def _on_match(self, node: ast.Match) -> None:
        subject = self.read(node.subject)
        for case in node.cases:

            def body(case: ast.match_case = case) -> bool:
                captured = (getattr(each, "name", None) for each in ast.walk(case.pattern))
                self.scope.update(dict.fromkeys(filter(None, captured), UNREAD))
                if isinstance(case.pattern, ast.MatchClass) and isinstance(node.subject, ast.Name):
                    self.scope[node.subject.id] = term("narrowed", subject, UNREAD)
                for each in ast.walk(case.pattern):
                    if isinstance(each, ast.MatchValue):
                        self.read(each.value)
                if case.guard:
                    self.assume(self.read(case.guard))
                return self.block(case.body) or True

            self._loop(term("other", subject), body, [])

    def _on_with(self, node: ast.With | ast.AsyncWith) -> bool:
        caught: set[str] = set()
        for item in node.items:
            self.read(item.context_expr)
            if item.optional_vars:
                self.bind(item.optional_vars, UNREAD)
            manager = item.context_expr
            if isinstance(manager, ast.Call) and last_name(manager) in ("suppress", "raises"):
                caught.update(map(last_name, manager.args))
        if caught:
            return self._attempt(node.body, [], caught, [lambda: True])
        return self.block(node.body)

    _on_asyncwith = _on_with

    def _on_try(self, node: ast.Try) -> bool:
        def handle(handler: ast.ExceptHandler) -> bool:
            if handler.name:
                self.scope[handler.name] = UNREAD
            return self.block(handler.body)

        # A handler that only raises another error is no fallback.
        fallbacks = [each for each in node.handlers if not isinstance(each.body[-1], ast.Raise)]
        caught = {name for each in fallbacks for name in _caught(each)}
        handlers = [functools.partial(handle, each) for each in node.handlers]
        goes_on = self._attempt(node.body, node.orelse, caught, handlers)
        return self.block(node.finalbody) and goes_on

    def _attempt(
        self,
        body: list[ast.stmt],
        orelse: list[ast.stmt],
        caught: set[str],
        handlers: Sequence[Callable[[], bool]],
    ) -> bool:
        outer, catches = self._attempts, self.site.catches
        attempts: list[Term] = []

        def succeed() -> bool:
            self._attempts = attempts if caught & _IMPORT_ERRORS else outer
            self.site = self.site._replace(catches=catches | caught)
            goes_on = self.block(body)
            self._attempts, self.site = outer, self.site._replace(catches=catches)
            return goes_on and self.block(orelse)

        def fail(rest: Sequence[Callable[[], bool]]) -> bool:
            if len(rest) < 2:
                return bool(rest) and rest[0]()
            return self._fork(UNREAD, rest[0], lambda: fail(rest[1:]))

        success = self._branch(UNREAD, True, succeed)
        # Such a handler is for some releases only, and without imports there is no telling which.
        otherwise = OPAQUE if caught & _DRIFT_ERRORS else UNREAD
        works = term("and", *attempts) if attempts else otherwise
        failure = self._branch(works, False, lambda: fail(handlers))
        return self._join(works, success, failure)

    def _fork(self, condition: Term, first: Callable[[], bool], second: Callable[[], bool]) -> bool:
        ends = self._branch(condition, True, first), self._branch(condition, False, second)
        return self._join(condition, *ends)

    def _branch(self, condition: Term, is_true: bool, run: Callable[[], bool]) -> _End:
        known = len(self.site.guard)
        with self.apart():
            self.assume(condition, is_true)
            end = _End(run(), self.scope, self.site.guard[known:])
        return end

    def _join(self, condition: Term, first: _End, second: _End) -> bool:
        if not (first.goes_on and second.goes_on):
            survivor = first if first.goes_on else second
            self.scope = survivor.scope
            self.site = self.site._replace(guard=self.site.guard + survivor.assumed)
            return survivor.goes_on
        self.scope = scope = second.scope
        for name, value in first.scope.items():
            other = scope.get(name)
            if other is not value:
                scope[name] = choice(condition, value, other or _unset(name, value))
        for name in scope.keys() - first.scope.keys():
            scope[name] = choice(condition, _unset(name, scope[name]), scope[name])
        if len(first.assumed) > 1 or len(second.assumed) > 1:
            self.assume(term("or", term("and", *first.assumed), term("and", *second.assumed)))
        return True


def _unset(key: object, elsewhere: Term) -> Term:
    """What a name holds in the branch that doesn't bind it."""
    if isinstance(key, Term):
        return key
    return elsewhere.args[0] if elsewhere.op == "narrowed" else term("const", None)


def _caught(handler: ast.ExceptHandler) -> list[str]:
    if handler.type is None:
        return ["Exception"]
    return list(map(last_name, getattr(handler.type, "elts", [handler.type])))
