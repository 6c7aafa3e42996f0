"""Find the first cause of a failure in the log that an engine's processes share."""

import re
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

_OPENING = "Traceback (most recent call last):"
_LINKS = ("During handling of the above exception", "The above exception was the direct cause")
_REQUESTS_TO_STOP = ("SystemExit", "KeyboardInterrupt")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FRAME = re.compile(r'  File "(?P<path>.+)", line (?P<line>\d+), in (?P<function>.+)')
_ENDING = re.compile(r"(?P<kind>[\w.]+)(?:: (?P<message>.*))?")
_HARMLESS = re.compile(r"\b(WARNING|INFO|DEBUG)\b")
_ANOTHER_PROCESS = re.compile(r"\(.* pid=\d+\)")


@dataclass
class Frame:
    path: str
    line: int
    function: str
    source: str = ""

    def is_in(self, places: Sequence[Path]) -> bool:
        return any(Path(self.path).is_relative_to(place) for place in places)


@dataclass
class Error:
    frames: list[Frame] = field(default_factory=list)
    """The outermost first."""
    kind: str = ""
    message: str = ""

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}" if self.message else self.kind

    def frames_in(self, places: Sequence[Path]) -> list[Frame]:
        """The innermost first."""
        return [each for each in reversed(self.frames) if each.is_in(places)]


def formatted(error: BaseException) -> str:
    """pydantic wraps what a platform's check raises, and drops its frames. This restores them."""
    if type(error).__module__.startswith("pydantic") and hasattr(error, "errors"):
        inner = error.errors()[0].get("ctx", {}).get("error")
        if isinstance(inner, BaseException):
            error = inner
    return "".join(traceback.format_exception(error))


def first_cause(log: str, backend: Sequence[Path]) -> Error | None:
    """The first error that passed through the backend, or else the first of all.

    One that a process logs as a warning is no failure.
    """
    chains = _chains(_COLOUR.sub("", log).splitlines())
    for chain in chains:
        if own := [error for error in chain if error.frames_in(backend)]:
            return own[-1]
    return chains[0][0] if chains else None


def _chains(lines: Sequence[str]) -> list[list[Error]]:
    """A process or a logger puts one prefix on each line of a traceback, which tells them apart."""
    chains: list[list[Error]] = []
    latest: dict[str, list[Error]] = {}
    linked: set[str] = set()
    for number, line in enumerate(lines):
        for link in _LINKS:
            if link in line:
                linked.add(line.partition(link)[0])
        prefix, opening, rest = line.partition(_OPENING)
        if not opening or rest or _HARMLESS.search(prefix):
            continue
        error = _read(lines[number + 1 :], prefix)
        if error is None:
            continue
        if prefix not in linked or prefix not in latest:
            latest[prefix] = []
            chains.append(latest[prefix])
        linked.discard(prefix)
        if error.kind not in _REQUESTS_TO_STOP:
            latest[prefix].append(error)
    return list(filter(None, chains))


def _read(lines: Sequence[str], prefix: str) -> Error | None:
    error = Error()
    is_message_below = False
    for line in lines:
        text = line.removeprefix(prefix)
        if not line.startswith(prefix) or _ANOTHER_PROCESS.match(text):
            continue
        if is_message_below:
            error.message = text.strip()
            return error
        if frame := _FRAME.fullmatch(text):
            error.frames.append(Frame(frame["path"], int(frame["line"]), frame["function"]))
        elif text.startswith(" ") and error.frames:
            error.frames[-1].source = error.frames[-1].source or text.strip()
        elif ending := _ENDING.fullmatch(text):
            error.kind, error.message = ending["kind"].rpartition(".")[2], ending["message"] or ""
            is_message_below = ending["message"] == ""  # it starts with a line break
            if not is_message_below:
                return error
    return error if is_message_below else None
