"""The keys of the dictionaries that may be unpacked into a call, as the code changes them."""

import ast
from collections.abc import Iterable

from ...index.extract.conduct import conduct_by_function
from ...index.extract.functions import Function
from ...index.extract.sites import sites_of
from ...index.model.symbols import Symbol
from ..model.terms import (
    UNREAD,
    Call,
    Choice,
    Const,
    Display,
    Forwarded,
    OpenTable,
    Table,
    Term,
    sure_keys,
    text_of,
)
from .flow import Flow

_ANY_DICTIONARY = Display("dict", ())
_READING_METHODS = ("items", "keys", "values", "get")


class Dictionaries:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow

    def add(self, node: ast.expr, keys: Iterable[Term]) -> None:
        """It keeps the keys that it had. Those of the new ones that aren't strings are left out."""
        if isinstance(node, ast.Name) and (before := self._flow.scope.get(node.id)):
            if before is _ANY_DICTIONARY or _has_keys(before):
                self._flow.scope[node.id] = with_at_least([*sure_keys(before), *keys])
            else:
                self.change(node)

    def change(self, node: ast.expr) -> None:
        """A helper's result keeps its type, but no longer has just the keys that it came with."""
        if isinstance(node, ast.Name) and isinstance(made := self._flow.scope.get(node.id), Call):
            self._flow.scope[node.id] = Choice(UNREAD, made, made)
        else:
            self.forget(node)

    def forget(self, node: ast.expr) -> None:
        """One that may have been changed in any way has no known keys."""
        if isinstance(node, ast.Name) and _has_keys(self._flow.scope.get(node.id) or UNREAD):
            self._flow.scope[node.id] = _ANY_DICTIONARY

    def note_call(self, node: ast.Call) -> None:
        match node.func, node.args:
            case ast.Attribute(owner, "update"), _:
                self.add(owner, (Const(each.arg) for each in node.keywords))
            case ast.Attribute(owner, "setdefault"), [ast.Constant(str(key)), *_]:
                self.add(owner, [Const(key)])
            case ast.Attribute(owner, "pop"), [ast.Constant(str()), *_]:
                self.change(owner)
            case ast.Attribute(owner, method), _ if method not in _READING_METHODS:
                self.forget(owner)
        for each in node.args:
            self.forget(each)
        for keyword in node.keywords:
            if keyword.arg:
                self.forget(keyword.value)


def with_at_least(keys: Iterable[Term]) -> Term:
    known = tuple(dict.fromkeys(filter(text_of, keys)))
    return OpenTable("dict", (), known) if known else _ANY_DICTIONARY


def further_keywords(node: Function, function: Symbol) -> Term:
    """The term of a function's `**kwargs`."""
    conduct = conduct_by_function(sites_of(ast.Module([node], [])), is_core=False)
    words = conduct.get(node.name, {}).get("forwards", "").split()
    return Forwarded(function, tuple(map(Const, words[1:]))) if words else UNREAD


def _has_keys(term: Term) -> bool:
    return isinstance(term, Table) or bool(sure_keys(term))
