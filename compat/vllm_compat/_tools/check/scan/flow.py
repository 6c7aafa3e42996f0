"""Where a scan stands: what each name holds, and under which conditions the code runs."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..model.spans import Span
from ..model.terms import UNREAD, And, Const, Global, Narrowed, Not, Or, Term, choice
from ..model.uses import Place, Site
from .scope import Key, Scope

Branch = Callable[[], bool]
"""Scans some code, and says whether control can reach its end."""
Block = Callable[[list[ast.stmt]], bool]
"""The same, for the statements that it is given."""


class End(NamedTuple):
    """How a branch came out."""

    goes_on: bool
    bound: dict[Key, Term]
    assumed: tuple[Term, ...]


class Flow:
    def __init__(self, module: str) -> None:
        self.module = module
        self.scope = Scope()
        self.site = Site(Symbol(module), (), frozenset())
        self.statement_line = 1
        self.owner: Symbol | None = None
        """The class whose method is being read."""
        self.module_scope: Scope | None = None
        """Within a function or class, the module's names as they were before it."""
        self.attempts: list[Term] | None = None
        """Within a `try` that has a fallback for a failed import, what has had to work so far."""
        self._outer: list[tuple[Scope, Site, int]] = []

    def place(self, span: Span) -> Place:
        return Place(span, self.site, self.statement_line)

    def name(self, name: str) -> Term:
        return self.scope.get(name) or Global(self.module, name)

    def in_module(self, name: str) -> Term | None:
        """What the module has bound to a name so far, as seen from a function or class."""
        return self.module_scope.get(name) if self.module_scope else None

    def assume(self, condition: Term, is_true: bool = True) -> None:
        """From here on, the condition has this value."""
        if condition is not UNREAD:
            self.site = self.site.under(condition if is_true else Not(condition))

    def attempt(self, condition: Term) -> None:
        """Within a `try` that has a fallback, the code goes on only if this holds."""
        if self.attempts is not None:
            self.attempts.append(condition)
            self.assume(condition)

    def apart(self) -> "Flow":
        """For `with`: what is bound or assumed inside holds only there."""
        return self

    def __enter__(self) -> None:
        self._outer.append((self.scope, self.site, self.statement_line))
        self.scope = Scope(self.scope)

    def __exit__(self, *_: object) -> None:
        self.scope, self.site, self.statement_line = self._outer.pop()

    def fork(self, condition: Term, first: Branch, second: Branch) -> bool:
        ends = self.branch(condition, True, first), self.branch(condition, False, second)
        return self.join(condition, *ends)

    def branch(self, condition: Term, is_true: bool, scan: Branch) -> End:
        known = len(self.site.guard)
        with self.apart():
            self.assume(condition, is_true)
            return End(scan(), self.scope.own, self.site.guard[known:])

    def join(self, condition: Term, first: End, second: End) -> bool:
        if not (first.goes_on and second.goes_on):
            survivor = first if first.goes_on else second
            self.scope.own.update(survivor.bound)
            self.site = self.site.under(*survivor.assumed)
            return survivor.goes_on
        for key, bound in (first.bound | second.bound).items():
            before = self.scope.get(key) or _unset(key, bound)
            one, other = first.bound.get(key, before), second.bound.get(key, before)
            self.scope[key] = choice(condition, one, other)
        if len(first.assumed) > 1 or len(second.assumed) > 1:
            self.assume(Or((And(first.assumed), And(second.assumed))))
        return True


def _unset(key: Key, elsewhere: Term) -> Term:
    """What a name holds in the branch that doesn't bind it."""
    if not isinstance(key, str):
        return key
    return elsewhere.before if isinstance(elsewhere, Narrowed) else Const(None)
