"""The three-way merge of one definition."""

from __future__ import annotations

import ast
import textwrap
from typing import NamedTuple

__all__ = ["Labels", "Merged", "merge"]


class Labels(NamedTuple):
    """What follows the first and the last marker of a conflict."""

    own: str
    new: str


class Merged(NamedTuple):
    text: str
    conflicts: int


def merge(own: str, base: str, new: str, labels: tuple[str, str]) -> Merged:
    """Bring the change from `base` to `new` into `own`."""
    if _syntax(new) in (_syntax(base), _syntax(own)):
        return Merged(own, 0)
    new = textwrap.indent(textwrap.dedent(new), own[: len(own) - len(own.lstrip())])
    if _syntax(own) == _syntax(base):
        return Merged(new, 0)
    return Merged(f"<<<<<<< {labels[0]}\n{own}=======\n{new}>>>>>>> {labels[1]}\n", 1)


def _syntax(text: str) -> str:
    return ast.dump(ast.parse(f"if 1:\n{text}" if text[0].isspace() else f"if 1: pass\n{text}"))
