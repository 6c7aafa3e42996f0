"""A file as it was saved, with its syntax tree, and the bytes that edits make of it."""

import ast
import bisect
import io
import itertools
import re
import tokenize
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from ..model.spans import Edit, Span
from ..scan.source import encoding_of, parsed

Kind = TypeVar("Kind", bound=ast.AST)
Located = ast.expr | ast.stmt | ast.keyword | ast.alias | ast.arg | ast.excepthandler
Function = ast.FunctionDef | ast.AsyncFunctionDef

_LINE_END = re.compile(r"\r\n|\r|\n")


class Document:
    """Offsets count the characters of `text`."""

    def __init__(self, data: bytes) -> None:
        self.data, self._encoding = data, encoding_of(data)
        self._saved = data.decode(self._encoding, "surrogateescape")
        self.text = re.sub(r"\r(?!\n)", "\n", self._saved.encode(errors="replace").decode())
        """As long as what was saved, but fit for Python's tokenizer."""
        self._line_starts = line_starts(self.text)
        self._parents: dict[ast.AST, ast.AST] = {}

    @cached_property
    def tree(self) -> ast.Module:
        return parsed(self.data)

    @cached_property
    def is_lossless(self) -> bool:
        return self._encoded(self._saved) == self.data

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """Raises `UnicodeError` if the file's encoding would lose or change something."""
        if not self.is_lossless:
            raise UnicodeError(f"{self._encoding} doesn't give its bytes back")
        replacements = [
            each._replace(new_text=_LINE_END.sub(self._line_end_at(each.start), each.new_text))
            for each in edits
        ]
        return self._encoded(with_edits(self._saved, replacements))

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._encoding, "surrogateescape")

    def _line_end_at(self, offset: int) -> str:
        found = _LINE_END.search(self._saved, offset) or _LINE_END.search(self._saved)
        return found[0] if found else "\n"

    def start(self, node: Located) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Located) -> int:
        return self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _offset(self, line: int, num_bytes: int) -> int:
        """The syntax tree counts a column in bytes of UTF-8."""
        start = self._line_starts[line - 1]
        end = min(start + max(num_bytes, 0), self._line_starts[line])
        return start + len(self.text[start:end].encode()[:num_bytes].decode(errors="ignore"))

    def text_of(self, node: Located) -> str:
        return self.text[self.start(node) : self.end(node)]

    def start_of_line(self, line: int) -> int:
        return self._line_starts[line - 1]

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Before the characters that end the line."""
        found = _LINE_END.search(self.text, offset)
        return found.start() if found else len(self.text)

    def next_line_start(self, offset: int) -> int:
        found = _LINE_END.search(self.text, offset)
        return found.end() if found else len(self.text)

    def indentation(self, offset: int) -> str | None:
        """None unless the line holds nothing before the offset."""
        before = self.text[self.line_start(offset) : offset]
        return None if before.strip() else before

    def rest_of_line(self, offset: int) -> str:
        return self.text[offset : self.line_end(offset)]

    def comments(self, node: Located) -> list[str]:
        return _comments_in(f"({self.text_of(node)})")

    def all_comments(self, edits: Iterable[Edit] = ()) -> list[str]:
        """As they would be after the edits."""
        return _comments_in(with_edits(self.text, edits))

    def enclosing(self, span: Span, *kinds: type[Kind]) -> Kind | None:
        """The innermost node of these kinds that holds the span."""
        start = self._line_starts[span.line - 1] + span.column - 1
        end = self._line_starts[span.end_line - 1] + span.end_column - 1
        for node in reversed(self._nodes_on(span.line)):
            is_around = isinstance(node, Located) and self.start(node) <= start <= end <= self.end(
                node
            )
            if is_around and isinstance(node, kinds):
                return node
        return None

    def parent(self, node: ast.AST) -> ast.AST | None:
        if node not in self._parents and isinstance(node, Located):
            self._nodes_on(node.lineno)
        return self._parents.get(node)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nearest first."""
        while (parent := self.parent(node)) is not None:
            yield parent
            node = parent

    def scope_of(self, node: ast.AST) -> Function | ast.Module:
        return next((a for a in self.ancestors(node) if isinstance(a, Function)), self.tree)

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        values = (value for _, value in ast.iter_fields(self.parent(statement) or self.tree))
        return next(each for each in values if isinstance(each, list) and statement in each)

    def _nodes_on(self, line: int) -> list[ast.AST]:
        """Each comes after those that hold it. A large file isn't walked for a few findings."""
        found: list[ast.AST] = [self.tree]
        for node in found:
            for child in _children_on(node, line):
                self._parents[child] = node
                found.append(child)
        return found


def line_starts(text: str) -> list[int]:
    """The offset of each line, and then that of the text's end."""
    return [0, *(each.end() for each in _LINE_END.finditer(text)), len(text)]


def with_edits(text: str, edits: Iterable[Edit]) -> str:
    parts, kept_from = [], 0
    for edit in sorted(edits):
        parts += [text[kept_from : edit.start], edit.new_text]
        kept_from = edit.end
    return "".join([*parts, text[kept_from:]])


def _comments_in(text: str) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text).readline) if "#" in text else ()
    return [each.string for each in tokens if each.type == tokenize.COMMENT]


def first_line(node: Located) -> int:
    """With its decorators."""
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno


def _children_on(node: ast.AST, line: int) -> Iterator[ast.AST]:
    for _, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        if children and isinstance(children[0], ast.stmt):
            first = bisect.bisect_left(children, line, key=lambda each: each.end_lineno)
            later = (children[place] for place in range(first, len(children)))
            yield from itertools.takewhile(lambda each: first_line(each) <= line, later)
            continue
        for child in children:
            if not isinstance(child, Located):
                if isinstance(child, ast.AST):
                    yield child
            elif child.lineno <= line <= (child.end_lineno or child.lineno):
                yield child
