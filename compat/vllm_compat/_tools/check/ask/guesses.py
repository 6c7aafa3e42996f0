"""Whether what a term stands for is proven, or else which guess it rests on.

A guess is enough for a finding. An edit that rests on one is unsafe.
"""

from collections.abc import Iterable
from enum import Enum

from ...index.model.symbols import Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.memo import once
from ..model.terms import (
    UNREAD,
    Annotated,
    Attr,
    Call,
    Choice,
    Display,
    Global,
    Import,
    Inherited,
    Item,
    Or,
    Parameter,
    Subscript,
    Term,
)
from ..types.own_names import Sets
from ..types.parameters import declared_by_a_base
from ..types.types import read_with_a_default
from ..types.values import NONE, Method, Owner, Ref, builtin
from .project import Project


class Guess(Enum):
    NAME = "The object's class is a guess from a parameter's name. An annotation would prove it."
    CALLERS = "The object's class is a guess from the calls that are seen, and there may be others."
    ITEM = "The object's class is a guess from the first item of a list."
    ASSIGNED = "The object's class is a guess, since other code of yours sets that attribute too."
    KEPT = "What is called is a guess, since it is kept in an attribute."
    ORIGINAL = "What is called is a guess, since code of yours replaces that function."
    ROW = "The class is a guess from a dictionary as it is written, which other code may change."
    SEVERAL = "The object's class is a guess from several that it is seen to have."
    SET = "Code of yours may set this name, and it then isn't vLLM's."
    WRONG = "A call passes an object of another class."
    """No edit is made on this one, not even an unsafe one."""


@once
def guesses_in(project: Project) -> "Guesses":
    return Guesses(project)


class Guesses:
    def __init__(self, project: Project) -> None:
        self.reader, self._facts = project.reader, project.api.facts
        self._backend, self._types = project.backend, project.types
        self.own_names, self._callees = project.own_names, project.callees

    @remembered(in_a_cycle=None)
    def behind(self, term: Term) -> Guess | None:
        """On the release being asked about. None if it is proven, or if nothing is known of it."""
        if len(self._types.options(term)) > 1:
            return Guess.SEVERAL
        if self._callees.is_a_saved_original(term):
            return Guess.ORIGINAL
        if isinstance(term, Attr):
            return self.behind(term.owner) or self._member(term)
        if self._types.value(term) in (None, NONE):
            return None
        match term:
            case Annotated(module):
                return Guess.NAME if is_vllm(module) else None  # the backend wrote no such one
            case Parameter():
                return self._parameter(term)
            case Inherited(_, "__init__"):
                return Guess.NAME  # a constructor needn't take what its base's takes
            case Global(module, name) if module in self._backend.modules:
                bound = self._backend.modules[module].names.get(name)
                if bound is UNREAD:
                    return Guess.KEPT
                return self.behind(bound) if bound else None
            case Import(address):
                return self._in_a_module(address)
            case Subscript(inner) | Call(Attr(inner, "get")) if self._is_a_table(inner):
                return Guess.ROW
            case Call():
                return self.behind(term.function) or self._result(term)
            case Choice(_, one, other):
                return self._first([one, other])
            case Subscript(inner) | Item(inner):
                return self.behind(inner)
            case Display("list", _):
                return Guess.ITEM
            case Display(_, items) | Or(items):
                return self._first(items)
        return None

    def _is_a_table(self, term: Term) -> bool:
        return self._types.value(term) is builtin("dict")

    def _first(self, terms: Iterable[Term]) -> Guess | None:
        return next(filter(None, map(self.behind, terms)), None)

    def _parameter(self, parameter: Parameter) -> Guess | None:
        types, value = self._types, self._types.value(parameter)
        if types.value(parameter.value) is None:
            return Guess.CALLERS
        guess = self.behind(parameter.value)
        if guess is None or types.value(declared_by_a_base(parameter)) is value:
            return None
        passed = types.callers.passed(parameter)
        is_wrong = any(types.parameters.is_unlike(each.value, value) for each in passed)
        return Guess.WRONG if is_wrong else guess

    def _in_a_module(self, address: Symbol) -> Guess | None:
        if not address.name:
            return None
        if address.module in self._backend.modules:
            return self.behind(Global(*address))
        is_set = is_vllm(address.module) and self.own_names.sets(address) is not Sets.NO
        return Guess.SET if is_set else None

    def _member(self, attribute: Attr) -> Guess | None:
        owner = self._types.value(attribute.owner)
        if not isinstance(owner, Owner):
            return None
        if not owner.symbol.name:
            return self._in_a_module(owner.symbol.child(attribute.name))
        member, facts = self._types.member_of(owner, attribute.name), self._facts
        if self._types.kept.put_on_its_class(owner, attribute.name):
            return Guess.KEPT
        if member is None or member.module not in self._backend.modules:
            return None
        if facts.kind(member) != "var":
            return None if self._types.is_method(member) else self._undeclared_result(member)
        if isinstance(self._types.value(attribute), Ref | Method):
            return Guess.KEPT
        guess = self.behind(self._backend.term_of(member))
        if guess is None and self._is_given_another(attribute):
            return Guess.ASSIGNED
        return guess

    def _is_given_another(self, attribute: Attr) -> bool:
        """Whether some assignment may put an object of another class into it."""
        types = self._types
        owner, held = types.value(attribute.owner), types.value(attribute)
        for store in self._backend.stores(attribute.name):
            target, value = types.value(store.owner), types.value(store.value)
            if owner is None or value in (held, NONE):
                continue
            if target is None:
                return True
            if owner.symbol in types.classes_of(target):
                return True
        return False

    def _result(self, call: Call) -> Guess | None:
        callee = self._types.value(call.function)
        if not isinstance(callee, Ref | Method):
            return None
        if self._facts.kind(callee.symbol) is None:  # such as `copy`, which gives what it gets
            return self._first([read_with_a_default(call) or UNREAD, *call.arguments])
        return self._undeclared_result(callee.symbol)

    def _undeclared_result(self, function: Symbol) -> Guess | None:
        is_declared = self._facts.kind(function) != "def" or self._types.declares_a_result(function)
        return None if is_declared else self.behind(self._backend.term_of(function))
