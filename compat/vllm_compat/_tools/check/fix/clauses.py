"""Take clauses out of an `if` or a `try`. Only the comments of what goes go with it."""

import ast
import io
import itertools
import re
import tokenize
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..ask.document import Document
from ..model.spans import Edit

_KEYWORD = re.compile(r"^[ \t\f]*(if|elif|else|try|except)\b", re.MULTILINE)
_UP_TO_A_COLON = re.compile(r"(?:#.*|[^:#])*:")
_PRAGMAS = re.compile(
    r"(#\s*(noqa(:[\w, ]+)?|(type|ty|pyright|vllm-compat): *ignore(\[.*?\])?|pragma: no \w+)\s*)+"
)


class Clause(NamedTuple):
    keyword: str
    start: int
    """Of its first line."""
    keyword_start: int
    header_end: int
    """After the colon."""
    body: list[ast.stmt]
    end: int
    """After its last line, which may be a comment below its last statement."""


class Clauses:
    def __init__(self, document: Document) -> None:
        self._document, text = document, document.text
        self._lines = [0, *itertools.accumulate(len(line) + 1 for line in text.split("\n"))]
        self._comments: dict[int, str] = {}
        self._in_strings: set[int] = set()
        """The starts of the lines whose spaces are a string's own."""
        opened = []
        for token in tokenize.generate_tokens(io.StringIO(f"{text}\n").readline):
            kind, (line, column) = tokenize.tok_name[token.type], token.start
            if kind == "COMMENT":
                self._comments[self._lines[line - 1] + column] = token.string.rstrip("\r")
            elif kind.endswith("STRING_START"):
                opened.append(line)
            elif kind == "STRING" or kind.endswith("STRING_END"):
                first = line if kind == "STRING" else opened.pop()
                self._in_strings.update(self._lines[first : token.end[0]])

    def of(self, node: ast.If | ast.Try) -> list[Clause]:
        """Those of an `if` with each `elif` and the `else`, or of a `try` with its handlers."""
        start = self._document.line_start(self._document.start(node))
        if isinstance(node, ast.Try):
            found = [self._clause(start, None, node.body)]
            for handler in node.handlers:
                found.append(self._clause(found[-1].end, handler.type, handler.body))
            return found
        first = self._clause(start, node.test, node.body)
        match node.orelse:
            case []:
                return [first]
            case [ast.If() as inner] if self.is_elif(inner):
                return [first, *self.of(inner)]
        return [first, self._clause(first.end, None, node.orelse)]

    def is_elif(self, node: ast.If) -> bool:
        return self._document.text.startswith("elif", self._document.start(node))

    def _clause(self, after: int, test: ast.expr | None, body: list[ast.stmt]) -> Clause:
        document = self._document
        keyword = _KEYWORD.search(document.text, after)
        assert keyword is not None
        colon = _UP_TO_A_COLON.match(document.text, document.end(test) if test else keyword.end())
        assert colon is not None
        end = self.end_of(body[-1], depth=keyword.start(1) - keyword.start())
        return Clause(keyword[1], keyword.start(), keyword.start(1), colon.end(), body, end)

    def end_of(self, last: ast.stmt, *, depth: int) -> int:
        """With the comments below it that are indented by more than `depth`."""
        document = self._document
        end = line = document.next_line_start(document.end(last))
        while line < len(document.text):
            rest = document.rest_of_line(line)
            if rest.strip():
                if not rest.lstrip().startswith("#") or len(rest) - len(rest.lstrip()) <= depth:
                    break
                end = document.next_line_start(line)
            line = document.next_line_start(line)
        return end

    def only(self, clauses: Sequence[Clause], kept: Clause) -> list[Edit]:
        """The statement as the body of one of its clauses."""
        document, first = self._document, clauses[0]
        outer = self._indentation(first)
        edits = self._without(clauses, kept)
        inner = document.indentation(document.start(kept.body[0]))
        if inner is None:  # it is on its header's line
            comments = self._header_comments(kept)
            edits.append(Edit(kept.start, document.start(kept.body[0]), comments + outer))
            inner, start = outer, kept.end
        else:
            start = document.next_line_start(kept.header_end)
            edits.append(Edit(kept.start, start, self._header_comments(kept)))
        for line in self._lines:
            is_code = start <= line < kept.end and line not in self._in_strings
            if is_code and document.text.startswith(inner, line):
                edits.append(Edit(line, line + len(inner), outer))
        return edits

    def as_else(self, clauses: Sequence[Clause]) -> list[Edit]:
        """An `elif` that always holds."""
        kept = clauses[0]
        comments = self._comment_lines(kept, kept.header_end)
        header = Edit(kept.start, kept.header_end, f"{comments}{self._indentation(kept)}else:")
        return [header, *self._without(clauses, kept)]

    def without_first(self, clauses: Sequence[Clause]) -> list[Edit]:
        """An `if` or an `elif` that never holds, with at least one clause after it."""
        first, second = clauses[:2]
        if first.keyword == "if" and second.keyword == "else":
            return self.only(clauses, second)
        edits = list(self._without(clauses[:2], second))
        if first.keyword == "if":
            edits.append(Edit(second.keyword_start, second.keyword_start + len("elif"), "if"))
        return edits

    def _without(self, clauses: Sequence[Clause], kept: Clause) -> list[Edit]:
        """The first line's comment may be about the whole statement, so it stays."""
        edits = []
        for each in clauses:
            if each is not kept:
                is_first = each.keyword in ("if", "try")
                text = self._header_comments(each) if is_first else ""
                edits.append(Edit(each.start, each.end, text))
        for before, after in itertools.pairwise(clauses):
            if self._document.text[before.end : after.start].isspace():
                edits.append(Edit(before.end, after.start, ""))
        return edits

    def _header_comments(self, clause: Clause) -> str:
        document = self._document
        end = min(document.line_end(clause.header_end), document.start(clause.body[0]))
        return self._comment_lines(clause, end)

    def _comment_lines(self, clause: Clause, end: int) -> str:
        comments = self._comments_within(clause.start, end)
        return "".join(f"{self._indentation(clause)}{each}\n" for each in comments)

    def _comments_within(self, start: int, end: int) -> Iterator[str]:
        """A header's pragma is for that line, and on a line of its own may be for the file."""
        for offset, comment in self._comments.items():
            if start <= offset < end and not _PRAGMAS.fullmatch(comment):
                yield comment

    def _indentation(self, clause: Clause) -> str:
        return self._document.text[clause.start : clause.keyword_start]
