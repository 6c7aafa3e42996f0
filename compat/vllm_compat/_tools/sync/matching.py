"""Whether a definition without a mark is a copy, and of what. The text decides."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from ..index.model.symbols import Symbol
from .definitions import Definition
from .upstream import Original, Upstream

FEWEST_LINES = 8
FEWEST_LINES_OF_A_SHORT_COPY = 3
_CLOSE = 0.1
"""Two originals whose shares differ by less can't be told apart by the text."""


class Match(NamedTuple):
    original: Original
    own: Definition
    is_tied: bool
    """Whether `own` overrides it, or is put in its place."""

    @property
    def num_shared(self) -> int:
        return (self.own.lines & self.original.definition.lines).total()

    @property
    def share(self) -> float:
        """Of the lines that either has."""
        return self.num_shared / max((self.own.lines | self.original.definition.lines).total(), 1)

    @property
    def is_named_alike(self) -> bool:
        """Whether the name, with its class's, is the original's with at most a prefix."""
        return self.own.name.endswith(self.original.address.name)

    @property
    def is_a_copy(self) -> bool:
        if self.own.is_class and not self._has_its_methods:
            return False
        shared = self.num_shared
        own, theirs = self.own.lines.total(), self.original.definition.lines.total()
        if shared < FEWEST_LINES:
            is_close = shared >= FEWEST_LINES_OF_A_SHORT_COPY and 3 * shared >= 2 * max(own, theirs)
            return is_close and (self.is_tied or self.own.name == self.original.address.name)
        if self.is_tied or (self.is_named_alike and not self.own.is_class):
            return 2 * shared >= theirs or (2 * shared >= own and 3 * shared >= theirs)
        return 2 * shared >= max(own, theirs)

    @property
    def _has_its_methods(self) -> bool:
        """Half of them, and none under another name, which a merge of the class would pass by."""
        own = {each.node.name: each for each in self.own.inner}
        theirs = self.original.definition.inner
        lacking = [each for each in theirs if each.node.name not in own]
        names = {each.node.name for each in theirs}
        return 2 * len(lacking) <= len(theirs) and not any(
            Match(self.original._replace(definition=each), own[name], is_tied=False).is_a_copy
            for each in lacking
            for name in own.keys() - names
        )


def matches(own: Definition, tied: Collection[Symbol], old: Upstream) -> list[Match]:
    """With each definition that it may have been copied from, the closest first."""
    if own.lines.total() < FEWEST_LINES_OF_A_SHORT_COPY:
        return []
    alike = old.vocabulary.alike(own.text)
    if own.lines.total() < FEWEST_LINES:  # which saves parsing the files of the others
        alike = [each for each in alike if each.name == own.name]
    addresses = dict.fromkeys([*tied, *alike])
    found = [
        Match(original, own, address in tied)
        for address in addresses
        for original in old.originals(address, own)
    ]
    return sorted(found, key=lambda each: -each.share)


def likeliest(copies: list[Match], imported: Collection[str]) -> list[Match]:
    """Several if nothing tells them apart. `imported` are the modules that the file imports."""
    close = [each for each in copies if copies[0].share - each.share < _CLOSE]
    close = [each for each in close if each.is_tied] or close
    close = [each for each in close if each.is_named_alike] or close
    return [each for each in close if each.original.address.module in imported] or close


def is_nearer_to(new: Definition, own: Definition, base: Definition) -> bool:
    """Whether it has most of the change from `base` to `new` already."""
    added, removed = new.lines - base.lines, base.lines - new.lines
    taken = (added & (own.lines - base.lines)).total()
    kept = (removed & (own.lines - new.lines)).total()
    return taken > kept + added.total() - taken


def calls_its_namesake(own: Definition) -> bool:
    """On `super()`, so that it adds to the original, and doesn't replace it."""
    for node in ast.walk(own.node):
        match node:
            case ast.Attribute(ast.Call(ast.Name("super"), []), name) if name == own.node.name:
                return True
            case ast.Attribute(ast.Call(ast.Name("super"), [ast.Name(cls), _]), name):
                if name == own.node.name and own.owner and cls == own.owner.node.name:
                    return True
    return False
