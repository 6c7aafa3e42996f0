"""From the options of `check` to a report: the projects, each file's releases, the baseline."""

import argparse
import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import CompatError, UsageError
from ..check.admitted import Admitted
from ..check.baseline import Baseline
from ..check.cache import ScanCache, cache_folder
from ..check.files import Files, find_files
from ..check.ignores import from_settings, is_ignored
from ..check.run import Checker, Outcome, Selection
from ..check.settings import Settings, read_settings
from ..index.fetch.trees import versions_of
from ..index.index import Index
from ..index.releases import NO_RELEASES, Releases
from .options import chosen_releases, load_index, with_source
from .output import show_progress
from .reports.report import Fixed, Report


@dataclass(frozen=True)
class _Project:
    settings: Settings
    files: Files

    @property
    def reported(self) -> list[Path]:
        return [each.path for each in self.files.sources if each.is_reported]


def checked(options: argparse.Namespace) -> Report:
    projects = _projects(options.paths)
    is_given = options.vllm is not None or bool(options.vllm_source)
    declared = [] if is_given else [p.settings.vllm for p in projects if p.settings.vllm]
    index = load_index(options.vllm, options.since, *(each.text for each in declared))
    given = NO_RELEASES
    if options.vllm_source:
        index, position = with_source(index, options.vllm_source)
        given = Releases.only(position)
    if options.vllm is not None:
        given |= chosen_releases(index, options.vllm)
    since = NO_RELEASES if options.since is None else Releases.only(index.position(options.since))
    versions = versions_of(index, options.vllm_source)
    cache = None if options.no_cache else ScanCache(cache_folder())

    outcome, releases, num_in_baseline = Outcome(), given, 0
    all_fixed = Fixed([], [], [], b"", []) if options.fix else None
    for project in projects:
        settings, baseline = project.settings, _baseline(options, project.settings)
        default = given or chosen_releases(index, settings.vllm.text if settings.vllm else None)
        by_file = _releases_by_file(index, project, default, is_given=is_given)
        releases |= Releases.union(by_file.values()) or default
        checker = Checker(
            project.files.sources,
            Selection(
                index,
                versions,
                by_file,
                since,
                _declared_by_file(index, project),
                _admitted(options, project),
            ),
            ignored=settings.ignore,
            cache=cache,
            progress=show_progress,
            lists_breaks=options.fix,
        )
        if all_fixed is None:
            own = checker.run({})
        else:
            from .fixing import fixed

            is_accepting = baseline is not None and not options.write_baseline
            chosen = baseline.new_among if baseline and is_accepting else list
            own, own_fixed = fixed(options, checker, settings, chosen)
            all_fixed = all_fixed.joined(own_fixed)
        if baseline is not None:
            if options.write_baseline:
                baseline.write(own.findings, project.reported)
            new = baseline.new_among(own.findings)
            num_in_baseline += len(own.findings) - len(new)
            own.findings = new
        outcome.add(own)
    return Report(
        index=index,
        releases=releases,
        since=since,
        outcome=outcome,
        num_files=sum(len(each.reported) for each in projects),
        unchecked=[path for each in projects for path in each.files.others],
        declared=declared,
        lacks_a_range=not is_given and len(declared) < len(projects),
        num_in_baseline=num_in_baseline,
        is_verbose=options.verbose,
        fixed=all_fixed,
    )


def _projects(words: list[str]) -> list[_Project]:
    """The paths that have the same settings are checked together."""
    if "" in words:
        raise UsageError("A path is empty.")
    settings: dict[str, Settings] = {}
    paths: dict[Path, list[Path]] = {}
    for word in words:
        folder = word if os.path.isdir(word) else os.path.dirname(word)
        if folder not in settings:
            settings[folder] = read_settings(Path(folder))
        paths.setdefault(settings[folder].root, []).append(Path(word))
    by_root = {each.root: each for each in settings.values()}
    return [
        _Project(each, find_files(paths[root], from_settings(root, each.exclude, "exclude")))
        for root, each in by_root.items()
    ]


def _baseline(options: argparse.Namespace, settings: Settings) -> Baseline | None:
    if options.write_baseline is not None:
        return Baseline(Path(options.write_baseline), may_be_absent=True)
    if options.baseline is not None:
        return Baseline(Path(options.baseline))
    return Baseline(settings.baseline) if settings.baseline and not options.no_baseline else None


def _declared_by_file(index: Index, project: _Project) -> dict[Path, Releases]:
    """A range that holds no indexed release is misuse only when it is the one to check."""
    declared = NO_RELEASES
    if project.settings.vllm:
        with contextlib.suppress(CompatError):
            declared = chosen_releases(index, project.settings.vllm.text)
    return _releases_by_file(index, project, declared, is_given=False)


def _releases_by_file(
    index: Index, project: _Project, default: Releases, *, is_given: bool
) -> dict[Path, Releases]:
    """A path's own range replaces the project's, and narrows one on the command line."""
    settings, by_file = project.settings, dict.fromkeys(project.reported, default)
    for pattern, text in settings.ranges.items():
        matching = (from_settings(settings.root, [pattern], "ranges"),)
        own = chosen_releases(index, text)
        if is_given:
            # A source tree goes with the release before it.
            trees = index.everywhere.without(Releases.of(index.versions().values()))
            own = default & (own | Releases.of(p for p in trees if p - 1 in own))
        by_file.update({path: own for path in by_file if is_ignored(path, matching)})
    return by_file


def _admitted(options: argparse.Namespace, project: _Project) -> dict[Path, Admitted]:
    settings, admitted = project.settings, {}
    for path in project.reported:
        text = settings.vllm.text if settings.vllm else None
        for pattern, own in settings.ranges.items():
            if is_ignored(path, (from_settings(settings.root, [pattern], "ranges"),)):
                text = own
        if text or options.vllm:
            texts = filter(None, (text, options.vllm, options.since))
            admitted[path] = Admitted(sum((Admitted.parse(t).alternatives for t in texts), ()))
    return admitted
