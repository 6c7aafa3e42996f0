"""Tell a backend that declines a feature from one that breaks on it."""

import re
from collections.abc import Sequence
from pathlib import Path

from .tracebacks import Error

_LIBRARY = Path(__file__).parents[2]
_REFUSING_KINDS = ("NotImplementedError", "UnsupportedError")
_REFUSING_HOOKS = ("check_and_update_config", "validate_request")
_JUDGING_KINDS = ("ValueError", "VLLMClientError", "VLLMValidationError")
_REFUSING_WORDS = re.compile(r"support|not (enough|implemented|available|allowed)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]{2}")
_TOO_FEW_DEVICES = re.compile(r"is larger than the number of available")


def is_refusal(error: Error, backend: Sequence[Path]) -> bool:
    """For an error at an engine's start, or at a request's admission. A later one is a crash."""
    if _TOO_FEW_DEVICES.search(error.message):  # vLLM says this for the platform
        return True
    if not error.frames or not _WORD.search(error.message):  # a refusal gives its reason
        return False
    innermost = error.frames[-1]
    is_deliberate = innermost.source.startswith(("raise ", "assert "))
    is_ours = innermost.is_in([_LIBRARY]) and not innermost.is_in([_LIBRARY / "_tools"])
    if not is_deliberate or not (is_ours or innermost.is_in(backend)):
        return False
    if error.kind in _REFUSING_KINDS or _REFUSING_WORDS.search(error.message):
        return True
    is_in_a_hook = any(frame.function in _REFUSING_HOOKS for frame in error.frames)
    return is_in_a_hook and error.kind in _JUDGING_KINDS
