"""The copies in one file, each with its original on both sides, and what is left alone."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..._core.errors import UsageError
from ..check.ask.document import Document
from ..check.model.marks import BadMark, CopyMark
from ..check.scan.marks import FoundMark, marks_in
from ..check.scan.source import Source
from ..index.fetch.checkout import CheckoutError
from ..index.model.facts import IndexDataError
from ..index.model.symbols import Symbol
from .backend import Backend
from .definitions import Definition, definitions_in, with_inner
from .drafts import OWN_LABEL
from .following import closest, successor
from .matching import (
    FEWEST_LINES_OF_A_SHORT_COPY,
    Match,
    calls_its_namesake,
    is_nearer_to,
    likeliest,
    matches,
)
from .merge import Labels, Merged, merge
from .results import Entry, State
from .sides import Sides
from .upstream import Original, Upstream

_MOST_NAMED = 3


@dataclass(frozen=True, kw_only=True)
class Copy:
    own: Definition
    base: Original
    new: Original
    entry: Entry
    mark: FoundMark | None
    may_be_older: bool = False
    """Than its base. Then it gets no mark, which would hide what it lacks from `check`."""

    @property
    def has_moved_on(self) -> bool:
        return not self.base.definition.is_same_as(self.new.definition)

    def merged(self, label: str, doubted: Collection[int] = ()) -> Merged:
        # The project's callers know the copy by its own name, whatever vLLM calls the original.
        base, new = (e.definition.text_named(self.own.node.name) for e in (self.base, self.new))
        return merge(self.own.text, base, new, Labels(OWN_LABEL, label), doubted)


@dataclass(frozen=True)
class Finder:
    path: Path
    module: str
    document: Document
    backend: Backend
    sides: Sides

    def found(self) -> list[Copy | Entry]:
        """An entry stands for what isn't to be merged."""
        found = [*self._stray_marks(), *self._among(definitions_in(self.document))]
        copies = [each for each in found if isinstance(each, Copy)]
        return [self._if_sure(each, copies) if isinstance(each, Copy) else each for each in found]

    @cached_property
    def _all_marks(self) -> list[FoundMark]:
        marks = marks_in(Source(self.document.data), self.document.tree)
        return [each for each in marks if isinstance(each.mark, CopyMark | BadMark)]

    def _marks_of(self, own: Definition) -> list[FoundMark]:
        return [each for each in self._all_marks if each.node is own.node]

    def _stray_marks(self) -> Iterator[Entry]:
        for each in self._all_marks:
            if each.node is None:
                note = "It stands above no function or class."
                line = each.span.line
                yield Entry(
                    path=self.path, line=line, name="A mark", state=State.REFUSED, notes=(note,)
                )

    def _among(self, siblings: list[Definition]) -> Iterator[Copy | Entry]:
        for own in siblings:
            if self.backend.is_silenced(self.module, own):
                continue
            has_a_marked_part = any(map(self._marks_of, with_inner(own.inner)))
            found: Copy | Entry | None = None
            if marks := self._marks_of(own):
                found = self._marked(own, marks, has_a_marked_part)
            elif self.sides.old and not has_a_marked_part:
                found = self._unmarked(own, siblings, self.sides.old)
            if found:
                yield found
            else:
                yield from self._among(own.inner)

    def _entry(self, own: Definition, original: Symbol | None, base: str | None) -> Entry:
        line, state = own.node.lineno, State.CURRENT
        return Entry(
            path=self.path, line=line, name=own.name, state=state, original=original, base=base
        )

    def _marked(
        self, own: Definition, marks: list[FoundMark], has_a_marked_part: bool
    ) -> Copy | Entry:
        mark, unknown = marks[0].mark, self._entry(own, None, None)
        if len(marks) > 1 or has_a_marked_part:
            return _left(unknown, State.REFUSED, "It holds more than one mark. Keep one.")
        if not isinstance(mark, CopyMark):
            cause = mark.cause if isinstance(mark, BadMark) else ""
            return _left(unknown, State.REFUSED, f"Its mark can't be read: {cause}.")
        entry = self._entry(own, mark.original, mark.base)
        try:
            if self.sides.is_past_the_new(mark.base):
                return _left(entry, State.PASSED_OVER, f"Its base is after {self.sides.new.label}.")
            originals = self.sides.at(mark.base).originals(mark.original, own)
        except (CheckoutError, UsageError) as error:
            return _left(entry, State.REFUSED, str(error))
        except IndexDataError as error:
            where = f"{self.path}:{marks[0].span.line}"
            raise IndexDataError(f"{where}: The mark's base can't be read. {error}") from error
        if not originals:
            kind = "class" if own.is_class else "function"
            note = f"vLLM {mark.base} defines no such {kind}. Name the module that defines it."
            return _left(entry, State.REFUSED, note)
        return self._followed(own, closest(originals, own), entry, marks[0])

    def _unmarked(
        self, own: Definition, siblings: list[Definition], old: Upstream
    ) -> Copy | Entry | None:
        tied = {each.original for each in self.backend.ties(self.module, own)}
        alike = matches(own, tied, old)
        candidates = [each for each in alike if not self._builds_on(each)]
        if own.is_class and len(candidates) < len(alike):
            return None  # what it shares with other classes, it has from its own base
        best = likeliest([each for each in candidates if each.is_a_copy], self._imported)
        if not best:
            return next(filter(None, (self._unlike(each, old) for each in candidates)), None)
        entry = self._entry(own, best[0].original.address, old.label)
        if len({each.original.address for each in best}) > 1:
            listed = ", ".join(str(each.original.address) for each in best[:_MOST_NAMED])
            note = f"Several originals are as close, such as {listed}. Mark it with its own."
            return _left(replace(entry, original=None), State.PASSED_OVER, note)
        others = (e for e in siblings if e != own and (e.name, e.role) == (own.name, own.role))
        if any(self.backend.can_run(self.module, each) for each in others):
            note = "It has a namesake in another branch. Mark the one that is to follow vLLM."
            return _left(entry, State.PASSED_OVER, note)
        earlier = self.backend.earlier_base(own, best[0].original.address)
        if earlier and earlier.is_evident:
            note = f"It follows {earlier.release}, not {old.label}. Mark it with its true base."
            return _left(entry, State.PASSED_OVER, note)
        found = self._followed(own, best[0].original, entry, None)
        if earlier and isinstance(found, Copy):
            note = (
                f"It is more like {earlier.release}, so it may lack vLLM's changes up to "
                f"{old.label}, and gets no mark."
            )
            return replace(found, entry=replace(found.entry, notes=(note,)), may_be_older=True)
        return found

    def _builds_on(self, match: Match) -> bool:
        """Whether the original runs as well, so that its change arrives without a merge."""
        own, (module, name) = match.own, match.original.address
        cls = self.backend.class_of(self.module, own)
        if own.is_class:
            return self.backend.derives_from(cls, match.original.address)
        owner, _, member = name.rpartition(".")
        is_heir = self.backend.derives_from(cls, Symbol(module, owner))
        return is_heir and member == own.node.name and calls_its_namesake(own)

    def _unlike(self, match: Match, old: Upstream) -> Entry | None:
        if not match.is_tied or match.num_shared < FEWEST_LINES_OF_A_SHORT_COPY:
            return None
        own, base = match.own, match.original
        new = successor(base, old, self.sides.new, self.backend)
        if new and new.definition.lines == base.definition.lines:
            return None
        note = (
            f"Only {match.num_shared} of its {own.lines.total()} lines are among the "
            f"original's {base.definition.lines.total()}. If it is a copy, mark it."
        )
        return _left(self._entry(own, base.address, old.label), State.UNLIKE, note)

    def _followed(
        self, own: Definition, base: Original, entry: Entry, mark: FoundMark | None
    ) -> Copy | Entry:
        label = self.sides.new.label
        if not self.backend.can_run(self.module, own):
            return _left(entry, State.PASSED_OVER, f"It doesn't run on {label}.")
        new = successor(base, self.sides.at(str(entry.base)), self.sides.new, self.backend)
        if new is None:
            return _left(entry, State.GONE, f"No move leads to a definition in {label}.")
        if new.address != base.address:
            entry = replace(entry, moved_to=new.address)
        return Copy(own=own, base=base, new=new, entry=entry, mark=mark)

    def _if_sure(self, copy: Copy, copies: list[Copy]) -> Copy | Entry:
        """Without a mark, its base is only what `--from` says."""
        if copy.mark or not copy.has_moved_on:
            return copy
        own, base, new = copy.own, copy.base.definition, copy.new.definition
        label = self.sides.new.label
        if is_nearer_to(new, own, base):
            if copy.merged(f"vLLM {label}").text == own.text:
                return copy
            note = (
                f"It has most of the change up to {label} already, so it was copied from "
                "another base. Mark it with that."
            )
            return _left(copy.entry, State.PASSED_OVER, note)
        for other in copies:
            is_twin = other is not copy and other.new.address == copy.new.address
            if is_twin and other.own.outer == own.outer and is_nearer_to(new, other.own, base):
                note = f"{other.own.name} is a later copy, so this may be kept for older releases."
                return _left(copy.entry, State.PASSED_OVER, note)
        return copy

    @cached_property
    def _imported(self) -> set[str]:
        nodes = ast.walk(self.document.tree)
        return {each.module for each in nodes if isinstance(each, ast.ImportFrom) and each.module}


def _left(entry: Entry, state: State, note: str) -> Entry:
    return replace(entry, state=state, notes=(note,))
