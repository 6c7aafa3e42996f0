"""The last resort for an address that the address table didn't lead from.

Every address of every shipped release is in one archive, in parts of which a lookup reads one.
A row is a name, its releases in words, its homes, what only resembles it, and the modules that
defined or imported it. A module is given by its line in the list of modules, which halves the
archive.
"""

import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

ARCHIVE = Path(__file__).with_name("whereabouts.zip")
RELEASES, MODULES, OVERRIDABLE = "releases", "modules", "overridable"
_NUM_PARTS = 16


class Whereabouts(NamedTuple):
    homes: list[str]
    """Where the definition has been. An address that has also held a namesake is left out."""
    existence: str
    """A sentence on the releases that have it."""


class LookAlike(NamedTuple):
    """What came or went as a definition went or came, with no proof that the two are one."""

    when: str
    """`Before` or `Since`."""
    release: str
    address: str

    def __str__(self) -> str:
        return (
            f"{self.when} {self.release} there is {self.address}, "
            "which resembles it but isn't proven to be the same."
        )


def part_of(name: str) -> str:
    # Names that begin alike have alike rows, which compress better in one part.
    return f"names-{zlib.crc32(name[:4].encode()) % _NUM_PARTS}"


def whereabouts(head: str, tail: str) -> Whereabouts:
    """`head` is a module or `module:Name`, and `tail` is empty or `.member`."""
    module, _, name = head.partition(":")
    listed = _lines(MODULES)
    for releases, numbered_homes, alike, modules in _rows(part_of(name), name):
        if module not in (listed[int(number)] for number in modules.split()):
            continue
        homes = [_home(each, name, listed) for each in numbered_homes.split()]
        sentences = [f"It exists in vLLM {releases}."]
        if tail:
            sentences = [f"`vllm-compat history {head}{tail}` shows which releases have it."]
        for when, release, home in (each.split(",") for each in alike.split()):
            sentences.append(str(LookAlike(when, release, _home(home, name, listed))))
        return Whereabouts(homes, " ".join(sentences))
    shipped = _lines(RELEASES)
    return Whereabouts([], f"No release from {shipped[0]} to {shipped[-1]} has it.")


def overridable_in(name: str) -> str:
    """The releases, in words, in which vLLM looks up an override for a class of this name."""
    return next((releases for [releases] in _rows(OVERRIDABLE, name)), "")


def _home(text: str, name: str, modules: list[str]) -> str:
    """A module's number, and after a colon the name that it has there, if that is another."""
    number, colon, other = text.partition(":")
    return f"{modules[int(number)]}:{other if colon else name}".removesuffix(":")


def _rows(part: str, name: str) -> list[list[str]]:
    return [line.split("\t")[1:] for line in _lines(part) if line.startswith(f"{name}\t")]


def _lines(part: str) -> list[str]:
    with zipfile.ZipFile(ARCHIVE) as archive:
        return archive.read(part).decode().splitlines()
