"""Find what a function does with its parameters, its own class and exceptions."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..model.conduct import StoredConduct
from .expressions import dotted, last_name, value_text
from .functions import Function
from .sites import TRIES, Sites, Way, handled, is_caught, passes_on
from .usage import call_shape
from .walking import nodes_below

_MOST_CONDITION_NAMES = 3
_HARMLESS_METHODS = ("get", "setdefault", "keys", "values", "items")


def conduct_by_function(scopes: list[Sites], *, is_core: bool) -> dict[str, StoredConduct]:
    """Each function's and method's, by qualified name."""
    by_name = defaultdict(list)
    for scope in scopes:
        if scope.name and isinstance(scope.node, Function) and not scope.has_decorator("overload"):
            by_name[scope.name].append(scope)
    table = {name: _conduct(definitions, is_core) for name, definitions in by_name.items()}
    return {name: conduct for name, conduct in table.items() if conduct}


def _conduct(definitions: list[Sites], is_core: bool) -> StoredConduct:
    """Of a name with several definitions, only what any of them raises or catches is kept."""
    conduct: StoredConduct = {}
    if is_core:
        if text := _words(name for each in definitions for name in _raised(each)):
            conduct["raises"] = text
        if text := _words(name for each in definitions for name in _caught(each)):
            conduct["catches"] = text
    if len(definitions) > 1:
        return conduct
    [scope] = definitions
    assert isinstance(scope.node, Function)
    if is_core and (text := _words(_conditional_calls(scope))):
        conduct["conditional"] = text
    if text := " ".join(_ignored(scope, scope.node.args)):
        conduct["ignores"] = text
    if scope.node.args.kwarg and (text := _forwarding(scope, scope.node.args.kwarg.arg)):
        conduct["forwards"] = text
    if text := _words(_own_class_calls(scope)):
        conduct["rebuilds"] = text
    return conduct


def _words(words: Iterable[str]) -> str:
    return " ".join(sorted(set(words)))


def _raised(scope: Sites) -> Iterator[str]:
    for statement, way in scope.outside_inner_functions(ast.Raise):
        error = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
        name = last_name(error)
        if _is_a_class_name(name) and not is_caught(name, way):
            yield dotted(error) or name


def _caught(scope: Sites) -> Iterator[str]:
    for handler, _ in scope.of(ast.ExceptHandler):
        if not passes_on(handler):
            yield from filter(None, map(dotted, handled(handler)))


def _is_a_class_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper() and not name.isupper()


def _conditions(way: Way) -> Way:
    """The body of a `try` always starts."""
    return tuple(fork for fork in way if not (fork.is_first and type(fork.node) in TRIES))


def _conditional_calls(scope: Sites) -> Iterator[str]:
    own = scope.own
    ways = defaultdict(list)
    for call, way in scope.calls if own else ():
        callee = call.func
        if type(callee) is ast.Attribute and getattr(callee.value, "id", None) == own:
            ways[callee.attr].append(_conditions(way))
    if not ways:
        return
    refusals = [way for _, each in scope.of(ast.Raise) if (way := _conditions(each))]
    for name, found in ways.items():
        if not _cover_all(found + refusals):
            yield ",".join([name, *_tested_names(found)])


def _cover_all(ways: list[Way]) -> bool:
    """Whether one of the ways is taken, whichever arm each `if` takes."""
    covered = set(ways)
    for way in ways:
        while way and isinstance(way[-1].node, (ast.If, ast.IfExp)):
            if (*way[:-1], way[-1]._replace(is_first=not way[-1].is_first)) not in covered:
                break
            way = way[:-1]
            covered.add(way)
    return () in covered


def _tested_names(ways: list[Way]) -> list[str]:
    """The last names of what the conditions read."""
    names = set()
    for node in {fork.node for way in ways for fork in way}:
        test = node.values[0] if isinstance(node, ast.BoolOp) else getattr(node, "test", None)
        parts = [test, *nodes_below(test)] if test else []
        inner = {part.value for part in parts if type(part) is ast.Attribute}
        names |= {
            last_name(part)
            for part in parts
            if type(part) in (ast.Name, ast.Attribute) and part not in inner
        }
    return sorted(names - {"self", "isinstance", "len"})[:_MOST_CONDITION_NAMES]


def _ignored(scope: Sites, arguments: ast.arguments) -> list[str]:
    read = {name.id for name in scope.names if type(name.ctx) is ast.Load}
    if "locals" in read or "vars" in read:
        return []
    read.update(last_name(statement.target) for statement, _ in scope.of(ast.AugAssign))
    positional = (arguments.posonlyargs + arguments.args)[bool(scope.own) :]
    parameters = [*positional, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return [each.arg for each in parameters if each and each.arg not in read]


def _forwarding(scope: Sites, kwargs: str) -> str:
    """Nothing, unless each use of the dict is understood."""
    uses: set[ast.expr] = {name for name in scope.names if name.id == kwargs}
    understood: set[ast.expr] = set()
    handovers, keys = [], []
    for call, way in scope.calls:
        for keyword in call.keywords:
            if keyword.arg is None and keyword.value in uses:
                understood.add(keyword.value)
                handovers.append((call, way))
        if isinstance(call.func, ast.Attribute) and call.func.value in uses:
            if call.func.attr == "pop":
                keys += call.args[:1]
            if call.func.attr in ("pop", *_HARMLESS_METHODS):
                understood.add(call.func.value)
    for item, _ in scope.of(ast.Subscript):
        understood.add(item.value)
        if item.value in uses and type(item.ctx) is ast.Del:
            keys.append(item.slice)
    for comparison, _ in scope.of(ast.Compare):
        understood.update(comparison.comparators)
    taken = [str(key.value) for key in keys if isinstance(key, ast.Constant)]
    if len(handovers) != 1 or not uses <= understood or len(taken) < len(keys):
        return ""
    [(call, way)] = handovers
    exits = (statement for statement, _ in scope.outside_inner_functions(ast.Return))
    if way or any(each.end_lineno < call.lineno for each in exits):
        return ""
    callee = _callee(scope, call)
    return f"{callee} {_words(taken)}".rstrip() if callee else ""


def _callee(scope: Sites, call: ast.Call) -> str | None:
    """None if it starts from a local variable, which means nothing outside the function."""
    if _builds_own_class(scope, call):
        return "cls" if scope.has_decorator("classmethod") else "self.__class__"
    names = dict.fromkeys(_local_names(scope) - {scope.own})
    return value_text(call.func, names)


def _local_names(scope: Sites) -> set[str]:
    names = {name.id for name in scope.names if type(name.ctx) is ast.Store}
    return names | {each.arg for each in parameters_of(scope)}


def parameters_of(scope: Sites) -> list[ast.arg]:
    """With those of its inner functions."""
    assert isinstance(scope.node, Function)
    arguments = scope.node.args
    own = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
    starred = [each for each in (arguments.vararg, arguments.kwarg) if each]
    return own + starred + [each for each, _ in scope.of(ast.arg)]


def _own_class_calls(scope: Sites) -> Iterator[str]:
    for call, _ in scope.calls if scope.owner else ():
        if _builds_own_class(scope, call):
            yield call_shape(call).replace(" ", ",")


def _builds_own_class(scope: Sites, call: ast.Call) -> bool:
    callee = call.func
    if type(callee) is ast.Name:
        return callee.id == "cls" == scope.own and scope.has_decorator("classmethod")
    if type(callee) is ast.Attribute:
        return callee.attr == "__class__" and dotted(callee.value) == (scope.own or "")
    if type(callee) is ast.Call and dotted(callee.func) == "type":
        return [dotted(each) for each in callee.args] == [scope.own or ""]
    return False
