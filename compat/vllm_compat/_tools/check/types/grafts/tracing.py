"""From terms in a helper of the backend's to what they are in each use of that helper."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ....index.model.symbols import Symbol
from ...model.terms import (
    UNREAD,
    Attr,
    Call,
    Const,
    Defined,
    Display,
    Item,
    Node,
    Parameter,
    Self,
    Table,
    Term,
    text_of,
)
from ...model.uses import CallUse, Site
from ..values import label
from .names import Names, parts_of, replaced

_MOST_HELPERS = 4  # that call each other
_MOST_USES = 500  # of one helper


class Traced(NamedTuple):
    terms: tuple[Term, ...]
    site: Site | None
    """Where the terms are written. None if no one statement has them."""
    is_decorator: bool = False
    """Whether that is a decorator, which gets a function before it can change it."""


class _Arguments(NamedTuple):
    positional: Sequence[Term]
    keywords: Mapping[str, Term]

    @classmethod
    def of(cls, call: CallUse) -> "_Arguments":
        keywords = {name: each.value for name, each in call.keywords.items()}
        return cls([each.value for each in call.positional], keywords)

    def given_to(self, parameter: Parameter) -> Term:
        if parameter.position is not None and parameter.position < len(self.positional):
            return self.positional[parameter.position]
        return self.keywords.get(parameter.name, parameter.default)


class _Use(NamedTuple):
    """A call of a helper, whether the backend's code makes it or Python."""

    arguments: Mapping[Symbol, _Arguments]
    """By function, since a decorator's maker is called along with it."""
    others: Mapping[Node, Term]
    """What else stands for something there, such as `cls`."""
    site: Site | None
    is_decorator: bool = False

    def stand_in(self, term: Node) -> Term | None:
        if isinstance(term, Parameter) and term.function in self.arguments:
            return self.arguments[term.function].given_to(term)
        return self.others.get(term)


class Tracer:
    def __init__(self, names: Names) -> None:
        self._names, self._code = names, names.code

    def traced(self, written: Traced) -> Iterator[Traced]:
        """For each use. What none is seen for stays as it is."""
        return islice(self._traced(written, _MOST_HELPERS), _MOST_USES)

    def _traced(self, written: Traced, steps: int) -> Iterator[Traced]:
        uses = self._uses(written) if steps else []
        for use in uses:
            terms = tuple(replaced(each, use.stand_in) for each in written.terms)
            yield from self._traced(Traced(terms, use.site, use.is_decorator), steps - 1)
        if not uses:
            yield written

    def _uses(self, written: Traced) -> list[_Use]:
        parts = parts_of(*written.terms)
        for part in parts:
            rows = self._names.resolved(part.iterable) if isinstance(part, Item) else None
            if isinstance(rows, Display) and rows.kind != "dict" and rows.items:
                return [_Use({}, {part: row}, written.site) for row in rows.items]
        functions = dict.fromkeys(each.function for each in parts if isinstance(each, Parameter))
        for function in functions:
            if uses := list(self._uses_of(function)):
                return uses
        return self._for_each_class(written.site.unit, parts) if written.site else []

    def _for_each_class(self, method: Symbol, parts: list[Node]) -> list[_Use]:
        """A method's `cls` is any class that has the method."""
        owner = _class_of(method)
        if Self(owner) not in parts and Defined(owner) not in parts:
            return []
        if method.last_name in ("__init_subclass__", "__init__", "__new__"):
            return list(self._uses_of(method))
        entry = self._names.function(method)
        if entry is None or "classmethod" not in entry.decorators:
            return []
        return [_Use({}, {Defined(owner): Defined(e)}, None) for e in self._names.heirs(owner)]

    def _uses_of(self, function: Symbol) -> Iterator[_Use]:
        owner = _class_of(function)
        match function.last_name:
            case "__init_subclass__":
                for cls in self._names.heirs(owner)[1:]:
                    given = _Arguments((), _by_name(self._names.header(cls).keywords))
                    yield _Use({function: given}, _as_cls(owner, Defined(cls)), None)
            case "__init__" | "__new__":
                yield from self._as_a_metaclass(function)
            case "__call__":
                yield from self._as_a_decorator(function, owner, owner.child("__init__"))
            case _:
                yield from self._called(function)
                for maker in self._makers(function):
                    yield from self._as_a_decorator(function, maker, maker)

    def _calls(self, callee: Symbol) -> Iterator[CallUse]:
        for function, calls in self._code.calls_named(label(callee).rpartition(".")[2]):
            if self._names.resolved(function) is Defined(callee):
                yield from calls

    def _called(self, function: Symbol) -> Iterator[_Use]:
        for call in self._calls(function):
            is_method = "." in function.name and isinstance(call.function, Attr)
            receiver = call.function.owner if isinstance(call.function, Attr) else UNREAD
            others: dict[Node, Term] = {Defined(_class_of(function)): receiver} if is_method else {}
            yield _Use({function: _Arguments.of(call)}, others, call.place.site)
        for module in self._code.mentioning(label(function).rpartition(".")[2]):
            for name, header in self._code.modules[module].headers.items():
                if function in map(self._names.own_function, header.decorators):
                    given = _Arguments([Defined(Symbol(module, name))], {})
                    yield _Use({function: given}, {}, None, is_decorator=True)

    def _makers(self, function: Symbol) -> list[Symbol]:
        """The functions that return this one."""
        results = self._code.modules[function.module].results if "@" in function.name else {}
        return [
            Symbol(function.module, name)
            for name, result in results.items()
            if Defined(function) in parts_of(result)
        ]

    def _as_a_decorator(self, function: Symbol, maker: Symbol, run: Symbol) -> Iterator[_Use]:
        """`@maker(...)`, which runs `run` and gives `function`. A maker may be a class."""
        for call in self._calls(maker):
            given = {run: _Arguments.of(call)}
            kept: dict[Node, Term] = {
                Attr(Self(maker), key.rpartition(".")[2]): given[run].given_to(values[0])
                for key, values in self._code.modules[maker.module].assigned.items()
                if isinstance(values[0], Parameter) and values[0].function == run
            }
            for decorated in self._decorated_by(call):
                arguments = {**given, function: _Arguments([decorated], {})}
                yield _Use(arguments, kept, call.place.site, is_decorator=bool(call.decorated))

    def _decorated_by(self, call: CallUse) -> list[Term]:
        """With what it is applied to by hand, as in `maker(target)(cls)`."""
        if call.decorated:
            return [Defined(call.decorated)]
        given = tuple(each.value for each in call.positional)
        return [
            each.positional[0].value
            for function, calls in self._code.modules[call.place.site.unit.module].calls
            if isinstance(function, Call)
            and (function.function, function.arguments) == (call.function, given)
            for each in calls
            if each.positional
        ]

    def _as_a_metaclass(self, method: Symbol) -> Iterator[_Use]:
        names, metaclass = self._names, _class_of(method)
        firsts = [
            Symbol(module.name, name)
            for module in names.users(metaclass)
            for name, header in module.headers.items()
            if names.own_class(_by_name(header.keywords).get("metaclass", UNREAD)) == metaclass
        ]
        for cls in dict.fromkeys(each for first in firsts for each in names.heirs(first)):
            namespace = Attr(Defined(cls), "__dict__")
            positional: list[Term] = [
                Const(cls.name),
                Display("tuple", names.bases(cls)),
                namespace,
            ]
            given = _Arguments(positional, _by_name(names.header(cls).keywords))
            made = {Self(metaclass): Defined(cls), self._code.term_of(method): Defined(cls)}
            yield _Use({method: given}, {k: v for k, v in made.items() if k is not UNREAD}, None)


def _class_of(method: Symbol) -> Symbol:
    return Symbol(method.module, method.name.rpartition(".")[0])


def _as_cls(owner: Symbol, cls: Term) -> dict[Node, Term]:
    """A scan takes `cls` for `self` in a class method that needs no decorator."""
    return {Self(owner): cls, Defined(owner): cls}


def _by_name(keywords: Table) -> dict[str, Term]:
    return {text_of(key) or "": value for key, value in keywords.pairs()}
