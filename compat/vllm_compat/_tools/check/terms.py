"""Expressions reduced to what matters about them. Equal terms are one object.

| `op` | `args` |
| --- | --- |
| const | the value |
| global | a module, and a name that its code reads |
| import | an address |
| defined, self, super | a class or function of the backend |
| argument | a function's own parameter: its place, and its term |
| annotated | a module, and an annotation's text |
| inherited | a class, a method, and a parameter without an annotation |
| attr, index | the owner, and a name or key |
| call | the function, and its first arguments |
| item | what is iterated over |
| display | "list", "tuple", "set" or "dict", and its items |
| table | a dictionary's string keys, each followed by its value |
| narrowed | a term, and the class that `isinstance` found it to be |
| choice | a condition, and the terms if it is true and if it is false |
| not, and, or, other | the operands |
| compare | the operator's name, and two operands |
| when | a gate or a range string, as a condition |
| works | an import or attribute, as the condition that it doesn't raise |
"""

import functools
from typing import Any

_DEEPEST = 48  # past that a term is unknown, which bounds the recursion in evaluating it


class Term:
    __slots__ = ("args", "depth", "op")

    def __init__(self, op: str, args: tuple[Any, ...], depth: int) -> None:
        self.op, self.args, self.depth = op, args, depth


UNREAD = Term("unread", (), 0)
"""Any value that isn't followed."""
OPAQUE = Term("opaque", (), 0)
"""A condition that depends on the release in a way that can't be read."""


@functools.lru_cache(maxsize=None, typed=True)
def term(op: str, *args: Any) -> Term:
    depth = 1 + max([arg.depth for arg in args if type(arg) is Term], default=0)
    return Term(op, args, depth) if depth <= _DEEPEST else UNREAD


def attribute(owner: Term, name: str) -> Term:
    return UNREAD if owner is UNREAD else term("attr", owner, name)


def text_of(value: Term) -> str | None:
    return value.args[0] if value.op == "const" and isinstance(value.args[0], str) else None


def entries_of(table: Term) -> list[tuple[Term, Term]]:
    return list(zip(table.args[::2], table.args[1::2], strict=True))


def probes_for(guard: tuple[Term, ...], name: str) -> bool:
    """Whether a condition asks about the name, as `hasattr(owner, "name")` does."""
    parts = [part for condition in guard for part in condition.args if type(part) is Term]
    return any(text_of(part) == name for part in parts) or (
        bool(parts) and probes_for(tuple(each for each in parts if each.op != "choice"), name)
    )


def choice(condition: Term, first: Term, second: Term) -> Term:
    if first.op == "narrowed" and first.args[0] == second:
        return second
    if second is first or (second.op == "narrowed" and second.args[0] == first):
        return first
    return term("choice", condition, first, second)
