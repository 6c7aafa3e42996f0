"""How vLLM's own code calls, reads and sets a name."""

from collections import defaultdict

from ..facts import STORES, Call, calls_table
from .reader import Reader, remembered


class Usage:
    def __init__(self, reader: Reader) -> None:
        self.reader, self._index = reader, reader.index
        self._call_keys: dict[str, dict[str, list[str]]] = {}

    def is_used(self, name: str) -> bool:
        """Whether vLLM reads or calls a method of this name."""
        return self._has(calls_table(name), name)

    @remembered(in_a_cycle=())
    def calls_to(self, name: str) -> tuple[Call, ...]:
        """The calls that do more than pass the required arguments by position."""
        table = calls_table(name)
        if table not in self._call_keys:
            by_name = self._call_keys[table] = defaultdict[str, list[str]](list)
            for key in sorted(self._index.keys(table)):
                if " " in key:
                    by_name[key.partition(" ")[0]].append(key)
        keys = self._call_keys[table].get(name, ())
        return tuple(Call.parse(key) for key in keys if self._has(table, key))

    def receivers(self, attribute: str) -> tuple[str, ...]:
        """The variables, other than `self`, on which vLLM sets the attribute."""
        return tuple(self.reader.pick(self._index.timeline(STORES, attribute)) or ())

    def _has(self, table: str, key: str) -> bool:
        return self.reader.pick(self._index.timeline(table, key)) is not None
