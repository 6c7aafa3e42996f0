"""From the options of `sync` to the edited files, and the account of them."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..._bridges.stamps import STAMP, as_checked_in
from ..._core.errors import UsageError
from ..base.feedback import Feedback, silently
from ..check.ask.document import Document
from ..check.fix.obstacles import obstacle_to_editing
from ..check.report.findings import CODES
from ..check.run.checking import Checker
from ..check.run.passes import Skipped, cause_of
from ..check.run.writing import file_diff, write_edited
from ..check.scan.cache import Cache, cache_folder
from ..index.fetch.at_hand import EVERY_RELEASE
from ..index.fetch.choosing import chosen_releases
from ..index.model.releases import Releases
from ..project.projects import FoundProject, find_projects
from .backend import Backend
from .consequences import note_consequences, selection_for
from .editing import Editor
from .finding import Copy, Finder
from .options import SyncOptions
from .results import Entry, State, Synced
from .sides import Sides

_ANY_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
_OUR_MARKER = re.compile(rb"^(<{7} yours\r?$|>{7} vLLM )", re.MULTILINE)
_FILES_WORTH_A_BAR = 20
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")


@dataclass(frozen=True)
class _Edited:
    """One file. Nothing has been written."""

    path: Path
    saved: bytes
    data: bytes
    entries: list[Entry] = field(default_factory=list)

    def has(self, state: State) -> bool:
        return any(each.state is state for each in self.entries)


def synced(options: SyncOptions, feedback: Feedback) -> Synced:
    if options.sha256 is not None and not _SHA256.fullmatch(options.sha256):
        raise UsageError("--sha256 takes 64 hexadecimal digits.")
    projects = find_projects(options.paths, CODES)
    declared = [
        each.settings.vllm.text if each.settings.vllm else EVERY_RELEASE for each in projects
    ]
    sides = Sides(options, [options.vllm] if options.vllm else declared, feedback)
    chosen_releases(sides.index, options.vllm)  # which refuses a range that holds no release
    on_new = Releases.only(sides.position(sides.new))
    done = Synced(index=sides.index, new=sides.new.label, on_new=on_new)
    files = [
        each
        for project in projects
        for each in _Run(options, feedback, sides, project, done).files()
    ]
    if options.old is None and not files and not done.skipped:
        raise UsageError("No copy here has a mark, so say with --from what they were copied from.")
    for each in files:
        if each.data != each.saved:
            if skipped := None if options.diff else write_edited(each.path, each.saved, each.data):
                done.leave_out(skipped)
                continue
            done.paths.append(each.path)
            done.diff += file_diff(each.path, each.saved, each.data)
        done.entries += each.entries
    return done


@dataclass(frozen=True)
class _Run:
    """For one project."""

    options: SyncOptions
    feedback: Feedback
    sides: Sides
    project: FoundProject
    done: Synced

    def files(self) -> list[_Edited]:
        sides, checker = self.sides, self._checker(self.project.reported)
        unreadable = {Path(each.path): each.problem.name for each in checker.read({}).findings}
        old = sides.position(sides.old) if sides.old else None
        backend = Backend(checker.project, old, sides.position(sides.new))
        files, paths = [], sorted(self.project.reported)
        progress = self.feedback.progress if len(paths) >= _FILES_WORTH_A_BAR else silently
        for path in progress(paths, len(paths), "Comparing"):
            saved = checker.saved.get(path, b"")
            markers = (_ANY_MARKER if path in unreadable else _OUR_MARKER).search(saved)
            if markers:
                line = saved.count(b"\n", 0, markers.start()) + 1
                self._skip(path, f"it still has a conflict's marker, on line {line}")
            elif path in unreadable:
                self._skip(path, unreadable[path])
            elif not STAMP.search(as_checked_in(saved)) and (sides.old or b"vllm-compat:" in saved):
                files.append(self._edited(path, saved, checker.scans[path].name, backend))
        files = [each for each in files if each.entries]
        self._check(files)
        return files

    def _edited(self, path: Path, saved: bytes, module: str, backend: Backend) -> _Edited:
        document = Document(saved)
        found = Finder(path, module, document, backend, self.sides).found()
        left = [each for each in found if isinstance(each, Entry)]
        copies = [each for each in found if isinstance(each, Copy)]
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        editor = Editor(document, module, package, backend, self.sides.new.label)
        entries, edits = editor.synced(copies)
        edited = _Edited(path, saved, saved, sorted([*entries, *left], key=lambda each: each.line))
        try:
            edited = replace(edited, data=document.edited(edits) if edits else saved)
            if edited.data != saved and not edited.has(State.CONFLICT):
                compile(Document(edited.data).tree, "", "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            self._skip(path, f"its merges can't be written: {cause_of(error)}")
            return _Edited(path, saved, saved, left)
        if edited.data != saved and (obstacle := obstacle_to_editing(path, document)):
            self._skip(path, obstacle)
            return _Edited(path, saved, saved, left)
        return edited

    def _check(self, files: list[_Edited]) -> None:
        self.done.unchecked += [each.path for each in files if each.has(State.CONFLICT)]
        merged = [each for each in files if each.has(State.MERGED) and not each.has(State.CONFLICT)]
        if merged:
            contents = {each.path: each.data for each in merged}
            note_consequences(self.done, self._checker(list(contents)), contents)
            self.done.notes += () if self.options.vllm else self.project.settings.doubts

    def _checker(self, paths: list[Path]) -> Checker:
        return Checker(
            self.project.sources,
            selection_for(self.project, paths, self.sides, self.options.vllm),
            ignored=self.project.settings.ignore,
            patch_helpers=self.project.settings.patch_helpers,
            cache=Cache(cache_folder()),
            starts_workers=True,
        )

    def _skip(self, path: Path, reason: str) -> None:
        self.done.skipped.append(Skipped(path, reason))
