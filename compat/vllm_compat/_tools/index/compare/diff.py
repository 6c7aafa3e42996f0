"""What was added, removed, moved, renamed or re-signed between two releases."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...._core.errors import UsageError
from ..derive.lineage import Lineages, home_at
from ..derive.successors import Successor, successor_of
from ..model.entries import is_definition
from ..model.facts import MODULES
from ..model.symbols import UNKNOWN, Symbol
from ..query.api import Api
from ..query.changes import differences, form_of
from ..storage.index import Index


@dataclass(frozen=True)
class Difference:
    change: str
    """One of "added", "removed", "moved", "renamed" and "changed"."""
    address: str
    new_address: str | None = None
    changes: list[str] = field(default_factory=list)
    old_address_works: bool = False
    successor: Successor | None = None


def diff(
    index: Index, old: int, new: int, prefix: str = "vllm", *, additions: bool = False
) -> list[Difference]:
    symbols = _definitions(index, old, prefix)
    later = _definitions(index, new, prefix) if additions else []
    if not symbols and not later:
        raise UsageError(f"vLLM {index.releases[old]} defines nothing at or below {prefix!r}.")
    lineages = Lineages(Api(index))
    forward, backward = _Comparison(lineages, old, new), _Comparison(lineages, new, old)
    found = [difference for symbol in symbols for difference in forward.of(symbol)]
    return found + _additions(backward, later)


def _definitions(index: Index, position: int, prefix: str) -> list[Symbol]:
    wanted = prefix.strip().replace(":", ".").rstrip(".")
    if not _is_within(wanted, "vllm"):
        wanted = f"vllm.{wanted}"
    symbols = []
    for module in sorted(index.table(position, MODULES)):
        if _is_within(module, wanted):
            symbols.append(Symbol(module))
        if _is_within(module, wanted) or _is_within(wanted, module):
            for name, entry in sorted(index.entries(position, module).items()):
                if is_definition(entry) and _is_within(f"{module}.{name}", wanted):
                    symbols.append(Symbol(module, name))
    return symbols


def _additions(backward: "_Comparison", symbols: list[Symbol]) -> list[Difference]:
    """What is new is what would be removed by going back."""
    return [
        Difference("added", difference.address)
        for symbol in symbols
        for difference in backward.of(symbol)
        if difference.change == "removed"
    ]


def _is_within(name: str, outer: str) -> bool:
    return f"{name}.".startswith(f"{outer}.")


class _Comparison:
    def __init__(self, lineages: Lineages, old: int, new: int) -> None:
        self.lineages, self.api, self.old, self.new = lineages, lineages.api, old, new
        self._homes: dict[Symbol, Symbol | None] = {}

    def of(self, symbol: Symbol) -> Iterator[Difference]:
        api = self.api
        name, _, member = symbol.name.partition(".")
        # A constructor is told with its class, and an alias with what it stands for.
        if name in ("logger", "__all__") or member == "__init__":
            return
        if api.reader.at(self.old, lambda: api.names.find(symbol)) != symbol:
            return
        home = self._home(Symbol(symbol.module, name))
        if home is None:
            if not member:
                yield self._removal(symbol)
            return
        if member and api.reader.at(self.new, lambda: api.facts.kind(home)) != "class":
            return
        address = home.child(member) if member else home
        found = api.reader.at(self.new, lambda: api.names.find(address))
        if found is None:
            yield self._removal(symbol)
            return
        before = api.reader.at(self.old, lambda: form_of(api, symbol))
        is_readable = found != UNKNOWN and api.facts.covers(found.module)
        after = api.reader.at(self.new, lambda: form_of(api, found)) if is_readable else before
        changes = differences(before, after)
        if not member and home != symbol:
            change = "moved" if home.name == symbol.name else "renamed"
            works = api.reader.at(self.new, lambda: api.names.find(symbol)) == home
            yield Difference(change, str(symbol), str(home), changes, works)
        elif changes:
            yield Difference("changed", str(symbol), changes=changes)

    def _removal(self, symbol: Symbol) -> Difference:
        successor = successor_of(self.lineages, symbol, self.new) if self.new > self.old else None
        return Difference("removed", str(symbol), successor=successor)

    def _home(self, symbol: Symbol) -> Symbol | None:
        if symbol not in self._homes:
            found = self.api.reader.at(self.new, lambda: self.api.names.find(symbol))
            if found != symbol:
                found = home_at(self.lineages.trace(symbol, self.old), self.new) or found
            # What is now imported from another package is as good as unchanged.
            is_ours = found is None or self.api.facts.covers(found.module)
            self._homes[symbol] = found if is_ours else symbol
        return self._homes[symbol]
