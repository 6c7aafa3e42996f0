"""Lead from a traceback to the backend's own line, and to what `check` says of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..base.feedback import Progress
from ..check.report.findings import Finding
from ..installed.findings import InstalledChecker
from .tracebacks import Error, Frame

_MOST_FINDINGS = 3


@dataclass(frozen=True)
class Explanation:
    frame: Frame | None = None
    is_in_the_backend: bool = False
    findings: Sequence[Finding] = ()


class Explainer:
    def __init__(self, backend: Sequence[Path], progress: Progress) -> None:
        self._backend, self._progress = list(dict.fromkeys(backend)), progress

    @cached_property
    def checker(self) -> InstalledChecker:
        return InstalledChecker(self._progress)

    def place(self, error: Error | None) -> Explanation:
        if error is None or not error.frames:
            return Explanation()
        own = error.frames_in(self._backend)
        return Explanation(own[0] if own else error.frames[-1], bool(own))

    def explain(self, error: Error | None) -> Explanation:
        place = self.place(error)
        if error is None or not self._backend:
            return place
        findings = [each for package in self._backend for each in self.checker.findings(package)]
        for frame in error.frames_in(self._backend):
            if on_the_line := [each for each in findings if _covers(each, frame)]:
                return Explanation(frame, True, on_the_line[:_MOST_FINDINGS])
        # Where vLLM can't call an override, or misses a hook, no frame is at the fault.
        words = set(re.findall(r"\w+", error.message))
        if error.kind == "NotImplementedError":
            words.add(error.frames[-1].function)
        named = [each for each in findings if each.problem.name in words]
        return Explanation(place.frame, place.is_in_the_backend, named[:_MOST_FINDINGS])


def _covers(finding: Finding, frame: Frame) -> bool:
    """A call's frame is at its first line, and a finding may be at an argument below."""
    spans = [finding.span, *(use.place.span for use in finding.uses)]
    is_in_lines = any(span.line <= frame.line <= span.end_line for span in spans)
    return is_in_lines and Path(finding.path) == Path(frame.path)
