"""The text of a loaded module."""

import inspect
import sys


def source_of(module: str) -> str:
    """Empty for a module that has none."""
    try:
        return inspect.getsource(sys.modules[module])
    except (OSError, TypeError, KeyError):
        return ""
