"""Tables about the whole backend, which a later run brings up to date.

Nearly every edit touches something that such a table is made from, and few change the table. So
its user depends on the entries that it looks up, and not on what was read to make them.
"""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from ...index.query.trail import TRAIL, Reads, note, taken
from ..model.uses import ScannedModule
from .watching import Watched, changed_items, grouped, whole

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Share(NamedTuple):
    """Entries of a table that stand or fall together."""

    entries: list[tuple[Any, Any]]
    reads: Reads


Shares = dict[str, Share]


class Earlier(NamedTuple):
    """What an earlier run has left."""

    tables: Mapping[str, Shares]
    changed: frozenset[str]
    """The parts of the modules that have changed since."""


NO_EARLIER_RUN = Earlier({}, frozenset())


class Tables:
    """Each is declared while the `Project` is built, and made when it is first needed.

    A key is a string or a symbol. A value depends on no release, and holds no position.
    """

    def __init__(self, modules: Sequence[ScannedModule], earlier: Earlier) -> None:
        self._modules, self._earlier, self._changed = modules, earlier.tables, set(earlier.changed)
        self._makers: dict[str, Callable[[Shares], Shares]] = {}
        self._making: set[str] = set()
        self._shares: dict[str, Shares] = {}
        self._items: dict[str, dict[Any, list[Any]]] = {}

    def gathered(
        self, name: str, entries_in: Callable[[ScannedModule], Iterable[tuple[Key, Value]]]
    ) -> Callable[[], Mapping[Key, Sequence[Value]]]:
        """A table to which each module adds its entries."""

        def share_of(module: ScannedModule, earlier: Share | None) -> Share:
            if earlier and self.holds(earlier.reads):
                return earlier
            start = len(TRAIL)
            note(whole(module.name))
            return Share(list(entries_in(module)), taken(start))

        self._makers[name] = lambda earlier: {
            each.name: share_of(each, earlier.get(each.name)) for each in self._modules
        }
        return lambda: self._table(name)

    def asked(self, name: str, answer_for: Callable[[Key], Value | None]) -> Callable[[Key], Value]:
        """A table of the answers that have been asked for.

        They are one share, so `answer_for` may keep any state from one key to the next. It gives
        None for a key that the backend no longer has.
        """
        entries: list[tuple[Key, Value]] = []
        all_reads: list[Reads] = []

        def add(key: Key) -> Value | None:
            start = len(TRAIL)
            if (answer := answer_for(key)) is not None:
                entries.append((key, answer))
            all_reads.append(taken(start))
            return answer

        def make(earlier: Shares) -> Shares:
            for share in earlier.values():
                if self.holds(share.reads):
                    entries.extend(share.entries)
                    all_reads.append(share.reads)
                else:
                    for key, _ in share.entries:
                        add(key)
            return {name: Share(entries, Reads(all_reads))}

        def ask(key: Key) -> Value:
            table: Mapping[Key, list[Value]] = self._table(name)
            if key not in self._items[name]:
                self._items[name][key] = [add(key)]
            return table[key][0]

        self._makers[name] = make
        return ask

    def holds(self, reads: Reads) -> bool:
        """Whether all that an earlier run read for something is still the same."""
        parts = reads.names()
        if not self._changed.isdisjoint(parts):
            return False
        for name in self._earlier:
            if _use_of(name) in parts:
                if name in self._making:
                    return False
                self._make(name)
        return self._changed.isdisjoint(parts)

    def to_keep(self) -> dict[str, Shares]:
        for name in self._earlier:
            self._make(name)
        return self._shares

    def _table(self, name: str) -> Mapping[Any, Any]:
        note(_use_of(name))
        self._make(name)
        return Watched(name, self._items[name])

    def _make(self, name: str) -> None:
        if name in self._items:
            return
        self._making.add(name)
        earlier = self._earlier.get(name, {})
        shares = self._shares[name] = self._makers[name](earlier)
        items = self._items[name] = _grouped(shares)
        if earlier and _entries(earlier) != _entries(shares):
            self._changed.update(changed_items(name, _grouped(earlier), items))
        self._making.discard(name)


@functools.cache
def _use_of(table: str) -> str:
    return f"{table}!"


def _entries(shares: Shares) -> list[list[tuple[Any, Any]]]:
    return [each.entries for each in shares.values() if each.entries]


def _grouped(shares: Shares) -> dict[Any, list[Any]]:
    return grouped(chain.from_iterable(_entries(shares)))
