"""Whether a condition holds on a release: version checks, probes and gates."""

import builtins
import functools
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, cast

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ...._core.errors import CompatError
from ...index.model.facts import IndexDataError
from ...index.model.releases import NO_RELEASES, Releases
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.doubts import Doubt, Reached
from ..model.guards import Decorator, Required
from ..model.knowledge.calls import UNRESOLVED, Known, known_at
from ..model.knowledge.vllm import ENVS, ONLY_V1
from ..model.memo import once
from ..model.terms import (
    OPAQUE,
    UNREAD,
    And,
    Annotated,
    Attr,
    Call,
    Choice,
    Compare,
    Const,
    Defined,
    Display,
    Global,
    Import,
    Inherited,
    Item,
    Narrowed,
    Node,
    Not,
    Opaque,
    Or,
    Other,
    Parameter,
    Raises,
    Self,
    Subscript,
    Succeeds,
    Super,
    Table,
    Term,
    Unread,
    Unspelt,
    When,
    Works,
    is_typing_test,
    last_name_of,
    text_of,
)
from ..types.backend import Backend
from ..types.types import Types
from ..types.values import Method, Ref, dotted
from ..types.versions import Versions
from .frames import Frame, actual, enter
from .probes import Probes
from .stated import labelled_arguments, stated_range

_COMPARISONS: dict[str, Callable[[Any, Any], object]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, container: item in container,
    "NotIn": lambda item, container: item not in container,
    "Is": operator.is_,
    "IsNot": operator.is_not,
}
_VERSION_PARTS = ("release", "major", "minor", "micro", "base_version", "public")
_PURE_METHODS = {
    *("startswith", "endswith", "split", "partition", "strip", "lstrip", "lower"),
    *("contains", "issubset", "issuperset", "isdisjoint"),
}
_VERSION_VARIABLE = Const("VLLM_VERSION")
_SHAPE_ATTRIBUTES = (
    "__dataclass_fields__",
    "__annotations__",
    "__members__",
    "_fields",
    "__code__",
)
_KNOWN_BY_NAME = (Known.VERSION_IS, Known.VERSION_MATCHES, Known.PACKAGE_VERSION)
_PROBES = (Known.HASATTR, Known.GETATTR, Known.HAS_MODULE, Known.HAS_ATTRIBUTE, Known.HAS_PARAMETER)


class Conditions:
    """A result is a Python value, UNREAD, or OPAQUE if it follows the release in an unknown way."""

    def __init__(self, backend: Backend, types: Types, versions: Versions) -> None:
        self.reader, self._backend, self._types = types.reader, backend, types
        self._versions, self._probes = versions, Probes(types)
        self._everywhere = types.api.index.everywhere

    def truth(self, condition: Term) -> bool | None:
        result = self.result(condition, None)
        return None if isinstance(result, Node) else bool(result)

    @once
    def under(self, condition: Term) -> Reached:
        """The releases on which code under the condition runs."""
        if is_typing_test(condition):
            return Reached(self._everywhere, NO_RELEASES, Doubt.TYPING)
        possible = certain = NO_RELEASES
        ask = functools.partial(self.result, condition, None)
        for releases, result in self.reader.across(self._everywhere, ask):
            if result:
                possible |= releases
                if result is not OPAQUE:
                    certain |= releases
        certain = certain.without(self._unlikely_on(condition))
        return Reached(
            possible, certain, Doubt.REFUSED if _is_a_check(condition) else Doubt.CONDITION
        )

    def _unlikely_on(self, condition: Term) -> Releases:
        """Where a probe that can't be decided looks like one for another release."""
        is_negated = False
        while isinstance(condition, Not):
            condition, is_negated = condition.operand, not is_negated
        match condition:
            case Call(Global(_, "hasattr"), (owner, Const(str(name)))):
                if any(self._types.possible(owner)):
                    return NO_RELEASES
                having = self.reader.where(lambda: self._types.api.usage.is_used(name))
            case Call(Global(_, "getattr"), (_, _, Const(None))) if is_negated:
                having = self.reader.where(lambda: self.truth(condition) is None)
            case _:
                return NO_RELEASES
        if having in (NO_RELEASES, self._everywhere):
            return NO_RELEASES
        return having if is_negated else self._everywhere.without(having)

    @remembered(in_a_cycle=UNREAD)
    def result(self, term: Term, frame: Frame | None) -> object:
        try:
            return self._evaluate(term, frame)
        except IndexDataError:
            raise
        except (CompatError, TypeError, ValueError, LookupError, AttributeError):
            return OPAQUE  # the backend's code would raise too, or does what isn't modelled

    def _evaluate(self, term: Term, frame: Frame | None) -> object:
        match term:
            case Attr(owner, name):
                return self._attribute(owner, name, frame)
            case Call():
                return self._call(term, frame)
            case Const(constant):
                return constant
            case Compare():
                return self._compare(term, frame)
            case Not(operand):
                result = self.result(operand, frame)
                return result if isinstance(result, Node) else not result
            case Global(module, name):
                return self._global(module, name)
            case Import(address):
                return self._import(address)
            case Choice():
                return self._choice(term, frame)
            case And(parts):
                return self._first_deciding(parts, frame, deciding=False)
            case Or(parts):
                return self._first_deciding(parts, frame, deciding=True)
            case Other(parts):
                return self._vague(frame, *parts)
            case Item(iterable):
                return self._vague(frame, iterable)
            case Subscript(owner, key):
                if key is _VERSION_VARIABLE and last_name_of(owner) == "environ":
                    return str(self._versions.current())
                container: Any = self.result(owner, frame)
                place = self.result(key, frame)
                if isinstance(container, Node) or isinstance(place, Node):
                    return self._vague(frame, owner, key)
                return container[place]
            case Display():
                return self._display(term, frame)
            case Parameter():
                if frame and frame.function == term.function:
                    return self.result(frame.argument(term), frame.caller)
                if (term.function.last_name, term.name) == ("get_attn_backend_cls", "use_v1"):
                    return self._uses_v1()
                return self._passed(term) if self._callers_follow_the_release(term) else UNREAD
            case Raises(Call() as call):
                return self._raises(call, frame)
            case When(gate):
                return self._gate(gate, frame)
            case Works(address):
                found = self._types.api.names.find(address)
                return UNREAD if found == UNKNOWN else found is not None
            case Opaque() | Succeeds():
                return OPAQUE
            case Self() | Super() | Annotated() | Inherited() | Defined() | Narrowed():
                return UNREAD
            case Table() | Unspelt() | Unread() | Raises():
                return UNREAD

    def _gate(self, gate: Term, frame: Frame | None) -> object:
        if isinstance(gate, Decorator):
            callee = self._types.value(gate.function)
            if callee and callee.symbol.module not in self._backend.modules:
                return UNREAD
            is_admitted = all(self._admits(*each, frame) for each in labelled_arguments(gate))
            return UNREAD if is_admitted else OPAQUE  # what it does with them isn't known
        result = self.result(gate, frame)
        if isinstance(result, str):
            return self._versions.matches(result)
        return True if result is None else result

    def _admits(self, words: list[str], argument: Term, frame: Frame | None) -> bool:
        """Whether a decorator's argument is no range or check that leaves out this release."""
        result = self.result(argument, frame)
        if isinstance(result, str):
            newest = self.reader.at(self._everywhere.last, self._versions.current)
            stated = stated_range(words, result, newest.major)
            return stated is None or self._versions.matches(stated)
        if isinstance(result, Node):
            return result is not OPAQUE
        return bool(result) or not self._follows_the_release(argument, frame)

    def _vague(self, frame: Frame | None, *parts: Term) -> Term:
        """The result of an operation that isn't modelled."""
        for part in parts:
            if self._follows_the_release(part, frame):
                return OPAQUE
        return UNREAD

    @once
    def _follows_the_release(self, term: Term, frame: Frame | None) -> bool:
        return _varies(self.reader.across(self._everywhere, lambda: self.result(term, frame)))

    def _passed(self, parameter: Parameter) -> object:
        """What the calls that run on this release agree on."""
        results = [
            self.result(value, None)
            for value, site in self._types.callers.passed(parameter)
            if all(self.truth(each) is not False for each in site.guard)
        ]
        if OPAQUE in results:
            return OPAQUE
        return results[0] if results and all(each == results[0] for each in results) else UNREAD

    @remembered(in_a_cycle=False)
    def _callers_follow_the_release(self, parameter: Parameter) -> bool:
        """Otherwise they say nothing, since code outside the backend may pass anything."""
        return _varies(self.reader.across(self._everywhere, lambda: self._passed(parameter)))

    def _raises(self, call: Call, frame: Frame | None) -> object:
        """A scan leaves out the conditions that it can't read, so that it raises is never sure."""
        callee = self._types.value(call.function)
        if not isinstance(callee, Ref | Method):
            return False
        failure, inner = self._backend.failure_of(callee.symbol), enter(callee.symbol, call, frame)
        if self._may_refuse(failure, inner) and self._follows_the_release(failure, inner):
            return OPAQUE
        return False

    def _may_refuse(self, failure: Term, frame: Frame | None) -> bool:
        """A way to raise that also needs some setting of the user's refuses no release."""
        match failure:
            case Or(ways):
                return any(self._may_refuse(each, frame) for each in ways)
            case And(conditions):
                return all(self._may_refuse(each, frame) for each in conditions)
        result = self.result(failure, frame)
        return result is not UNREAD and bool(result)

    def _global(self, module: str, name: str) -> object:
        scanned = self._backend.modules.get(module)
        value = scanned.names.get(name, UNREAD) if scanned else UNREAD
        if value is UNREAD and scanned and name in scanned.assigned:  # by a function
            return self._vague(None, *scanned.assigned[name])
        owners = (self._types.value(each.owner) for each in self._backend.stores(name))
        if Ref(Symbol(module)) in owners and self._follows_the_release(value, None):
            return OPAQUE  # other code sets it too
        return self.result(value, None)

    def _is_overridden(self, owner: Term, member: Symbol) -> bool:
        """Whether `self` may be of a subclass that has a member of its own."""
        return isinstance(owner, Self) and any(
            cls != owner.cls and owner.cls in self._types.api.names.mro(cls)
            for cls in self._backend.definers(member.last_name)
        )

    def _import(self, address: Symbol) -> object:
        if address.name == "TYPE_CHECKING":
            return False
        if address.module in self._backend.modules:
            return self.result(Global(*address), None)
        if address == (ENVS, "environment_variables"):
            return OPAQUE
        if address == (ENVS, "VLLM_USE_V1"):
            return self._uses_v1()
        if is_vllm(address.module) and address.name == "__version__":
            return str(self._versions.current())
        if is_vllm(address.module) and address.name in ("__version_tuple__", "version_tuple"):
            return self._versions.current().release
        return UNREAD

    def _uses_v1(self) -> object:
        return self._versions.matches(ONLY_V1) or UNREAD

    def _attribute(self, owner: Term, name: str, frame: Frame | None) -> object:
        found = self._types.value(owner)
        if isinstance(found, Ref) and not found.symbol.name:
            return self.result(Import(found.symbol.child(name)), None)
        if (names := self._probes.listed_names(owner, name)) is not None:
            return names
        if name in _SHAPE_ATTRIBUTES and self._probes.is_vllms(owner):
            return OPAQUE
        if found and found.symbol.module in self._backend.modules:
            member = self._types.member_of(found, name)
            if member and not self._types.is_method(member):
                own = self._backend.term_of(member)
                # Anything else that it was given may have been changed since.
                if self._follows_the_release(own, None):
                    return OPAQUE if self._is_overridden(owner, member) else self.result(own, None)
        result = self.result(owner, frame)
        if isinstance(result, Version) and name in _VERSION_PARTS:
            return getattr(result, name)
        return self._vague(frame, owner)

    def _display(self, display: Display, frame: Frame | None) -> object:
        items = display.items
        is_literal = bool(items) and all(isinstance(item, Const) for item in items)
        if display.kind in ("tuple", "slice") or is_literal:
            results = tuple(self.result(item, frame) for item in items)
            if not any(isinstance(result, Node) for result in results):
                if display.kind == "set":
                    return frozenset(results)
                return slice(*results) if display.kind == "slice" else results
        return self._vague(frame, *items)

    def _compare(self, compare: Compare, frame: Frame | None) -> object:
        one, other = self.result(compare.left, frame), self.result(compare.right, frame)
        is_none_test = compare.operator in ("Is", "IsNot") and other is None
        if is_none_test and one is UNREAD and isinstance(self._types.value(compare.left), Ref):
            return compare.operator == "IsNot"
        if is_none_test and one is UNREAD and isinstance(compare.left, Parameter):
            is_given = self._types.callers.is_given_by_vllm(compare.left)
            if is_given is not None:
                return is_given == (compare.operator == "IsNot")
        if isinstance(one, Node) or isinstance(other, Node):
            return self._vague(frame, compare.left, compare.right)
        return _COMPARISONS[compare.operator](one, other)

    def _choice(self, choice: Choice, frame: Frame | None) -> object:
        if is_typing_test(choice.condition) and choice.if_false is Const(None):
            return UNREAD  # it is only declared here, and a module's `__getattr__` gives its value
        holds = self.result(choice.condition, frame)
        if not isinstance(holds, Node):
            return self.result(choice.if_true if holds else choice.if_false, frame)
        one, other = self.result(choice.if_true, frame), self.result(choice.if_false, frame)
        if OPAQUE in (holds, one, other):
            return OPAQUE
        if one == other:
            return one
        for each, rival in ((one, choice.if_false), (other, choice.if_true)):
            if isinstance(each, str) and self._versions.is_spelt(each):
                return each if _agrees_with_the_version(rival) else OPAQUE
        return UNREAD

    def _first_deciding(
        self, parts: tuple[Term, ...], frame: Frame | None, *, deciding: bool
    ) -> object:
        undecided = []
        result: object = not deciding
        for part in parts:
            is_range = (text_of(part) or " ")[0] in "<>=!~"  # beside a gate
            result = self.result(When(part) if is_range else part, frame)
            if isinstance(result, Node):
                undecided.append(result)
            elif bool(result) == deciding:
                is_a_version = deciding and isinstance(result, str | tuple | Version)
                rivals = parts[: parts.index(part)] if undecided and is_a_version else ()
                if rivals and self._follows_the_release(part, frame):
                    return result if all(map(_agrees_with_the_version, rivals)) else OPAQUE
                return result
        if OPAQUE in undecided:
            return OPAQUE
        return UNREAD if undecided else result

    def _call(self, call: Call, frame: Frame | None) -> object:
        function, callee = call.function, self._types.value(call.function)
        symbol = callee.symbol if isinstance(callee, Ref | Method) else None
        if symbol is None or not symbol.name:
            symbol = Symbol(UNRESOLVED, last_name_of(function))
        known = known_at(dotted(symbol))
        results = [self.result(each, frame) for each in call.arguments]
        is_suspect = _sounds_like_a_version_check(symbol.last_name)
        if symbol.module in self._backend.modules and known in _KNOWN_BY_NAME:
            # The backend's own function means what it does, whatever its name suggests.
            result = self.result(self._backend.term_of(symbol), enter(symbol, call, frame))
            return OPAQUE if result is UNREAD and (is_suspect or "vllm" in results) else result
        if known is not None:
            given = tuple([actual(each, frame) for each in call.arguments])
            if (result := self._known_call(known, given, results, frame)) is not _NO_RULE:
                return result

        if symbol.module in self._backend.modules:
            returned, inner = self._backend.term_of(symbol), enter(symbol, call, frame)
            if isinstance(function, Attr) and self._is_overridden(function.owner, symbol):
                return self._vague(inner, returned)
            result = self.result(returned, inner)
            return OPAQUE if result is UNREAD and is_suspect else result
        if not any(isinstance(each, Node) for each in results):
            if results and (pure := _pure_function(known, symbol)):
                return pure(*results)
            if isinstance(function, Attr) and function.name in _PURE_METHODS:
                owner = self.result(function.owner, frame)
                if not isinstance(owner, Node):
                    return getattr(owner, function.name)(*results)
        keywords = call.keywords.values if isinstance(call.keywords, Table) else ()
        return OPAQUE if is_suspect else self._vague(frame, function, *call.arguments, *keywords)

    def _known_call(
        self, known: Known, given: tuple[Term, ...], results: list[object], frame: Frame | None
    ) -> object:
        if known is Known.VLLM_VERSION:
            return self._versions.current()
        match known, results:
            case Known.VERSION_IS, [str(release), *_] if release:
                return self._versions.is_release(release)
            case Known.VERSION_MATCHES | Known.REQUIRE_VLLM, [str(wanted), *_] if wanted:
                return self._versions.matches(wanted)
            case Known.PACKAGE_VERSION, ["vllm", *_]:
                return str(self._versions.current())
            case Known.GET_VARIABLE, [_VERSION_VARIABLE.value, *_]:
                return str(self._versions.current())
            case Known.GET_VARIABLE, ["VLLM_USE_V1", "1"] if self._uses_v1() is True:
                return "1"
            case Known.MAP, [_, list(parts) | tuple(parts)] if last_name_of(given[0]) == "int":
                return tuple(map(int, parts))
            case Known.GATE_PROBE, [_, *_]:
                return self.result(Call(given[0], given[1:], UNREAD), frame)
            case Known.ISINSTANCE, [_, _]:
                return self._probes.is_instance(given[0], given[1])
            case Known.INSPECT | Known.SIGNATURE, [_, *_]:
                return OPAQUE if self._probes.is_vllms(given[0]) else UNREAD
            case Known.LEN, [_] if (length := self._probes.length(given[0])) is not None:
                return length
            case _, [_, *_] if known in _PROBES:
                result = self._probes.has(known, given[0], results)
                return _NO_RULE if result is UNREAD else result
        return _NO_RULE


_NO_RULE = object()
"""The call is then evaluated as any other."""


def _is_a_check(condition: Term) -> bool:
    if isinstance(condition, Required):
        return all(map(_is_a_check, condition.parts))
    return isinstance(condition, Not) and isinstance(condition.operand, Raises)


def _pure_function(known: Known | None, symbol: Symbol) -> Callable[..., object] | None:
    match known:
        case Known.PARSE_VERSION:
            return lambda text: Version(str(text))
        case Known.PARSE_RANGE:
            return SpecifierSet
        case Known.CONVERT:
            convert: Callable[..., object] = getattr(builtins, symbol.name)
            return convert
    return None


def _agrees_with_the_version(rival: Term) -> bool:
    """As `VLLM_VERSION` does, or a word for when vLLM is absent. Others may be a peer's."""
    if isinstance(rival, Const):
        return not re.search("[1-9]", str(rival.value))
    return _names_the_override(rival)


def _names_the_override(term: Term) -> bool:
    if "vllm_version" in (text_of(term) or last_name_of(term)).lower():
        return True
    return any(_names_the_override(cast(Term, each)) for each in term.operands())


def _varies(answers: Iterator[tuple[Releases, object]]) -> bool:
    _, first = next(answers)
    return first is OPAQUE or any(other != first for _, other in answers)


def _sounds_like_a_version_check(name: str) -> bool:
    lowered = name.lower()
    return "vllm" in lowered and any(
        word in lowered for word in ("version", "least", "newer", "older")
    )
