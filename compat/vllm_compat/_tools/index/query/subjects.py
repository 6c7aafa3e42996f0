"""Read the tables in which the first word of a key says what it is about."""

from collections import defaultdict
from typing import Any

from .reader import Reader
from .watched import SUBJECTS, keys_about, note_part, unwatched


class Subjects:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._index = reader, reader.index
        self._keys: dict[str, dict[str, list[str]]] = {}

    def all_in(self, table: str) -> list[str]:
        """Those of any release."""
        note_part(self._index, table, SUBJECTS)
        return list(self._by_subject(table))

    def keys_about(self, table: str, subject: str) -> list[str]:
        note_part(self._index, table, keys_about(subject))
        return [key for key in self._by_subject(table).get(subject, ()) if self.has(table, key)]

    def value(self, table: str, key: str) -> Any:
        return self._reader.pick(self._index.timeline(table, key))

    def has(self, table: str, key: str) -> bool:
        return self.value(table, key) is not None

    def _by_subject(self, table: str) -> dict[str, list[str]]:
        if table not in self._keys:
            by_subject = self._keys[table] = defaultdict[str, list[str]](list)
            for key in sorted(unwatched(self._index).keys(table)):
                if " " in key:
                    by_subject[key.partition(" ")[0]].append(key)
        return self._keys[table]
