"""The forms of version check whose meaning is read. Any other part leaves a condition unread."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from packaging.version import Version

from ...._core.ranges import in_range, parse_range
from ...._core.releases import parse_release, without_suffixes
from ...project.admitted import Admitted
from .bindings import Bindings, Definition, File

Value = Callable[[Version], Any]
"""An expression's value on each build."""
Variables = Mapping[str, Value]

_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_TEXTS = ("vllm.__version__", "vllm.version.__version__")
_TUPLES = ("vllm.__version_tuple__", "vllm.version.__version_tuple__")
_PARSERS = ("packaging.version.Version", "packaging.version.parse")
_CACHES = ("functools.cache", "functools.lru_cache")
_WITHOUT_VLLM = ("UnknownVersionError", "PackageNotFoundError")
_SERIES = re.compile(r"(\d+\.)+")
_DEEPEST = 20  # of flags and functions that name each other


class UnreadError(Exception):
    """The expression is none of the forms."""


class _Literal:
    """A value that is the same on each build."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self, build: Version) -> Any:
        return self.value


class Reading:
    """Of one condition."""

    def __init__(self, bindings: Bindings) -> None:
        self._bindings, self._depth = bindings, 0
        self.bounds: list[Version] = []
        """The versions at which its answer may change."""

    def condition(self, file: File, node: ast.expr, variables: Variables) -> Value:
        value = self._value(file, node, variables)

        def checked(build: Version) -> bool:
            if not isinstance(answer := value(build), bool):
                raise UnreadError
            return answer

        return checked

    def _value(self, file: File, node: ast.expr, variables: Variables) -> Value:
        match node:
            case ast.Constant(str(constant) | int(constant)):
                return _Literal(constant)
            case ast.Tuple(items):
                return _Literal(tuple(self._literal(file, each, variables) for each in items))
            case ast.UnaryOp(ast.Not(), operand):
                inner = self.condition(file, operand, variables)
                return lambda build: not inner(build)
            case ast.BoolOp(op, operands):
                parts = [self.condition(file, each, variables) for each in operands]
                join = all if isinstance(op, ast.And) else any
                return lambda build: join(each(build) for each in parts)
            case ast.Compare():
                return self._comparison(file, node, variables)
            case ast.Subscript(owner, ast.Slice(None, ast.expr() as upper, None)):
                return self._first_numbers(file, owner, upper, variables)
            case ast.Name(name) if name in variables:
                return variables[name]
            case ast.Name() | ast.Attribute():
                return self._named(file, node, variables)
            case ast.Call(function, arguments, []):
                return self._call(file, function, arguments, variables)
        raise UnreadError

    def _literal(self, file: File, node: ast.expr, variables: Variables) -> Any:
        value = self._value(file, node, variables)
        if not isinstance(value, _Literal):
            raise UnreadError
        return value.value

    def _first_numbers(
        self, file: File, owner: ast.expr, upper: ast.expr, variables: Variables
    ) -> Value:
        whole, count = self._value(file, owner, variables), self._literal(file, upper, variables)
        # A slice of the text, such as "0.2" of 0.20.0, changes at bounds that it doesn't name.
        if not isinstance(whole(Version("1")), tuple) or count < 1:
            raise UnreadError
        return lambda build: whole(build)[:count]

    def _comparison(self, file: File, node: ast.Compare, variables: Variables) -> Value:
        left, steps = self._value(file, node.left, variables), []
        for op, operand in zip(node.ops, node.comparators, strict=True):
            if isinstance(op, ast.In | ast.NotIn) and isinstance(operand, ast.List | ast.Set):
                right = self._value(file, ast.Tuple(operand.elts), variables)
            else:
                right = self._value(file, operand, variables)
            self._mark_compared(left, op, right)
            steps.append((_COMPARISONS[type(op)], left, right))
            left = right
        return lambda build: all(holds(one(build), other(build)) for holds, one, other in steps)

    def _mark_compared(self, left: Value, op: ast.cmpop, right: Value) -> None:
        match left, op, right:
            case _, ast.In() | ast.NotIn(), _Literal(value=tuple(bounds)):
                for bound in bounds:
                    self._mark(bound)
            case _, ast.In() | ast.NotIn() | ast.Is() | ast.IsNot(), _:
                raise UnreadError
            case (_Literal(value=bound), _, _) | (_, _, _Literal(value=bound)):
                if isinstance(bound, str) and not isinstance(op, ast.Eq | ast.NotEq):
                    raise UnreadError  # texts are ordered by their characters
                self._mark(bound)
            case _:
                raise UnreadError

    def _mark(self, bound: object) -> None:
        if isinstance(bound, tuple) and all(type(each) is int for each in bound):
            bound = ".".join(map(str, bound))
        if not isinstance(bound, str | Version) or Version(str(bound)).local:
            raise UnreadError
        self.bounds.append(Version(str(bound)))

    def _named(self, file: File, node: ast.Name | ast.Attribute, variables: Variables) -> Value:
        if isinstance(node, ast.Attribute) and node.attr in ("release", "base_version"):
            version, name = self._value(file, node.value, variables), node.attr
            if not isinstance(version(Version("1")), Version):
                raise UnreadError
            return _applied(operator.attrgetter(name), version)
        meaning = self._bindings.of(file, node)
        if meaning in _TEXTS:
            return str
        if meaning in _TUPLES:
            return _as_a_tuple
        if isinstance(meaning, Definition) and isinstance(meaning.node, ast.expr):
            self._descend()
            return self._value(meaning.file, meaning.node, {})
        raise UnreadError

    def _call(
        self, file: File, function: ast.expr, arguments: list[ast.expr], variables: Variables
    ) -> Value:
        given = [self._value(file, each, variables) for each in arguments]
        match function, given:
            case ast.Attribute(owner, "startswith"), [_Literal(value=str(series))]:
                text = self._value(file, owner, variables)
                if not _SERIES.fullmatch(series) or not isinstance(text(Version("1")), str):
                    raise UnreadError  # "0.2" also starts 0.20.0
                self._mark(series.rstrip("."))
                return lambda build: text(build).startswith(series)
        match self._bindings.of(file, function), given:
            case Definition(home, ast.FunctionDef() as own), _:
                return self._own_function(home, own, given)
            case address, [text] if address in _PARSERS:
                return _applied(Version, text)
            case str(address), _ if not any(map(self._bindings.holding, _WITHOUT_VLLM)):
                return self._asking(address, given)
        raise UnreadError

    def _asking(self, address: str, given: list[Value]) -> Value:
        """Each of these raises without vLLM, which a caller may rely on."""
        match address, given:
            case "importlib.metadata.version", [_Literal(value="vllm")]:
                return str
            case "vllm_compat.vllm_version", []:
                return without_suffixes
            case "vllm_compat.vllm_version_is", [_Literal(value=str(text))]:
                release = parse_release(text)
                self.bounds.append(release)
                return lambda build: without_suffixes(build) == release
            case "vllm_compat.vllm_version_matches", [_Literal(value=str(text))]:
                wanted = parse_range(text)
                self.bounds += Admitted((wanted,)).bounds
                return lambda build: in_range(build, wanted)
        raise UnreadError

    def _own_function(self, file: File, function: ast.FunctionDef, given: list[Value]) -> Value:
        """One that only imports vLLM or what reads its version, names values, and returns one."""
        self._descend()
        called = (d.func if isinstance(d, ast.Call) else d for d in function.decorator_list)
        if not all(self._bindings.of(file, each) in _CACHES for each in called):
            raise UnreadError
        parameters = function.args
        if parameters.vararg or parameters.kwarg or parameters.kwonlyargs:
            raise UnreadError
        names = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
        variables = dict(zip(names, given, strict=True))
        for statement in function.body:
            match statement:
                case ast.Expr(ast.Constant()):
                    pass
                case ast.Import([ast.alias("vllm" | "importlib.metadata", None)]):
                    pass
                case ast.ImportFrom("vllm" | "packaging.version", aliases, 0) if all(
                    each.name in ("__version__", "__version_tuple__", "Version", "parse")
                    for each in aliases
                ):
                    pass
                case ast.Assign([ast.Name(name)], value):
                    variables[name] = self._value(file, value, variables)
                case ast.Return(ast.expr() as value):
                    return self._value(file, value, variables)
                case _:
                    break
        raise UnreadError

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise UnreadError


def _applied(function: Callable[[Any], object], value: Value) -> Value:
    if isinstance(value, _Literal):
        return _Literal(function(value.value))
    return lambda build: function(value(build))


def _as_a_tuple(build: Version) -> tuple[int | str, ...]:
    """As setuptools-scm writes it, such as (0, 20, 0, "rc1", "dev3", "cpu")."""
    suffixes = re.findall(r"[a-z]+\d+", build.public)
    return (*build.release, *suffixes, *filter(None, [build.local]))
