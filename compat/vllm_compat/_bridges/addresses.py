"""The table of the addresses that each moved name has had. Reading it loads no index.

A row is one definition, with tabs between its cells. The first cell has its names in
`vllm_compat.moves`, if any, between spaces. The others are its addresses, latest first. An address
that has also meant something else is followed by `@` and the ranges, joined by `|`, in which it
means this definition.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from .._core.errors import UnknownVersionError
from .._core.version import vllm_version_matches

TABLE = Path(__file__).with_name("addresses.tsv")
HEADER = "# vllm-compat address table, format 2\n"


@functools.cache
def _text() -> str:
    return TABLE.read_text(encoding="utf-8")


@functools.cache
def moved_names() -> Mapping[str, str]:
    """Each name of `vllm_compat.moves`, with its latest address."""
    return names_in(_text())


def names_in(table: str) -> dict[str, str]:
    rows = (line.split("\t", 2) for line in table.splitlines()[1:])
    return {name: row[1].partition("@")[0] for row in rows for name in row[0].split()}


def rows_with(address: str) -> Iterator[list[str]]:
    """The addresses of each definition that has been at this one."""
    text, start = _text(), 0
    while (found := text.find(address, start)) >= 0:
        start = text.index("\n", found)
        cells = text[text.rfind("\n", 0, found) + 1 : start].split("\t")[1:]
        if cells == [address]:  # it has a name in `moves`, but no proven move
            continue
        if any(cell.partition("@")[0] == address for cell in cells):
            yield cells


def places_of(address: str) -> list[str]:
    """Where the installed vLLM may keep what has been at this module, or top-level name."""
    return _places(rows_with(address))


def places_of_latest(address: str) -> list[str]:
    """Only for the definition that was at this address last, and not for an earlier namesake."""
    rows = [row for row in rows_with(address) if row[0].partition("@")[0] == address]
    latest = max((row[0] for row in rows), key=_last_start, default=address)
    return _places([row for row in rows if row[0] == latest] or [[address]])


def _last_start(cell: str) -> list[int]:
    """The first release of a cell's last range."""
    start = cell.partition("@")[2].rpartition(">=")[2].partition(",")[0]
    return [int(number) for number in start.split(".") if number]


def _places(rows: Iterable[list[str]]) -> list[str]:
    # Where a V0 class and its V1 namesake became one, older releases run the V1 one.
    rows = sorted(rows, key=lambda row: not all(map(is_of_v1_engine, row)))
    cells = (cell.partition("@") for row in rows for cell in row)
    return list(dict.fromkeys(place for place, _, ranges in cells if _holds(ranges)))


def is_of_v1_engine(address: str) -> bool:
    return address.startswith("vllm.v1.")


def _holds(ranges: str) -> bool:
    try:
        return not ranges or any(map(vllm_version_matches, ranges.split("|")))
    except UnknownVersionError:
        return False  # it may hold a namesake, and a wrong object is worse than none
