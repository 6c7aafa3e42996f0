"""From the options of `check` and a project's ranges to the releases of each file."""

import contextlib
import functools
import operator
from collections.abc import Sequence
from pathlib import Path

from ...._core.errors import CompatError
from ...._core.ranges import is_range
from ...base.feedback import Feedback
from ...index.fetch.at_hand import EVERY_RELEASE, AtHand, at_hand
from ...index.fetch.choosing import chosen_releases, named_versions
from ...index.fetch.installed import is_installed
from ...index.fetch.trees import INSTALLED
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
        self._at_hand = self._load(feedback)
        self.source = source = with_source(self._at_hand.index, options, feedback)
        index, self._given = source.index, source.tree
        if options.vllm is not None:
            self._given |= chosen_releases(index, options.vllm)
        self.index, self.since, self._versions = index, source.since, source.versions
        self._in = functools.cache(self._in_declared)
        if not any(map(self._wanted, projects)):
            self._in(_declared_text(projects[0]))  # which raises the reason

    def _load(self, feedback: Feedback) -> AtHand:
        options = self._options
        stated = [text for each in self._projects for text in _stated_texts(each)]
        given = [text for text in (options.vllm, since_release(options)) if text]
        asked = given if self.is_given else [*given, *stated]
        # An edit has to keep the project's own range working, whatever is checked.
        kept = list(map(_as_a_range, stated)) if options.fix or not self.is_given else []
        if not self.is_given and not all(map(_declared_text, self._projects)):
            asked.append(EVERY_RELEASE)
        found = at_hand(
            [*asked, *kept],
            asked if options.fetch else [],
            feedback,
            installed=options.vllm_source != INSTALLED,
        )
        if found.passed_over and not self.is_given:
            feedback.tell(
                f"The installed vLLM {found.passed_over} is outside the range, so it isn't checked."
            )
        return found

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
        return Selection(
            self.index,
            self._versions,
            releases,
            self.since,
            declared,
            admitted,
            vllm_source=self._options.vllm_source,
        )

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

    def _in_declared(self, text: str | None) -> Releases:
        """A project's list, like its range, also holds an installed build of a release in it."""
        releases = chosen_releases(self.index, text)
        for version, position in self.index.versions().items():
            if (
                text
                and is_installed(self.index.stored[position])
                and version in Admitted.parse(text)
            ):
                releases |= Releases.only(position)
        return releases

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
        numbered = self._in(None)
        trees = (p for p in self.index.everywhere.without(numbered) if numbered.before(p))
        return releases | Releases.of(p for p in trees if numbered.before(p).last in releases)

    def _admitted(self, project: FoundProject) -> dict[Path, Admitted]:
        options, parse, admitted = self._options, functools.cache(Admitted.parse), {}
        for path in project.reported:
            text = project.own_ranges.get(path, _declared_text(project))
            if text or options.vllm:
                texts = filter(None, (text, options.vllm, since_release(options)))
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
        if self._at_hand.failure:
            gaps.append(Gap(Reason.INSTALLED, "as installed", cause=self._at_hand.failure))
        if without_a_file := wanted.without(checked):
            gaps.append(Gap(Reason.NO_FILE, self.index.describe(without_a_file)))
        return gaps

    def _origin(self, project: FoundProject) -> Origin:
        settings = project.settings
        if self.is_given:
            return Origin(settings.root, self._options.vllm or "of the source tree", None)
        source = settings.vllm.source if settings.vllm else None
        return Origin(settings.root, _declared_text(project), source, settings.doubts)


def _stated_texts(project: FoundProject) -> list[str]:
    return list(filter(None, [_declared_text(project), *project.settings.ranges.values()]))


def _as_a_range(text: str) -> str:
    if is_range(text):
        return text
    return " or ".join(f"=={each}" for each in named_versions([text]))


def _declared_text(project: FoundProject) -> str | None:
    return project.settings.vllm.text if project.settings.vllm else None
