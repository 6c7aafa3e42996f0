"""Prune the version branches that go the same way on every release in the range."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Sequence

from ...index.symbols import Symbol, is_vllm
from ..spans import Edit
from . import syntax
from .document import Document, first_line
from .occasion import Setting
from .version_checks import VersionChecks

_CLAUSE = re.compile(r"^[ \t\f]*(else|elif)\b", re.MULTILINE)
_EXITS = ast.Return | ast.Raise | ast.Continue | ast.Break
_BINDING = ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal
"""Each changes the function around it, even where it never runs."""
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")


def pruned_branches(setting: Setting, checks: VersionChecks) -> Iterator[tuple[Edit, ...]]:
    """What is within a pruned branch waits for the next pass."""
    pending: list[ast.AST] = [setting.document.tree]
    while pending:
        node, edits = pending.pop(), None
        if isinstance(node, ast.If):
            edits = _of_if(setting.document, checks, node)
        elif isinstance(node, ast.IfExp):
            edits = _of_choice(setting.document, checks, node)
        elif isinstance(node, ast.Try):
            edits = _of_try(setting, node)
        if edits:
            yield tuple(edits)
            if isinstance(node, ast.stmt) and any(isinstance(e, _EXITS) for e in ast.walk(node)):
                siblings = setting.document.block_of(node)  # it may have made them unreachable
                pending = [each for each in pending if each not in siblings]
        else:
            pending += reversed(list(ast.iter_child_nodes(node)))


def _of_if(document: Document, checks: VersionChecks, node: ast.If) -> list[Edit] | None:
    holds = checks.verdict(node.test)
    if holds is None:
        return _simplified(document, checks, node.test)
    dropped = node.orelse if holds else node.body
    if any(isinstance(each, _BINDING) for statement in dropped for each in ast.walk(statement)):
        return None
    start, end = document.start(node), document.next_line_start(document.end(node))
    after_body = document.next_line_start(document.end(node.body[-1]))
    is_elif = document.text.startswith("elif", start)
    if holds and is_elif:
        colon = re.compile(r"(?:#.*|[^:#])*:").match(document.text, document.end(node.test))
        return [Edit(start, colon.end(), "else:"), Edit(after_body, end, "")] if colon else None
    if holds:
        return _unwrapped(document, node, node.body)
    clause = _CLAUSE.search(document.text, after_body, end) if node.orelse else None
    if clause and is_elif:
        return [Edit(start, clause.start(1), "")]
    if clause and clause[1] == "elif":
        return [Edit(start, clause.end(1), "if")]
    if node.orelse:
        return _unwrapped(document, node, node.orelse)
    if is_elif:
        return [Edit(document.line_start(start), end, "")]
    block = document.block_of(node)
    is_first = node is block[0] and node not in document.tree.body
    if is_first and all(_vanishes(checks, each) for each in block):
        return [Edit(start, document.line_end(document.end(node)), "pass")]
    return [Edit(document.line_start(start), end, "")]


def _vanishes(checks: VersionChecks, node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and checks.verdict(node.test) is False


def _unwrapped(document: Document, node: ast.stmt, kept: Sequence[ast.stmt]) -> list[Edit] | None:
    """The statement as just one of its blocks, with that block's comments."""
    block, last = document.block_of(node), node
    if isinstance(kept[-1], _EXITS):
        unreachable = block[block.index(node) + 1 :]
        if not any(isinstance(e, _BINDING) for each in unreachable for e in ast.walk(each)):
            last = block[-1]
    start, end = document.start(node), document.next_line_start(document.end(last))
    stop = document.next_line_start(document.end(kept[-1]))
    outer, inner = (document.indentation(document.start(each)) for each in (node, kept[0]))
    if inner is None:  # it is on its header's line
        return [Edit(start, document.start(kept[0]), ""), Edit(stop, end, "")]
    if outer is None:
        return None
    first = document.line_start(document.start(kept[0]))
    for _ in range(kept[0].lineno - first_line(kept[0])):
        first = document.line_start(first - 1)
    while document.rest_of_line(above := document.line_start(first - 1)).lstrip()[:1] in ("", "#"):
        first = above
    edits = [Edit(document.line_start(start), first, ""), Edit(stop, end, "")]
    for line in _starts_of_lines(document, first, stop):
        if document.text.startswith(inner, line):
            edits.append(Edit(line, line + len(inner), outer))
    return edits


def _starts_of_lines(document: Document, start: int, end: int) -> Iterator[int]:
    """Other than those within a string, whose spaces are its own."""
    text, in_strings, opened = document.text[start:end], set[int](), []
    for token in tokenize.generate_tokens(io.StringIO(f"({text}\n)").readline):
        kind = tokenize.tok_name[token.type]
        if kind.endswith("STRING_START"):
            opened.append(token.start[0])
        elif kind == "STRING" or kind.endswith("STRING_END"):
            first = token.start[0] if kind == "STRING" else opened.pop()
            in_strings.update(range(first + 1, token.end[0] + 1))
    for number, line in enumerate(text.split("\n"), 1):
        if number not in in_strings and start < end:
            yield start
        start += len(line) + 1


def _of_choice(document: Document, checks: VersionChecks, node: ast.IfExp) -> list[Edit] | None:
    holds = checks.verdict(node.test)
    if holds is None:
        return _simplified(document, checks, node.test)
    if not syntax.can_be_rewritten(document, node):
        return None
    return [
        syntax.replacing(document, node, _operand(document, node.body if holds else node.orelse))
    ]


def _simplified(document: Document, checks: VersionChecks, test: ast.expr) -> list[Edit] | None:
    """Without the parts of an `and` that always hold, or of an `or` that never do."""
    if not isinstance(test, ast.BoolOp):
        return None
    is_and = isinstance(test.op, ast.And)
    kept = [each for each in test.values if checks.verdict(each) is not is_and]
    if len(kept) == len(test.values) or not syntax.can_be_rewritten(document, test):
        return None
    texts = [_operand(document, each, among=len(kept) > 1) for each in kept]
    return [syntax.replacing(document, test, (" and " if is_and else " or ").join(texts))]


def _operand(document: Document, node: ast.expr, *, among: bool = False) -> str:
    """Its parentheses are no part of the node."""
    text = document.text_of(node)
    is_loose = isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.IfExp | ast.Lambda)
    is_broken = "\n" in text and not isinstance(node, ast.Call | ast.List | ast.Dict | ast.Tuple)
    return (
        f"({text})" if is_loose or is_broken or (among and isinstance(node, ast.BoolOp)) else text
    )


def _of_try(setting: Setting, node: ast.Try) -> list[Edit] | None:
    """Imports of vLLM's, whose handler imports from another address."""
    if len(node.handlers) != 1 or node.orelse or node.finalbody or node.handlers[0].name:
        return None
    handler, project = node.handlers[0], setting.project
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    tried = [address for each in node.body for address in _imported(each)]
    fallbacks = [address for each in handler.body for address in _imported(each)]
    if not fallbacks or not all(map(_imported, node.body)):
        return None
    if not all(each and syntax.dotted_name(each) in _IMPORT_ERRORS for each in caught):
        return None
    find = project.api.names.find
    if setting.always(lambda: all(map(find, tried))):
        is_a_branch = project.reader.where(lambda: not all(map(find, tried)))
        return _unwrapped(setting.document, node, node.body) if is_a_branch else None
    having = project.reader.where(lambda: find(tried[0]))
    has_left = bool(having) and having.last < setting.releases.first
    return _unwrapped(setting.document, node, handler.body) if has_left else None


def _imported(statement: ast.stmt) -> list[Symbol]:
    found = []
    if isinstance(statement, ast.Import):
        found = [Symbol(alias.name) for alias in statement.names]
    elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
        found = [Symbol(statement.module, alias.name) for alias in statement.names]
    return found if all(is_vllm(each.module) for each in found) else []
