"""What a rule finds: codes, problems and remedies."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

from ...._shims.common.declaration import Shim
from ...index.model.releases import Releases
from ...index.model.symbols import Symbol, is_vllm
from ..model.doubts import Doubt
from ..model.spans import Edit, Span
from ..model.terms import Attr
from .changes import Changes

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
    """In the finding's file."""
    caution: str = ""
    """How the edits may change behaviour. With one, they need `--unsafe-fixes`."""
    is_whole: bool = True
    """False if the edits leave part of the finding."""
    shim: Shim | None = None
    """The one that the text tells to use, if it doesn't show the code."""
    field: Attr | None = None
    """The one whose read or write the edits mend."""
    alone: tuple[Edit, ...] = ()
    """If the edits mend other findings too, those that mend only this one."""
    obstacle: str = ""
    """Why the file is left alone, though there would be edits."""


class Advice(NamedTuple):
    upstream: str
    """What changed in vLLM."""
    remedy: Remedy
    edits_by_use: tuple[tuple[Edit, ...], ...] = ()
    """Those of one use belong together. A line may have several uses."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What a rule finds on one release. A subclass adds the facts that its message needs."""

    code: ClassVar[Code]
    is_listed: ClassVar[bool] = False
    """Whether those on a line that differ only in `name` and `symbol` are told as one."""
    needs_both_sides: ClassVar[bool] = False
    """Whether it is told only if the code also runs on a checked release that is free of it."""
    can_be_vendored: ClassVar[bool] = False
    """Whether a copy of `symbol` would mend it."""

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

    def is_excused_by(self, earlier: "Problem") -> bool:
        """Whether `--since` leaves it out, if that release has this one of its code and name."""
        return True

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        symbol = self.symbol
        if symbol is None or not is_vllm(symbol.module):
            return Advice("", Remedy(self.general_remedy()))
        return Advice(
            self.upstream(changes, symbol, releases), self.remedy(changes, symbol, releases)
        )

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        if changes.exists(symbol, releases.last):
            return changes.of_form(symbol, releases, self.name, only_it=False)
        return changes.absence(symbol, releases.last)

    def remedy(self, changes: Changes, symbol: Symbol, releases: Releases) -> Remedy:
        """What is left to say where no fix works, so it never suggests an adapter."""
        if shim := changes.shim_for(symbol, releases.last):
            return Remedy(shim.remedy, shim=shim)
        successor = changes.successor(symbol, releases.last)
        if successor and successor.relation != "renamed":
            return Remedy(f"Read {successor.address}, and port the code that needs this to it.")
        if successor and changes.is_added(successor.release):
            return Remedy(
                f"Use {successor.address} where the old name is missing. "
                "This vllm-compat's tables lack the rename, so nothing bridges it."
            )
        if before := changes.predecessor(symbol, releases.last):
            return Remedy(f"Read {before.address}, and use it where this is missing.")
        return Remedy(self.general_remedy())

    def general_remedy(self) -> str:
        return self.code.remedy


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
            return Remedy(self.general_remedy())
        return super().remedy(changes, symbol, releases)


@dataclass(frozen=True, kw_only=True)
class CopyProblem(Problem):
    """A problem that `sync` mends, with a copy of `symbol`."""

    base: str
