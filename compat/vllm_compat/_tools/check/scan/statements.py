"""Follow the flow of control through a block."""

import ast
import functools
import re
from typing import cast

from ...index.extract.blocks import is_try
from ...index.extract.expressions import annotation_text, last_name
from ...index.extract.imports import absolute
from ...index.model.symbols import Symbol, is_vllm
from ..model.guards import Required
from ..model.knowledge.calls import LIBRARY, Known
from ..model.spans import Span
from ..model.terms import (
    NO_KEYWORDS,
    UNREAD,
    Annotated,
    Attr,
    Call,
    Const,
    Defined,
    Display,
    Global,
    Import,
    Item,
    Narrowed,
    Not,
    Other,
    Raises,
    Table,
    Term,
    Works,
    attribute,
    text_of,
)
from ..model.uses import ImportUse, Site
from .attempts import Attempts
from .definitions import Body, Definitions, Return
from .expressions import Expressions
from .flow import Branch
from .headers import new_bases

_CHECKING = re.compile("require|check|ensure|assert|verify|validate")
_LONGEST_GUARD = 12
_FLAG_TYPES = ("bool", "str", "Final", "Gate")  # whose value says more than their type


class Statements:
    """Each method that gives a `bool` says whether control can go on after the code.

    No part keeps `block`: the command collects no cycles, so a scan must leave none behind.
    """

    def __init__(self, expressions: Expressions, package: str) -> None:
        self._expressions, self._read, self._package = expressions, expressions.read, package
        self._source, self._flow, self._draft = (
            expressions.source,
            expressions.flow,
            expressions.draft,
        )
        self._recorder = expressions.recorder
        self._definitions = Definitions(expressions)
        self._is_unrolling = False
        self.rebound: set[str] = set()
        """The module's names that a function assigns to."""

    @property
    def _body(self) -> Body:
        return self._definitions.body

    def block(self, body: list[ast.stmt]) -> bool:
        for node in body:
            self._flow.statement_line = node.lineno
            if not self._statement(node):
                return False
        return True

    def _statement(self, node: ast.stmt) -> bool:
        match node:  # the commonest first
            case ast.Assign([ast.Attribute(attr="__bases__") as rebased]) | ast.AugAssign(
                ast.Attribute(attr="__bases__") as rebased
            ):
                self._read(node.value)
                self._expressions.bind(rebased, new_bases(node, self._expressions))
            case ast.Assign():
                value = self._read(node.value)
                for target in node.targets:
                    self._expressions.bind(target, value, last_name(node.value))
            case ast.Expr():
                return isinstance(node.value, ast.Constant) or self._expression(node.value)
            case ast.If():
                return self._if(node)
            case ast.Return():
                value = self._read(node.value) if node.value else Const(None)
                self._recorder.hand_over(value, self._source.span(node))
                self._body.returns.append(Return(self._flow.site.guard, value))
                return False
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._definitions.read_function(node, self.block)
            case ast.ClassDef():
                self._definitions.read_class(node, self.block)
            case ast.ImportFrom():
                self._import_from(node)
            case ast.Import():
                self._import(node)
            case ast.AnnAssign():
                self._annotated_assignment(node)
            case ast.AugAssign():
                self._expressions.read_children(node)
                if isinstance(node.target, ast.Name):
                    self._flow.scope[node.target.id] = UNREAD
                elif isinstance(node.target, ast.Attribute):
                    self._recorder.update(self._expressions.peek(node.target.value), node.target)
            case ast.Assert():
                self._require(self._read(node.test))
                self._expressions.narrow(node.test, True)
            case ast.Raise():
                self._expressions.read_children(node)
                self._body.failures.append(self._flow.site.guard)
                return False
            case ast.For() | ast.AsyncFor():
                self._for(node)
            case ast.While():
                self._maybe(self._read(node.test), lambda: self.block(node.body), node.orelse)
            case ast.With() | ast.AsyncWith():
                return self._with(node)
            case ast.Match():
                self._match(node)
            case ast.Global():
                self.rebound.update(node.names)
            case _ if is_try(node):
                return Attempts(self._expressions, self.block).read_try(cast(ast.Try, node))
            case _:
                self._expressions.read_children(node)
                return not isinstance(node, ast.Break | ast.Continue)
        return True

    def _expression(self, node: ast.expr) -> bool:
        known, value = self._expressions.addresses.known_call(node), self._read(node)
        if known is Known.REQUIRE_VLLM:
            self._require(value)
        elif known is Known.IMPORT_OR_SKIP and isinstance(value, Call) and value.arguments:
            module = text_of(value.arguments[0])
            self._flow.assume(Works(Symbol(module)) if module else UNREAD)
        elif isinstance(value, Call) and self._may_be_a_check(value.function):
            self._require(Not(Raises(value)))
        return known is not Known.EXIT

    def _may_be_a_check(self, function: Term) -> bool:
        """Whether a call whose result is dropped may be there to refuse some releases."""
        if self._draft.inert[function] or len(self._flow.site.guard) > _LONGEST_GUARD:
            return False
        if isinstance(function, Attr):
            return _CHECKING.search(function.name) is not None
        return isinstance(function, Global | Import | Defined)

    def _require(self, condition: Term) -> None:
        known = len(self._flow.site.guard)
        self._body.failures.append((*self._flow.site.guard, Not(condition)))
        self._flow.assume(condition)
        self._mark_as_required(known)

    def _mark_as_required(self, known: int) -> None:
        """What was assumed since the guard had `known` conditions holds, or the unit has raised."""
        site = self._flow.site
        assumed = site.guard[known:]
        is_marked = all(isinstance(each, Required) for each in assumed)
        if not (is_marked or self._body.num_branches or site.catches):
            guard = (*site.guard[:known], Required(assumed, site.unit))
            self._flow.site = Site(site.unit, guard, site.catches)

    def _annotated_assignment(self, node: ast.AnnAssign) -> None:
        value = self._read(node.value) if node.value else UNREAD
        annotation = annotation_text(node.annotation)
        says_more = isinstance(value, Table) or annotation.partition("[")[0] in _FLAG_TYPES
        if isinstance(node.target, ast.Name) and not says_more:
            value = Annotated(self._flow.module, annotation)
        self._expressions.bind(node.target, value)

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            self._use_import(Symbol(alias.name), self._source.span(alias))
            module = alias.name if alias.asname else alias.name.partition(".")[0]
            self._flow.scope[alias.asname or module] = Import(Symbol(module))

    def _import_from(self, node: ast.ImportFrom) -> None:
        module, span = (
            absolute(node.module, node.level, self._package),
            self._source.name_span(node),
        )
        self._use_import(Symbol(module), span or self._source.span(node))
        for alias in node.names:
            if alias.name == "*":
                self._draft.stars.append(module)
                continue
            self._recorder.mention(f"{module}.{alias.name}")
            if alias.asname:
                self._recorder.mention(alias.name)
                self._draft.aliases.append((alias.asname, alias.name))
            address = Symbol(module, alias.name)
            self._use_import(address, self._source.span(alias))
            self._flow.scope[alias.asname or alias.name] = Import(address)

    def _use_import(self, address: Symbol, span: Span) -> None:
        module = address.module
        while module and not address.name:
            self._recorder.mention(module)
            module = module.rpartition(".")[0]
        if is_vllm(address.module) or address.module in (LIBRARY, f"{LIBRARY}.moves"):
            self._draft.imports.append(ImportUse(address, self._flow.place(span)))
            self._flow.attempt(Works(address))
        elif address.name and "vllm" in address.module[1:]:  # as from `mine._vllm`
            self._draft.imports.append(ImportUse(address, self._flow.place(span)))

    def _if(self, node: ast.If) -> bool:
        def side(block: list[ast.stmt], other: list[ast.stmt], is_true: bool) -> bool:
            self._expressions.narrow(node.test, is_true)
            if other and isinstance(other[-1], ast.Raise):  # so this is the one way on
                self._mark_as_required(known)
                return self.block(block)
            return self._in_a_branch(lambda: self.block(block))

        condition, body = self._read(node.test), self._body
        known, num_failures = len(self._flow.site.guard), len(body.failures)
        num_returns = len(body.returns)
        goes_on = self._flow.fork(
            condition,
            lambda: side(node.body, node.orelse, True),
            lambda: side(node.orelse, node.body, False),
        )
        if len(body.failures) > num_failures and len(body.returns) == num_returns:
            self._mark_as_required(known)
        return goes_on

    def _in_a_branch(self, scan: Branch) -> bool:
        self._body.num_branches += 1
        goes_on = scan()
        self._body.num_branches -= 1
        return goes_on

    def _maybe(self, condition: Term, body: Branch, orelse: list[ast.stmt]) -> None:
        """A loop or a `case`: control goes on after it, however its blocks end."""

        def going_on(scan: Branch) -> bool:
            self._in_a_branch(scan)
            return True

        site = self._flow.site
        self._flow.fork(
            condition, lambda: going_on(body), lambda: going_on(lambda: self.block(orelse))
        )
        self._flow.site = site

    def _for(self, node: ast.For | ast.AsyncFor) -> None:
        def any_round() -> bool:
            self._expressions.bind(node.target, Item(iterable), last_name(node.iter))
            return self.block(node.body)

        iterable = self._read(node.iter)
        items = [] if self._is_unrolling else self._literal_items(iterable)
        if not items:
            self._maybe(UNREAD, any_round, node.orelse)
            return
        self._is_unrolling = True
        for item in items:
            self._maybe(UNREAD, functools.partial(self._round, node, item), [])
        self._is_unrolling = False
        self._maybe(UNREAD, lambda: True, node.orelse)

    def _round(self, node: ast.For | ast.AsyncFor, item: Term) -> bool:
        targets = node.target.elts if isinstance(node.target, ast.Tuple | ast.List) else []
        if targets and isinstance(item, Display) and len(item.items) == len(targets):
            for target, part in zip(targets, item.items, strict=True):
                self._expressions.bind(target, part)
        else:
            self._expressions.bind(node.target, item)
        return self.block(node.body)

    def _literal_items(self, iterable: Term) -> list[Term]:
        """The items of a table of names, so that each is checked as if it were spelt out."""
        method = ""
        match iterable:
            case Call(Attr(owner, name)):
                iterable, method = owner, name
        if isinstance(iterable, Global):
            iterable = self._flow.in_module(iterable.name) or UNREAD
        match iterable, method:
            case Table(keys), "" | "keys":
                return list(keys)
            case Table() as table, "items":
                return [Display("tuple", pair) for pair in table.pairs()]
            case Display(_, items), "" if all(map(_starts_with_a_name, items)):
                return list(items)
        return []

    def _match(self, node: ast.Match) -> None:
        def scan(case: ast.match_case) -> bool:
            patterns = list(ast.walk(case.pattern))
            for each in patterns:
                if isinstance(each, ast.MatchAs | ast.MatchStar) and each.name:
                    self._flow.scope[each.name] = UNREAD
            if isinstance(case.pattern, ast.MatchClass) and isinstance(node.subject, ast.Name):
                self._flow.scope[node.subject.id] = Narrowed(subject, UNREAD)
            for each in patterns:
                if isinstance(each, ast.MatchValue):
                    self._read(each.value)
            if case.guard:
                self._flow.assume(self._read(case.guard))
            return self.block(case.body)

        subject = self._read(node.subject)
        for case in node.cases:
            self._maybe(Other((subject,)), functools.partial(scan, case), [])

    def _with(self, node: ast.With | ast.AsyncWith) -> bool:
        caught: list[ast.expr] = []
        for item in node.items:
            manager = item.context_expr
            known = self._expressions.addresses.known_call(manager)
            if known is Known.SUPPRESS and isinstance(manager, ast.Call):
                caught += manager.args
            value = self._read(manager)
            if item.optional_vars:
                enter = "__enter__" if isinstance(node, ast.With) else "__aenter__"
                entered = Call(attribute(value, enter), (), NO_KEYWORDS)
                self._expressions.bind(item.optional_vars, entered)
        if caught:
            return Attempts(self._expressions, self.block).read_suppressed(node.body, caught)
        return self.block(node.body)


def _starts_with_a_name(item: Term) -> bool:
    if isinstance(item, Display) and item.items:
        item = item.items[0]
    return bool(text_of(item))
