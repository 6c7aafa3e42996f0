"""What a rule is made of: codes, questions, problems and remedies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

from ..index.releases import Releases
from ..index.symbols import Symbol, is_vllm
from .changes import Changes
from .infer.doubts import Doubt
from .infer.project import Project
from .spans import Edit, Span
from .uses import Place, ScannedModule

Severity = Literal["error", "warning"]
ERROR: Severity = "error"
WARNING: Severity = "warning"


class Code(NamedTuple):
    """A kind of finding. Its name is public, so it never changes its meaning."""

    name: str
    meaning: str
    """Its row in docs/check.md."""
    remedy: str
    """Unless the problem knows a better one."""
    raises: tuple[str, ...] = ()
    """What an error of this kind raises, so that a handler for that counts as a fallback."""


class Remedy(NamedTuple):
    text: str
    edits: tuple[Edit, ...] = ()
    """If there are any, making them all in the finding's file mends it."""


class Advice(NamedTuple):
    upstream: str
    """What changed in vLLM."""
    remedy: Remedy


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What a rule finds on one release. A subclass adds the facts that its message needs."""

    code: ClassVar[Code]
    is_listed: ClassVar[bool] = False
    """Whether those on a line that differ only in `name` and `symbol` are told as one."""
    needs_both_sides: ClassVar[bool] = False
    """Whether it is told only if the code also runs on a checked release that is free of it."""

    name: str
    """What stays the same from release to release, such as the missing name."""
    symbol: Symbol | None = None
    """What changed in vLLM, from which the advice follows."""
    severity: Severity = ERROR
    doubt: Doubt | None = None
    """Why it is a warning, if it would be an error in code that surely runs."""
    span: Span | None = None
    """By default, that of the question's place."""
    more_names: tuple[str, ...] = ()
    """Those of the problems that are told with this one."""

    @property
    def names(self) -> str:
        return ", ".join((self.name, *self.more_names))

    def doubted(self, doubt: Doubt) -> "Problem":
        return replace(self, severity=WARNING, doubt=doubt) if self.severity == ERROR else self

    def message(self) -> str:
        raise NotImplementedError

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        symbol = self.symbol
        if symbol is None or not is_vllm(symbol.module):
            return Advice("", Remedy(self.code.remedy))
        return Advice(
            self.upstream(changes, symbol, releases), self.remedy(changes, symbol, releases)
        )

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        if changes.exists(symbol, releases.last):
            return changes.of_form(symbol, releases, self.name, only_it=False)
        return changes.absence(symbol, releases.last)

    def remedy(self, changes: Changes, symbol: Symbol, releases: Releases) -> Remedy:
        if shim := changes.shim_remedy(symbol, releases.last):
            return Remedy(shim)
        successor = changes.successor(symbol, releases.last)
        if successor and successor.relation == "replaced":
            return Remedy(f"Read {successor.address}, and port the code that needs this to it.")
        return Remedy(self.code.remedy)


class ParameterProblem(Problem):
    """A problem with the parameter `name` of the function `symbol`."""

    is_listed = True

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        return changes.of_form(symbol, releases, self.name, only_it=True)


class SignatureProblem(Problem):
    """A problem with the parameters of the function `symbol` as a whole."""

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        return changes.of_form(symbol, releases, self.name, only_it=False)


class TypeProblem(Problem):
    """A problem that a change in the type of the variable or result `symbol` explains."""

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        if changes.exists(symbol, releases.last):
            return changes.of_type(symbol, releases, self.name)
        return changes.absence(symbol, releases.last)


class ArrivalProblem(Problem):
    """A problem that the coming of `symbol` explains."""

    is_listed = True

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        return changes.arrival(symbol, releases) or super().upstream(changes, symbol, releases)


class PatchProblem(Problem):
    def remedy(self, changes: Changes, symbol: Symbol, releases: Releases) -> Remedy:
        if "." in symbol.name:  # a shim for a class is a base, which a patch can't use
            return Remedy(self.code.remedy)
        return super().remedy(changes, symbol, releases)


class Question(NamedTuple):
    """Something to ask of every release, about the code at some places."""

    places: Sequence[Place]
    ask: Callable[[], Iterable[Problem | None]]
    """None stands for a release on which there is no telling."""
    only_drift: bool = False
    """Drop a problem that no release is free of: then it is likelier our misreading than theirs."""


class Rule(NamedTuple):
    codes: Sequence[Code]
    questions: Callable[[Project, ScannedModule], Iterable[Question]]
