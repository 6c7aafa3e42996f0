"""Which items a merged list has: arguments, parameters, or the elements of a display."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from .chunks import Chunk, chunks
from .parts import Kind, Part


class Item(NamedTuple):
    own: Part | None = None
    base: Part | None = None
    new: Part | None = None


@dataclass
class Items:
    """The items with each conflict settled for the project, and with each settled for vLLM."""

    for_own: list[Item] = field(default_factory=list)
    for_new: list[Item] = field(default_factory=list)

    def add(self, items: Sequence[Item]) -> None:
        self.for_own += items
        self.for_new += items


def merged_items(
    own: Sequence[Part], base: Sequence[Part], new: Sequence[Part], are_conditions: bool = False
) -> Items:
    """Conditions that both sides add at one place must all hold, so they don't conflict."""
    to_own, to_new = _align(base, own), _align(base, new)
    items = Items()
    for chunk in chunks(own, base, new, to_own, to_new):
        settled = _settled(chunk, to_own, to_new, are_conditions)
        if settled is None:
            items.for_own += [Item(own=each) for each in chunk.own]
            items.for_new += [Item(new=each) for each in chunk.new]
        else:
            items.add(settled)
        if chunk.common:
            items.add([Item(*chunk.common)])
    repeats = any(_repeats_or_revives(e, own, base, new) for e in (items.for_own, items.for_new))
    if repeats or _may_collide(own, base, new) or _may_collide(new, base, own):
        return Items([Item(own=e) for e in own], [Item(new=e) for e in new])
    return items


def _may_collide(side: Sequence[Part], base: Sequence[Part], other: Sequence[Part]) -> bool:
    """Whether a `*` or `**` that this side wrote may hold, or take, what the other added."""
    known = {_identity(each) for each in (*base, *other)}
    if not any(_is_starred(each) and _identity(each) not in known for each in side):
        return False
    paired, on_this_side = _align(base, other).values(), {*map(_identity, side)}
    return any(each not in paired and _identity(each) not in on_this_side for each in other)


def _is_starred(item: Part) -> bool:
    """A bare `*` among parameters holds nothing."""
    return item.text.startswith("*") and item.text != "*"


def _identity(item: Part) -> str:
    return item.name or item.key


def _align(base: Sequence[Part], side: Sequence[Part]) -> dict[Part, Part]:
    matcher = SequenceMatcher(None, [*map(_identity, base)], [*map(_identity, side)], False)
    pairs: dict[Part, Part] = {}
    for tag, start, end, side_start, side_end in matcher.get_opcodes():
        old, changed = base[start:end], side[side_start:side_end]
        if tag != "equal":
            old, changed = ([e for e in items if not e.name] for items in (old, changed))
        if len(old) == len(changed):
            pairs.update(zip(old, changed, strict=True))
    return pairs


def _settled(
    chunk: Chunk[Part], to_own: dict[Part, Part], to_new: dict[Part, Part], are_conditions: bool
) -> list[Item] | None:
    """The chunk's items, or None for a conflict."""
    for old in chunk.base:
        kept = to_own.get(old) or to_new.get(old)
        if kept and _substance(kept) != _substance(old):
            return None
    by_own = [each for each in chunk.own if each not in to_own.values()]
    by_new = [each for each in chunk.new if each not in to_new.values()]
    shared = {_substance(each) for each in by_own} & {_substance(each) for each in by_new}
    only_own = [each for each in by_own if _substance(each) not in shared]
    only_new = [each for each in by_new if _substance(each) not in shared]
    gone = [old for old in chunk.base if old not in to_own and old not in to_new]
    if gone and only_new:
        return None
    if not shared and any(_replaces(each, old) for each in only_own for old in gone):
        return None
    only_new_removed = [old for old in chunk.base if old in to_own]
    if are_conditions and not chunk.base and not shared:
        return [Item(own=each) for each in by_own] + [Item(new=each) for each in by_new]
    if _has_order(only_own) and _has_order([*only_new, *only_new_removed]):
        return None
    only_own_removed = [old for old in chunk.base if old in to_new]
    if _has_order(only_new) and (shared or _has_order(only_own_removed)):
        return None
    items = [Item(own=each) for each in by_own]
    if _has_order(only_own):
        return items + [Item(new=each) for each in only_new]
    # vLLM's follow the items that both added, and come before the project's.
    at = max((at for at, each in enumerate(by_own, 1) if each not in only_own), default=0)
    return items[:at] + [Item(new=each) for each in only_new] + items[at:]


def _substance(item: Part) -> str:
    """The syntax without a parameter's annotation."""
    return str([item.label, *(e.key for e in item.children if e.kind is not Kind.DESCRIPTION)])


def _has_order(items: Sequence[Part]) -> bool:
    return not all(each.is_unordered for each in items)


def _replaces(item: Part, old: Part) -> bool:
    if item.is_unordered and old.is_unordered:
        return item.children[-1].key == old.children[-1].key
    return item.is_unordered == old.is_unordered


def _repeats_or_revives(
    items: list[Item], own: Sequence[Part], base: Sequence[Part], new: Sequence[Part]
) -> bool:
    """Whether both sides added an item apart, or one moved an item that the other removed."""
    in_own, in_base, in_new = ({*map(_identity, side)} for side in (own, base, new))
    added_own = {_identity(e.own) for e in items if e.own and _is_alone(e.own, e.base, e.new)}
    added_new = {_identity(e.new) for e in items if e.new and _is_alone(e.new, e.base, e.own)}
    if added_own & added_new:
        return True
    return bool((added_own & in_base) - in_new or (added_new & in_base) - in_own)


def _is_alone(item: Part, *others: Part | None) -> bool:
    return all(_identity(item) != _identity(each) for each in others if each)
