"""Whether a condition holds on a release: version checks, probes and gates."""

import builtins
import operator
from collections.abc import Callable, Sequence
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ...._core.errors import CompatError
from ...index.facts import IndexDataError
from ...index.query.reader import remembered
from ...index.releases import Releases
from ...index.symbols import UNKNOWN, Symbol, is_vllm
from ..knowledge.calls import UNRESOLVED, Known, known_at
from ..knowledge.vllm import ENVS
from ..terms import (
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
    Self,
    Subscript,
    Super,
    Table,
    Term,
    Unread,
    Unspelt,
    When,
    Works,
    text_of,
)
from .backend import Backend
from .memo import once
from .probes import Probes
from .types import Types
from .values import Method, Ref, dotted
from .versions import Versions

Arguments = tuple[Term, ...]
"""Those of the backend's own function that is being followed."""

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
_PURE_METHODS = ("startswith", "endswith", "split", "partition", "strip", "lstrip", "contains")
_SHAPE_ATTRIBUTES = (
    "__dataclass_fields__",
    "__annotations__",
    "__members__",
    "_fields",
    "__code__",
)
_PROBES = (Known.HASATTR, Known.GETATTR, Known.HAS_MODULE, Known.HAS_ATTRIBUTE, Known.HAS_PARAMETER)


class Conditions:
    """A result is a Python value, UNREAD, or OPAQUE if it follows the release in an unknown way."""

    def __init__(self, backend: Backend, types: Types, versions: Sequence[Version]) -> None:
        self.reader, self._backend, self._types = types.reader, backend, types
        self._versions, self._probes = Versions(types.reader, versions), Probes(types)

    def truth(self, condition: Term) -> bool | None:
        result = self.result(condition, ())
        return None if isinstance(result, Node) else bool(result)

    @once
    def releases_under(self, condition: Term) -> Releases:
        """The releases on which code under the condition is taken to run."""

        def may_hold() -> bool:
            result = self.result(condition, ())
            return result is not OPAQUE and bool(result)

        return self.reader.where(may_hold)

    @remembered(in_a_cycle=UNREAD)
    def result(self, term: Term, arguments: Arguments) -> object:
        try:
            return self._evaluate(term, arguments)
        except IndexDataError:
            raise
        except (CompatError, TypeError, ValueError, LookupError, AttributeError):
            return OPAQUE  # the backend's code would raise too, or does what isn't modelled

    def _evaluate(self, term: Term, arguments: Arguments) -> object:
        match term:
            case Attr(owner, name):
                return self._attribute(owner, name, arguments)
            case Call(function, given):
                return self._call(function, given, arguments)
            case Const(constant):
                return constant
            case Compare():
                return self._compare(term, arguments)
            case Not(operand):
                result = self.result(operand, arguments)
                return result if isinstance(result, Node) else not result
            case Global(module, name):
                scanned = self._backend.modules.get(module)
                return self.result(scanned.names.get(name, UNREAD), ()) if scanned else UNREAD
            case Import(address):
                return self._import(address)
            case Choice():
                return self._choice(term, arguments)
            case And(parts):
                return self._first_deciding(parts, arguments, deciding=False)
            case Or(parts):
                return self._first_deciding(parts, arguments, deciding=True)
            case Other(parts):
                return self._vague(arguments, *parts)
            case Item(iterable):
                return self._vague(arguments, iterable)
            case Subscript(owner, key):
                container: Any = self.result(owner, arguments)
                place = self.result(key, arguments)
                if isinstance(container, Node) or isinstance(place, Node):
                    return self._vague(arguments, owner, key)
                return container[place]
            case Display():
                return self._display(term, arguments)
            case Parameter(position):
                if position is None or position >= len(arguments):
                    return UNREAD
                return self.result(arguments[position], ())
            case When(gate):
                result = self.result(gate, arguments)
                if isinstance(result, str):
                    return self._versions.matches(result)
                return True if result is None else result
            case Works(address):
                found = self._types.api.names.find(address)
                return UNREAD if found == UNKNOWN else found is not None
            case Opaque():
                return OPAQUE
            case Self() | Super() | Annotated() | Inherited() | Defined() | Narrowed():
                return UNREAD
            case Table() | Unspelt() | Unread():
                return UNREAD

    def _vague(self, arguments: Arguments, *parts: Term) -> Term:
        """The result of an operation that isn't modelled."""
        for part in parts:
            if self._follows_the_release(part, arguments):
                return OPAQUE
        return UNREAD

    @once
    def _follows_the_release(self, term: Term, arguments: Arguments) -> bool:
        everywhere = self.reader.index.everywhere
        answers = self.reader.across(everywhere, lambda: self.result(term, arguments))
        _, first = next(answers)
        return first is OPAQUE or any(other != first for _, other in answers)

    def _import(self, address: Symbol) -> object:
        if address.name == "TYPE_CHECKING":
            return False
        if address.module in self._backend.modules:
            return self.result(Global(*address), ())
        if address == (ENVS, "environment_variables"):
            return OPAQUE
        if is_vllm(address.module) and address.name == "__version__":
            return str(self._versions.current())
        if is_vllm(address.module) and address.name in ("__version_tuple__", "version_tuple"):
            return self._versions.current().release
        return UNREAD

    def _attribute(self, owner: Term, name: str, arguments: Arguments) -> object:
        found = self._types.value(owner)
        if isinstance(found, Ref) and not found.symbol.name:
            return self.result(Import(found.symbol.child(name)), ())
        if name in _SHAPE_ATTRIBUTES and self._probes.is_vllms(owner):
            return OPAQUE
        if found and found.symbol.module in self._backend.modules:
            member = self._types.member_of(found, name)
            if member and not self._types.is_method(member):
                own = self._backend.term_of(member)
                # Anything else that it was given may have been changed since.
                if self._follows_the_release(own, ()):
                    return self.result(own, ())
        result = self.result(owner, arguments)
        if isinstance(result, Version) and name in _VERSION_PARTS:
            return getattr(result, name)
        return self._vague(arguments, owner)

    def _display(self, display: Display, arguments: Arguments) -> object:
        items = display.items
        is_literal = bool(items) and all(isinstance(item, Const) for item in items)
        if display.kind in ("tuple", "slice") or is_literal:
            results = tuple(self.result(item, arguments) for item in items)
            if not any(isinstance(result, Node) for result in results):
                return slice(*results) if display.kind == "slice" else results
        return self._vague(arguments, *items)

    def _compare(self, compare: Compare, arguments: Arguments) -> object:
        one, other = self.result(compare.left, arguments), self.result(compare.right, arguments)
        is_none_test = compare.operator in ("Is", "IsNot") and other is None
        if is_none_test and one is UNREAD and isinstance(self._types.value(compare.left), Ref):
            return compare.operator == "IsNot"
        if isinstance(one, Node) or isinstance(other, Node):
            return self._vague(arguments, compare.left, compare.right)
        return _COMPARISONS[compare.operator](one, other)

    def _choice(self, choice: Choice, arguments: Arguments) -> object:
        holds = self.result(choice.condition, arguments)
        if not isinstance(holds, Node):
            return self.result(choice.if_true if holds else choice.if_false, arguments)
        one, other = self.result(choice.if_true, arguments), self.result(choice.if_false, arguments)
        if OPAQUE in (holds, one, other):
            return OPAQUE
        if one == other:
            return one
        # As in `os.getenv("VLLM_VERSION") or vllm.__version__`: the override agrees with it.
        for each in (one, other):
            if isinstance(each, str) and self._versions.is_spelt(each):
                return each
        return UNREAD

    def _first_deciding(self, parts: Arguments, arguments: Arguments, *, deciding: bool) -> object:
        undecided = []
        result: object = not deciding
        for part in parts:
            is_range = (text_of(part) or " ")[0] in "<>=!~"  # beside a gate
            result = self.result(When(part) if is_range else part, arguments)
            if isinstance(result, Node):
                undecided.append(result)
            elif bool(result) == deciding:
                return result
        if OPAQUE in undecided:
            return OPAQUE
        return UNREAD if undecided else result

    def _call(self, function: Term, given: Arguments, arguments: Arguments) -> object:
        callee = self._types.value(function)
        symbol = callee.symbol if isinstance(callee, Ref | Method) else None
        if symbol is None or not symbol.name:
            symbol = Symbol(UNRESOLVED, _last_name(function))
        known = known_at(dotted(symbol))
        given = tuple([_actual(each, arguments) for each in given])
        results = [self.result(each, arguments) for each in given]
        if known and (result := self._known_call(known, given, results, arguments)) is not _NO_RULE:
            return result

        is_suspect = _sounds_like_a_version_check(symbol.last_name)
        if symbol.module in self._backend.modules:
            result = self.result(self._backend.term_of(symbol), given)
            return OPAQUE if result is UNREAD and is_suspect else result
        if not any(isinstance(each, Node) for each in results):
            if results and (pure := _pure_function(known, symbol)):
                return pure(*results)
            if isinstance(function, Attr) and function.name in _PURE_METHODS:
                owner = self.result(function.owner, arguments)
                if not isinstance(owner, Node):
                    return getattr(owner, function.name)(*results)
        return OPAQUE if is_suspect else self._vague(arguments, function, *given)

    def _known_call(
        self, known: Known, given: Arguments, results: list[object], arguments: Arguments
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
            case Known.GATE_PROBE, [_, *_]:
                return self.result(Call(given[0], given[1:], UNREAD), arguments)
            case Known.ISINSTANCE, [_, _]:
                return self._probes.is_instance(given[0], given[1])
            case Known.INSPECT, [_, *_]:
                return OPAQUE if self._probes.is_vllms(given[0]) else UNREAD
            case Known.LEN, [_] if (length := self._probes.length(given[0])) is not None:
                return length
            case _, [_, *_] if known in _PROBES:
                result = self._probes.has(known, given[0], results)
                return _NO_RULE if result is UNREAD else result
        return _NO_RULE


_NO_RULE = object()
"""The call is then evaluated as any other."""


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


def _actual(term: Term, arguments: Arguments) -> Term:
    if isinstance(term, Parameter) and term.position is not None and term.position < len(arguments):
        return arguments[term.position]
    return term


def _last_name(function: Term) -> str:
    match function:
        case Import(address):
            return address.last_name
        case Attr(_, name) | Global(_, name):
            return name
    return ""


def _sounds_like_a_version_check(name: str) -> bool:
    lowered = name.lower()
    return "vllm" in lowered and any(
        word in lowered for word in ("version", "least", "newer", "older")
    )
