"""Where a scan stands: what each name holds, and under which conditions the code runs."""

from collections.abc import Callable
from typing import NamedTuple

from ...index.symbols import Symbol
from ..spans import Span
from ..terms import UNREAD, And, Const, Global, Narrowed, Not, Or, Term, choice
from ..uses import Place, Site

Scope = dict[str | Term, Term]
"""Terms by local name. A term as the key stands for an attribute that `isinstance` has narrowed."""

Branch = Callable[[], bool]
"""Scans some code, and says whether control can reach its end."""


class End(NamedTuple):
    """How a branch came out."""

    goes_on: bool
    scope: Scope
    assumed: tuple[Term, ...]


class Flow:
    def __init__(self, module: str) -> None:
        self.module = module
        self.scope: Scope = {}
        self.site = Site(Symbol(module), (), frozenset())
        self.statement_line = 1
        self.owner: Symbol | None = None
        """The class whose method is being read."""
        self.module_scope: Scope | None = None
        """Within a function or class, the module's names as they were before it."""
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

    def apart(self) -> "Flow":
        """For `with`: what is bound or assumed inside holds only there."""
        return self

    def __enter__(self) -> None:
        self._outer.append((self.scope, self.site, self.statement_line))
        self.scope = dict(self.scope)

    def __exit__(self, *_: object) -> None:
        self.scope, self.site, self.statement_line = self._outer.pop()

    def fork(self, condition: Term, first: Branch, second: Branch) -> bool:
        ends = self.branch(condition, True, first), self.branch(condition, False, second)
        return self.join(condition, *ends)

    def branch(self, condition: Term, is_true: bool, scan: Branch) -> End:
        known = len(self.site.guard)
        with self.apart():
            self.assume(condition, is_true)
            return End(scan(), self.scope, self.site.guard[known:])

    def join(self, condition: Term, first: End, second: End) -> bool:
        if not (first.goes_on and second.goes_on):
            survivor = first if first.goes_on else second
            self.scope = survivor.scope
            self.site = self.site.under(*survivor.assumed)
            return survivor.goes_on
        self.scope = scope = second.scope
        for name, value in first.scope.items():
            other = scope.get(name)
            if other is not value:
                scope[name] = choice(condition, value, other or _unset(name, value))
        if len(scope) > len(first.scope):
            for name in scope.keys() - first.scope.keys():
                scope[name] = choice(condition, _unset(name, scope[name]), scope[name])
        if len(first.assumed) > 1 or len(second.assumed) > 1:
            self.assume(Or((And(first.assumed), And(second.assumed))))
        return True


def _unset(key: str | Term, elsewhere: Term) -> Term:
    """What a name holds in the branch that doesn't bind it."""
    if not isinstance(key, str):
        return key
    return elsewhere.before if isinstance(elsewhere, Narrowed) else Const(None)
