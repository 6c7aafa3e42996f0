"""A file's text and syntax tree, and the span of each node in it."""

import ast
import io
import itertools
import re
import tokenize
import warnings
from functools import cached_property
from typing import NamedTuple

from ..model.spans import Span
from ..model.uses import Silencer

DEEPEST_NESTING = 400
_TREE_BYTES_PER_BYTE = 200
# After a bare `ignore` may come only a remark, so that a mistyped list doesn't silence every code.
_SILENCER = re.compile(r"#\s*vllm-compat:\s*ignore(?:\s*\[([^\]]+)\]|\s*$|\s+(?![\[(\s]))")
_NAME_AFTER_KEYWORD = re.compile(r"(?:async\s+def|def|class|from)\s+([\w.]+)")

Located = ast.expr | ast.stmt | ast.keyword | ast.alias


class Comment(NamedTuple):
    text: str
    span: Span
    stands_alone: bool
    """Whether its line holds no code."""


class Source:
    def __init__(self, data: bytes) -> None:
        self._text = _decoded(data)
        self._lines = self._text.split("\n")
        self._is_ascii = self._text.isascii()

    def span(self, node: Located) -> Span:
        line, end_line = node.lineno, node.end_lineno or node.lineno
        start, end = node.col_offset, node.end_col_offset or 0
        if not self._is_ascii:
            start, end = self._characters(line, start), self._characters(end_line, end)
        return Span(line, start + 1, end_line, end + 1)

    def last_name_span(self, node: ast.Attribute | ast.Call) -> Span:
        """The name in an attribute, or the whole of a call that reads one."""
        if isinstance(node, ast.Call):
            return self.span(node)
        line, end = node.end_lineno or node.lineno, node.end_col_offset or 0
        if not self._is_ascii:
            end = self._characters(line, end)
        return Span(line, max(end + 1 - len(node.attr), 1), line, end + 1)

    def name_span(self, node: ast.stmt) -> Span | None:
        """The name after `def`, `class` or `from`, if it is on the same line."""
        line, column, _, _ = self.span(node)
        match = _NAME_AFTER_KEYWORD.match(self._lines[line - 1], column - 1)
        if match is None:
            return None
        return Span(line, match.start(1) + 1, line, match.end(1) + 1)

    def holds(self, word: str) -> bool:
        return word in self._text

    @cached_property
    def comments(self) -> list[Comment]:
        """None at all in a file that has none for this library."""
        if not self.holds("vllm-compat:"):
            return []
        found = []
        for token in tokenize.generate_tokens(io.StringIO(f"{self._text}\n").readline):
            if token.type == tokenize.COMMENT:
                (line, start), (_, end) = token.start, token.end
                stands_alone = not self._lines[line - 1][:start].strip()
                span = Span(line, start + 1, line, end + 1)
                found.append(Comment(token.string, span, stands_alone))
        return found

    def silencers(self) -> list[Silencer]:
        found = []
        for comment in self.comments:
            if match := _SILENCER.search(comment.text):
                codes = (match[1] or "").replace(",", " ").split()
                found.append(Silencer(comment.span.line, frozenset(codes)))
        return found

    def _characters(self, line: int, num_bytes: int) -> int:
        """The parser's columns count bytes of UTF-8."""
        return len(self._lines[line - 1].encode()[:num_bytes].decode(errors="ignore"))

    def refuse_deep_nesting(self, tree: ast.Module) -> None:
        """Raises `RecursionError` past the limit."""
        # Each level takes a character or more, so what has few characters needs no walk.
        sizes = [0, *itertools.accumulate(len(line.strip()) for line in self._lines)]
        level: list[ast.AST] = [tree]
        for room in range(DEEPEST_NESTING, 0, -1):
            deeper: list[ast.AST] = []
            for node in level:
                if isinstance(node, ast.expr | ast.stmt) and not hasattr(node, "decorator_list"):
                    size = sizes[node.end_lineno or node.lineno] - sizes[node.lineno - 1]
                    if size + 3 < room:
                        continue
                deeper += ast.iter_child_nodes(node)
            if not deeper:
                return
            level = deeper
        raise RecursionError


def parsed(data: bytes) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(data)
    except MemoryError:
        # The parser says the same when its own stack is full, and then a tree this size still fits.
        bytearray(_TREE_BYTES_PER_BYTE * len(data))
        raise RecursionError from None


def encoding_of(data: bytes) -> str:
    """The parser has taken it, and is more lenient than `tokenize` about the bytes in a comment."""
    lines = (line.decode(errors="replace").encode() for line in data.splitlines(keepends=True))
    return tokenize.detect_encoding(lines.__next__)[0]


def _decoded(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data), errors="replace").read()
