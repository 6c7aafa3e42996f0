"""Prune the branches that go the same way on every version that the range admits."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from ..ask.document import Document
from ..model.spans import Edit
from . import syntax
from .clauses import Clauses
from .fallbacks import is_tried
from .refusals import Refusals
from .version_checks import VersionChecks

_EXITS = ast.Return | ast.Raise | ast.Continue | ast.Break
_BINDING = ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal
"""Each changes the function around it, even where it never runs."""

LiveSide = Callable[[ast.Try], list[ast.stmt] | None]


class Branches:
    def __init__(
        self, document: Document, checks: VersionChecks, refusals: Refusals, live_side: LiveSide
    ) -> None:
        self._document, self._checks = document, checks
        self._refusals, self._live_side = refusals, live_side

    @cached_property
    def _clauses(self) -> Clauses:
        return Clauses(self._document)

    def pruned(self) -> Iterator[tuple[Edit, ...]]:
        """What is within a pruned branch waits for the next pass."""
        pending: list[ast.AST] = [self._document.tree]
        reached = 0
        while pending:
            node = pending.pop()
            if isinstance(node, ast.stmt) and self._document.start(node) < reached:
                continue  # it was unreachable, and has gone too
            if edits := self._of(node):
                yield tuple(edits)
                reached = max(each.end for each in edits) if isinstance(node, ast.stmt) else reached
            else:
                pending += reversed(list(ast.iter_child_nodes(node)))

    def _of(self, node: ast.AST) -> list[Edit] | None:
        match node:
            case ast.If() | ast.IfExp() if self._is_settled(node):
                return self._of_if(node) if isinstance(node, ast.If) else self._of_choice(node)
            case ast.Try() if live := self._live_side(node):
                clauses = self._clauses.of(node)
                return self._clauses.only(clauses, next(c for c in clauses if c.body is live))
        return None

    def _is_settled(self, node: ast.If | ast.IfExp) -> bool:
        parts = node.test.values if isinstance(node.test, ast.BoolOp) else []
        is_known = any(self._checks.verdict(each) is not None for each in [node.test, *parts])
        return is_known and not is_tried(self._document, node)

    def _of_if(self, node: ast.If) -> list[Edit] | None:
        holds = self._checks.verdict(node.test)
        if holds is None:
            sides = [node.body, node.orelse, self._skipped(node, node.body)]
            return None if any(map(self._refusals.is_among, sides)) else self._simplified(node.test)
        if not self._may_go(node, holds):
            return None
        clauses, live = self._clauses.of(node), node.body if holds else node.orelse
        first = clauses[0]
        if first.keyword == "elif" and holds:
            return self._clauses.as_else(clauses)
        if not live:
            return [Edit(first.start, first.end, self._filling(node))]
        edits = (
            self._clauses.only(clauses, first) if holds else self._clauses.without_first(clauses)
        )
        if first.keyword == "if" and (skipped := self._skipped(node, live)):
            depth = first.keyword_start - first.start
            edits.append(Edit(clauses[-1].end, self._clauses.end_of(skipped[-1], depth=depth), ""))
        return edits

    def _may_go(self, node: ast.If, holds: bool) -> bool:
        live, dead = (node.body, node.orelse) if holds else (node.orelse, node.body)
        skipped = self._skipped(node, live)
        parts = (part for statement in [*dead, *skipped] for part in ast.walk(statement))
        if any(isinstance(each, _BINDING) for each in parts):
            return False
        return not self._refusals.is_among(dead) and not self._refusals.is_among(skipped)

    def _skipped(self, node: ast.If, live: Sequence[ast.stmt]) -> list[ast.stmt]:
        """The statements after it, if the live side never gets to them."""
        if not live or not isinstance(live[-1], _EXITS):
            return []
        block = self._document.block_of(node)
        return block[block.index(node) + 1 :]

    def _filling(self, node: ast.If) -> str:
        """A block has to keep a statement."""
        document, block = self._document, self._document.block_of(node)
        if node is not block[0] or block is document.tree.body or self._clauses.is_elif(node):
            return ""
        is_emptied = all(map(self._vanishes, block))
        return f"{document.indentation(document.start(node))}pass\n" if is_emptied else ""

    def _vanishes(self, node: ast.stmt) -> bool:
        if not isinstance(node, ast.If) or node.orelse:
            return False
        return self._checks.verdict(node.test) is False and self._may_go(node, holds=False)

    def _of_choice(self, node: ast.IfExp) -> list[Edit] | None:
        holds, document = self._checks.verdict(node.test), self._document
        live, dead = (node.body, node.orelse) if holds else (node.orelse, node.body)
        if holds is None:
            is_refusing = self._refusals.is_among([live]) or self._refusals.is_among([dead])
            return None if is_refusing else self._simplified(node.test)
        if self._refusals.is_among([dead]) or not syntax.can_be_rewritten(document, node):
            return None
        if any(isinstance(each, _BINDING) for each in ast.walk(dead)):
            return None
        return [syntax.replacing(document, node, _operand(document, live))]

    def _simplified(self, test: ast.expr) -> list[Edit] | None:
        """Without the parts of an `and` that always hold, or of an `or` that never do."""
        document = self._document
        if not isinstance(test, ast.BoolOp) or not syntax.can_be_rewritten(document, test):
            return None
        is_and = isinstance(test.op, ast.And)
        kept = [each for each in test.values if self._checks.verdict(each) is not is_and]
        if len(kept) == len(test.values):
            return None
        texts = [_operand(document, each, among=len(kept) > 1) for each in kept]
        return [syntax.replacing(document, test, (" and " if is_and else " or ").join(texts))]


def _operand(document: Document, node: ast.expr, *, among: bool = False) -> str:
    """Its parentheses are no part of the node."""
    text = document.text_of(node)
    is_loose = isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.IfExp | ast.Lambda)
    is_broken = "\n" in text and not isinstance(node, ast.List | ast.Dict | ast.Tuple)
    if isinstance(node, ast.Call):
        is_broken = "\n" in document.text_of(node.func)
    return (
        f"({text})" if is_loose or is_broken or (among and isinstance(node, ast.BoolOp)) else text
    )
