"""Sort the files below the named paths into their nearest projects."""

import functools
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..._core.errors import UsageError
from .files import SourceFile, find_files
from .ignores import is_ignored
from .layout import imports_in
from .manifests import files_read_in
from .settings import Settings, SettingsFinder
from .walk import Walk


@dataclass
class FoundProject:
    settings: Settings
    sources: list[SourceFile] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)
    """The notebooks and stubs, which aren't checked."""
    repositories: list[Path] = field(default_factory=list)
    """The nested ones, which are left alone."""

    @property
    def reported(self) -> list[Path]:
        return [each.path for each in self.sources if each.is_reported]

    @functools.cached_property
    def own_ranges(self) -> dict[Path, str]:
        """For each file that a pattern of `ranges` matches, the last one's."""
        found = {}
        for pattern, text in self.settings.ranges.items():
            matching = (self.settings.matching([pattern], "ranges"),)
            found.update({path: text for path in self.reported if is_ignored(path, matching)})
        return found


def find_projects(
    words: Sequence[str], codes: Collection[str], *, are_changes: bool = False
) -> list[FoundProject]:
    """Among changed files, a declaration stands for its whole project, and only code for itself."""
    if "" in words:
        raise UsageError("A path is empty.")
    finder, paths = SettingsFinder(codes), defaultdict[Path, list[Path]](list)
    projects: dict[Path, FoundProject] = {}
    for word in words:
        path = Path(word)
        settings = finder.of(path if os.path.isdir(path) else path.parent)
        projects.setdefault(settings.root, FoundProject(settings))
        paths[settings.root] += _affected(path, settings) if are_changes else [path]

    of_member = functools.cache(finder.of_member)
    sources: dict[str, tuple[SourceFile, FoundProject]] = {}
    for root, named in paths.items():
        outer = projects[root]
        files = find_files([*dict.fromkeys(named)], outer.settings.excluded)
        outer.others += files.others
        outer.repositories += files.repositories
        for source in files.sources:
            real = os.path.realpath(source.path)
            settings = of_member(_folder_of(source.path, real, root))
            is_new = real not in sources or not sources[real][0].is_reported
            if is_new and (
                settings.root == root or not is_ignored(source.path, [settings.excluded])
            ):
                sources[real] = source, projects.setdefault(settings.root, FoundProject(settings))
    for source, project in sources.values():
        project.sources.append(source)

    found = _with_context(list(projects.values()))
    with_files = [each for each in found if each.reported]
    for each in found:
        if with_files and not each.reported:  # such as a workspace's root
            with_files[0].others += each.others
            with_files[0].repositories += each.repositories
    return with_files or found[:1]


def _affected(changed: Path, settings: Settings) -> list[Path]:
    root = Path(os.path.relpath(settings.root))
    if os.path.realpath(changed) in files_read_in(settings.root):
        return [root] if any(each.suffix == ".py" for each in Walk(root, settings.excluded)) else []
    return [changed] if changed.suffix == ".py" or changed.is_dir() else []


def _folder_of(path: Path, real: str, root: Path) -> Path:
    """A link within the project belongs where its file is."""
    folder, real_root = Path(real).parent, os.path.realpath(root)
    return root / folder.relative_to(real_root) if folder.is_relative_to(real_root) else path.parent


def _with_context(projects: list[FoundProject]) -> list[FoundProject]:
    """Where one project imports from another, each is checked with the other's files in view."""
    if len(projects) < 2:
        return projects
    tops = [{each.module.partition(".")[0] for each in project.sources} for project in projects]
    homes = [{each.package for each in project.sources if each.package} for project in projects]
    imported = [
        imports_in(each.path for each in project.sources).names - own
        for project, own in zip(projects, tops, strict=True)
    ]

    def uses(user: int, used: int) -> bool:
        return bool(imported[user] & tops[used] - {"vllm"} or homes[user] & homes[used])

    everyone, widened = range(len(projects)), []
    for own, project in enumerate(projects):
        linked = [own]
        for user in linked:
            linked += [each for each in everyone if each not in linked and uses(user, each)]
        linked += [each for each in everyone if each not in linked and uses(each, own)]
        context = [replace(e, is_reported=False) for n in linked[1:] for e in projects[n].sources]
        widened.append(replace(project, sources=project.sources + context))
    return widened
