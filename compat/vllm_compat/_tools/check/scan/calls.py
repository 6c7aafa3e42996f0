"""Read a call, and do what a known function does to the code around it."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from ...index.extract.expressions import LAUNCH_OPTIONS, is_launch, last_name
from ...index.model.symbols import Symbol
from ..model.knowledge.calls import RESULT_ONLY, Known
from ..model.terms import (
    NO_KEYWORDS,
    UNREAD,
    Attr,
    Call,
    Const,
    Display,
    Import,
    Super,
    Table,
    Term,
    When,
    Works,
    text_of,
)
from ..model.uses import Argument, CallUse

if TYPE_CHECKING:
    from .expressions import Expressions

_KEPT_ARGUMENTS = 3
_KEPT_ROWS = 32
_READING_METHODS = ("items", "keys", "values", "get")
_TYPE_TESTS = (Known.ISINSTANCE, Known.ISSUBCLASS)


class Calls:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions
        self._flow, self._draft = expressions.flow, expressions.draft
        self._span, self._addresses = expressions.source.span, expressions.addresses

    def read(self, node: ast.Call) -> Term:
        if isinstance(node.func, ast.Subscript) and is_launch(node.func):
            return self._launched(node, node.func)
        known = self._addresses.known(node.func)
        self._expressions.serving.note_call(node)
        if known is Known.SUPER:
            return self._super(node)
        if known is None or known in RESULT_ONLY:
            function = self._function(node)
            if self._draft.inert[function]:
                return Call(function, self._pass_over(node), UNREAD)
            call = self._record(node, function, None, None)
        else:
            call = self.record(node, known)
        positional = call.positional[:_KEPT_ARGUMENTS]
        values = tuple([each.value for each in positional])
        term = Call(call.function, values, _keywords(call))
        if known is None:
            return term
        name = text_of(values[1]) if len(values) > 1 else None
        match known:
            case Known.GETATTR if name and len(node.args) == 2:
                return self._expressions.use_attribute(values[0], name, node)
            case Known.SETATTR | Known.EXTEND_ENUM if name and len(values) == 3:
                span = call.place.span
                self._expressions.store(values[0], positional[0].spelling, name, values[2], span)
            case Known.DICT if call.arguments and not node.args and not call.is_partial:
                return table([(Const(each.keyword), each.value) for each in call.arguments])
            case Known.INJECT_MODULE if values:
                self._expressions.inject(values[0])
            case Known.PACKAGE_VERSION if values:
                self._flow.attempt(term)
            case Known.IMPORT_MODULE if values:
                module = text_of(values[0])
                self._flow.attempt(Works(Symbol(module)) if module else UNREAD)
        return term

    def record(
        self, node: ast.Call, known: Known | None, decorated: Symbol | None = None
    ) -> CallUse:
        if known is not Known.REGISTER_OPS:
            return self._record(node, self._function(node), known, decorated)
        with self._flow.apart():
            for keyword in node.keywords:
                if keyword.arg == "when":
                    self._flow.assume(When(self._expressions.read(keyword.value)))
            return self._record(node, self._function(node), known, decorated)

    def _super(self, node: ast.Call) -> Term:
        owner = self._flow.owner
        if owner is None:
            return UNREAD
        if not node.args or last_name(node.args[0]) == owner.name:
            return Super(owner)
        arguments = tuple(map(self._expressions.read, node.args))
        return Call(Import(Symbol("builtins", "super")), arguments, NO_KEYWORDS)

    def _launched(self, node: ast.Call, kernel: ast.Subscript) -> Term:
        """Triton's `kernel[grid](...)`, as a call of the kernel."""
        self._expressions.read(kernel.slice)
        keywords = [each for each in node.keywords if each.arg not in LAUNCH_OPTIONS]
        self.read(ast.copy_location(ast.Call(kernel.value, node.args, keywords), node))
        return UNREAD

    def _function(self, node: ast.Call) -> Term:
        self._expressions.is_type_test = False
        function = self._expressions.read(node.func)
        if not (isinstance(function, Attr) and isinstance(function.owner, Super)):
            self._draft.called.add(_spelling(node.func) or last_name(node.func))
        return function

    def _pass_over(self, node: ast.Call) -> tuple[Term, ...]:
        """Read the arguments of a call that isn't kept, and give those that its term keeps."""
        values = [self._expressions.read(each) for each in node.args]
        for keyword in node.keywords:
            self._expressions.read(keyword.value)
        self._forget_tables(node)
        for position, each in enumerate(node.args):
            if isinstance(each, ast.Starred):
                del values[position:]
        return tuple(values[:_KEPT_ARGUMENTS])

    def _forget_tables(self, node: ast.Call) -> None:
        if isinstance(node.func, ast.Attribute) and node.func.attr not in _READING_METHODS:
            self._expressions.forget_table(node.func.value)
        for each in node.args:
            self._expressions.forget_table(each)

    def _record(
        self, node: ast.Call, function: Term, known: Known | None, decorated: Symbol | None
    ) -> CallUse:
        arguments, unpacked = self._arguments(node, known)
        place = self._flow.place(self._span(node))
        if known is not None and arguments:
            if known is Known.PARTIAL and not arguments[0].keyword:
                inner = CallUse(arguments[0].value, arguments[1:], True, place)
                self._draft.add_call(inner, self._addresses.known(node.args[0]))
            elif known is Known.SET_VARIABLE:
                self._expressions.set_variable(arguments[0].value, node)
        self._forget_tables(node)
        call = CallUse(function, arguments, bool(unpacked), place, decorated, unpacked)
        self._draft.add_call(call, known)
        return call

    def _arguments(
        self, node: ast.Call, known: Known | None
    ) -> tuple[tuple[Argument, ...], tuple[Term, ...]]:
        """Those that can be told, and what is unpacked to give others."""
        expressions = self._expressions
        arguments: list[Argument] = []
        is_partial, is_type_test = False, known in _TYPE_TESTS
        for each in node.args:
            is_partial |= isinstance(each, ast.Starred)
            expressions.is_type_test = is_type_test and bool(arguments)
            value = expressions.read(each)
            expressions.is_type_test = False
            if not is_partial:
                arguments.append(Argument(None, value, _spelling(each), self._span(each)))
        unpacked: list[Term] = [UNREAD] if is_partial else []
        for keyword in node.keywords:
            value, span = self._keyword_value(keyword, known), self._span(keyword)
            if keyword.arg:
                arguments.append(Argument(keyword.arg, value, keyword.arg, span))
            elif isinstance(value, Table):
                for key, item in value.pairs():
                    name = text_of(key) or ""
                    arguments.append(Argument(name, item, name, span))
            else:
                unpacked.append(value)
        return tuple(arguments), tuple(unpacked)

    def _keyword_value(self, keyword: ast.keyword, known: Known | None) -> Term:
        is_overlays = known is Known.REGISTER_OPS and keyword.arg == "overlays"
        if is_overlays and isinstance(keyword.value, ast.Dict):
            return self._expressions.read_dict(keyword.value, are_keys_gates=True)
        return self._expressions.read(keyword.value)


def _keywords(call: CallUse) -> Term:
    if call.is_partial or len(call.arguments) > _KEPT_ARGUMENTS:
        return UNREAD
    if not call.arguments or call.arguments[-1].keyword is None:
        return NO_KEYWORDS
    return table([(Const(name), each.value) for name, each in call.keywords.items()])


def table(pairs: list[tuple[Term, Term]]) -> Term:
    """The term of a dictionary with these keys and values."""
    if 0 < len(pairs) <= _KEPT_ROWS and all(text_of(key) for key, _ in pairs):
        return Table(tuple(key for key, _ in pairs), tuple(value for _, value in pairs))
    return Display("dict", ())


def _spelling(node: ast.expr) -> str:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""
