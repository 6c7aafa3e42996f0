"""Stretches of a source file, and changes to them."""

from typing import NamedTuple


class Span(NamedTuple):
    """Lines and columns count from 1. A column counts characters, and the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class Edit(NamedTuple):
    """The offsets count characters. A line break in the text becomes the file's own kind."""

    start: int
    end: int
    new_text: str
