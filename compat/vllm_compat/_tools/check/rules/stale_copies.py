"""Copies whose original has changed since the base that their mark records."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    WARNING,
    Advice,
    BadMark,
    Changes,
    Code,
    CopyMark,
    CopyProblem,
    Marked,
    Original,
    Outline,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Symbol,
    UnusableBaseError,
    addresses_of,
    label,
    marks_on,
    origin_of,
    present_form,
    replacements_in,
    reviewed_up_to,
)

STALE_COPY = Code(
    "stale-copy",
    meaning="The original of a copy has changed or gone since the base that the copy's "
    "comment records",
    remedy="Port it to what vLLM now has, and then correct or remove its comment.",
)
UNUSABLE_MARK = Code(
    "unusable-mark",
    meaning="A `copy of` or `reviewed up to` comment can't be understood, or what it names "
    "can't be looked up",
    remedy="Correct it, or remove it.",
)
_MOST_MEMBERS = 8


@dataclass(frozen=True, kw_only=True)
class StaleCopy(CopyProblem):
    code = STALE_COPY
    own: Symbol
    then: Outline
    now: Outline

    def message(self) -> str:
        return f"{label(self.own)} is a copy of {self.name}, which has changed since {self.base}."

    def upstream(self, changes: Changes, symbol: Symbol, releases: Releases) -> str:
        then, now = ({each.name: each for each in side} for side in (self.then, self.now))
        parts = ["its signature"] if then[""].heading != now[""].heading else []
        parts += ["its body"] if then[""].body != now[""].body else []
        members = [name for name in now | then if name and then.get(name) != now.get(name)]
        parts += members[:_MOST_MEMBERS]
        more = f" and {len(members) - _MOST_MEMBERS} more" if members[_MOST_MEMBERS:] else ""
        return f"Changed in {symbol}: {', '.join(parts)}{more}."

    def is_excused_by(self, earlier: Problem) -> bool:
        """A copy that was stale before is told again at each further change."""
        return isinstance(earlier, StaleCopy) and earlier.now == self.now


@dataclass(frozen=True, kw_only=True)
class OrphanedCopy(Problem):
    code = STALE_COPY
    own: Symbol
    base: str

    def message(self) -> str:
        return f"{label(self.own)} is a copy of {self.name}, which has gone since {self.base}."


@dataclass(frozen=True, kw_only=True)
class UnusableMark(Problem):
    """Its `name` is the cause."""

    code = UNUSABLE_MARK
    cure: str = ""

    def message(self) -> str:
        return f"This comment has no effect: {self.name}."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        return Advice("", Remedy(self.cure or self.general_remedy()))

    def is_excused_by(self, earlier: Problem) -> bool:
        """It may hide a change since then."""
        return False


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for marked in module.marks:
        yield Question([marked.place], partial(_of_mark, project, module, marked))


def _of_mark(project: Project, module: ScannedModule, marked: Marked) -> Iterator[Problem]:
    mark, unusable = marked.mark, partial(UnusableMark, severity=WARNING, span=marked.span)
    if isinstance(mark, BadMark):
        yield unusable(name=mark.cause)
    elif marked.definition is None:
        if isinstance(mark, CopyMark) or not _stands_by_a_patch(project, module, marked):
            cure = "Put it on the line above the definition and its decorators."
            yield unusable(name="it stands by no function or class", cure=cure)
    elif isinstance(mark, CopyMark):
        try:
            yield from _of_copy(project, module, marked.definition, mark)
        except UnusableBaseError as error:
            yield unusable(name=error.cause, cure=error.remedy)


def _stands_by_a_patch(project: Project, module: ScannedModule, marked: Marked) -> bool:
    """A function from another module is listed for review where it is put in place."""

    def ask() -> bool:
        lines = {each.place.statement_line for each in replacements_in(project, module)}
        return marked.place.statement_line in lines

    return bool(project.reader.where(ask))


def _of_copy(
    project: Project, module: ScannedModule, own: Symbol, mark: CopyMark
) -> Iterator[Problem]:
    base, then = origin_of(project, mark)
    is_method = any(own.name.startswith(f"{each}.") for each in module.classes)
    is_function = own.name in module.functions or (is_method and own.name not in module.classes)
    if then.is_class and is_function:
        raise UnusableBaseError(
            f"{mark.original} is a class, and {own.name} is a function",
            "Add the method's name to the address, or put the comment above the class.",
        )
    now = present_form(project, then.symbol)
    known = [then.symbol, now.symbol] if now else [then.symbol]
    addresses = addresses_of(project, *known)
    if not project.bases.has_moved_on(base, addresses, now) and then.is_whole:
        return
    if not then.is_whole or (now and not now.is_whole):
        raise UnusableBaseError(
            f"the index doesn't hold the body of {mark.original} in each release",
            "If you added a release with an older vllm-compat, add it again.",
        )
    if _is_accepted(project, reviewed_up_to(marks_on(module, own)), addresses, now):
        return
    if now is None:
        # By its whole address, so that it is a finding apart from a change on earlier releases.
        name = str(mark.original)
        yield OrphanedCopy(name=name, symbol=then.symbol, severity=WARNING, own=own, base=mark.base)
    else:
        yield StaleCopy(
            name=mark.original.name,
            symbol=now.symbol,
            severity=WARNING,
            own=own,
            base=mark.base,
            then=then.outline,
            now=now.outline,
        )


def _is_accepted(
    project: Project, up_to: str | None, addresses: list[Symbol], now: Original | None
) -> bool:
    """A base that can't be looked up accepts nothing."""
    if up_to is not None:
        with contextlib.suppress(UnusableBaseError):
            return not project.bases.has_moved_on(project.bases.named(up_to), addresses, now)
    return False


RULE = Rule([STALE_COPY, UNUSABLE_MARK], questions)
