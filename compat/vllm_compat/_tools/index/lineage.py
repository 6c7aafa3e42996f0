"""One definition's addresses over all the releases."""

from collections import defaultdict

from ..._bridges.addresses import is_of_v1_engine
from .api import Api
from .names import Symbol, is_vllm

Lineage = dict[Symbol, int]
"""Each place where the definition has been, with the releases that have it there."""


class Lineages:
    def __init__(self, api: Api) -> None:
        self.api, self.index = api, api.index
        self._forward = [
            {Symbol.parse(old): Symbol.parse(new) for old, new in self.index.moves(p).items()}
            for p in range(len(self.index.releases))
        ]
        self._backward: list[dict[Symbol, list[Symbol]]] = []
        for moves in self._forward:
            self._backward.append(defaultdict(list))
            for old in sorted(moves, key=lambda each: not is_of_v1_engine(each.module)):
                self._backward[-1][moves[old]].append(old)
        self._ever_moved = {each for m in self._forward for move in m.items() for each in move}
        self._later: dict[int | None, list[int]] = defaultdict(list)
        for position, previous in enumerate(self.index.previous):
            self._later[previous].append(position)
        self._defined: dict[Symbol, int] = {}
        self._of: dict[Symbol, list[Lineage]] = {}

    def of(self, address: Symbol) -> list[Lineage]:
        """Each definition that a module, or a module's top-level name, has led to. Latest first."""
        if address in self._of:
            return self._of[address]
        api, found = self.api, list[Lineage]()
        for mask, origin in reversed(
            list(api.across(self.index.everywhere, lambda: api.find(address)))
        ):
            if origin is None or not is_vllm(origin.module) or "." in origin.name:
                continue
            while mask := mask & ~_union([each.get(origin, 0) for each in found]):
                found.append(self.trace(origin, mask.bit_length() - 1))
        self._of[address] = found
        return found

    def trace(self, definition: Symbol, start: int) -> Lineage:
        """Follow the moves, in both directions, of what is defined there in one release."""
        if definition not in self._ever_moved:
            return {definition: self.defined(definition) | 1 << start}
        lineage: Lineage = {definition: 1 << start}
        pending, seen = [(start, [definition])], {start}
        while pending:
            position, carried = pending.pop()
            # An address is carried through releases that lack it, since removals get reverted.
            here = next((each for each in carried if self.defined(each) >> position & 1), None)
            if here is not None:
                lineage[here] = lineage.get(here, 0) | 1 << position
            previous = self.index.previous[position]
            steps = [(p, self._after(carried, position, p)) for p in self._later[position]]
            if previous is not None:
                steps.append((previous, self._before(carried, position, previous)))
            for neighbour, addresses in steps:
                if neighbour not in seen:
                    seen.add(neighbour)
                    pending.append((neighbour, addresses))
        return dict(sorted(lineage.items(), key=lambda item: -item[1].bit_length()))

    def defined(self, symbol: Symbol) -> int:
        """The releases that define it at this very address."""
        if symbol not in self._defined:
            api = self.api
            self._defined[symbol] = api.where(lambda: api.find(symbol) == symbol)
        return self._defined[symbol]

    def _after(self, carried: list[Symbol], position: int, later: int) -> list[Symbol]:
        moves, arrivals = self._forward[later], self._backward[later]
        return [
            moves.get(each, each)
            for each in carried
            # Otherwise another definition has moved into the vacant address.
            if each not in arrivals or self.defined(each) >> position & 1
        ]

    def _before(self, carried: list[Symbol], position: int, previous: int) -> list[Symbol]:
        addresses = []
        for each in carried:
            sources = self._backward[position].get(each, [])
            was_there = self.defined(each) >> previous & 1
            if each not in self._forward[position] and (was_there or not sources):
                addresses.append(each)
            addresses += [old for old in sources if old.name == each.name]
            if not was_there:
                addresses += [old for old in sources if old.name != each.name]
        return addresses


def releases_of(lineage: Lineage) -> int:
    return _union(list(lineage.values()))


def home_at(lineage: Lineage, position: int) -> Symbol | None:
    return next((home for home, mask in lineage.items() if mask >> position & 1), None)


def _union(masks: list[int]) -> int:
    union = 0
    for mask in masks:
        union |= mask
    return union
