"""Stretches of a source file, and changes to them."""

from typing import NamedTuple


class Span(NamedTuple):
    """Lines and columns count from 1. A column counts characters, and the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class Edit(NamedTuple):
    span: Span
    new_text: str
