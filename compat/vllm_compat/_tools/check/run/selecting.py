"""From the options of `check` and a project's ranges to the releases of each file."""

import contextlib
import functools
import operator
from collections.abc import Sequence
from pathlib import Path

from ...._core.errors import CompatError
from ...._core.ranges import is_range
from ...base.feedback import Feedback
from ...index.fetch.choosing import chosen_releases, load_index
from ...index.model.releases import NO_RELEASES, Releases
from ...project.admitted import Admitted
from ...project.projects import FoundProject
from ..report.scope import Gap, Origin, Reason, Scope, unindexed
from ..report.selection import Selection
from .options import CheckOptions
from .source import since_release, with_source


class Selector:
    def __init__(
        self, options: CheckOptions, projects: Sequence[FoundProject], feedback: Feedback
    ) -> None:
        self._options, self._projects = options, projects
        self.is_given = options.vllm is not None or bool(options.vllm_source)
        declared = () if self.is_given else map(_declared_text, projects)
        index = load_index(options.vllm, since_release(options), *declared, tell=feedback.tell)
        self.source = source = with_source(index, options, feedback)
        index, self._given = source.index, source.tree
        if options.vllm is not None:
            self._given |= chosen_releases(index, options.vllm)
        self.index, self.since, self._versions = index, source.since, source.versions
        self._in = functools.cache(functools.partial(chosen_releases, index))
        if not any(map(self._wanted, projects)):
            self._in(_declared_text(projects[0]))  # which raises the reason

    def selection(self, project: FoundProject) -> Selection:
        """A path's own range replaces the project's, and narrows one on the command line."""
        wanted, kept = self._wanted(project), self._declared(project) or NO_RELEASES
        releases = dict.fromkeys(project.reported, wanted)
        declared = dict.fromkeys(project.reported, kept)
        for text in project.settings.ranges.values():
            self._in(text)  # a mistake in one is an error, though it matches no file today
        for path, text in project.own_ranges.items():
            declared[path] = own = self._in(text)
            releases[path] = wanted & self._with_trees(own) if self.is_given else own
        admitted = self._admitted(project)
        return Selection(self.index, self._versions, releases, self.since, declared, admitted)

    def scope(self, checked: Sequence[Releases]) -> Scope:
        """`checked` has, for each project, the releases on which any file was checked."""
        gaps = list(map(self._gaps, self._projects, checked))
        told = (
            gap
            if all(gap in each for each in gaps)
            else gap._replace(project=project.settings.root)
            for project, own in zip(self._projects, gaps, strict=True)
            for gap in own
        )
        repositories = [path for each in self._projects for path in each.repositories]
        return Scope(list(map(self._origin, self._projects)), [*dict.fromkeys(told)], repositories)

    def _wanted(self, project: FoundProject) -> Releases:
        declared = self._declared(project)
        return self._given or (self._in(None) if declared is None else declared)

    def _declared(self, project: FoundProject) -> Releases | None:
        if project.settings.vllm is None:
            return None
        with contextlib.suppress(CompatError):  # it holds no indexed release
            return self._in(project.settings.vllm.text)
        return NO_RELEASES

    def _with_trees(self, releases: Releases) -> Releases:
        """A source tree goes with the release before it."""
        trees = self.index.everywhere.without(self._in(None))
        return releases | Releases.of(p for p in trees if p and p - 1 in releases)

    def _admitted(self, project: FoundProject) -> dict[Path, Admitted]:
        options, parse, admitted = self._options, functools.cache(Admitted.parse), {}
        for path in project.reported:
            text = project.own_ranges.get(path, _declared_text(project))
            if text or options.vllm:
                texts = filter(None, (text, options.vllm, options.since))
                admitted[path] = functools.reduce(operator.or_, map(parse, texts))
        return admitted

    def _gaps(self, project: FoundProject, checked: Releases) -> list[Gap]:
        wanted, gaps = self._wanted(project), list[Gap]()
        stated = [_declared_text(project), *project.own_ranges.values()]
        texts = {*filter(None, [self._options.vllm] if self.is_given else stated)}
        # A list that could be checked has only what the index has, which may be builds.
        texts = {each for each in texts if is_range(each) or not wanted}
        if texts:
            admitted = functools.reduce(operator.or_, map(Admitted.parse, sorted(texts)))
            indexed = sorted(v for v in self.index.versions() if v.base_version == str(v))
            gaps += unindexed(admitted, indexed) if indexed else ()
        if without_a_file := wanted.without(checked):
            gaps.append(Gap(Reason.NO_FILE, self.index.describe(without_a_file)))
        return gaps

    def _origin(self, project: FoundProject) -> Origin:
        settings = project.settings
        if self.is_given:
            return Origin(settings.root, self._options.vllm or "of the source tree", None)
        source = settings.vllm.source if settings.vllm else None
        return Origin(settings.root, _declared_text(project), source, settings.doubts)


def _declared_text(project: FoundProject) -> str | None:
    return project.settings.vllm.text if project.settings.vllm else None
