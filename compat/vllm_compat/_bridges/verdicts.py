"""Confirm the table's rows against one release's function, and make its `Bridge` from them.

Run time and the checker both come here, so that they can't disagree.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .._core.errors import UnknownVersionError
from .bridge import Bridge
from .drift import (
    Holds,
    Row,
    Rows,
    Verdict,
    agreed,
    note_on,
    note_on_heir,
    row_in,
    rows_in,
    where_lacking,
)


@dataclass(frozen=True, kw_only=True)
class Taker:
    """What a function shows of its parameters."""

    taken: frozenset[str]
    required: frozenset[str]
    is_closed: bool
    """Otherwise something out of sight may take a keyword, with a default of its own."""
    ignores_kwargs: bool
    reads: Callable[[str], bool]


def confirmed_bridge(rows: Rows, taker: Taker, holds: Holds) -> Bridge:
    verdicts: dict[str, Row] = {}
    lacking = {name: where_lacking(each) for name, each in rows.items()}
    heirs = _heirs(lacking, taker, holds)
    for name, each in lacking.items():
        row = agreed(each) if name in taker.taken else row_in(each, holds)
        if row is not None and _is_confirmed(name, row, taker):
            verdicts[name] = row

    def having(*kinds: Verdict) -> dict[str, Row]:
        return {name: row for name, row in verdicts.items() if row.verdict in kinds}

    notes = {name: note_on(each) for name, each in rows.items()}
    notes |= {name: f"{notes[name]} {note_on_heir(row)}" for name, row in heirs.items()}
    suppliable = having(Verdict.IMPLIED, Verdict.DERIVED, Verdict.UNREAD)
    return Bridge(
        spellings={name: row.value for name, row in having(Verdict.RENAMED).items()},
        neutral={
            name: row.literal for name, row in having(Verdict.NEUTRAL, Verdict.IMPLIED).items()
        },
        derived={name: row.value for name, row in having(Verdict.DERIVED).items()},
        needless=frozenset(having(Verdict.UNREAD, Verdict.CONTEXT)),
        suppliable=taker.required.intersection(suppliable),
        swallowed=frozenset(rows.keys() - taker.taken if taker.ignores_kwargs else ()),
        notes=notes,
        declared={name: row.value for name, row in having(Verdict.DECLARED).items()},
        twins=_twins(rows, taker, holds),
        heirs={name: row.heir for name, row in heirs.items()},
        look_alikes=frozenset(name for name, row in heirs.items() if row.difference),
    )


def _heirs(lacking: Rows, taker: Taker, holds: Holds) -> dict[str, Row]:
    """For each name that the function lacks, a row whose heir it takes."""
    found = {}
    for name in lacking.keys() - taker.taken:
        for row in rows_in(lacking[name], holds):
            likely = row if row.heir else row._replace(heir=_opposite(row, lacking, taker))
            if likely.heir in taker.taken:
                found[name] = likely
    return found


def _opposite(row: Row, lacking: Rows, taker: Taker) -> str:
    """The one name that came as this row's left, or left as it came. Empty if there are more."""
    others = {
        name
        for name in taker.taken.intersection(lacking)
        for each in lacking[name]
        if each.verdict is not Verdict.RENAMED
        if (row.since and row.since == each.until) or (row.until and row.until == each.since)
    }
    return others.pop() if len(others) == 1 else ""


def _twins(rows: Rows, taker: Taker, holds: Holds) -> dict[str, str]:
    def is_dead(twin: Row) -> bool:
        # A new name that came as the old one died shows so by being there.
        if any(each.until == twin.since for each in where_lacking(rows.get(twin.value, ()))):
            return bool(twin.since)
        try:
            return holds(twin)
        except UnknownVersionError:
            return False

    return {
        name: row.value
        for name in taker.taken.intersection(rows)
        for row in rows[name]
        if row.verdict is Verdict.TWIN and row.value in taker.taken and is_dead(row)
    }


def _is_confirmed(name: str, row: Row, taker: Taker) -> bool:
    if row.verdict is Verdict.RENAMED:
        return name not in taker.taken and row.value in taker.taken
    if name in taker.taken:
        return row.verdict is not Verdict.UNREAD or not taker.reads(name)
    return taker.is_closed
