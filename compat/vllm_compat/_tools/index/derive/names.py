"""The names that one state of a module has and another lacks, read straight from its tables."""

from collections.abc import Iterator
from typing import NamedTuple

from ..model.facts import FINGERPRINT, MODULES, Table, Tables
from ..model.signatures import parameter_name
from ..model.symbols import Symbol


class Name(NamedTuple):
    """A definition or a member, or else one of its parameters."""

    symbol: Symbol
    parameter: str = ""

    @property
    def word(self) -> str:
        return self.parameter or self.symbol.last_name


def names_lost(module: str, before: Table, after: Table) -> Iterator[Name]:
    """What has become an import is lost too, since it is now defined elsewhere."""
    if before is after or before == after:
        return
    for key, was in before.items():
        now = after.get(key)
        if was == now or key.endswith(FINGERPRINT) or was["k"] == "import":
            continue
        if now is None or now["k"] != was["k"] or (now.get("typing") and not was.get("typing")):
            yield Name(Symbol(module, key))
        kept = set(map(parameter_name, (now or {}).get("params") or ()))
        for parameter in map(parameter_name, was.get("params") or ()):
            if parameter not in kept:
                yield Name(Symbol(module, key), parameter)


def all_lost(before: Tables, after: Tables) -> Iterator[Name]:
    for module in before[MODULES]:
        yield from names_lost(module, before.get(module, {}), after.get(module, {}))
