"""A probe is a read of one of this module's attributes, which gives None.

It isn't a call, since torch.compile and numba would have to compile that. Both take a module's
attribute for a constant, so nothing of a probe is left in what they make. A function that is
pickled by value refers to this module by its name, and so also runs where nothing listens.
"""

import sys
from collections.abc import Callable
from types import FrameType

PREFIX = "probe_"
listeners: dict[str, Callable[[FrameType], None]] = {}


def __getattr__(name: str) -> None:
    if not name.startswith(PREFIX):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    listener = listeners.get(name)
    if listener is None:
        return
    # After a graph break, torch.compile would take up each of our functions that has a tensor.
    set_hook = getattr(sys.modules.get("torch._dynamo.eval_frame"), "set_eval_frame", None)
    hook = set_hook(None) if set_hook else None
    try:
        listener(sys._getframe(1))
    finally:
        if set_hook:
            set_hook(hook)
