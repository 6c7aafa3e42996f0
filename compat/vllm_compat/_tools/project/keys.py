"""Hold a table of settings to the keys that it may have, and to the kind of each value."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ..._core.errors import UsageError


class Kind(NamedTuple):
    in_words: str
    accepts: Callable[[Any], bool]


def _are_strings(items: Iterable[object]) -> bool:
    return all(isinstance(each, str) for each in items)


BOOLEAN = Kind("true or false", lambda value: isinstance(value, bool))
STRING = Kind("a string", lambda value: isinstance(value, str))
STRINGS = Kind("a list of strings", lambda value: isinstance(value, list) and _are_strings(value))
TABLE = Kind("a table", lambda value: isinstance(value, dict))
TABLE_OF_STRINGS = Kind(
    "a table of strings", lambda value: isinstance(value, dict) and _are_strings(value.values())
)


def check_keys(table: Mapping[str, Any], kinds: Mapping[str, Kind], where: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise UsageError(f"{where} has the key {key!r}, which is none of {', '.join(kinds)}.")
        if not kinds[key].accepts(value):
            raise UsageError(f"In {where}, {key} must be {kinds[key].in_words}.")
