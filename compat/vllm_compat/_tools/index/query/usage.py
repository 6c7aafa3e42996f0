"""How vLLM's own code calls, reads and sets a name."""

from collections import defaultdict

from ..model.facts import BUILDS, FLAGS, HEIRS, STORES, UNREAD_NAMES, Call, Fact, calls_table
from ..model.symbols import Symbol
from .reader import Reader, remembered
from .watched import SUBJECTS, keys_about, note_part, unwatched


class Usage:
    def __init__(self, reader: Reader) -> None:
        self.reader, self._index = reader, reader.index
        self._with_reliance = self._index.knowing(Fact.RELIANCE)
        self._keys: dict[str, dict[str, list[str]]] = {}

    def is_used(self, name: str) -> bool:
        """Whether vLLM reads or calls a method of this name."""
        return self._has(calls_table(name), name)

    @remembered(in_a_cycle=())
    def calls_to(self, name: str) -> tuple[Call, ...]:
        """The calls that do more than pass the required arguments by position."""
        return tuple(map(Call.parse, self._keys_about(calls_table(name), name)))

    @remembered(in_a_cycle=())
    def builds(self, variable: str) -> tuple[Call, ...]:
        """The calls of a class that is held in a variable. A call's receiver is its module."""
        return tuple(map(Call.parse, self._keys_about(BUILDS, variable)))

    def class_variables(self) -> list[str]:
        """Those that any release calls."""
        note_part(self._index, BUILDS, SUBJECTS)
        return list(self._by_name(BUILDS))

    def heirs(self, name: str) -> list[Symbol]:
        """The classes, other than those of models, that have a base of this name."""
        return [Symbol.parse(key.partition(" ")[2]) for key in self._keys_about(HEIRS, name)]

    def is_unread(self, attribute: str) -> bool | None:
        """Whether a class has an attribute of this name, which vLLM reads on no object."""
        if not self.reader.is_among(self._with_reliance):
            return None
        return self._has(UNREAD_NAMES, attribute)

    def flags(self) -> set[str]:
        """Those that `vllm serve` accepts in any release."""
        return self._index.keys(FLAGS)

    def has_flag(self, flag: str) -> bool | None:
        return self._has(FLAGS, flag) if self._has(FLAGS, "--help") else None

    def receivers(self, attribute: str) -> tuple[str, ...]:
        """The variables, other than `self`, on which vLLM sets the attribute."""
        return tuple(self.reader.pick(self._index.timeline(STORES, attribute)) or ())

    def _keys_about(self, table: str, name: str) -> list[str]:
        note_part(self._index, table, keys_about(name))
        return [key for key in self._by_name(table).get(name, ()) if self._has(table, key)]

    def _by_name(self, table: str) -> dict[str, list[str]]:
        if table not in self._keys:
            by_name = self._keys[table] = defaultdict[str, list[str]](list)
            for key in sorted(unwatched(self._index).keys(table)):
                if " " in key:
                    by_name[key.partition(" ")[0]].append(key)
        return self._keys[table]

    def _has(self, table: str, key: str) -> bool:
        return self.reader.pick(self._index.timeline(table, key)) is not None
