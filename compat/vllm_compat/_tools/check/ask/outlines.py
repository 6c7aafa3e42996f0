"""All that the index keeps of one of vLLM's definitions, to tell whether it has changed."""

from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.entries import ClassEntry, FunctionEntry, VariableEntry
from ...index.model.facts import bodies_table
from ...index.model.mentions import Mention
from ...index.model.symbols import Symbol
from ...index.query.api import Api


class Part(NamedTuple):
    """The definition itself, or one of a class's members."""

    name: str
    """From the definition on, so that a move changes none."""
    heading: tuple[object, ...]
    body: str | None = ""
    """A function's hash, or None if the index lacks it."""


Outline = tuple[Part, ...]


class Original(NamedTuple):
    """A function or class, as one release or commit has it."""

    symbol: Symbol
    outline: Outline
    mentions: tuple[Mention, ...] | None
    """A function's. None if they aren't known."""

    @property
    def body(self) -> str | None:
        return self.outline[0].body

    @property
    def is_class(self) -> bool:
        return self.body == ""

    @property
    def is_whole(self) -> bool:
        return all(each.body is not None for each in self.outline)


def original_at(api: Api, symbol: Symbol | None) -> Original | None:
    """On the release being asked about. None unless a function or class is defined there."""
    if symbol is None or api.facts.kind(symbol) not in ("def", "class"):
        return None
    mentions = api.bodies.mentions(symbol) if api.bodies.is_known(symbol.module) else None
    return Original(symbol, tuple(_parts(api, symbol, "")), mentions)


def outline_of(original: Original | None) -> Outline:
    return original.outline if original else ()


def _parts(api: Api, symbol: Symbol, name: str) -> Iterator[Part]:
    entry = api.facts.entry(symbol)
    if isinstance(entry, FunctionEntry):
        body = api.reader.pick(api.index.timeline(bodies_table(symbol.module), symbol.name))
        yield Part(name, (entry.params, entry.returns, entry.decorators, entry.is_async), body)
    elif isinstance(entry, ClassEntry):
        options = entry.metaclass, entry.init, entry.kw_only, entry.total
        yield Part(name, (entry.bases, entry.decorators, entry.fields, options))
        for member in api.facts.members(symbol):
            if member in entry.fields or not _is_only_set_by_methods(api, symbol.child(member)):
                yield from _parts(api, symbol.child(member), f"{name}.{member}".removeprefix("."))
    elif isinstance(entry, VariableEntry):
        yield Part(name, (entry.annotation, entry.default, entry.value, entry.init, entry.kw_only))


def _is_only_set_by_methods(api: Api, member: Symbol) -> bool:
    """Their bodies then stand for it."""
    entry = api.facts.entry(member)
    return isinstance(entry, VariableEntry) and entry.is_instance and entry.default is None
