"""Search the objects of this process, with those that `gc.freeze` hides."""

import contextlib
import gc
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any, ClassVar

_FEW = 20  # gc.get_referrers compares each reference with each of its arguments
_CHUNK = 500


class _Walk:
    depth = 0
    frozen: ClassVar[list[Any]] = []


@contextlib.contextmanager
def walking_once() -> Iterator[None]:
    """The searches inside share one list of the frozen objects, which takes seconds to make."""
    _Walk.depth += 1
    try:
        yield
    finally:
        _Walk.depth -= 1
        if not _Walk.depth:
            _Walk.frozen = []


def collect() -> None:
    """Free whatever only garbage, or a search, still holds."""
    _Walk.frozen = []
    gc.collect()


def referrers(values: list[Any]) -> list[Any]:
    """The objects that hold one of these. A running function's variables aren't among them."""
    if not values:
        return []
    if len(values) <= _FEW and not _is_frozen():
        arguments = tuple(values)  # which Python 3.13 counts among the referrers
        return [each for each in gc.get_referrers(*arguments) if each is not arguments]
    wanted, everything = set(map(id, values)), _tracked()

    def hold(*holders: object) -> bool:
        return not wanted.isdisjoint(map(id, gc.get_referents(*holders)))

    chunks = (everything[start : start + _CHUNK] for start in range(0, len(everything), _CHUNK))
    return [each for chunk in chunks if hold(*chunk) for each in chunk if hold(each)]


def instances_of(classes: Iterable[type]) -> list[Any]:
    """Those of exactly these classes."""
    wanted = set(map(id, classes))
    return [each for each in _tracked() if id(type(each)) in wanted] if wanted else []


def subclasses_of(cls: type) -> list[type]:
    """Also of a metaclass, whose own `__subclasses__` is unbound."""
    return type.__subclasses__(cls)


def family_of(root: type) -> list[type]:
    """The class, and all that derive from it."""
    family, seen = [root], {id(root)}
    for cls in family:  # which grows
        for subclass in subclasses_of(cls):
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
    visible = gc.get_objects()
    if not _is_frozen():
        return visible
    hidden = _Walk.frozen or _find_frozen(visible)
    if _Walk.depth:
        _Walk.frozen = hidden
    return [each for each in visible if each is not hidden] + hidden


def _find_frozen(visible: list[Any]) -> list[Any]:
    """Thawing the heap would show them, but freezing it again would keep newer objects for good."""
    seen, frozen = set(map(id, visible)), []
    held = [sys.modules, *gc.get_referents(*visible)]
    for frame in running_frames():
        held += frame.f_locals.values()
    while held:
        tracked = list(filter(gc.is_tracked, held))
        by_id = dict(zip(map(id, tracked), tracked, strict=True))
        fresh = [by_id[key] for key in by_id.keys() - seen]
        seen.update(by_id)
        frozen += fresh
        held = gc.get_referents(*fresh)
    return frozen
