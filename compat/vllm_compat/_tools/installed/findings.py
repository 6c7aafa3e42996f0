"""What `check` finds in an installed package, on the installed vLLM."""

import contextlib
from pathlib import Path

from ..._core.errors import UnknownVersionError
from ..._core.version import vllm_version
from ..base.feedback import Progress
from ..check.report.findings import Finding
from ..check.report.selection import Selection
from ..check.run.checking import Checker
from ..check.scan.cache import Cache, cache_folder
from ..index.fetch.trees import versions_of, with_tree
from ..index.model.releases import Releases
from ..index.storage.index import Index
from ..project.files import find_files
from ..project.ignores import from_settings


class InstalledChecker:
    def __init__(self, progress: Progress) -> None:
        self.index, self._progress = Index.load(), progress
        self._source: str | None = None
        position = self._indexed_position()
        if position is None:
            self._source = "installed"
            self.index, position = with_tree(self.index, self._source, progress)
        self._release = Releases.only(position)
        self._found: dict[Path, list[Finding]] = {}

    def _indexed_position(self) -> int | None:
        """A build such as 0.27.1+cpu has its release's code, and a dev build hasn't."""
        with contextlib.suppress(UnknownVersionError):
            public = vllm_version().public
            for version, position in self.index.versions().items():
                if str(version) == public:
                    return position
        return None

    def findings(self, package: Path) -> list[Finding]:
        if package not in self._found:
            sources = find_files([package], from_settings(package, [], "exclude")).sources
            releases = {each.path: self._release for each in sources if each.is_reported}
            selection = Selection(self.index, versions_of(self.index, self._source), releases)
            cache = Cache(cache_folder())
            checker = Checker(sources, selection, cache=cache, progress=self._progress)
            self._found[package] = checker.run({}).findings
        return self._found[package]
