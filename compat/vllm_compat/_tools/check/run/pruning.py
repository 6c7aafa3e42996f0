"""What `--prune` takes out of a file."""

from functools import partial
from pathlib import Path

from ..ask.document import Document
from ..ask.occasion import Setting
from ..ask.project import Project
from ..fix.bindings import Bindings, File
from ..fix.branches import Branches
from ..fix.builds import Enclosure
from ..fix.fallbacks import live_side
from ..fix.needless import pruned_adapters, pruned_lookups
from ..fix.refusals import Refusals
from ..fix.version_checks import VersionChecks
from ..model.knowledge.calls import LIBRARY
from ..model.spans import Edit
from .checking import Checker


class Pruner:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._read: Project | None = None
        self._bindings = Bindings({})

    def edits(self, path: Path) -> list[tuple[Edit, ...]]:
        project, selection = self._checker.project, self._checker.selection
        module = self._checker.scans[path].module
        admitted = project.admitted(module.name)
        if admitted is None:
            return []
        bindings = self._current_bindings()
        file, releases = (
            bindings.files[module.name],
            selection.releases[path] | selection.kept(path),
        )
        enclosure = Enclosure(admitted, project.index)
        setting = Setting(
            project=project,
            module=module,
            document=file.document,
            releases=releases | enclosure.releases,
        )
        branches = Branches(
            file.document,
            VersionChecks(bindings, file, admitted, [selection.versions[p] for p in releases]),
            Refusals(bindings, file),
            partial(live_side, setting, bindings) if enclosure.is_whole else lambda _: None,
        )
        # A branch's edits move lines, so nothing else changes in the same pass.
        if edits := list(branches.pruned()):
            return edits
        if LIBRARY not in file.document.text or LIBRARY in bindings.files or enclosure.has_older:
            return []
        adapters = pruned_adapters(setting, bindings) if enclosure.is_whole else ()
        return [*pruned_lookups(setting, bindings), *adapters]

    def _current_bindings(self) -> Bindings:
        """Each pass of the fixes reads the project anew."""
        if self._read is not self._checker.project:
            files = {}
            for path, scan in self._checker.scans.items():
                name, data, file = scan.name, scan.data, self._bindings.files.get(scan.name)
                if file is None or file.document.data != data:
                    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
                    file = File(name, package, Document(data))
                files[name] = file
            self._read, self._bindings = self._checker.project, Bindings(files)
        return self._bindings
