"""The shape of the facts. docs/index-format.md describes each key."""

from typing import Any, NamedTuple

from ..._core.errors import CompatError

Entry = dict[str, Any]
"""The facts about one name. `k` is its kind: "class", "def", "var" or "import"."""

Table = dict[str, Any]
"""One module's entries by qualified name, or one of the tables below."""

Tables = dict[str, Table]
"""One release: a table for each module, and those below."""

MODULES = "@modules"
MOVES = "@moves"
STORES = "@stores"
FINGERPRINT = "#"  # appended to a top-level name, for the key of its body's hash


class Call(NamedTuple):
    """One way in which vLLM calls a name."""

    name: str
    receiver: str
    """Empty for a bare name, `self:Class` or `super:Class`, a variable's name, or `?`."""
    num_positional: int
    keywords: tuple[str, ...]
    is_partial: bool
    """Whether there are `*` or `**` arguments too."""

    def __str__(self) -> str:
        count = f"{self.num_positional}{'*' * self.is_partial}"
        return " ".join([self.name, self.receiver, count, *self.keywords])

    @classmethod
    def parse(cls, key: str) -> "Call":
        name, receiver, count, *keywords = key.split(" ")
        return cls(name, receiver, int(count.rstrip("*")), tuple(keywords), count.endswith("*"))


def is_definition(entry: Entry | None) -> bool:
    return entry is not None and entry["k"] != "import" and "typing" not in entry


def calls_table(name: str) -> str:
    """The table that holds the calls to a name. There are many, so that a query parses little."""
    return "@calls/" + name.lstrip("_")[:2].lower()


class IndexDataError(CompatError):
    """API facts can't be fetched, read or stored."""
