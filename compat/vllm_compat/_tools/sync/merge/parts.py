"""One logical line as a tree of parts, each of which knows its syntax and its text."""

from __future__ import annotations

import ast
import bisect
import enum
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .tokens import line_starts, tokens_of

# What must stand before and after a header for it to parse alone, by its first word.
_SCAFFOLDS = {
    "@": ("", "\nclass _: pass"),
    "case": ("match 0:\n ", "\n  pass"),
    "elif": ("if 0: pass\n", "\n pass"),
    "else": ("if 0: pass\n", "\n pass"),
    "except": ("try: pass\n", "\n pass"),
    "finally": ("try: pass\n", "\n pass"),
    "match": ("", "\n case _: pass"),
    "try": ("", "\n pass"),
}
CONJUNCTION = "and"


class Kind(enum.Enum):
    PLAIN = enum.auto()
    EXPRESSION = enum.auto()
    # An expression that computes one value from its operands.
    FORMULA = enum.auto()
    CALL = enum.auto()
    # Conditions that are joined by `and`.
    CONJUNCTION = enum.auto()
    # What stands between brackets, with commas.
    LIST = enum.auto()
    # An annotation, or the name of a definition: a copy may have its own.
    DESCRIPTION = enum.auto()


@dataclass(eq=False)
class Part:
    # The syntax, apart from the children's.
    label: str
    source: str
    start: int
    end: int
    children: Sequence[Part] = ()
    kind: Kind = Kind.PLAIN
    # What identifies an item of a list, such as a keyword.
    name: str | None = None
    # Whether an item means the same anywhere in its list.
    is_unordered: bool = False
    # Equal for equal syntax.
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = key_of(self.label, [child.key for child in self.children])

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def walk(self) -> Iterator[Part]:
        yield self
        for child in self.children:
            yield from child.walk()


def key_of(label: str, children: Sequence[str]) -> str:
    return f"{label}({','.join(children)})"


class Parsed:
    """A statement, a decorator or the header of a block, without its indentation."""

    def __init__(self, code: str) -> None:
        tokens = tokens_of(code + "\n")
        skipped = (tokenize.COMMENT, tokenize.NEWLINE)
        first, *_, last = 2 * [each.text for each in tokens if each.kind not in skipped]
        self.first_word = tokens[1].text if first == "async" else first
        self.is_header = last == ":"
        before, after = _scaffold(code, first, self.is_header)
        self._source = before + code + after + "\n"
        self.tree = ast.parse(self._source)
        self._lines = self._source.split("\n")
        self._line_starts = line_starts(self._source)
        self._start, self._end = len(before), len(before) + len(code)
        self.tokens = [
            each._replace(start=each.start + len(before), end=each.end + len(before))
            for each in tokens
            if each.kind not in skipped
        ]
        self._token_starts = [each.start for each in self.tokens]
        self.root = self._root()

    def _root(self) -> Part:
        node = self.tree.body[0]
        is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        if is_definition and self.is_header:
            return self._definition(node)
        return self._plain(self.tree, self._start, self._end)

    def _offset(self, line: int, column: int) -> int:
        before = self._lines[line - 1].encode()[:column].decode()
        return self._line_starts[line - 1] + len(before)

    def _span(self, node: Any) -> tuple[int, int]:
        return (
            self._offset(node.lineno, node.col_offset),
            self._offset(node.end_lineno, node.end_col_offset),
        )

    def _token_at(self, offset: int) -> int:
        """The number of the first token that starts there or later."""
        return bisect.bisect_left(self._token_starts, offset)

    def _partner(self, bracket: int, step: int = 1) -> int:
        """The number of the bracket that closes this one, or with a step of -1, opens it."""
        depth = 0
        while True:
            text = self.tokens[bracket].text
            depth += (text in ("(", "[", "{")) - (text in (")", "]", "}"))
            if depth == 0:
                return bracket
            bracket += step

    def _part(self, node: Any, low: int, high: int) -> Part:
        """The node with the parentheses around it, as far as they lie within the limits."""
        start, end = self._span(node)
        part = self._bare(node, start, end)
        left, right = self._token_at(start) - 1, self._token_at(end)
        while left >= 0 and right < len(self.tokens):
            opening, closing = self.tokens[left], self.tokens[right]
            if opening.text + closing.text != "()" or opening.start < low or closing.end > high:
                break
            part.start, part.end = opening.start, closing.end
            left, right = left - 1, right + 1
        return part

    def _bare(self, node: Any, start: int, end: int) -> Part:
        source = self._source
        match node:
            case ast.Constant():
                return Part(repr(node.value), source, start, end, kind=Kind.EXPRESSION)
            case ast.expr() if type(node).__name__ in ("JoinedStr", "TemplateStr"):
                return Part(ast.dump(node), source, start, end, kind=Kind.EXPRESSION)
            case ast.Call(args=[ast.GeneratorExp()], keywords=[]):
                # The generator's parentheses are the call's too.
                return self._plain(node, start, end)
            case ast.Call():
                closing = self._token_at(end) - 1
                items = self._items(self._partner(closing, -1), [*node.args, *node.keywords])
                callee = self._part(node.func, start, items.start)
                return Part("call", source, start, end, [callee, items], Kind.CALL)
            case ast.List() | ast.Set() | ast.Tuple() | ast.Dict():
                return self._display(node, start, end)
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                name = self._part(target, start, end)
                children = self._described(node, name.end, node.value, end)
                return Part("assign", source, start, end, [name, *children])
        return self._plain(node, start, end)

    def _plain(self, node: ast.AST, start: int, end: int) -> Part:
        children: list[Part] = []

        def shape(value: Any) -> str:
            if isinstance(value, list):
                return f"[{','.join(map(shape, value))}]"
            if not isinstance(value, ast.AST):
                return repr(value)
            if value is not node and hasattr(value, "lineno"):
                low, high = self._span(value)
                if start <= low and high <= end:
                    children.append(self._part(value, start, end))
                    return "_"
            fields = [each for _, each in ast.iter_fields(value)]
            return type(value).__name__ + shape(fields)

        label = shape(node)
        children.sort(key=lambda child: child.start)
        part = Part(label, self._source, start, end, children)
        if isinstance(node, ast.BinOp | ast.Compare):
            part.kind = Kind.FORMULA
        elif isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
            return Part(CONJUNCTION, self._source, start, end, children, Kind.CONJUNCTION)
        elif isinstance(node, ast.expr) and not isinstance(node, ast.Starred | ast.Slice):
            part.kind = Kind.EXPRESSION
        elif isinstance(node, ast.keyword):
            part.name, part.is_unordered = node.arg or part.key, True
        return part

    def _inside(self, opening: int) -> tuple[int, int]:
        return self.tokens[opening].end, self.tokens[self._partner(opening)].start

    def _list(self, start: int, end: int, items: list[Part], label: str = "list") -> Part:
        items.sort(key=lambda item: item.start)
        return Part(label, self._source, start, end, items, Kind.LIST)

    def _items(self, opening: int, nodes: Sequence[ast.AST]) -> Part:
        low, high = self._inside(opening)
        return self._list(low, high, [self._part(each, low, high) for each in nodes])

    def _display(self, node: Any, start: int, end: int) -> Part:
        opening = self._token_at(start)
        low, high = self._inside(opening)
        label = type(node).__name__
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            items = [self._entry(key, value, low, high) for key, value in pairs]
        else:
            is_bare = high + 1 != end or self.tokens[opening].text not in ("(", "[", "{")
            if is_bare:
                low, high = start, end
            items = [self._part(each, low, high) for each in node.elts]
        inside = self._list(low, high, items, f"{label} items")
        return Part(label, self._source, start, end, [inside], Kind.EXPRESSION)

    def _entry(self, key: ast.expr | None, value: ast.expr, low: int, high: int) -> Part:
        last = self._part(value, low, high)
        if key is None:
            stars = self.tokens[self._token_at(last.start) - 1]
            return Part("**", self._source, stars.start, last.end, [last])
        first = self._part(key, low, high)
        entry = Part("entry", self._source, first.start, last.end, [first, last])
        entry.name, entry.is_unordered = first.key, True
        return entry

    def _optional(self, label: str, node: ast.expr | None, start: int, limit: int) -> Part:
        """An expression that may be absent, with the sign that leads to it."""
        children = [self._part(node, start, limit)] if node else []
        end = children[0].end if children else start
        kind = Kind.DESCRIPTION if label == "annotation" else Kind.PLAIN
        return Part(label if node else f"no {label}", self._source, start, end, children, kind)

    def _described(self, node: Any, start: int, value: ast.expr | None, limit: int) -> list[Part]:
        annotation = self._optional("annotation", getattr(node, "annotation", None), start, limit)
        return [annotation, self._optional("value", value, annotation.end, limit)]

    def _definition(self, node: Any) -> Part:
        at = 2 if isinstance(node, ast.AsyncFunctionDef) else 1
        token = self.tokens[at]
        name = Part(node.name, self._source, token.start, token.end, kind=Kind.DESCRIPTION)
        opening = self._partner(at + 1) + 1 if self.tokens[at + 1].text == "[" else at + 1
        label = type(node).__name__ + "".join(each.text for each in self.tokens[at + 1 : opening])
        if not isinstance(node, ast.ClassDef):
            parameters = self._parameters(node.args, opening)
            returns = self._optional("annotation", node.returns, parameters.end + 1, self._end)
            children = [name, parameters, returns]
        else:
            bases = [*node.bases, *node.keywords]
            inside = [self._items(opening, bases)] if bases else []
            span = self.tokens[opening - 1].end, self.tokens[-1].start
            children = [name, Part("bases" if bases else "no bases", self._source, *span, inside)]
        return Part(label, self._source, self._start, self._end, children)

    def _parameters(self, node: ast.arguments, opening: int) -> Part:
        low, high = self._inside(opening)
        positional = [*node.posonlyargs, *node.args]
        defaults = dict(zip(reversed(positional), reversed(node.defaults), strict=False))
        defaults |= {
            each: value
            for each, value in zip(node.kwonlyargs, node.kw_defaults, strict=True)
            if value
        }
        items = []
        for each in filter(None, [*positional, node.vararg, *node.kwonlyargs, node.kwarg]):
            at = self._token_at(self._span(each)[0])
            start = at - 1 if each in (node.vararg, node.kwarg) else at
            name = "".join(token.text for token in self.tokens[start : at + 1])
            children = self._described(each, self.tokens[at].end, defaults.get(each), high)
            item = Part(name, self._source, self.tokens[start].start, children[-1].end, children)
            item.name, item.is_unordered = name, each in node.kwonlyargs
            items.append(item)
        markers = [
            Part(token.text, self._source, token.start, token.end, name=token.text)
            for token in self.tokens[opening + 1 : self._partner(opening)]
            if token.text in ("*", "/")
            and not any(item.start <= token.start < item.end for item in items)
        ]
        return self._list(low, high, items + markers)


def _scaffold(code: str, first: str, is_header: bool) -> tuple[str, str]:
    before, after = _SCAFFOLDS.get(first, ("", "\n pass"))
    if first == "case" and _parses(code):
        # Here it's a name.
        before = ""
    if not is_header and first != "@":
        after = ""
    if first == "try":
        after += "\nfinally: pass"
    return before, after


def _parses(code: str) -> bool:
    try:
        ast.parse(code)
    except SyntaxError:
        return False
    return True
