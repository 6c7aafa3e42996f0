"""Whether a condition holds on a release: version checks, probes and gates."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ..._core.errors import CompatError
from ..._core.ranges import in_range, parse_range
from ..._core.releases import parse_release
from ..index.index import Index, positions
from ..index.names import UNKNOWN, Symbol, is_vllm
from ..index.reader import remembered
from ..index.signatures import signature
from .model import NONE, PROPERTIES, Model, Value
from .terms import OPAQUE, UNREAD, Term, term, text_of
from .uses import ScannedModule

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **{name: getattr(operator, name.lower()) for name in ("Eq", "Lt", "Gt")},
    "NotEq": operator.ne,
    "LtE": operator.le,
    "GtE": operator.ge,
    "In": lambda item, container: item in container,
    "NotIn": lambda item, container: item not in container,
    "Is": operator.is_,
    "IsNot": operator.is_not,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("Version", "parse", "parse_version"), lambda text: Version(str(text))),
    "SpecifierSet": SpecifierSet,
    **{function.__name__: function for function in (str, int, float, bool, tuple)},
}
_PARTS = ("release", "major", "minor", "micro", "base_version", "public")
_METHODS = ("startswith", "endswith", "split", "partition", "strip", "lstrip", "contains")
_INSPECTORS = ("signature", "getfullargspec", "fields", "dir", "vars", "isclass", "isfunction")
_SHAPE_ATTRIBUTES = (
    "__dataclass_fields__",
    "__annotations__",
    "__members__",
    "_fields",
    "__code__",
)
_VERSIONS = ("__version__", "__version_tuple__", "version_tuple")


class Conditions(Model):
    """A result is a Python value, UNREAD, or OPAQUE if it follows the release in an unknown way."""

    def __init__(
        self, index: Index, modules: Mapping[str, ScannedModule], versions: list[Version]
    ) -> None:
        super().__init__(index, modules)
        self.versions = versions

    def truth(self, condition: Term) -> object:
        result = self.result(condition, ())
        return result if isinstance(result, Term) else bool(result)

    def reach(self, condition: Term) -> int:
        """The releases on which code under the condition is taken to run."""
        return self.where(lambda: self.truth(condition) not in (False, OPAQUE))

    def _version(self) -> Version:
        self.is_among(self.release)
        return self.versions[self.release.bit_length() - 1]

    def _is_in(self, holds: Callable[[Version], bool]) -> bool:
        everywhere = positions(self.index.everywhere)
        return self.is_among(sum(1 << p for p in everywhere if holds(self.versions[p])))

    @remembered(in_a_cycle=UNREAD)
    def result(self, expression: Term, arguments: tuple[Term, ...]) -> Any:
        """`arguments` are those of the backend's own function that is being followed."""
        evaluate = getattr(self, f"_result_{expression.op}", None)
        if evaluate is None:
            return OPAQUE if expression is OPAQUE else UNREAD
        try:
            return evaluate(arguments, *expression.args)
        except (CompatError, TypeError, ValueError, LookupError, AttributeError):
            return OPAQUE  # the backend's code would raise too, or does what isn't modelled

    def _vague(self, arguments: tuple[Term, ...], *parts: Term) -> Term:
        """The result of an operation that isn't modelled."""
        for part in parts:
            results = self.across(self.index.everywhere, lambda: self.result(part, arguments))  # noqa: B023
            distinct = [result for _, result in results]
            if OPAQUE in distinct or any(each != distinct[0] for each in distinct):
                return OPAQUE
        return UNREAD

    _result_other = _vague

    def _result_const(self, _: object, constant: object) -> object:
        return constant

    def _result_argument(self, arguments: tuple[Term, ...], position: int, _: Term) -> object:
        return self.result(arguments[position], ()) if position < len(arguments) else UNREAD

    def _result_global(self, _: object, module: str, name: str) -> object:
        bound = self.modules[module].names.get(name, UNREAD) if module in self.modules else UNREAD
        return self.result(bound, ())

    def _result_import(self, _: object, address: Symbol) -> object:
        if address.name == "TYPE_CHECKING":
            return False
        if address.module in self.modules:
            return self.result(term("global", *address), ())
        if address == ("vllm.envs", "environment_variables"):
            return OPAQUE
        if is_vllm(address.module) and address.name in _VERSIONS:
            return (
                str(self._version()) if address.name == "__version__" else self._version().release
            )
        return UNREAD

    def _result_attr(self, arguments: tuple[Term, ...], owner: Term, name: str) -> object:
        found = self.value(owner)
        if found and found.kind == "ref" and not found.symbol.name:
            return self.result(term("import", found.symbol.child(name)), ())
        if name in _SHAPE_ATTRIBUTES and self._is_vllms(owner):
            return OPAQUE
        member = found and self.member_of(found, name)
        if member and member.module in self.modules:
            is_method = self.kind(member) == "def" and PROPERTIES.isdisjoint(
                self.about(member, "decorators") or ()
            )
            own = UNREAD if is_method else self.own_term(member)
            # Anything else that it was given may have been changed since.
            if self._vague((), own) is OPAQUE:
                return self.result(own, ())
        result = self.result(owner, arguments)
        if isinstance(result, Version) and name in _PARTS:
            return getattr(result, name)
        return self._vague(arguments, owner)

    def _result_display(self, arguments: tuple[Term, ...], kind: str, *items: Term) -> object:
        results = tuple(self.result(item, arguments) for item in items)
        if kind not in ("tuple", "slice") and not (items and all(i.op == "const" for i in items)):
            return self._vague(arguments, *items)
        if any(isinstance(result, Term) for result in results):
            return self._vague(arguments, *items)
        return slice(*results) if kind == "slice" else results

    def _result_index(self, arguments: tuple[Term, ...], owner: Term, key: Term) -> object:
        container, place = self.result(owner, arguments), self.result(key, arguments)
        if isinstance(container, Term) or isinstance(place, Term):
            return self._vague(arguments, owner, key)
        return container[place]

    def _result_item(self, arguments: tuple[Term, ...], iterable: Term) -> object:
        return self._vague(arguments, iterable)

    def _result_compare(
        self, arguments: tuple[Term, ...], op: str, left: Term, right: Term
    ) -> object:
        one, other = self.result(left, arguments), self.result(right, arguments)
        if op in ("Is", "IsNot") and other is None and one is UNREAD:
            found = self.value(left)
            if found and found.kind == "ref":
                return op == "IsNot"
        if isinstance(one, Term) or isinstance(other, Term):
            return self._vague(arguments, left, right)
        return _COMPARISONS[op](one, other)

    def _result_choice(
        self, arguments: tuple[Term, ...], condition: Term, first: Term, second: Term
    ) -> object:
        holds = self.result(condition, arguments)
        if isinstance(holds, Term):
            one, other = self.result(first, arguments), self.result(second, arguments)
            if OPAQUE in (holds, one, other):
                return OPAQUE
            if one == other:
                return one
            # As in `os.getenv("VLLM_VERSION") or vllm.__version__`: the override agrees with it.
            versions = (
                each
                for each in (one, other)
                if each == str(self.versions[self.release.bit_length() - 1])
            )
            return next(versions, UNREAD)
        return self.result(first if holds else second, arguments)

    def _result_not(self, arguments: tuple[Term, ...], operand: Term) -> object:
        result = self.result(operand, arguments)
        return result if isinstance(result, Term) else not result

    def _result_and(self, arguments: tuple[Term, ...], *parts: Term) -> object:
        return self._first_deciding(arguments, parts, deciding=False)

    def _result_or(self, arguments: tuple[Term, ...], *parts: Term) -> object:
        return self._first_deciding(arguments, parts, deciding=True)

    def _first_deciding(
        self, arguments: tuple[Term, ...], parts: tuple[Term, ...], *, deciding: bool
    ) -> object:
        undecided, result = [], not deciding
        for part in parts:
            is_range = (text_of(part) or " ")[0] in "<>=!~"  # beside a gate
            result = self.result(term("when", part) if is_range else part, arguments)
            if isinstance(result, Term):
                undecided.append(result)
            elif bool(result) == deciding:
                return result
        return result if not undecided else OPAQUE if OPAQUE in undecided else UNREAD

    def _result_when(self, arguments: tuple[Term, ...], condition: Term) -> object:
        result = self.result(condition, arguments)
        if isinstance(result, str):
            wanted = parse_range(result)
            return self._is_in(lambda version: in_range(version, wanted))
        return True if result is None else result

    def _result_works(self, _: object, imported: Term) -> object:
        found = self.find(imported.args[0])
        return UNREAD if found == UNKNOWN else found is not None

    def _result_call(self, arguments: tuple[Term, ...], function: Term, *given: Term) -> object:
        name, callee = _function_name(function), self.value(function)
        if callee and callee.symbol.name and callee.kind == "ref":
            name = callee.symbol.last_name
        given = tuple(_actual(each, arguments) for each in given)
        results = [self.result(each, arguments) for each in given]
        first = results[0] if results and isinstance(results[0], str) else None
        if name == "vllm_version_is" and first:
            release = parse_release(first)
            return self._is_in(lambda version: version == release)
        is_gate = name == "vllm" and callee is not None and callee.symbol.name == "Gate.vllm"
        if first and (is_gate or name in ("vllm_version_matches", "require_vllm")):
            return self.result(term("when", term("const", first)), ())
        if callee and str(callee.symbol) == "vllm_compat:vllm_version":
            return self._version()
        if name in ("version", "get_version") and first == "vllm":
            return str(self._version())
        if name == "probe" and given:
            return self.result(term("call", *given), arguments)
        if name in ("hasattr", "getattr", "find_spec") or name.startswith("has_"):
            probed = self._probe(name, given, results)
            if probed is not UNREAD:
                return probed
        if name in ("isinstance", "callable", *_INSPECTORS) and given:
            return self._inspect(name, given)
        if name == "len" and given and (sized := self.value(given[0])):
            lengths = self.across(self.index.everywhere, lambda: self.value(given[0]))
            if sized.symbol.name == "tuple" and len({each for _, each in lengths if each}) > 1:
                return len(sized.items)
        if callee and callee.kind in ("ref", "method") and callee.symbol.module in self.modules:
            result = self.result(self.own_term(callee.symbol), given)
            return OPAQUE if result is UNREAD and _sounds_like_a_version_check(name) else result
        if not any(isinstance(each, Term) for each in results):
            if name in _FUNCTIONS and results:
                return _FUNCTIONS[name](*results)
            owner = self.result(function.args[0], arguments) if function.op == "attr" else UNREAD
            if name in _METHODS and not isinstance(owner, Term):
                return getattr(owner, name)(*results)
        if _sounds_like_a_version_check(name):
            return OPAQUE
        return self._vague(arguments, function, *given)

    def _probe(self, probe: str, given: tuple[Term, ...], results: list[Any]) -> object:
        address = results[0] if results and isinstance(results[0], str) else None
        name = results[1] if len(results) > 1 and isinstance(results[1], str) else None
        if address is not None and probe not in ("hasattr", "getattr"):
            if not is_vllm(Symbol.parse(address).module):
                return UNREAD
            found = self.find(Symbol.parse(address))
            if found is None or name is None:
                return UNREAD if found == UNKNOWN else found and True
            owner = self.value_of(found)
        else:
            owner = self.value(given[0]) if given else None
        if owner is None or name is None or not self.covers(owner.symbol.module):
            return UNREAD
        if probe == "has_parameter":
            is_class = self.kind(owner.symbol) == "class"
            params = (
                self.constructor(owner.symbol) if is_class else self.about(owner.symbol, "params")
            )
            return OPAQUE if params is None else name in signature(tuple(params)).names
        if probe not in ("hasattr", "getattr", "has_attribute", "has_field"):
            return UNREAD
        if self._has(owner, name):
            return UNREAD if probe == "getattr" else True
        # What a backend sets for itself is in no release, so its absence says nothing.
        is_ever_there = self.where(lambda: (o := self.value(given[0])) and self._has(o, name))
        if not is_ever_there and address is None and owner.kind != "ref":
            return UNREAD
        return results[2] if probe == "getattr" and len(results) == 3 else False

    def _has(self, owner: Value, name: str) -> bool:
        if not owner.symbol.name:
            return self.lookup(owner.symbol.module, name, False) is not None
        return self.member_of(owner, name) is not None

    def _inspect(self, name: str, given: tuple[Term, ...]) -> object:
        if name == "isinstance" and len(given) == 2:
            subject, cls = self.value(given[0]), self.value(given[1])
            if not subject or not cls or cls.symbol.module != "builtins" or subject == NONE:
                return UNREAD
            if cls.symbol.name == "type" and subject.kind == "ref":
                return self.kind(subject.symbol) == "class"
            answers = self.across(self.index.everywhere, lambda: self.value(given[0]))
            kinds = {answer.symbol for _, answer in answers if answer}
            return subject.symbol == cls.symbol if len(kinds) > 1 else UNREAD
        return OPAQUE if self._is_vllms(given[0]) else UNREAD

    def _is_vllms(self, expression: Term) -> bool:
        found = self.value(expression)
        return found is not None and any(
            is_vllm(each.module) for each in (found.symbol, *self.classes_of(found))
        )


def _actual(expression: Term, arguments: tuple[Term, ...]) -> Term:
    is_passed = expression.op == "argument" and expression.args[0] < len(arguments)
    return arguments[expression.args[0]] if is_passed else expression


def _function_name(function: Term) -> str:
    if function.op == "import":
        return str(function.args[0].last_name)
    return str(function.args[1]) if function.op in ("attr", "global") else ""


def _sounds_like_a_version_check(name: str) -> bool:
    lowered = name.lower()
    return "vllm" in lowered and any(
        word in lowered for word in ("version", "least", "newer", "older")
    )
