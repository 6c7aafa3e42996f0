"""`try` statements and `suppress`: what is handled, and when a handler runs."""

import ast
import functools
import re
from collections.abc import Sequence

from ...index.extract.expressions import last_name
from ..model.knowledge.python import CATCH_ALL
from ..model.terms import UNREAD, And, Succeeds, Term
from ..model.uses import Attempt, Handler, explained
from .expressions import Expressions
from .flow import Block, Branch
from .substitutes import has_another_way, may_serve_other_releases

_IMPORT_ERRORS = CATCH_ALL | {"ImportError", "ModuleNotFoundError", "PackageNotFoundError"}
_DRIFT_ERRORS = {"AttributeError", "TypeError"}
# "Please install vLLM" has none of these: it doesn't expect an installed one to fail.
_ABOUT_RELEASES = re.compile(r"\d\.\d|newer|older|upgrad|version|compatib|support", re.IGNORECASE)


class Attempts:
    """Each method that gives a `bool` says whether control can go on after the code."""

    def __init__(self, expressions: Expressions, block: Block) -> None:
        self._expressions, self._flow, self._block = expressions, expressions.flow, block

    def read_suppressed(self, body: list[ast.stmt], caught: list[ast.expr]) -> bool:
        self._record(body, [self._handler(caught, caught[0])], has_another_way=False)
        return self._attempt(body, [], set(map(last_name, caught)), [lambda: True])

    def read_try(self, node: ast.Try) -> bool:
        def handle(handler: ast.ExceptHandler) -> bool:
            if handler.name:
                self._flow.scope[handler.name] = UNREAD
            return self._block(handler.body)

        if node.handlers:
            recorded = [self._handler(_classes(each), each.type or node) for each in node.handlers]
            self._record(node.body, recorded, has_another_way=has_another_way(node))
        caught: set[str] = set()
        for handler in node.handlers:
            last = handler.body[-1]
            if not isinstance(last, ast.Raise):
                caught.update(_caught(handler))
            elif _asks_for_another_release(last):
                caught.update(map(explained, _caught(handler)))
        handlers = [functools.partial(handle, each) for each in node.handlers]
        is_fallback = bool(caught & _IMPORT_ERRORS) and may_serve_other_releases(node)
        goes_on = self._attempt(node.body, node.orelse, caught, handlers, is_fallback=is_fallback)
        return self._block(node.finalbody) and goes_on

    def _handler(self, classes: list[ast.expr], node: ast.expr | ast.stmt) -> Handler:
        place = self._flow.place(self._expressions.source.span(node))
        return Handler(tuple(map(self._expressions.peek, classes)), place)

    def _record(
        self, body: list[ast.stmt], handlers: list[Handler], *, has_another_way: bool
    ) -> None:
        attempt = Attempt(*_lines(body), tuple(handlers), has_another_way)
        self._expressions.draft.attempts.append(attempt)

    def _attempt(
        self,
        body: list[ast.stmt],
        orelse: list[ast.stmt],
        caught: set[str],
        handlers: Sequence[Branch],
        *,
        is_fallback: bool = False,
    ) -> bool:
        flow, outer, catches = self._flow, self._flow.attempts, self._flow.site.catches
        attempts: list[Term] = []

        def succeed() -> bool:
            if caught & _IMPORT_ERRORS:
                flow.attempts = attempts
            flow.site = flow.site.catching(catches | caught)
            goes_on = self._block(body)
            flow.attempts, flow.site = outer, flow.site.catching(catches)
            return goes_on and self._block(orelse)

        success = flow.branch(UNREAD, True, succeed)
        works: Term = UNREAD
        if attempts:
            works = And(tuple(attempts))
        elif caught & _DRIFT_ERRORS:
            works = Succeeds(*_lines(body))
        spared = Succeeds(*_lines(body)) if is_fallback and works is UNREAD else works
        return flow.join(works, success, flow.branch(spared, False, lambda: self._fail(handlers)))

    def _fail(self, handlers: Sequence[Branch]) -> bool:
        if len(handlers) < 2:
            return bool(handlers) and handlers[0]()
        return self._flow.fork(UNREAD, handlers[0], lambda: self._fail(handlers[1:]))


def _lines(body: list[ast.stmt]) -> tuple[int, int]:
    return body[0].lineno, body[-1].end_lineno or body[-1].lineno


def _classes(handler: ast.ExceptHandler) -> list[ast.expr]:
    if isinstance(handler.type, ast.Tuple):
        return handler.type.elts
    return [handler.type] if handler.type else []


def _caught(handler: ast.ExceptHandler) -> list[str]:
    return list(map(last_name, _classes(handler))) if handler.type else ["Exception"]


def _asks_for_another_release(statement: ast.Raise) -> bool:
    texts = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
    return any(isinstance(text, str) and _ABOUT_RELEASES.search(text) for text in texts)
