"""Which release a project was written for, so that the others can be held to it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from ..._core.detection import installed_version, package_directory
from ..._core.errors import UnknownVersionError
from ..project.declared import Declared, declared_range


@dataclass(frozen=True)
class Pin:
    release: Version
    reason: str
    """It ends the sentence "Recording on that release, ..."."""
    is_guess: bool = False


def default_pin(project: Path, known: Sequence[Version], asked: Sequence[Version]) -> Pin:
    """Of the `known` releases, which are those that can be installed. The `asked` are to be proved.

    It ignores `vllm` in `[tool.vllm-compat]`, which is the range to port to.
    """
    declared = declared_range(project, project).declared
    admitted = [each for each in known if declared is None or each in declared.admitted]
    installed = _installed_release()
    if installed is not None and installed in admitted:
        return Pin(installed, "which is installed here")
    if declared is None or not admitted:
        reason = "the newest to prove, since the project requires no release that can be installed"
        return Pin(max(asked), reason, is_guess=True)

    requirement = _in_words(declared)
    oldest, newest = min(admitted), max(admitted)
    if oldest == newest:
        return Pin(newest, f"the only one that {requirement} admits")
    is_one_series = oldest.release[:2] == newest.release[:2]
    if is_one_series or newest < max(known):
        return Pin(newest, f"the newest that {requirement} admits", is_guess=not is_one_series)
    # A lower bound that takes in all the releases to prove may have been widened for the port.
    if oldest.release[:2] > min(asked).release[:2]:
        return Pin(oldest, f"the oldest that {requirement} admits", is_guess=True)
    return Pin(max(asked), f"the newest to prove, since {requirement} pins none", is_guess=True)


def advice_to_widen(project: Path, passed: Sequence[Version]) -> str | None:
    """If the project's requirement shuts out a release that has passed."""
    declared = declared_range(project, project).declared
    if declared is None or all(each in declared.admitted for each in passed):
        return None
    excluded = ", ".join(str(each) for each in sorted(passed) if each not in declared.admitted)
    return f"{_in_words(declared)} excludes {excluded}, which passed, so you may widen it."


def _in_words(declared: Declared) -> str:
    return f"`vllm{declared.text}` in {os.path.relpath(declared.source)}"


def _installed_release() -> Version | None:
    """A build such as 0.29.0+cpu counts as its release."""
    if package_directory() is None:
        return None
    try:
        return Version(installed_version().public)
    except UnknownVersionError:
        return None
