"""From a finding's uses to the best remedy that works for each."""

import dataclasses
import os
import shlex
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ...index.model.releases import NO_RELEASES, Releases
from ...index.model.symbols import Symbol
from ..ask.changes import Changes
from ..ask.document import Document
from ..ask.guesses import Guess
from ..ask.occasion import Occasion
from ..ask.problems import Advice, CopyProblem, Remedy
from ..ask.project import Project
from ..ask.shims import is_usable
from ..fix.builds import Enclosure
from ..fix.obstacles import obstacle_to_editing, obstacle_to_the_library
from ..fix.risks import guess_behind, lost_comment, terms_by_place
from ..fix.shims import mend_with_a_shim
from ..fix.together import with_its_counterparts
from ..model.doubts import Doubt
from ..model.knowledge.calls import LIBRARY
from ..model.marks import BadMark, may_hold_a_mark
from ..model.memo import once
from ..model.terms import Term
from ..model.uses import Place, ScannedModule
from .answers import Found, Use

_MAYBE_ON_PURPOSE = (Doubt.CONDITION, Doubt.REFUSED, Doubt.EXPLAINED, Doubt.OLD_MODULE)
_NO_CODE = Document(b"")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Adviser:
    """For one file."""

    project: Project
    changes: Changes
    module: ScannedModule
    path: Path
    data: bytes
    checked: Releases
    kept: Releases
    """The others on which what works has to go on working."""

    @cached_property
    def document(self) -> Document:
        return Document(self.data)

    @cached_property
    def _terms(self) -> dict[Place, list[Term]]:
        return terms_by_place(self.module)

    @cached_property
    def _obstacle(self) -> str:
        return obstacle_to_editing(self.path, self.document)

    @cached_property
    def _hiding(self) -> str:
        return obstacle_to_the_library(self._top_package(), self.document)

    @cached_property
    def _enclosure(self) -> Enclosure | None:
        admitted = self.project.admitted(self.module.name)
        return Enclosure(admitted, self.project.index) if admitted else None

    def surroundings(self) -> tuple[str, ...]:
        """All that the advice takes from the disk, other than the file's bytes."""
        editing = obstacle_to_editing(self.path, _NO_CODE)
        return editing, _hiding_on_the_disk(self.project, self._top_package())

    def bases(self) -> tuple[str, ...]:
        """All that the file's result takes from git."""
        marks = [each.mark for each in self.module.marks] if may_hold_a_mark(self.data) else []
        return self.project.bases.stamp(e.base for e in marks if not isinstance(e, BadMark))

    def advice(self, found: Found) -> Advice:
        general = found.problem.advice(self.changes, found.releases)
        if isinstance(found.problem, CopyProblem):
            return general._replace(remedy=self._syncing(found.problem, found.releases.last))
        remedies = [self._remedy(found, use) for use in found.uses]
        exact = [each for each in remedies if each]
        if not exact or (general.remedy.shim and not any(each.edits for each in exact)):
            text = self._in_general(found, general.remedy).text
            return general._replace(remedy=Remedy(text + self._vendoring(found)))
        edits = tuple(dict.fromkeys(edit for each in exact for edit in each.edits))
        caution = next((each.caution for each in exact if each.caution), "")
        if found.problem.doubt in _MAYBE_ON_PURPOSE:
            caution = caution or "The code may be meant to fail on that release."
        is_whole = all(each and each.edits and each.is_whole for each in remedies)
        text = exact[0].text if is_whole else exact[0].text + self._vendoring(found)
        if edits and self._obstacle:
            remedy = Remedy(text, caution=caution, obstacle=self._obstacle)
            return Advice(general.upstream, remedy)
        remedy = Remedy(text, edits, caution, is_whole, alone=exact[0].alone)
        return Advice(general.upstream, remedy, tuple(each.edits for each in exact))

    def _remedy(self, found: Found, use: Use) -> Remedy | None:
        """For all the releases if there is one, and else for those that have to work."""
        running = self.project.reach.of(use.place.site).possible
        everywhere = running & (self.checked | self.kept)
        needed = running & (self.checked | self.kept.without(use.broken))
        unindexed = self._for_unindexed(running).without(use.broken) if needed else NO_RELEASES
        remedy = None
        for releases in dict.fromkeys([everywhere | unindexed, needed | unindexed]):
            occasion = Occasion(
                project=self.project,
                changes=self.changes,
                module=self.module,
                document=self.document,
                place=use.place,
                problem=found.problem,
                releases=releases,
                is_package=self.path.name == "__init__.py",
            )
            menders: list[Callable[[Occasion], Remedy | None]] = [mend_with_a_shim]
            menders += [use.mend] if use.mend else []
            remedies = [each for mend in menders if releases and (each := mend(occasion))]
            vetted = filter(None, (self._vetted(occasion, each) for each in remedies))
            remedy = min(vetted, key=_rank, default=None)
            if remedy and remedy.edits:
                break
        return remedy

    def _for_unindexed(self, running: Releases) -> Releases:
        """The releases that stand for the range's versions that the index lacks."""
        if self._enclosure is None:
            return NO_RELEASES
        neighbours = running & self._enclosure.releases.without(self.checked | self.kept)
        # A guard that leaves out the oldest release may still let an older one in.
        oldest = Releases.only(self.project.index.everywhere.first)
        return neighbours | oldest if self._enclosure.has_older else neighbours

    def _vetted(self, occasion: Occasion, remedy: Remedy) -> Remedy | None:
        """What holds for every mender's edits."""
        if not remedy.edits:
            return remedy
        if all(self.document.text[start:end] == text for start, end, text in remedy.edits):
            return None
        if remedy.field:
            remedy = with_its_counterparts(occasion, remedy, remedy.field)
        if _needs_the_library(remedy) and self._hiding:
            return Remedy(f"{remedy.text}  # but {self._hiding}, so rename that first")
        guess = guess_behind(occasion, self._terms.get(occasion.place, ()))
        if guess is Guess.WRONG:
            return Remedy(f"{remedy.text}  # but a call passes an object of another class")
        cautions = [
            remedy.caution,
            guess and guess.value,
            lost_comment(self.document, remedy.edits),
        ]
        return remedy._replace(caution=" ".join(dict.fromkeys(filter(None, cautions))))

    def _syncing(self, problem: CopyProblem, position: int) -> Remedy:
        options = self.project.bases.sync_options(problem.base, position)
        if options is None:
            return Remedy("Merge the change by hand. `sync` reads only releases and git checkouts.")
        return Remedy(shlex.join(["vllm-compat", "sync", self.path.as_posix(), *options]))

    def _vendoring(self, found: Found) -> str:
        symbol, newest = found.problem.symbol, found.releases.last
        if not found.problem.can_be_vendored or symbol is None:
            return ""
        if symbol.name and self.changes.shim_for(symbol, newest):
            return ""
        is_coming = self.changes.coming(symbol, newest) is not None
        if symbol.name and not is_coming and not self._is_a_function(symbol):
            return ""  # vLLM wouldn't take a copy of one of its classes for its own
        # The backend was written for the module as its own releases have it.
        release = self.changes.to_copy_from(symbol, newest, self.kept or self.checked)
        if release is None or self.changes.new_home(symbol, newest):
            return ""
        folder = (self._top_package() / "_vllm").as_posix()
        command = ["vllm-compat", "vendor", str(symbol), "--from", release, "--into", folder]
        if self.project.index.releases.index(release) < newest:
            return f" To keep it: {shlex.join(command)}"
        # By default the copies serve only the releases from theirs on.
        versions = self.project.index.versions().items()
        oldest = min((each for each, at in versions if at in found.releases), default=None)
        command += ["--vllm", f">={oldest.public}"] if oldest else []
        return f" To have it earlier: {shlex.join(command)}"

    def _top_package(self) -> Path:
        """Its folder, or for a lone module, the one that holds it."""
        depth = self.module.name.count(".") + (self.path.name == "__init__.py")
        return Path(os.path.normpath(self.path.joinpath(*[os.pardir] * max(depth, 1))))

    def _is_a_function(self, symbol: Symbol) -> bool:
        return bool(self.project.reader.where(lambda: self.project.api.facts.kind(symbol) == "def"))

    def _in_general(self, found: Found, remedy: Remedy) -> Remedy:
        """A shim is named only together with the releases that it can't serve."""
        if remedy.shim is None:
            return remedy
        shim, running = remedy.shim, self.project.reach.of(found.uses[0].place.site).possible
        served = self.project.reader.where(lambda: is_usable(self.project, shim))
        unserved = (running & self.checked).without(served)
        if not unserved:
            return remedy
        dropped = self.changes.describe(unserved)
        return Remedy(f"This works only once you drop vLLM {dropped}: {remedy.text}")


@once
def _hiding_on_the_disk(_: Project, top_package: Path) -> str:
    return obstacle_to_the_library(top_package, _NO_CODE)


def _rank(remedy: Remedy) -> tuple[bool, bool, bool]:
    """One that makes edits, is safe, and is plain. Among equals, a shim's is first."""
    return not remedy.edits, bool(remedy.caution), _needs_the_library(remedy)


def _needs_the_library(remedy: Remedy) -> bool:
    return any(LIBRARY in edit.new_text for edit in remedy.edits)
