"""Which of a file's conditions only ask for vLLM's version, and get one answer in the range."""

import ast
from collections.abc import Sequence

from packaging.version import Version

from ...._core.errors import CompatError
from ...project.admitted import Admitted
from .bindings import Bindings, File
from .builds import admits, builds_around
from .version_forms import Reading, UnreadError


class VersionChecks:
    def __init__(
        self, bindings: Bindings, file: File, admitted: Admitted, checked: Sequence[Version]
    ) -> None:
        """`checked` are the versions of the checked releases, with that of a source tree."""
        self._bindings, self._file = bindings, file
        self._admitted, self._checked = admitted, checked
        self._verdicts: dict[ast.expr, bool | None] = {}

    def verdict(self, test: ast.expr) -> bool | None:
        """None also if leaving the test out could skip an effect."""
        if test not in self._verdicts:
            whole = self._of_whole(test)
            self._verdicts[test] = self._of_parts(test) if whole is None else whole
        return self._verdicts[test]

    def _of_parts(self, test: ast.expr) -> bool | None:
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self.verdict(test.operand)
            return None if inner is None else not inner
        if not isinstance(test, ast.BoolOp):
            return None
        deciding, is_open = isinstance(test.op, ast.Or), False
        for operand in test.values:
            verdict = self.verdict(operand)
            if verdict is deciding:
                return deciding
            if verdict is None:
                if not _runs_no_code(operand):
                    return None
                is_open = True
        return None if is_open else not deciding

    def _of_whole(self, test: ast.expr) -> bool | None:
        reading = Reading(self._bindings)
        try:
            value = reading.condition(self._file, test, {})
            builds = builds_around([*self._admitted.bounds, *reading.bounds])
            answers = {each: value(each) for each in (*builds, *self._checked)}
        except (UnreadError, CompatError, TypeError, ValueError, IndexError):
            return None  # the last four are what the project's code would raise on some build
        inside = {
            answer
            for build, answer in answers.items()
            if build in self._checked or admits(self._admitted, build)
        }
        is_a_check = len(set(answers.values())) > 1
        return inside.pop() if is_a_check and len(inside) == 1 else None


def _runs_no_code(node: ast.expr) -> bool:
    """An attribute may be a property, and an operator a method."""
    plain = ast.Name | ast.Constant | ast.BoolOp | ast.UnaryOp | ast.Compare
    marks = ast.Load | ast.boolop | ast.Not | ast.Is | ast.IsNot
    return all(isinstance(each, plain | marks) for each in ast.walk(node))
