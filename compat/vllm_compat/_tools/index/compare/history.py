"""A symbol's life over the releases."""

import difflib
import functools
from dataclasses import dataclass

from ...._core.errors import UsageError
from ..derive.lineage import Lineage, Lineages, home_at
from ..derive.successors import Successor, successor_of
from ..model.facts import MODULES
from ..model.releases import NO_RELEASES, Releases
from ..model.symbols import UNKNOWN, Symbol
from ..query.api import Api
from ..query.changes import Form, differences, form_of
from ..storage.index import Index

_MOST_OWNERS = 60


@dataclass(frozen=True)
class Event:
    release: str
    event: str
    """One of "present", "added", "moved", "renamed", "changed" and "removed"."""
    address: str
    changes: list[str]
    form: Form | None
    successor: Successor | None = None


@dataclass(frozen=True)
class History:
    address: str
    releases: Releases
    events: list[Event]


def histories(index: Index, name: str) -> list[History]:
    """One for each definition that the name has meant, the most recent first."""
    lineages = Lineages(Api(index))
    heads, members = _candidates(index, name.strip())
    if not heads and name.strip().isidentifier():
        heads, members = _owners(index, name.strip()), [name.strip()]
    found: list[Lineage] = []
    for lineage in (each for head in heads for each in lineages.of(head)):
        if not any(_contains(known, lineage) for known in found):
            found = [*(known for known in found if not _contains(lineage, known)), lineage]
    lives = [life for each in found if (life := _history(lineages, each, members))]
    if not lives:
        close = _suggestions(index, name, found, members if "." in name else [])
        hint = f" Did you mean {', '.join(close)}?" if close else ""
        known = index.describe(index.everywhere)
        raise UsageError(f"No vLLM release from {known} has {name!r}.{hint}")
    lives.sort(key=lambda life: life.address)
    lives.sort(key=lambda life: sorted(life.releases, reverse=True), reverse=True)
    # An alias that came later leads to a part of the same life.
    return [
        life
        for number, life in enumerate(lives)
        if not any(
            other.address == life.address and life.releases.is_within(other.releases)
            for other in lives[:number]
        )
    ]


def _contains(whole: Lineage, part: Lineage) -> bool:
    return all(releases.is_within(whole.get(home, NO_RELEASES)) for home, releases in part.items())


def _candidates(index: Index, name: str) -> tuple[list[Symbol], list[str]]:
    """The top-level definitions that a name may start with, and the members that follow."""
    module, colon, rest = name.partition(":")
    parts = (rest if colon else name).split(".")
    if colon:
        return [Symbol(module, parts[0])], parts[1:]
    if parts[0] != "vllm":
        return [Symbol(home, parts[0]) for home in index.homes(parts[0])], parts[1:]
    modules = index.keys(MODULES)
    depth = max(n for n in range(1, len(parts) + 1) if ".".join(parts[:n]) in modules)
    return [Symbol(".".join(parts[:depth]), "".join(parts[depth : depth + 1]))], parts[depth + 1 :]


def _owners(index: Index, member: str) -> list[Symbol]:
    """The classes that have ever defined a member of this name."""
    owners = [
        Symbol(module, key.removesuffix(f".{member}"))
        for module in sorted(index.keys(MODULES))
        for key in index.names_in(module)
        if key.partition(".")[2] == member
    ]
    if len(owners) > _MOST_OWNERS:
        raise UsageError(
            f"{len(owners)} classes have had a member {member!r}, and the limit is "
            f"{_MOST_OWNERS}. Name one, as in {owners[0].name}.{member}."
        )
    return owners


def _history(lineages: Lineages, lineage: Lineage, members: list[str]) -> History | None:
    api = lineages.api

    def state(position: int) -> tuple[Symbol, Form] | None:
        home = home_at(lineage, position)
        if home is None:
            return None
        address = functools.reduce(Symbol.child, members, home)
        found = api.names.find(address)
        return (address, form_of(api, found)) if found and found != UNKNOWN else None

    events, releases = [], NO_RELEASES
    last: tuple[Symbol, Form] | None = None
    for position, release in enumerate(api.index.releases):
        now = api.reader.at(position, functools.partial(state, position))
        if now is not None:
            releases |= Releases.only(position)
            address, form = now
            changes = differences(last[1], form) if last else []
            if last is None:
                event = "added" if position else "present"
            elif last[0] != address:
                event = "moved" if last[0].name == address.name else "renamed"
            else:
                event = "changed" if changes else ""
            if event:
                events.append(Event(release, event, str(address), changes, form))
        elif last is not None:
            successor = successor_of(lineages, last[0], position)
            events.append(Event(release, "removed", str(last[0]), [], None, successor))
        last = now
    return History(events[-1].address, releases, events) if events else None


def _suggestions(index: Index, name: str, owners: list[Lineage], members: list[str]) -> list[str]:
    if owners and members:
        homes = [home for lineage in owners for home in lineage]
        known = {k for h in homes for k in index.names_in(h.module) if k.startswith(f"{h.name}.")}
        return difflib.get_close_matches(".".join([homes[0].name, *members]), known, cutoff=0.8)
    names = {known.lower(): known for known in sorted(index.top_level_names())}
    word = name.replace(":", ".").split(".")[-len(members) - 1].lower()
    alike = [known for known in names if abs(len(known) - len(word)) <= 3]
    return [names[close] for close in difflib.get_close_matches(word, alike, cutoff=0.75)]
