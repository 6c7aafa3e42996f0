"""`try` statements and `suppress`: what is handled, and when a handler runs."""

import ast
import functools
import re
from collections.abc import Sequence

from ...index.extract.expressions import last_name
from ..model.knowledge.python import CATCH_ALL
from ..model.terms import UNREAD, And, Succeeds, Term
from ..model.uses import explained
from .flow import Block, Branch, Flow

_IMPORT_ERRORS = CATCH_ALL | {"ImportError", "ModuleNotFoundError", "PackageNotFoundError"}
_DRIFT_ERRORS = {"AttributeError", "TypeError"}
# "Please install vLLM" has none of these: it doesn't expect an installed one to fail.
_ABOUT_RELEASES = re.compile(r"\d\.\d|newer|older|upgrad|version|compatib|support", re.IGNORECASE)


class Attempts:
    """Each method that gives a `bool` says whether control can go on after the code."""

    def __init__(self, flow: Flow, block: Block) -> None:
        self._flow, self._block = flow, block

    def read_suppressed(self, body: list[ast.stmt], caught: set[str]) -> bool:
        return self._attempt(body, [], caught, [lambda: True])

    def read_try(self, node: ast.Try) -> bool:
        def handle(handler: ast.ExceptHandler) -> bool:
            if handler.name:
                self._flow.scope[handler.name] = UNREAD
            return self._block(handler.body)

        caught: set[str] = set()
        for handler in node.handlers:
            last = handler.body[-1]
            if not isinstance(last, ast.Raise):
                caught.update(_caught(handler))
            elif _asks_for_another_release(last):
                caught.update(map(explained, _caught(handler)))
        handlers = [functools.partial(handle, each) for each in node.handlers]
        goes_on = self._attempt(node.body, node.orelse, caught, handlers)
        return self._block(node.finalbody) and goes_on

    def _attempt(
        self,
        body: list[ast.stmt],
        orelse: list[ast.stmt],
        caught: set[str],
        handlers: Sequence[Branch],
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
            works = Succeeds(body[0].lineno, body[-1].end_lineno or body[-1].lineno)
        return flow.join(works, success, flow.branch(works, False, lambda: self._fail(handlers)))

    def _fail(self, handlers: Sequence[Branch]) -> bool:
        if len(handlers) < 2:
            return bool(handlers) and handlers[0]()
        return self._flow.fork(UNREAD, handlers[0], lambda: self._fail(handlers[1:]))


def _caught(handler: ast.ExceptHandler) -> list[str]:
    if handler.type is None:
        return ["Exception"]
    if isinstance(handler.type, ast.Tuple):
        return [last_name(each) for each in handler.type.elts]
    return [last_name(handler.type)]


def _asks_for_another_release(statement: ast.Raise) -> bool:
    texts = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
    return any(isinstance(text, str) and _ABOUT_RELEASES.search(text) for text in texts)
