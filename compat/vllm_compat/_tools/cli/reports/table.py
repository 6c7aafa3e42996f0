"""Reports of `verify`, as a table of scenarios by release."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from ...verify.records import PASSED
from ...verify.stored import Column
from ..output import as_code, print_json, print_line, printable

STYLES = {"passed": "green", "failed": "bold red", "refused": "yellow"}
_NOT_RUN = "-"


class _Note(NamedTuple):
    subject: str
    message: str


def show_table(columns: Sequence[Column], kind: str) -> int:
    """The exit status."""
    ordered = sorted(columns, key=_order)
    names = list(dict.fromkeys(name for column in ordered for name in column.cells))
    {"text": _as_text, "markdown": _as_markdown, "json": _as_json}[kind](ordered, names)
    return int(not all(each.is_passed for each in ordered))


def _order(column: Column) -> Version:
    try:
        return Version(column.release)
    except InvalidVersion:
        return Version("9999")


def _status(column: Column, name: str) -> str:
    return column.cells[name].status if name in column.cells else _NOT_RUN


def _notes(columns: Sequence[Column], names: Sequence[str]) -> Iterator[_Note]:
    """The reason for each cell that didn't pass, told once for the releases that share it."""
    yield from (_Note(each.release, each.problem) for each in columns if each.problem)
    for name in names:
        releases: dict[tuple[str, str], list[str]] = {}
        for column in columns:
            cell = column.cells.get(name)
            if cell and cell.status != PASSED:
                releases.setdefault((cell.status, cell.message), []).append(column.release)
        for (status, message), where in releases.items():
            yield _Note(f"{name}, {status} on {', '.join(where)}", message)


def _verdict(columns: Sequence[Column]) -> str:
    return f"{sum(each.is_passed for each in columns)} of {len(columns)} releases passed."


def _as_text(columns: Sequence[Column], names: Sequence[str]) -> None:
    first = max(map(len, names), default=0)
    width = max(len("refused"), *(len(each.release) for each in columns))

    def padded(text: str, column: Column) -> str:
        return f"  {text}" if column is columns[-1] else f"  {text:<{width}}"

    print_line(" " * first, *((padded(each.release, each), "bold") for each in columns))
    for name in names:
        cells = [(_status(each, name), each) for each in columns]
        parts = [(padded(status, each), STYLES.get(status, "")) for status, each in cells]
        print_line((f"{name:<{first}}", "bold"), *parts)
    print_line()
    for note in _notes(columns, names):
        print_line((f"{note.subject}: ", "bold"), note.message)
    print_line(_verdict(columns))


def _as_markdown(columns: Sequence[Column], names: Sequence[str]) -> None:
    def row(cells: Sequence[str]) -> None:
        print(f"| {' | '.join(cells)} |")

    row(["Scenario", *(_escaped(each.release) for each in columns)])
    row(["---"] * (len(columns) + 1))
    for name in names:
        statuses = (_status(each, name) for each in columns)
        row([_escaped(name), *("**failed**" if s == "failed" else _escaped(s) for s in statuses)])
    print(f"\n{_verdict(columns)}")
    if notes := list(_notes(columns, names)):
        print()
        for note in notes:
            print(f"- {_escaped(note.subject)}: {as_code(note.message)}")


def _escaped(text: str) -> str:
    return re.sub(r"([^\w\s.,+-]|_)", r"\\\1", printable(text))


def _as_json(columns: Sequence[Column], names: Sequence[str]) -> None:
    releases = [
        {
            "release": each.release,
            "passed": each.is_passed,
            "problem": each.problem or None,
            "scenarios": {name: vars(cell) for name, cell in each.cells.items()},
        }
        for each in columns
    ]
    print_json({"scenarios": list(names), "releases": releases})
