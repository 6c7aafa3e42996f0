"""Confirm the table's rows against one release's function, and make its `Bridge` from them.

Run time and the checker both come here, so that they can't disagree.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .._core.bridge import Bridge
from .drift import Row, Rows, Verdict, VersionSource, agreed, note_on, row_in


@dataclass(frozen=True, kw_only=True)
class Taker:
    """What a function shows of its parameters."""

    taken: frozenset[str]
    required: frozenset[str]
    is_closed: bool
    """Otherwise something out of sight may take a keyword, with a default of its own."""
    ignores_kwargs: bool
    reads: Callable[[str], bool]


def confirmed_bridge(rows: Rows, taker: Taker, version: VersionSource) -> Bridge:
    verdicts: dict[str, Row] = {}
    for name, each in rows.items():
        row = agreed(each) if name in taker.taken else row_in(each, version)
        if row is not None and _is_confirmed(name, row, taker):
            verdicts[name] = row

    def having(*kinds: Verdict) -> dict[str, Row]:
        return {name: row for name, row in verdicts.items() if row.verdict in kinds}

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
        notes={name: note_on(each) for name, each in rows.items()},
    )


def _is_confirmed(name: str, row: Row, taker: Taker) -> bool:
    if row.verdict is Verdict.RENAMED:
        return name not in taker.taken and row.value in taker.taken
    if name in taker.taken:
        return row.verdict is not Verdict.UNREAD or not taker.reads(name)
    return taker.is_closed
