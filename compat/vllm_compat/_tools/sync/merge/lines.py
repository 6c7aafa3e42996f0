"""A definition as a list of logical lines, each with its comments and its place in the nesting."""

from __future__ import annotations

import ast
import tokenize
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from .parts import Parsed
from .tokens import indentation, tokens_of

CLAUSES = ("elif", "else", "except", "finally")

# Most lines are the same on two of the three sides.
parsed = lru_cache(maxsize=4096)(Parsed)


@dataclass(eq=False)
class Line:
    indent: str
    code: str
    # The rest of the last line: a comment, and the space before it.
    trailing: str = ""
    # Comments and blank lines. Those below end a block.
    above: list[str] = field(default_factory=list)
    below: list[str] = field(default_factory=list)
    # The positions of its lines in the text.
    span: range = range(0)
    depth: int = 0
    # The header of the block. For a clause such as `else`, the header of the clause before it.
    parent: Line | None = None
    # The neighbours with the same parent, apart from clauses.
    previous: Line | None = None
    following: Line | None = None
    docstring: Line | None = None

    @cached_property
    def syntax(self) -> Parsed:
        return parsed(self.code)

    @property
    def key(self) -> str:
        return self.syntax.root.key

    @property
    def first_word(self) -> str:
        return self.syntax.first_word

    @property
    def is_clause(self) -> bool:
        return self.first_word in CLAUSES

    @property
    def defined_name(self) -> str | None:
        if self.first_word not in ("def", "class"):
            return None
        return self.syntax.tokens[2 if self.syntax.tokens[0].text == "async" else 1].text

    @property
    def headers(self) -> Iterator[Line]:
        """Its parent, that one's, and so on."""
        line = self
        while line.parent:
            line = line.parent
            yield line

    @property
    def documentation(self) -> list[str] | None:
        """The words of the docstring, however it is indented."""
        return (
            (ast.get_docstring(self.docstring.syntax.tree) or "").split()
            if self.docstring
            else None
        )

    @cached_property
    def words(self) -> Counter[str]:
        """The names, keywords and values, for telling how alike two lines are."""
        found = Counter(each.text for each in self.syntax.tokens if each.kind == tokenize.NAME)
        for node in ast.walk(self.syntax.tree):
            if isinstance(node, ast.Constant):
                found.update(str(node.value).split())
        del found["self"]
        return found


def read_lines(text: str) -> list[Line]:
    lines: list[Line] = []
    # The latest line at each depth.
    latest: list[Line] = []
    for line in _logical_lines(text):
        while latest and len(latest[-1].indent) > len(line.indent):
            latest.pop()
        before = latest.pop() if latest and len(latest[-1].indent) == len(line.indent) else None
        line.depth = len(latest)
        header = latest[-1] if latest else None
        line.parent = before if line.is_clause else header
        if header and header is lines[-1] and _is_docstring(line, header):
            header.docstring = line
            continue
        if before and not line.is_clause:
            while before.is_clause and before.parent:
                before = before.parent
            line.previous, before.following = before, line
        latest.append(line)
        lines.append(line)
    return lines


def _is_docstring(line: Line, header: Line) -> bool:
    match line.syntax.tree.body:
        case [ast.Expr(value=ast.Constant(value=str()))]:
            return header.defined_name is not None and header.docstring is None
    return False


def _logical_lines(text: str) -> list[Line]:
    lines: list[Line] = []
    done = 0
    start = end = None
    for token in tokens_of(text):
        if token.kind not in (tokenize.COMMENT, tokenize.NEWLINE):
            start = token.start if start is None else start
            end = token.end
        elif token.kind == tokenize.NEWLINE and start is not None:
            *above, indent = text[done:start].split("\n")
            done = text.index("\n", end) + 1
            line = Line(indent, text[start:end], text[end : done - 1], above)
            line.span = range(text.count("\n", 0, start), text.count("\n", 0, done))
            if lines:
                _hand_back(line, lines[-1])
            lines.append(line)
            start = None
    lines[-1].below = text[done:].split("\n")[:-1]
    return lines


def _hand_back(line: Line, before: Line) -> None:
    """Give the comments that end a block to its last line."""
    if len(before.indent) <= len(line.indent):
        return
    count = 0
    for number, text in enumerate(line.above, 1):
        if text.strip():
            if len(indentation(text)) <= len(line.indent):
                break
            count = number
    before.below, line.above = line.above[:count], line.above[count:]
