"""Tables as the lines of JSON in which they are stored."""

import json
from collections.abc import Mapping

from ..model.facts import Table

Lines = dict[str, bytes]
"""Each table's, by its name."""


def line_of(table: Table) -> bytes:
    """Equal tables give the same bytes, in whatever order they were filled."""
    return json.dumps(dict(sorted(table.items())), separators=(",", ":")).encode()


def lines_of(tables: Mapping[str, Table]) -> Lines:
    """An empty table has none."""
    return {name: line_of(table) for name, table in tables.items() if table}
