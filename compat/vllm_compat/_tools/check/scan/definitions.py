"""Functions and classes."""

import ast
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from ...index.extract.blocks import assignments, statements
from ...index.extract.classes import class_entries
from ...index.extract.expressions import annotation_text
from ...index.extract.functions import Function, function_entry
from ...index.model.entries import FunctionEntry
from ...index.model.symbols import Symbol, is_vllm
from ..model.guards import Decorator
from ..model.knowledge.calls import Known
from ..model.knowledge.vllm import PARAMETER_TYPES
from ..model.terms import (
    UNREAD,
    And,
    Annotated,
    Attr,
    Call,
    Compare,
    Const,
    Defined,
    Global,
    Import,
    Inherited,
    Narrowed,
    Not,
    Or,
    Parameter,
    Self,
    Table,
    Term,
    When,
    choice,
    text_of,
)
from ..model.uses import CallUse, ClassDefinition, MethodDefinition, Place, Site, TextUse
from .dictionaries import further_keywords
from .expressions import Expressions
from .flow import Block
from .headers import header_of
from .scope import Scope
from .superseded import without_superseded

_MOST_RETURNS = 4  # of a function whose result is followed
_MOST_FAILURES = 4  # a check of the release comes early in a function
_HOLDS_A_VERSION = re.compile(r"\d\.\d")
_PLAIN = re.compile(r"\b(bool|str|int|tuple|type|object|Any|Callable|ModuleType|Version|Gate)\b")
"""Annotations that say less than a caller's argument may."""


class Return(NamedTuple):
    guard: tuple[Term, ...]
    value: Term


@dataclass
class Body:
    """The module, class or function whose own statements are being read."""

    cls: Symbol | None = None
    is_in_function: bool = False
    closure: Scope | None = None
    """What a method defined here can see, other than the module's names."""
    returns: list[Return] = field(default_factory=list)
    sole_methods: Collection[ast.stmt] = ()
    """The methods for which the class's entries already hold an entry."""
    failures: list[tuple[Term, ...]] = field(default_factory=list)
    """For each way in which it raises, the conditions."""
    num_branches: int = 0
    """How many are around the statement that is being read."""


class Definitions:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions
        self._flow, self._draft = expressions.flow, expressions.draft
        self.body = Body()
        self._may_patch = expressions.source.holds("setattr(")
        """Then it matters which argument a parameter gets, whatever its annotation."""
        self._lines_by_name: dict[str, dict[int, int]] = {}

    def read_class(self, node: ast.ClassDef, block: Block) -> None:
        flow, outer, symbol = self._flow, self.body, self._symbol(node)
        gates = self._decorators(node, symbol)
        bases = tuple(
            self._expressions.read(base.value if isinstance(base, ast.Subscript) else base)
            for base in node.bases
        )
        for key, entry in class_entries(node).items():
            self._draft.table[symbol.name + key.removeprefix(node.name)] = entry
        self._draft.classes[symbol.name] = ClassDefinition(symbol, self._place(node), bases)
        if variables := self._variables(node):
            self._draft.class_variables[symbol.name] = variables
        if not outer.is_in_function:
            self._draft.units[symbol.name] = flow.site

        before, closure = flow.scope, outer.closure
        if outer.is_in_function and outer.cls is None:
            closure = before
        self._enter(Body(symbol, outer.is_in_function, closure, [], _sole_methods(node)))
        with flow.apart():
            for gate in gates:
                flow.assume(When(gate))
            block(without_superseded(node.body))
            for name, value in flow.scope.own_names().items():
                self._draft.assigned[f"{symbol.name}.{name}"].append(value)
        self._enter(outer)
        flow.scope[node.name] = Defined(symbol)

    def read_function(self, node: Function, block: Block) -> None:
        flow, outer = self._flow, self.body
        symbol = outer.cls.child(node.name) if outer.cls else self._symbol(node)
        entry = self._draft.table.get(symbol.name) if node in outer.sole_methods else None
        if not isinstance(entry, FunctionEntry) or entry.varies:
            entry = function_entry(node)
        gates = self._decorators(node, symbol)
        defaults = self._defaults(node.args)
        if outer.cls:
            top = [self._decorator_meaning(each) for each in node.decorator_list[:1]]
            method = MethodDefinition(symbol, self._place(node), entry, Known.ADAPT_OVERRIDE in top)
            self._draft.methods[outer.cls.name].append(method)
        else:
            self._draft.table[symbol.name] = entry
            self._draft.functions[symbol.name] = self._place(node)

        owner, attempts = flow.owner, flow.attempts
        flow.owner, flow.attempts = outer.cls or owner, None
        self._enter(Body(is_in_function=True, closure=outer.closure))
        with flow.apart():
            if outer.cls or not outer.is_in_function:
                flow.scope = Scope(outer.closure)
            if not outer.is_in_function:
                self._start_unit(symbol)
            flow.site = flow.site.catching(frozenset()).under(*map(When, gates))
            self._bind_parameters(node, symbol, entry, defaults, outer.cls)
            num_outer_conditions = len(flow.site.guard)
            block(node.body)
        if 0 < len(self.body.returns) <= _MOST_RETURNS:
            self._draft.results[symbol.name] = _result(self.body.returns, num_outer_conditions)
        ways = [And(own) for each in self.body.failures if (own := each[num_outer_conditions:])]
        if ways:
            self._draft.failures[symbol.name] = Or(tuple(ways[:_MOST_FAILURES]))
        self._enter(outer)
        flow.owner, flow.attempts = owner, attempts
        flow.scope[node.name] = Defined(symbol)

    def _enter(self, body: Body) -> None:
        self.body = body
        if body.cls is None and not body.is_in_function:
            self._flow.module_scope = None
        elif self._flow.module_scope is None:
            self._flow.module_scope = self._flow.scope

    def _place(self, node: ast.ClassDef | Function) -> Place:
        source = self._expressions.source
        return self._flow.place(source.name_span(node) or source.span(node))

    def _variables(self, node: ast.ClassDef) -> tuple[TextUse, ...]:
        """Not those in a branch, which may be for some releases only."""
        return tuple(
            TextUse(target.id, self._flow.place(self._expressions.source.span(target)))
            for statement in node.body
            for target, _, value in assignments(statement)
            if isinstance(target, ast.Name) and value is not None
        )

    def _symbol(self, node: ast.ClassDef | Function) -> Symbol:
        if node.name in self._draft.table or self.body.is_in_function or self.body.cls:
            # Numbered by its turn and not by its line, which any edit above it would change.
            lines = self._lines_by_name.setdefault(node.name, {})
            number = lines.setdefault(node.lineno, len(lines) + 1)
            return Symbol(self._flow.module, f"{node.name}@{number}")
        return Symbol(self._flow.module, node.name)

    def _decorator_meaning(self, node: ast.expr) -> Known | None:
        return self._expressions.addresses.known(node.func if isinstance(node, ast.Call) else node)

    def _decorators(self, node: ast.ClassDef | Function, symbol: Symbol) -> list[Term]:
        """Read the decorators, and return the gates that they put on the definition."""
        gates: list[Term] = []
        if header := header_of(node, self._expressions):
            self._draft.headers[symbol.name] = header
        for decorator in node.decorator_list:
            known = self._decorator_meaning(decorator)
            if self._is_switched_off(decorator):
                gates.append(Const(False))
            if isinstance(decorator, ast.Call) and known is not Known.SUPER:
                call = self._expressions.read_kept_call(decorator, known, symbol)
                if "when" in call.keywords:
                    gates.append(call.keywords["when"].value)
                elif known is Known.SKIP_IF and call.positional:
                    gates.append(Not(call.positional[0].value))
                elif known is Known.MARK_VLLM and call.positional:
                    gates.append(call.positional[0].value)
                elif known is None and self._may_be_a_gate(call):
                    gates.append(_as_a_term(call))
                continue
            function = self._expressions.read(decorator)
            if known is Known.REGISTER_OOT:
                place = self._flow.place(self._expressions.source.span(decorator))
                self._draft.add_call(CallUse(function, (), True, place, symbol), known)
        return gates

    def _is_switched_off(self, decorator: ast.expr) -> bool:
        """Whether it marks a test that never runs, or that is always meant to fail."""
        call = decorator if isinstance(decorator, ast.Call) else None
        address = self._expressions.addresses.of(call.func if call else decorator)
        if address == "pytest.mark.xfail":
            return not call or not (call.args or any(e.arg == "condition" for e in call.keywords))
        return address in ("pytest.mark.skip", "unittest.skip", "unittest.expectedFailure")

    def _may_be_a_gate(self, decorator: CallUse) -> bool:
        """Whether it may be the backend's own, and be given a range or a check of the release."""
        function = self._expressions.addresses.of_term(decorator.function)
        if self._draft.inert[decorator.function] or is_vllm(function or ""):
            return False
        return any(_may_name_releases(each.value) for each in decorator.arguments)

    def _start_unit(self, unit: Symbol) -> None:
        first = self._draft.units.setdefault(unit.name, self._flow.site)
        if first.guard != self._flow.site.guard:
            # It is defined again in another branch, so each body keeps its own guard.
            self._draft.units[unit.name] = Site(first.unit, (), first.catches)
        self._flow.site = self._flow.site.within(unit)

    def _defaults(self, arguments: ast.arguments) -> dict[str, Term]:
        positional = [*arguments.posonlyargs, *arguments.args]
        having = positional[len(positional) - len(arguments.defaults) :]
        pairs = zip(
            [*having, *arguments.kwonlyargs],
            [*arguments.defaults, *arguments.kw_defaults],
            strict=True,
        )
        return {each.arg: self._expressions.read(default) for each, default in pairs if default}

    def _bind_parameters(
        self,
        node: Function,
        function: Symbol,
        entry: FunctionEntry,
        defaults: dict[str, Term],
        cls: Symbol | None,
    ) -> None:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        if cls and positional and "staticmethod" not in entry.decorators:
            is_class = "classmethod" in entry.decorators or node.name == "__new__"
            first = positional.pop(0)
            self._flow.scope[first.arg] = Defined(cls) if is_class else self._self(cls, first)
        for number, parameter in enumerate([*positional, *arguments.kwonlyargs]):
            name = parameter.arg
            value: Term = UNREAD
            if parameter.annotation:
                value = Annotated(self._flow.module, annotation_text(parameter.annotation))
            elif name in PARAMETER_TYPES:
                value = Annotated(*PARAMETER_TYPES[name])
            elif cls:
                value = Inherited(cls, node.name, name)
            # One term for all the parameters of a type spares most of the questions about them.
            # A type that only the name suggests is kept apart, so that a caller can refute it.
            is_own = name in defaults or not parameter.annotation or self._may_patch
            if is_own or not isinstance(value, Annotated) or _PLAIN.search(value.text):
                position = number if number < len(positional) else None
                value = Parameter(position, value, function, name, defaults.get(name, UNREAD))
            self._flow.scope[name] = value
        if arguments.vararg:
            self._flow.scope[arguments.vararg.arg] = UNREAD
        if arguments.kwarg:
            self._flow.scope[arguments.kwarg.arg] = further_keywords(node, function)

    def _self(self, cls: Symbol, parameter: ast.arg) -> Term:
        """A mixin's method may declare the class that it is meant for."""
        if parameter.annotation:
            declared = Annotated(self._flow.module, annotation_text(parameter.annotation))
            if declared.text != cls.name and not self._draft.inert[declared]:
                return Narrowed(Self(cls), declared)
        return Self(cls)


def _may_name_releases(argument: Term) -> bool:
    if isinstance(argument, Const):
        return _HOLDS_A_VERSION.search(text_of(argument) or "") is not None
    return isinstance(argument, Global | Import | Attr | Call | Compare | Not | And | Or)


def _as_a_term(call: CallUse) -> Term:
    named = call.keywords
    keywords = Table(tuple(map(Const, named)), tuple(each.value for each in named.values()))
    return Decorator(call.function, tuple(each.value for each in call.positional), keywords)


def _sole_methods(cls: ast.ClassDef) -> set[ast.stmt]:
    methods = [node for node, _ in statements(cls.body) if isinstance(node, Function)]
    counts = Counter(node.name for node in methods)
    return {node for node in methods if counts[node.name] == 1}


def _result(returns: list[Return], num_outer_conditions: int) -> Term:
    result = returns[-1].value
    for guard, value in reversed(returns[:-1]):
        own = guard[num_outer_conditions:]
        result = choice(And(own) if own else UNREAD, value, result)
    return result
