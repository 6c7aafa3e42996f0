"""The text of one definition in two releases, as a unified diff."""

import ast
import difflib
import functools
import importlib.util
from collections.abc import Iterator
from typing import NamedTuple

from ...._core.errors import UsageError
from ..compare.history import History, histories
from ..extract.blocks import statements
from ..model.symbols import Symbol
from ..query.api import Api
from ..storage.index import Index
from .files import Files

_MOST_NAMED = 5


class Sides(NamedTuple):
    """Where each release defines it. None if it doesn't."""

    old: Symbol | None
    new: Symbol | None


class _Excerpt(NamedTuple):
    title: str
    lines: list[str]


def sides_of(index: Index, name: str, old: int, new: int) -> Sides:
    api = Api(index)
    lives = histories(index, name)
    found = {Sides(_definition(api, each, old), _definition(api, each, new)) for each in lives}
    found.discard(Sides(None, None))
    if not found:
        raise UsageError(f"Neither {index.releases[old]} nor {index.releases[new]} has {name!r}.")
    if len(found) > 1:
        addresses = sorted(str(each.new or each.old) for each in found)
        listed = ", ".join(addresses[:_MOST_NAMED])
        raise UsageError(f"{len(found)} things are named {name!r}. Name one, such as {listed}.")
    return found.pop()


def _definition(api: Api, life: History, position: int) -> Symbol | None:
    if position not in life.releases:
        return None
    until_then = api.index.releases[: position + 1]
    address = [each.address for each in life.events if each.release in until_then][-1]
    return api.reader.at(position, functools.partial(api.names.find, Symbol.parse(address)))


def source_diff(sides: Sides, releases: tuple[str, str], files: tuple[Files, Files]) -> list[str]:
    old, new = map(_excerpt, sides, releases, files)
    return list(difflib.unified_diff(old.lines, new.lines, old.title, new.title, lineterm=""))


def _excerpt(symbol: Symbol | None, release: str, files: Files) -> _Excerpt:
    if symbol is None:
        return _Excerpt(f"{release} (absent)", [])
    stem = symbol.module.replace(".", "/")
    path = next((each for each in (f"{stem}.py", f"{stem}/__init__.py") if each in files), None)
    if path is None:
        raise UsageError(f"In {release}, {symbol} is not in one of vLLM's Python files.")
    lines = importlib.util.decode_source(files[path]).removesuffix("\n").split("\n")
    if not symbol.name:
        return _Excerpt(f"{release} {path}", lines)
    spans = list(_spans(ast.parse(files[path]).body, symbol.name.split(".")))
    if not spans:
        raise UsageError(f"In {release}, {symbol} has no statement of its own. Name its class.")
    own = [lines[number - 1] for span in spans for number in span]
    return _Excerpt(f"{release} {path}:{spans[0].start}", own)


def _spans(body: list[ast.stmt], names: list[str]) -> Iterator[range]:
    """The line numbers of each statement that defines it, such as a getter and a setter."""
    for statement, _ in statements(body):
        first = statement.lineno
        match statement:
            case ast.ClassDef() if statement.name == names[0] and names[1:]:
                yield from _spans(statement.body, names[1:])
                continue
            case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                name = statement.name
                first = min([first, *(each.lineno for each in statement.decorator_list)])
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                pass
            case _:
                continue
        if [name] == names:
            yield range(first, (statement.end_lineno or first) + 1)
