"""The table's rows for the fields, attributes and methods of a class."""

from collections.abc import Callable, Sequence

from .._core.errors import UnknownVersionError
from .drift import Row, Verdict, address_of, agreed, for_installed, is_of_vllm, rows_at


def rows_of(mro: Sequence[type], name: str) -> Sequence[Row]:
    """Those of the nearest of these classes that has any for the name."""
    for cls in filter(is_of_vllm, mro):
        if rows := rows_at(address_of(cls)).get(name):
            return rows
    return ()


def row_if_lacking(mro: Sequence[type], name: str) -> Row | None:
    """What holds for a member that the installed class lacks."""
    rows = [row for row in rows_of(mro, name) if row.verdict is not Verdict.TWIN]
    # Nothing in the class can confirm a default, which is wrong once the field has come and gone.
    if not any(row.verdict is Verdict.DEFAULT for row in rows):
        return for_installed(rows)
    try:
        return next((row for row in rows if row.holds_in_installed()), None)
    except UnknownVersionError:
        return None


def twin_of(mro: Sequence[type], name: str) -> str | None:
    """The name that has taken over from one that the installed class still has."""
    rows = [row for row in rows_of(mro, name) if row.verdict is Verdict.TWIN]
    try:
        row = next((each for each in rows if each.holds_in_installed()), None)
    except UnknownVersionError:
        row = agreed(rows)
    return row.value if row else None


def live_name(mro: Sequence[type], name: str, has: Callable[[str], bool]) -> str:
    """The name under which the installed release uses a member. `has` confirms it."""
    if has(name):
        other = twin_of(mro, name)
    else:
        row = row_if_lacking(mro, name)
        other = row.value if row and row.verdict is Verdict.RENAMED else None
    return other if other and has(other) else name


def add_renamed_constants(cls: type) -> None:
    """Give a class its constants' other spellings, for code that knows it by its other name.

    A stand-in class would lose vLLM's identity. An enum gains no member by this.
    """
    for name in filter(str.isupper, rows_at(address_of(cls))):
        local = live_name([cls], name, lambda each: hasattr(cls, each))
        if local != name and not hasattr(cls, name):
            setattr(cls, name, getattr(cls, local))
