"""The functions and classes of a file, with the text and the lines by which they are compared."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ..check.ask.document import Document, first_line, line_starts
from ..index.extract.blocks import statements
from ..index.extract.expressions import last_name

Node = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Lines = Counter[str]

_ROLES = ("setter", "deleter", "overload")
_NAME_IN_A_HEADING = re.compile(r"^([ \t]*(?:async\s+def|def|class)\s+)\w+", re.MULTILINE)


@dataclass(frozen=True)
class Definition:
    document: Document
    node: Node
    outer: "Definition | None"

    @property
    def name(self) -> str:
        """With those of the definitions around it."""
        return f"{self.outer.name}.{self.node.name}" if self.outer else self.node.name

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def owner(self) -> "Definition | None":
        """The class of a method."""
        return self.outer if self.outer and self.outer.is_class and not self.is_class else None

    @property
    def role(self) -> str:
        """What tells it from a namesake beside it, such as a property's setter from its getter."""
        names = map(last_name, self.node.decorator_list)
        return next((each for each in names if each in _ROLES), "")

    @property
    def inner(self) -> list["Definition"]:
        """Not kept: the command runs without the collector, so a cycle would hold the file."""
        return _defined_in(self.document, self.node.body, self)

    @cached_property
    def start(self) -> int:
        """Of the line of its first decorator."""
        start = self.document.line_start(self.document.start(self.node))
        for _ in range(self.node.lineno - first_line(self.node)):
            start = self.document.line_start(start - 1)
        return start

    @cached_property
    def end(self) -> int:
        return self.document.next_line_start(self.document.end(self.node))

    @property
    def indentation(self) -> str:
        return self.document.indentation(self.document.start(self.node)) or ""

    @cached_property
    def text(self) -> str:
        """Whole lines, each of which ends in a line feed."""
        text = self.document.text[self.start : self.end].replace("\r\n", "\n")
        return text if text.endswith("\n") else f"{text}\n"

    def text_named(self, name: str) -> str:
        return _NAME_IN_A_HEADING.sub(lambda found: found[1] + name, self.text, count=1)

    @cached_property
    def lines(self) -> Lines:
        """Its statements in one spelling, without those that any code might have.

        Those of an inner definition are indented, so a function isn't taken for one that it holds.
        """
        own = Counter(line for each, _ in statements(self.node.body) if (line := _line_of(each)))
        own.update(f" {line}" for each in self.inner for line in each.lines.elements())
        return own

    def is_same_as(self, other: "Definition") -> bool:
        """Whether at most its name and its indentation differ."""
        own, theirs = self.text_named("_"), other.text_named("_")
        return _unindented(own, self.indentation) == _unindented(theirs, other.indentation)


def definitions_in(document: Document) -> list[Definition]:
    """The outermost ones, in whichever block they are."""
    return _defined_in(document, document.tree.body, None)


def with_inner(definitions: list[Definition]) -> Iterator[Definition]:
    for each in definitions:
        yield each
        yield from with_inner(each.inner)


def split_lines(text: str) -> list[str]:
    """Only where Python does, which `str.splitlines` doesn't keep to."""
    starts = line_starts(text)
    return [text[start:end] for start, end in pairwise(starts) if start < end]


def _defined_in(
    document: Document, body: list[ast.stmt], outer: Definition | None
) -> list[Definition]:
    nodes = (each for each, _ in statements(body) if isinstance(each, Node))
    return [Definition(document, each, outer) for each in nodes]


def _unindented(text: str, indentation: str) -> list[str]:
    return [line.removeprefix(indentation) for line in split_lines(text)]


def _line_of(node: ast.stmt) -> str | None:
    match node:
        case ast.If(test) | ast.While(test):
            return f"if {ast.unparse(test)}"
        case ast.For(target, values) | ast.AsyncFor(target, values):
            return f"for {ast.unparse(target)} in {ast.unparse(values)}"
        case ast.With(items) | ast.AsyncWith(items):
            return f"with {', '.join(map(ast.unparse, items))}"
        case ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant()):
            return None
        case ast.Pass() | ast.Break() | ast.Continue() | ast.Match():
            return None
    return None if hasattr(node, "body") else ast.unparse(node)
