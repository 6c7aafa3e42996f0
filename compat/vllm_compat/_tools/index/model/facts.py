"""The shape of the facts. docs/developers/index.md describes each key."""

import enum
from typing import Any, NamedTuple

from ...._core.errors import CompatError
from .entries import Entries, decode

Table = dict[str, Any]
"""One module's encoded entries by qualified name, or one of the tables below."""

Tables = dict[str, Table]
"""One release: a table for each module, and those below."""

EXTRACTOR = 4
"""Raise it with any change to what is extracted. Each stored release records it."""


class Fact(enum.Enum):
    """A kind of fact that not every extractor wrote. Each file lists those that it has."""

    BODIES = "bodies"
    MENTIONS = "mentions"
    MARKS = "marks"
    """The keys `void`, `setter`, `deprecated` and `reset` of entries, and Triton's launches."""
    RELIANCE = "reliance"
    """The tables of builds, heirs and unread names."""
    FLAGS = "flags"
    CONDUCT = "conduct"
    ROLES = "roles"
    """The table of uses."""
    DROPS = "drops"
    MODELS = "models"
    """The tables of architectures and hooks."""
    INDIRECT_STORES = "indirect stores"
    """In the table of stores, what is set through a helper, in a loop or by a pattern."""


ARCHITECTURES = "@architectures"
BUILDS = "@builds"
DROPS = "@drops"
FLAGS = "@flags"
HEIRS = "@heirs"
HOMES = "@homes"
HOOKS = "@hooks"
MODULES = "@modules"
MOVES = "@moves"
PROOFS = "@proofs"
RENAMES = "@renames"
STORES = "@stores"
SUCCESSORS = "@successors"
UNREAD_NAMES = "@unread"
USES = "@uses"
PATTERN = "*"  # any text in a name, and the first word of a pattern's key among the stores
FINGERPRINT = (
    "#"  # appended to a top-level name, for the key of the hash that finds it after a move
)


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
        count = f"{self.num_positional}*" if self.is_partial else str(self.num_positional)
        return " ".join([self.name, self.receiver, count, *self.keywords])

    @classmethod
    def parse(cls, key: str) -> "Call":
        name, receiver, count, *keywords = key.split(" ")
        return cls(name, receiver, int(count.rstrip("*")), tuple(keywords), count.endswith("*"))

    @classmethod
    def of_shape(cls, name: str, shape: list[str]) -> "Call":
        """`shape` is the words of a key that follow the receiver."""
        return cls.parse(" ".join([name, "", *shape]))


def entries_of(table: Table) -> Entries:
    """The entries in a module's table."""
    return {key: decode(plain) for key, plain in table.items() if not key.endswith(FINGERPRINT)}


def bodies_table(module: str) -> str:
    """Apart from the entries, since bodies change far more often and few questions read them."""
    return f"@bodies/{module}"


def mentions_table(module: str) -> str:
    return f"@mentions/{module}"


def conduct_table(module: str) -> str:
    return f"@conduct/{module}"


def calls_table(name: str) -> str:
    """The table that holds the calls to a name. There are many, so that a query parses little."""
    return "@calls/" + name.lstrip("_")[:2].lower()


class IndexDataError(CompatError):
    """API facts can't be fetched, read or stored."""
