"""Write the items of a merged list in the layout of the project's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .lists import Item
from .parts import Part
from .tokens import indentation, shifted


class _Gap(NamedTuple):
    """What stands between two items, or between an item and a bracket."""

    has_comma: bool
    # A comment on the line of the item before.
    tail: str
    # The rest, up to the next item.
    lead: str


def _gaps(items: Part) -> list[_Gap]:
    starts = [items.start, *(each.end for each in items.children)]
    ends = [*(each.start for each in items.children), items.end]
    gaps = []
    for start, end in zip(starts, ends, strict=True):
        text = items.source[start:end]
        has_comma = text.lstrip().startswith(",")
        text = text.lstrip()[1:] if has_comma else text
        tail, newline, rest = text.partition("\n")
        gaps.append(_Gap(has_comma, tail, newline + rest) if newline else _Gap(has_comma, "", text))
    return gaps


def has_item_per_line(items: Part) -> bool:
    return bool(items.children) and all(
        "\n" in gap.lead for gap in _gaps(items)[1:-1] or _gaps(items)
    )


def written(own: Part, new: Part, items: Sequence[Item], texts: Sequence[str]) -> str:
    """`texts` has the text of each item."""
    own_gaps, new_gaps = _gaps(own), _gaps(new)
    first, last = own_gaps[0], own_gaps[-1]
    breaks = has_item_per_line(own)
    indent = own_gaps[-2].lead.rpartition("\n")[2] if breaks else ""
    separator = f"\n{indent}" if breaks else " "
    opening = "\n" + first.lead.rpartition("\n")[2] if "\n" in first.lead else ""
    pieces = [first.tail] if own.children else []
    for number, (item, text) in enumerate(zip(items, texts, strict=True)):
        is_last = number == len(items) - 1
        lead, tail = separator if number else opening, ""
        if item.own:
            at = own.children.index(item.own)
            if (at == 0) == (number == 0) or "#" in own_gaps[at].lead:
                lead = own_gaps[at].lead
            tail = own_gaps[at + 1].tail
        elif item.new and breaks:
            at = new.children.index(item.new)
            if "\n" in lead:
                comments = new_gaps[at].lead.split("\n")[1:-1]
                lead = "".join(f"\n{indent}{e.strip()}" for e in comments if e.strip()) + lead
            tail = new_gaps[at + 1].tail
            line = new.source[: item.new.start].rpartition("\n")[2]
            text = text if line.strip() else shifted(text, indentation(line), indent)
        if is_last and "\n" not in last.lead:
            tail = ""
        is_single = own.label == "Tuple items" and len(items) == 1
        comma = "," if not is_last or last.has_comma or is_single else ""
        pieces.append(lead + text + comma + tail)
    return "".join(pieces) + last.lead
