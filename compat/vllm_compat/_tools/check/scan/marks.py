"""Which definition each mark in a file belongs to."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..model.marks import Mark, parse_mark
from ..model.spans import Span
from ..model.uses import Marked, Place, Site
from .draft import Draft
from .source import Comment, Source

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class FoundMark(NamedTuple):
    mark: Mark
    span: Span
    """Of the whole comment."""
    node: Definition | None
    """None if the comment stands by no definition."""


def marks_in(source: Source, tree: ast.Module) -> list[FoundMark]:
    """A mark is among the comment lines right above a definition, or is within its heading."""
    marks = {each: mark for each in source.comments if (mark := parse_mark(each.text))}
    if not marks:
        return []
    by_line = {each.span.line: each for each in source.comments}
    owners = {
        comment: node
        for node in ast.walk(tree)
        if isinstance(node, Definition)
        for comment in _comments_of(node, by_line)
    }
    return [FoundMark(mark, each.span, owners.get(each)) for each, mark in marks.items()]


def marked_definitions(source: Source, tree: ast.Module, draft: Draft) -> Iterator[Marked]:
    """Those that can't be reached, such as after a `return`, are left out."""
    found = marks_in(source, tree)
    by_line = {place.span.line: (own, place) for own, place in _defined(draft)} if found else {}
    for mark, span, node in found:
        if node is None:
            anywhere = Site(Symbol(draft.name), (), frozenset())
            yield Marked(mark, span, None, Place(span, anywhere, _code_line(source, span.line)))
        elif node.lineno in by_line:
            yield Marked(mark, span, *by_line[node.lineno])


def _code_line(source: Source, line: int) -> int:
    """That of the comment, or the one after its run of comment lines."""
    alone = {each.span.line for each in source.comments if each.stands_alone}
    while line in alone:
        line += 1
    return line


def _comments_of(node: Definition, by_line: dict[int, Comment]) -> Iterator[Comment]:
    top = _first_line(node)
    while top - 1 in by_line and by_line[top - 1].stands_alone:
        top -= 1
    for line in range(top, max(_first_line(node.body[0]), node.lineno + 1)):
        # Below `def` or `class`, a line of comment is about the body's first statement.
        if line in by_line and (line < node.lineno or not by_line[line].stands_alone):
            yield by_line[line]


def _first_line(node: ast.stmt) -> int:
    decorators = node.decorator_list if isinstance(node, Definition) else []
    return decorators[0].lineno if decorators else node.lineno


def _defined(draft: Draft) -> Iterator[tuple[Symbol, Place]]:
    for name, place in draft.functions.items():
        yield Symbol(draft.name, name), place
    for cls in draft.classes.values():
        yield cls.symbol, cls.place
    for methods in draft.methods.values():
        yield from ((each.symbol, each.place) for each in methods)
