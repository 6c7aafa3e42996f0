"""What a shim knows of the records that it reads, and of the switches of the code it imitates.

vLLM adds fields in every release, and one that a shim skips can change what the others mean. So a
spec lists each name, and one that is in no list may only hold its default.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ..._bridges.addresses import rows_with
from ..._bridges.resolving import split_at_definition


@dataclass(frozen=True, kw_only=True)
class Listing:
    read: tuple[str, ...] = ()
    passed_on: tuple[str, ...] = ()
    """They reach the plugin, or vLLM, as they are."""
    irrelevant: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    """They are known to matter, and raise as unlisted ones do."""

    @property
    def allowed(self) -> frozenset[str]:
        return frozenset((*self.read, *self.passed_on, *self.irrelevant))

    @property
    def listed(self) -> frozenset[str]:
        return self.allowed.union(self.refused)


@dataclass(frozen=True)
class Record(Listing):
    """The fields that a record has had in any release. Its bases' lists count for it too."""

    address: str

    @property
    def name(self) -> str:
        return self.address.partition(":")[2]


@dataclass(frozen=True, kw_only=True)
class Switches(Listing):
    """The names of `vllm.envs` that some code has read in any release."""

    stands_in_for: tuple[str, ...] = ()
    """Modules, classes and functions, each at an address that has defined it."""

    def addresses(self) -> list[str]:
        """With the others that the table of proven moves gives for them, in any release."""
        found = []
        for address in self.stands_in_for:
            head, tail = split_at_definition(address)
            moved = (cell for row in rows_with(head) for cell in row if "@" not in cell)
            found += [address, *(place + tail for place in moved)]
        return list(dict.fromkeys(found))


def lists_for(records: Iterable[Record], class_names: Iterable[str]) -> list[Record]:
    """Those that apply to a class, given its own name and its bases'. A name outlasts a move."""
    names = set(class_names)
    return [record for record in records if record.name in names]
