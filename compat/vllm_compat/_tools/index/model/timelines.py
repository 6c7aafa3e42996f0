"""One fact over all the releases."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Value = TypeVar("Value")
Part = TypeVar("Part")

Timeline = list[tuple[int, Value]]
"""Each distinct value, with the bits of the releases that have it. Every release has one."""


def merged(stretches: Iterable[tuple[int, Value]]) -> Timeline[Value]:
    """With equal values as one."""
    timeline: Timeline[Value] = []
    for bits, value in stretches:
        for place, (earlier, known) in enumerate(timeline):
            if known == value:
                timeline[place] = (earlier | bits, known)
                break
        else:
            timeline.append((bits, value))
    return timeline


def projected(timeline: Timeline[Value], part_of: Callable[[Value], Part]) -> Timeline[Part]:
    """The timeline of one part of a value, which changes less often than the whole."""
    if len(timeline) == 1:  # the commonest case, by far
        [(bits, value)] = timeline
        return [(bits, part_of(value))]
    return merged([(bits, part_of(value)) for bits, value in timeline])
