"""Search the objects of this process, with those that `gc.freeze` hides."""

import gc
import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any

_FEW = 20  # gc.get_referrers compares each reference with each of its arguments
_CHUNK = 500


def referrers(values: list[Any]) -> list[Any]:
    """The objects that hold one of these. A running function's variables aren't among them."""
    if not values:
        return []
    if len(values) <= _FEW and not _is_frozen():
        return gc.get_referrers(*values)
    wanted, everything = set(map(id, values)), _tracked()

    def hold(*holders: object) -> bool:
        return not wanted.isdisjoint(map(id, gc.get_referents(*holders)))

    chunks = (everything[start : start + _CHUNK] for start in range(0, len(everything), _CHUNK))
    return [each for chunk in chunks if hold(*chunk) for each in chunk if hold(each)]


def instances_of(classes: Iterable[type]) -> list[Any]:
    """Those of exactly these classes."""
    wanted = set(map(id, classes))
    return [each for each in _tracked() if id(type(each)) in wanted] if wanted else []


def family_of(root: type) -> list[type]:
    """The class, and all that derive from it."""
    family, seen = [root], {id(root)}
    for cls in family:  # which grows
        for subclass in type.__subclasses__(cls):
            if id(subclass) not in seen:
                seen.add(id(subclass))
                family.append(subclass)
    return family


def frames_from(frame: FrameType | None) -> list[FrameType]:
    """A frame and its callers, innermost first."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames


def running_frames() -> list[FrameType]:
    """Those of every thread, without this function's."""
    tops = sys._current_frames().values()
    return [each for top in tops for each in frames_from(top) if each.f_globals is not globals()]


def _is_frozen() -> bool:
    """vLLM freezes the heap once it has started. Python 3.12 starts with a few frozen objects."""
    if not gc.get_freeze_count():
        return False
    return not any(each is sys.modules for each in gc.get_referrers(sys))


def _tracked() -> list[Any]:
    found = gc.get_objects()
    if not _is_frozen():
        return found
    # Thawing the heap would show the rest, but freezing it again would keep newer objects for good.
    newest = [sys.modules, *found]
    for frame in running_frames():
        if frame.f_globals is not globals():
            newest += frame.f_locals.values()
    known: dict[int, Any] = {}
    while newest:
        fresh = {id(each): each for each in filter(gc.is_tracked, newest) if id(each) not in known}
        known.update(fresh)
        newest = gc.get_referents(*fresh.values())
    return list(known.values())
