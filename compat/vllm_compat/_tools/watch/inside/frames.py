"""Read a running frame, and leave it as it was."""

from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any


def frames_above(frame: FrameType) -> Iterator[FrameType]:
    while frame.f_back is not None:
        frame = frame.f_back
        yield frame


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_in_vllm(frame: FrameType) -> bool:
    return module_of(frame).partition(".")[0] == "vllm"


def variables(frame: FrameType, names: Iterable[str]) -> dict[str, Any]:
    """Those of a function's variables that are set."""
    every = frame.f_locals
    found = {name: every[name] for name in names if name in every}
    # Before Python 3.13 that is a copy, which would keep a deleted tensor in memory.
    if type(every) is dict and not {"locals", "vars", "exec"}.intersection(frame.f_code.co_names):
        every.clear()
    return found
