"""Prove that a parameter's default asks for just what the release without the parameter does.

The default is put in for the parameter, and followed into the calls and attributes that get it.
Whatever then depends on it must be code that the other release has too. Where the default turns
code off, all of the other release's code must still be there, or it may be what was turned off.
"""

import ast
import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vllm_compat._core.signatures import is_neutral
from vllm_compat._tools.index.extract.functions import Function, without_docstring
from vllm_compat._tools.index.model.symbols import Symbol

from .codebase import Codebase, Definition
from .folding import Handover, Line, fold, lines_of

_MOST_FILES = 12  # a name in more files than this stands for several things


class _Claim(NamedTuple):
    """About a function's parameter, or with no function about every attribute of the name."""

    function: Definition | None
    name: str


class _UnprovenError(Exception):
    pass


class Neutrality:
    def __init__(self, having: Codebase, lacking: Codebase) -> None:
        self._having, self._lacking = having, lacking
        self._grounds: dict[tuple[_Claim, str], list[_Claim] | None] = {}

    def is_proven(self, home: Symbol, name: str, default: str) -> bool:
        """`home` is a function, or a record whose constructor takes its fields."""
        found = self._having.at(home.module, home.name)
        if len(found) != 1:
            return False
        is_field = not _is_function(found[0])
        claims = [_Claim(None if is_field else found[0], name)]
        for claim in claims:
            grounds = self._grounds_of(claim, default)
            if grounds is None:
                return False
            claims += [each for each in dict.fromkeys(grounds) if each not in claims]
        # A field that vLLM computes describes a state, which older releases may have had too.
        return not is_field or all(_is_copy(e, name) for e in self._having.values_given(name))

    def _grounds_of(self, claim: _Claim, default: str) -> list[_Claim] | None:
        """The further claims on which this one rests, or None if it fails by itself."""
        if (claim, default) not in self._grounds:
            value = ast.literal_eval(default)
            try:
                if claim.function is None:
                    grounds = list(self._of_attribute(claim.name, value))
                else:
                    grounds = list(self._of_parameter(claim.function, claim.name, value))
                self._grounds[claim, default] = grounds
            except _UnprovenError:
                self._grounds[claim, default] = None
        return self._grounds[claim, default]

    def _of_parameter(self, function: Definition, name: str, value: object) -> Iterator[_Claim]:
        def is_input(node: ast.AST) -> bool:
            return isinstance(node, ast.Name) and node.id == name

        other = self._lacking.counterpart(function)
        _require(other is not None and name not in _words(other.node))
        _require(name in _parameters(function) and "locals" not in _words(function.node))
        if any(map(is_input, ast.walk(function.node))):
            yield from self._of_uses(function, name, is_input, value)
        elif "." in function.name:  # it may be there for the overrides
            namesakes = self._functions_called(function.node.name)
            yield from (_Claim(each, name) for each in namesakes if name in _parameters(each))

    def _of_attribute(self, name: str, value: object) -> Iterator[_Claim]:
        def is_input(node: ast.AST) -> bool:
            match node:
                case ast.Attribute(attr=attribute, ctx=ast.Load()):
                    return attribute == name
                case ast.Call(ast.Name("getattr"), [_, ast.Constant(attribute), *_]):
                    return attribute == name
            return False

        paths = self._having.files_with_attribute(name)
        _require(len(paths) <= _MOST_FILES and not self._lacking.files_with_attribute(name))
        functions = [e for p in paths for e in self._having.in_file(p) if _is_function(e)]
        readers = [each for each in functions if any(map(is_input, ast.walk(each.node)))]
        # A field that no code reads is serialised, and one that code sets isn't what was given.
        _require(bool(readers) and not any(_computes(each.node, name) for each in functions))
        for reader in readers:
            yield from self._of_uses(reader, name, is_input, value)

    def _of_uses(
        self, function: Definition, name: str, is_input: Callable[[ast.AST], bool], value: object
    ) -> Iterator[_Claim]:
        other = self._lacking.counterpart(function)
        if other is None or not isinstance(other.node, Function):
            raise _UnprovenError
        assert isinstance(function.node, Function)
        _require(not _rebinds(function.node, is_input))
        remains, words = fold(function.node, is_input, value), _words(other.node)
        theirs = [_text(line, words) for line in lines_of(other.node)]
        ours = [_text(line, words) for line in remains.lines]
        _require(not remains.has_lost_code or _is_subsequence(theirs, ours))
        for line, text in zip(remains.lines, ours, strict=True):
            is_theirs = ours.count(text) <= theirs.count(text)
            _require(is_theirs or not line.depends)
            for handover in line.handovers:
                yield from self._of_handover(function, handover, value, is_theirs=is_theirs)
        yield from (_Claim(None, attribute) for attribute in remains.stored_as)

    def _of_handover(
        self, caller: Definition, handover: Handover, value: object, *, is_theirs: bool
    ) -> Iterator[_Claim]:
        """`is_theirs` if the other release makes the same call without this argument."""
        takers = []
        for callee in self._callees(caller, handover.call):
            names = _parameters(callee)
            if handover.place in names:
                takers.append((callee, str(handover.place)))
            elif isinstance(handover.place, int) and handover.place < len(names):
                takers.append((callee, names[handover.place]))
        _require(bool(takers))
        for callee, name in takers:
            other = self._lacking.counterpart(callee)
            if other is not None and name in _parameters(other):
                _require(is_theirs and _has_default(other, name, value))
            else:
                yield _Claim(callee if _is_function(callee) else None, name)

    def _callees(self, caller: Definition, call: ast.Call) -> Iterator[Definition]:
        """All that the call may reach, going by names."""
        match call.func:
            case ast.Attribute(ast.Call(ast.Name("super")), "__init__"):
                [owner] = self._having.at(caller.path[:-3], caller.name.rpartition(".")[0])
                names = [_last_name(base) for base in getattr(owner.node, "bases", [])[:1]]
            case ast.Name("cls"):
                names = [caller.name.partition(".")[0]]
            case function:
                _require(not ast.unparse(function).startswith("torch."))
                names = [_last_name(function)]
        for name in names:
            _require(len(self._having.files_defining(name)) <= _MOST_FILES)
            for each in self._having.called(name):
                init = self._having.at(each.path[:-3], f"{each.name}.__init__")
                yield init[0] if init else each

    def _functions_called(self, name: str) -> list[Definition]:
        if name == "__init__":
            return []
        _require(len(self._having.files_defining(name)) <= 4 * _MOST_FILES)
        return list(filter(_is_function, self._having.called(name)))


def _require(condition: bool) -> None:
    if not condition:
        raise _UnprovenError


def _is_subsequence(part: list[str], whole: list[str]) -> bool:
    rest = iter(whole)
    return all(each in rest for each in part)


def _is_function(definition: Definition) -> bool:
    return isinstance(definition.node, Function)


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).partition("[")[0].rpartition(".")[2]


def _defaults(definition: Definition) -> dict[str, ast.expr | None]:
    """Each parameter that a caller gives, or each field of a record."""
    if isinstance(definition.node, ast.ClassDef):
        fields = (each for each in definition.node.body if isinstance(each, ast.AnnAssign))
        return {ast.unparse(each.target): each.value for each in fields}
    arguments = definition.node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    pairs = zip([*positional, *arguments.kwonlyargs], defaults + arguments.kw_defaults, strict=True)
    return {each.arg: default for each, default in pairs if each.arg not in ("self", "cls")}


def _parameters(definition: Definition) -> list[str]:
    return list(_defaults(definition))


def _has_default(definition: Definition, name: str, value: object) -> bool:
    default = _defaults(definition)[name]
    return isinstance(default, ast.Constant) and is_neutral(default.value, value)


def _words(node: ast.AST) -> set[str]:
    fields = ("id", "attr", "arg")
    return {getattr(each, name, "") for each in ast.walk(node) for name in fields}


def _rebinds(function: Function, is_input: Callable[[ast.AST], bool]) -> bool:
    body = without_docstring(function.body)
    names = (n for statement in body for n in ast.walk(statement) if isinstance(n, ast.Name))
    return any(is_input(each) and not isinstance(each.ctx, ast.Load) for each in names)


def _computes(function: ast.AST, attribute: str) -> bool:
    """Whether it sets the attribute to anything but a parameter or another's of that name."""
    for node in ast.walk(function):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            stored = (each for target in targets for each in ast.walk(target))
            is_set = any(getattr(each, "attr", None) == attribute for each in stored)
            if is_set and (isinstance(node, ast.AugAssign) or not _is_copy(node.value, attribute)):
                return True
    return False


def _is_copy(value: ast.expr, name: str) -> bool:
    return _last_name(value).lstrip("_") == name.lstrip("_")


def _text(line: Line, known_words: set[str]) -> str:
    """Without the arguments that hand on other parameters which the other release lacks."""
    node = line.node

    def is_new(value: ast.expr) -> bool:
        return isinstance(value, ast.Name | ast.Attribute) and _last_name(value) not in known_words

    calls = [each for each in ast.walk(node) if isinstance(each, ast.Call)]
    if any(is_new(v) for call in calls for v in [*call.args, *(k.value for k in call.keywords)]):
        node = copy.deepcopy(node)
        for call in (each for each in ast.walk(node) if isinstance(each, ast.Call)):
            call.args = [each for each in call.args if not is_new(each)]
            call.keywords = [each for each in call.keywords if not is_new(each.value)]
    return ast.dump(node)
