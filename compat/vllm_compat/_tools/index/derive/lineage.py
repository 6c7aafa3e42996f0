"""One definition's addresses over all the releases."""

import functools
from collections import defaultdict

from ...._bridges.addresses import is_of_v1_engine
from ..model.entries import ImportEntry
from ..model.facts import FINGERPRINT
from ..model.matches import Match, Proof, moves_among
from ..model.releases import NO_RELEASES, Releases
from ..model.symbols import Symbol, is_vllm
from ..model.vendors import narrows_to_a_vendor
from ..query.api import Api
from ..query.definitions import aspect
from .later_moves import all_matches

Lineage = dict[Symbol, Releases]
"""Each place where the definition has been, with the releases that have it there."""

_IS_A_CHOICE = aspect(ImportEntry, lambda entry: entry.is_conditional or entry.varies, False)


class _Step:
    """The moves from the previous release to one release, by address as text."""

    def __init__(self, matches: list[Match]) -> None:
        self.forward = moves_among(matches)
        self.unproven = {each.old: each.new for each in matches if each.proof is Proof.NONE}

    @functools.cached_property
    def backward(self) -> dict[str, list[str]]:
        sources = defaultdict(list)
        for old, new in self.forward.items():
            sources[new].append(old)
        return sources

    def sources_of(self, symbol: Symbol) -> list[Symbol]:
        """Where a V0 class and its V1 namesake became one, the V1 one comes first."""
        sources = [Symbol.parse(old) for old in self.backward.get(str(symbol), ())]
        if is_of_v1_engine(symbol.module):
            sources.sort(key=lambda each: not is_of_v1_engine(each.module))
        return sources


class Lineages:
    def __init__(self, api: Api) -> None:
        self.api, self.index = api, api.index
        self._later: dict[int | None, list[int]] = defaultdict(list)
        for position, previous in enumerate(self.index.previous):
            self._later[previous].append(position)
        self._defined: dict[Symbol, Releases] = {}
        self._of: dict[Symbol, list[Lineage]] = {}
        self._meant: dict[Symbol, list[Lineage]] = {}

    @functools.cached_property
    def _steps(self) -> list[_Step]:
        return [_Step(all_matches(self.index, position)) for position in self.index.everywhere]

    @functools.cached_property
    def _ever_moved(self) -> set[str]:
        return set().union(*([*step.forward, *step.forward.values()] for step in self._steps))

    def of(self, address: Symbol) -> list[Lineage]:
        """Each definition that a module, or a module's top-level name, has led to. Latest first."""
        if address in self._of:
            return self._of[address]
        api, found = self.api, list[Lineage]()
        answers = api.reader.across(self.index.everywhere, lambda: api.names.find(address))
        for releases, origin in sorted(answers, key=lambda answer: -answer[0].last):
            if origin is None or not is_vllm(origin.module) or "." in origin.name:
                continue
            while untraced := releases.without(_releases_at(origin, found)):
                found.append(self.trace(origin, untraced.last))
        self._of[address] = found
        return found

    def meant_by(self, address: Symbol) -> list[Lineage]:
        """As `of`, with each definition only in the releases in which `resolve` gives it.

        Where a release lacks the address, it means what it last led to, or else what it first did.
        """
        if address not in self._meant:
            lineages = self.of(address)
            meanings = self._meanings(address, lineages)
            meaning = meanings[min(meanings)] if meanings else None
            spans: dict[int | None, list[int]] = defaultdict(list)
            for position in self.index.everywhere:
                meaning = meanings.get(position, meaning)
                spans[meaning].append(position)
            parts = (_within(each, Releases.of(spans[n])) for n, each in enumerate(lineages))
            self._meant[address] = [each for each in parts if each]
        return self._meant[address]

    def _meanings(self, address: Symbol, lineages: list[Lineage]) -> dict[int, int | None]:
        """For each release that has the address, the number of the lineage to which it leads."""
        meanings: dict[int, int | None] = {}
        own = [number for number, each in enumerate(lineages) if address in each]
        find = functools.partial(self.unless_borrowed, address)
        for releases, origin in self.api.reader.across(self.index.everywhere, find):
            if origin is None:
                continue
            # A module that gave up its own definition for a namesake hasn't moved it there.
            is_offered = not own or origin.module.startswith(f"{address.module}.")
            for number, lineage in [(None, {origin: releases}), *enumerate(lineages)]:
                if is_offered or number in own:
                    held = releases & lineage.get(origin, NO_RELEASES)
                    meanings.update(dict.fromkeys(held, number))
        return meanings

    def unless_borrowed(self, address: Symbol) -> Symbol | None:
        """What an address leads to, unless it is one vendor's, imported only on that hardware."""
        is_a_choice = bool(address.name) and self.api.facts.read(address, _IS_A_CHOICE)
        found = self.api.names.find(address)
        return None if found and is_a_choice and narrows_to_a_vendor(address, found) else found

    def unproven(self, position: int) -> dict[str, str]:
        """The addresses that went with this release, each with one that only resembles it."""
        return self._steps[position].unproven

    def trace(self, definition: Symbol, start: int) -> Lineage:
        """Follow the moves, in both directions, of what is defined there in one release."""
        if str(definition) not in self._ever_moved:
            return {definition: self.defined(definition) | Releases.only(start)}
        lineage: Lineage = {definition: Releases.only(start)}
        pending, seen = [(start, [definition], start)], {start}
        while pending:
            position, carried, last_seen = pending.pop()
            # An address is carried through releases that lack it, since removals get reverted.
            here = next((each for each in carried if position in self.defined(each)), None)
            if here is not None:
                if not self._carries_on(lineage, last_seen, here, position):
                    continue
                lineage[here] = lineage.get(here, NO_RELEASES) | Releases.only(position)
                last_seen = position
            previous = self.index.previous[position]
            unseen = (each for each in self._later[position] if each not in seen)
            steps = [(later, self._after(carried, position, later)) for later in unseen]
            if previous is not None and previous not in seen:
                steps.append((previous, self._before(carried, position, previous)))
            for neighbour, addresses in steps:
                seen.add(neighbour)
                pending.append((neighbour, addresses, last_seen))
        return dict(sorted(lineage.items(), key=lambda item: -item[1].last))

    def _carries_on(self, lineage: Lineage, last_seen: int, here: Symbol, position: int) -> bool:
        """After a gap, an address may have been given to a namesake."""
        previous, there = self.index.previous, home_at(lineage, last_seen)
        is_adjacent = last_seen in (position, previous[position]) or previous[last_seen] == position
        if is_adjacent or there is None or not here.name:
            return True
        before, after = self._looks(there, last_seen), self._looks(here, position)
        return any(old is not None and old == new for old, new in zip(before, after, strict=True))

    def _looks(self, symbol: Symbol, position: int) -> list[object]:
        """A definition's entry and its fingerprint, as they are stored."""
        keys = symbol.name, symbol.name + FINGERPRINT
        timelines = (self.index.timeline(symbol.module, key) for key in keys)
        return [value for each in timelines for bits, value in each if position in Releases(bits)]

    def defined(self, symbol: Symbol) -> Releases:
        """The releases that define it at this very address."""
        if symbol not in self._defined:
            api = self.api
            self._defined[symbol] = api.reader.where(lambda: api.names.find(symbol) == symbol)
        return self._defined[symbol]

    def _after(self, carried: list[Symbol], position: int, later: int) -> list[Symbol]:
        step, addresses = self._steps[later], []
        for each in carried:
            text = str(each)
            # Otherwise another definition has moved into the vacant address.
            if text not in step.backward or position in self.defined(each):
                addresses.append(Symbol.parse(step.forward[text]) if text in step.forward else each)
        return addresses

    def _before(self, carried: list[Symbol], position: int, previous: int) -> list[Symbol]:
        step, addresses = self._steps[position], []
        for each in carried:
            sources = step.sources_of(each)
            was_there = previous in self.defined(each)
            if str(each) not in step.forward and (was_there or not sources):
                addresses.append(each)
            addresses += [old for old in sources if old.name == each.name]
            if not was_there:
                addresses += [old for old in sources if old.name != each.name]
        return addresses


def releases_of(lineage: Lineage) -> Releases:
    return Releases.union(lineage.values())


def home_at(lineage: Lineage, position: int) -> Symbol | None:
    return next((home for home, releases in lineage.items() if position in releases), None)


def _within(lineage: Lineage, releases: Releases) -> Lineage:
    return {home: own & releases for home, own in lineage.items() if own & releases}


def _releases_at(home: Symbol, lineages: list[Lineage]) -> Releases:
    return Releases.union(lineage.get(home, NO_RELEASES) for lineage in lineages)
