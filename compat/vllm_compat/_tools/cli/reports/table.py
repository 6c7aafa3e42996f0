"""Reports of `verify`, as a table of scenarios by release."""

import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from ...verify.records import FAILED, PASSED
from ...verify.stored import Cell, Column, Difference
from ..output import as_code, print_json, print_line, printable

STYLES = {"passed": "green", "failed": "bold red", "refused": "yellow"}
_NOT_RUN = "-"
_INSTALL, _PROOF = "(install)", "(proof)"
_MOST_NAMES = 4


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


def _rows(columns: Sequence[Column], names: Sequence[str]) -> list[str]:
    first = [] if all(each.is_installed for each in columns) else [_INSTALL]
    # Or a release whose plugin never ran would show nothing but "passed".
    last = [_PROOF] if any(each.cells and each.problem for each in columns) else []
    return [*first, *names, *last]


def _status(column: Column, row: str) -> str:
    if row == _INSTALL and not column.is_installed:
        return FAILED
    if row == _INSTALL and column.cells:
        return PASSED
    if row == _PROOF and column.cells:
        return PASSED if column.is_passed else FAILED
    return column.cells[row].status if row in column.cells else _NOT_RUN


def _notes(columns: Sequence[Column], names: Sequence[str]) -> Iterator[_Note]:
    """The reason for each cell that didn't pass, told once for all the cells that share it."""
    problems: dict[str, list[str]] = {}
    for column in columns:
        if column.problem:
            problems.setdefault(column.problem, []).append(column.release)
    yield from (_Note(", ".join(where), problem) for problem, where in problems.items())

    scenarios: dict[tuple[Cell, str], list[str]] = {}
    for name in names:
        for cell, where in _releases_by_cell(columns, name).items():
            scenarios.setdefault((cell, ", ".join(where)), []).append(name)
    for (cell, releases), alike in scenarios.items():
        message = f"{cell.message} (at {cell.place})" if cell.place else cell.message
        yield _Note(f"{_listed(alike)}, {cell.status} on {releases}", message)


def _releases_by_cell(columns: Sequence[Column], name: str) -> dict[Cell, list[str]]:
    releases: dict[Cell, list[str]] = {}
    for column in columns:
        cell = column.cells.get(name)
        if cell and cell.status != PASSED:
            releases.setdefault(cell, []).append(column.release)
    return releases


def _listed(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    return f"{names[0]} and {len(names) - 1} more"


def _comparisons(columns: Sequence[Column]) -> dict[str, list[_Note]]:
    """What differs from each record, under a heading. Releases that share a difference join."""
    sections = {}
    for recorded in dict.fromkeys(each.against for each in columns if each.against):
        releases: dict[Difference, list[str]] = {}
        for column in columns:
            if column.against == recorded:
                for difference in dict.fromkeys(column.differences):
                    releases.setdefault(difference, []).append(column.release)
        notes = [
            _Note(f"On {', '.join(where)}", f"{each.place}: {each.message}".removeprefix(": "))
            for each, where in releases.items()
        ]
        if notes:
            sections[f"What differs from the record of {recorded}:"] = notes
        else:
            sections[f"No call or default was seen to differ from the record of {recorded}."] = []
    return sections


def _verdict(columns: Sequence[Column]) -> str:
    return f"{sum(each.is_passed for each in columns)} of {len(columns)} releases passed."


def _as_text(columns: Sequence[Column], names: Sequence[str]) -> None:
    rows = _rows(columns, names)
    first = max(map(len, rows), default=0)
    width = max(len("refused"), *(len(each.release) for each in columns))
    at_once = len(columns)
    if sys.stdout.isatty():  # which would wrap each row
        at_once = max(1, (shutil.get_terminal_size().columns - first) // (width + 2))
    for start in range(0, len(columns), at_once):
        _print_grid(columns[start : start + at_once], rows, first, width)
        print_line()
    for note in _notes(columns, names):
        summary, *details = note.message.split("\n")
        print_line((f"{note.subject}: ", "bold"), summary)
        for line in details:
            print_line(f"    {line}")
    for heading, notes in _comparisons(columns).items():
        print_line(heading)
        for note in notes:
            print_line((f"  {note.subject}: ", "bold"), note.message)
    print_line(_verdict(columns))


def _print_grid(columns: Sequence[Column], rows: Sequence[str], first: int, width: int) -> None:
    def padded(text: str, column: Column) -> str:
        return f"  {text}" if column is columns[-1] else f"  {text:<{width}}"

    print_line(" " * first, *((padded(each.release, each), "bold") for each in columns))
    for name in rows:
        cells = [(_status(each, name), each) for each in columns]
        parts = [(padded(status, each), STYLES.get(status, "")) for status, each in cells]
        print_line((f"{name:<{first}}", "bold"), *parts)


def _as_markdown(columns: Sequence[Column], names: Sequence[str]) -> None:
    def row(cells: Sequence[str]) -> None:
        print(f"| {' | '.join(cells)} |")

    def bullets(notes: Sequence[_Note]) -> None:
        if notes:
            print()
        for note in notes:
            print(f"- {_escaped(note.subject)}: {as_code(note.message)}")

    row(["Scenario", *(_escaped(each.release) for each in columns)])
    row(["---"] * (len(columns) + 1))
    for name in _rows(columns, names):
        statuses = (_status(each, name) for each in columns)
        row([_escaped(name), *("**failed**" if s == "failed" else _escaped(s) for s in statuses)])
    print(f"\n{_verdict(columns)}")
    bullets(list(_notes(columns, names)))
    for heading, notes in _comparisons(columns).items():
        print(f"\n{_escaped(heading)}")
        bullets(notes)


def _escaped(text: str) -> str:
    return re.sub(r"([^\w\s.,+-]|_)", r"\\\1", printable(text))


def _as_json(columns: Sequence[Column], names: Sequence[str]) -> None:
    releases = [
        {
            "release": each.release,
            "passed": each.is_passed,
            "problem": each.problem or None,
            "scenarios": {name: vars(cell) for name, cell in each.cells.items()},
            "installed": each.is_installed,
            "against": each.against,
            "differences": [vars(difference) for difference in each.differences],
        }
        for each in columns
    ]
    print_json({"scenarios": list(names), "releases": releases})
