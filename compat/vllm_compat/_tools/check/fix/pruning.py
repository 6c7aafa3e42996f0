"""What `--prune` takes out of a file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from ..knowledge.calls import LIBRARY
from ..run import Checker
from ..scan.module import terms_in
from ..spans import Edit
from .branches import pruned_branches
from .document import Document
from .needless import pruned_shims
from .occasion import Setting
from .version_checks import VersionChecks


@dataclass(frozen=True)
class Pruner:
    checker: Checker
    admits: Callable[[Version], bool]
    """Whether the range holds a version, which need not be in the index."""

    def edits(self, path: Path) -> list[tuple[Edit, ...]]:
        selection, (data, module) = self.checker.selection, self.checker.scans[path]
        document, releases = Document(data), selection.releases[path] | selection.kept(path)
        setting = Setting(
            project=self.checker.project, module=module, document=document, releases=releases
        )
        terms = terms_in(document.tree, data, module.name, is_package=path.name == "__init__.py")
        # A branch's edits move lines, so nothing else changes in the same pass.
        branches = list(pruned_branches(setting, VersionChecks(setting, terms, self.admits)))
        return branches or (list(pruned_shims(setting)) if LIBRARY in document.text else [])
