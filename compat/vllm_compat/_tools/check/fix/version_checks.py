"""Which of a file's conditions only ask for vLLM's version, and get one answer in the range."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from packaging.version import Version

from ..infer.conditions import Conditions
from ..infer.memo import once
from ..infer.project import Project
from ..infer.versions import Versions
from ..terms import Node, Parameter, Term, text_of
from .occasion import Setting

_RELEASE = re.compile(r"\d+\.\d+(?:\.\d+)*")
_EXTREMES = (Version("0.0.1"), Version("999"))


class VersionChecks:
    def __init__(
        self, setting: Setting, terms: Mapping[ast.AST, Term], admits: Callable[[Version], bool]
    ) -> None:
        """`admits` tells whether the range holds a version, which may be one yet to come."""
        self._setting, self._terms, self._admits = setting, terms, admits

    def verdict(self, test: ast.expr) -> bool | None:
        """None also if leaving the test out could skip an effect."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self.verdict(test.operand)
            return None if inner is None else not inner
        if not isinstance(test, ast.BoolOp):
            is_binding = any(isinstance(each, ast.NamedExpr) for each in ast.walk(test))
            return (
                self._of_term(self._terms[test]) if test in self._terms and not is_binding else None
            )
        deciding, is_open = isinstance(test.op, ast.Or), False
        for operand in test.values:
            verdict = self.verdict(operand)
            if verdict is deciding:
                return deciding
            if verdict is None:
                if any(
                    isinstance(e, ast.Call | ast.NamedExpr | ast.Await) for e in ast.walk(operand)
                ):
                    return None
                is_open = True
        return None if is_open else not deciding

    def _of_term(self, term: Term) -> bool | None:
        setting, project = self._setting, self._setting.project
        first, *others = setting.answers(lambda: project.conditions.truth(term))
        if first is None or any(each is not first for each in others):
            return None
        parts = list(_parts(term))
        texts = [text for each in parts if (text := text_of(each))]
        # Code outside the backend may pass anything, and a variable may be unset.
        if any(isinstance(each, Parameter) for each in parts) or "VLLM_VERSION" in texts:
            return None
        named = [Version(each) for text in texts for each in _RELEASE.findall(text)]
        differing = [
            version
            for version in dict.fromkeys([*named, *_EXTREMES, *project.index.versions()])
            if setting.in_newest(partial(_as_if(project, version).truth, term)) is not first
        ]
        return first if differing and not any(map(self._admits, differing)) else None


@once
def _as_if(project: Project, version: Version) -> Conditions:
    """As if each release had this version."""
    versions = Versions(project.reader, [version] * len(project.index.releases))
    return Conditions(project.backend, project.types, versions)


def _parts(term: Node) -> Iterator[Term]:
    pending, seen = [term], set()
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            pending += each.operands()
            yield each  # type: ignore[misc]
