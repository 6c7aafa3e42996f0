"""The table of the parameters and members that only some releases have. It loads no index.

A line lists one subject's addresses, each between spaces, then a tab and its rows as JSON. A
signature's address ends in `()`. docs/developers/tables.md describes the rows.
"""

import ast
import enum
import functools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .._core.errors import UnknownVersionError
from .._core.version import vllm_version

if TYPE_CHECKING:
    from packaging.version import Version

TABLE = Path(__file__).with_name("drift.tsv")
HEADER = "# vllm-compat bridge table, format 1\n"


class Verdict(str, enum.Enum):
    """What holds for a name in the releases that lack it, or that have it twice."""

    NONE = ""
    RENAMED = "renamed"
    NEUTRAL = "neutral"
    IMPLIED = "implied"
    DERIVED = "derived"
    UNREAD = "unread"
    CONTEXT = "context"
    DEFAULT = "default"
    DECLARED = "declared"
    """The default with which it arrives. That proves nothing, and is only quoted as a hint."""
    READ_AS = "read as"
    MOVED = "moved"
    ELSEWHERE = "elsewhere"
    TWIN = "twin"
    """From here on, the releases have the name. This one is dead beside its new one.

    With no value, the class can't reach the new one.
    """
    COPY = "copy"
    """Another field holds the value too, and both are live."""
    COPY_OF = "copy of"
    """The same, but the other is the one to read."""
    COPY_ELSEWHERE = "copy elsewhere"
    """The same, but the class can't reach the other."""
    FED_BY = "fed by"
    """vLLM will copy older names over it. Each is given with the value for which it doesn't."""


COPIES = (Verdict.COPY, Verdict.COPY_OF, Verdict.COPY_ELSEWHERE)
_OF_A_PRESENT_NAME = (Verdict.TWIN, *COPIES, Verdict.FED_BY)


class Row(NamedTuple):
    since: str
    """The first release in which it holds, or empty."""
    until: str
    """The first in which it no longer does, or empty."""
    verdict: Verdict = Verdict.NONE
    value: str = ""
    """A name, a dotted path or a Python literal, as the verdict needs."""
    heir: str = ""
    """A name that these releases have in its place, and that isn't known to mean the same."""
    difference: str = ""
    """A clause on how the two differ, where that was reviewed."""

    @property
    def literal(self) -> object:
        return ast.literal_eval(self.value)

    def holds_in(self, version: "Version") -> bool:
        from packaging.version import Version

        # A dev build is somewhere between the last release and the one that it is named for.
        if self.since and Version(version.base_version) < Version(self.since):
            return False
        return not self.until or version < Version(self.until)


Rows = Mapping[str, Sequence[Row]]
Holds = Callable[[Row], bool]
"""Whether a row holds in the installed release, or in the checker in the one being asked about."""


def holds_here(row: Row) -> bool:
    """Raises `UnknownVersionError` if the installed release has no version to go by."""
    return row.holds_in(vllm_version())


@functools.cache
def _text() -> bytes:
    return TABLE.read_bytes()


@functools.cache
def rows_at(address: str) -> Rows:
    """By name. An address that has held several definitions has no rows."""
    text = _text()
    found = text.find(f" {address} ".encode())
    if found < 0:
        return {}
    plain = json.loads(text[text.index(b"\t", found) : text.index(b"\n", found)])
    return {name: [_row(*each) for each in rows] for name, rows in plain.items()}


def _row(since: str, until: str, verdict: str = "", *rest: str) -> Row:
    return Row(since, until, Verdict(verdict), *rest)


def is_of_vllm(thing: object) -> bool:
    return f"{getattr(thing, '__module__', None)}.".startswith("vllm.")


def address_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def agreed(rows: Sequence[Row]) -> Row | None:
    """A row whose verdict is that of them all."""
    first = rows[0] if rows else None
    if first and all((row.verdict, row.value) == (first.verdict, first.value) for row in rows):
        return first
    return None


def row_in(rows: Sequence[Row], holds: Holds) -> Row | None:
    """The row for one release. The version is asked only if the rows differ."""
    try:
        return agreed(rows) or next((row for row in rows if holds(row)), None)
    except UnknownVersionError:
        return None


def rows_in(rows: Iterable[Row], holds: Holds) -> list[Row]:
    """Those that may hold in one release. With no version to go by, any may."""
    rows = list(rows)
    try:
        return [row for row in rows if holds(row)]
    except UnknownVersionError:
        return rows


def where_lacking(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.verdict not in _OF_A_PRESENT_NAME]


def note_on_heir(row: Row) -> str:
    """A sentence on what stands in a name's place."""
    if row.difference:
        return f"{row.heir!r} stands in its place, but {row.difference}."
    return f"{row.heir!r} may stand in its place." if row.heir else ""


def note_on(rows: Iterable[Row]) -> str:
    """A sentence on when a name comes and goes."""
    lacking = where_lacking(rows)
    starts, ends = {row.since for row in lacking}, {row.until for row in lacking}
    events = []
    for row in lacking:
        if row.since and row.since not in ends:
            events.append(f"leaves in {row.since}")
        if row.until and row.until not in starts:
            events.append(f"arrives in {row.until}")
    return f"It {', and '.join(events)}." if events else ""
