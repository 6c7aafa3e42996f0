"""From the options of `check` to a report: the projects, each file's releases, the baseline."""

import contextlib
import os
from pathlib import Path

from ...._core.errors import UsageError
from ...base.feedback import Feedback
from ...index.fetch import kept
from ...index.fetch.checkout import CheckoutError
from ...index.fetch.revisions import checkout_of
from ...index.model.facts import IndexDataError
from ...index.model.releases import Releases
from ...index.storage.index import Index
from ...project.projects import FoundProject, find_projects
from ...project.settings import Settings
from ..ask.problems import WARNING
from ..report.baseline import Baseline
from ..report.findings import CODES, Finding
from ..scan.cache import Cache, cache_folder
from .checking import Checker, Outcome
from .commits.arrivals import Checked
from .commits.naming import Namer
from .options import CheckOptions
from .report import Fixed, Report
from .selecting import Selector

_ON_A_GUESS = "its range of vLLM is a guess"
_NO_COMMITS = (CheckoutError, IndexDataError)  # the findings are good without them


def checked(options: CheckOptions, feedback: Feedback) -> Report:
    with kept.set_aside() if options.no_cache else contextlib.nullcontext():
        return _checked(options, feedback)


def _checked(options: CheckOptions, feedback: Feedback) -> Report:
    projects = find_projects(options.paths, CODES, are_changes=options.changed)
    selector = Selector(options, projects, feedback)
    selections = list(map(selector.selection, projects))
    # A source tree says what to mend for, but not which releases pruning may forget.
    is_stated = options.vllm is not None or (selector.is_given and not options.prune)
    if options.fix and not is_stated:
        _require_a_range(options, projects)
    cache = None if options.no_cache else Cache(cache_folder())
    source, traced = selector.source, list[Checked]()
    namer, why_no_commits = None, ""
    try:  # before the check, during which the checkout may move on
        if options.vllm_source and source.since and (checkout := checkout_of(options.vllm_source)):
            namer = Namer(checkout, source, cache, feedback.progress)
    except _NO_COMMITS as error:
        why_no_commits = str(error)

    outcome, accepted = Outcome(), list[Finding]()
    has_vague_baseline = fails_on_a_warning = False
    all_fixed = Fixed([], [], [], b"", []) if options.fix else None
    for project, selection in zip(projects, selections, strict=True):
        settings, baseline = project.settings, _baseline(options, project.settings, selector.index)
        checker = Checker(
            project.sources,
            selection,
            ignored=settings.ignore,
            patch_helpers=settings.patch_helpers,
            cache=cache,
            progress=feedback.progress,
            lists_breaks=options.fix,
            starts_workers=True,
        )
        if all_fixed is None:
            own = checker.run({})
        elif settings.doubts and not is_stated:
            own = checker.run({})
            all_fixed.skipped.extend((path, _ON_A_GUESS) for path in project.reported)
            all_fixed.lines.append(f"Left {os.path.relpath(settings.root)} alone: {_ON_A_GUESS}.")
        else:
            from .fixing import fixed

            is_accepting = baseline is not None and not options.write_baseline
            chosen = baseline.new_among if baseline and is_accepting else list
            own, own_fixed = fixed(options, checker, settings, chosen)
            all_fixed = all_fixed.joined(own_fixed)
        if baseline is not None:
            if options.write_baseline:
                baseline.write(own.findings, selection)
            own.findings, hidden = baseline.sift(own.findings)
            accepted += hidden
            has_vague_baseline |= baseline.has_vague_entries
        if options.strict or settings.strict:
            fails_on_a_warning |= any(each.problem.severity == WARNING for each in own.findings)
        outcome.add(own)
        on_the_tree = [path for path, each in selection.releases.items() if each & source.tree]
        traced += [Checked(project, checker, on_the_tree)] if on_the_tree else []
    releases = [Releases.union(each.releases.values()) for each in selections]
    outcome.scope = selector.scope(releases)
    attribution = None
    if namer and traced:
        try:
            findings = outcome.findings + accepted
            attribution = namer.attribution(traced, findings, outcome.review, is_fixed=options.fix)
        except _NO_COMMITS as error:
            why_no_commits = str(error)
    return Report(
        index=selector.index,
        releases=Releases.union(releases),
        since=selector.since,
        outcome=outcome,
        num_files=sum(len(each.reported) for each in projects),
        unchecked=[path for each in projects for path in each.others],
        accepted=accepted,
        has_vague_baseline=has_vague_baseline,
        fails_on_a_warning=fails_on_a_warning,
        fixed=all_fixed,
        options=options,
        tree=source.tree,
        attribution=attribution,
        why_no_commits=why_no_commits,
    )


def _require_a_range(options: CheckOptions, projects: list[FoundProject]) -> None:
    """Among several projects, one's trouble holds back no other."""
    settings = [each.settings for each in projects]
    if all(each.doubts for each in settings):
        settings[0].require_certain_range()
    if options.prune and not any(each.settings.vllm or each.own_ranges for each in projects):
        raise UsageError("--prune needs a range. Declare one, or give it with --vllm.")


def _baseline(options: CheckOptions, settings: Settings, index: Index) -> Baseline | None:
    if options.write_baseline is not None:
        return Baseline(Path(options.write_baseline), index, may_be_absent=True)
    if options.baseline is not None:
        return Baseline(Path(options.baseline), index)
    if settings.baseline and not options.no_baseline:
        return Baseline(settings.baseline, index)
    return None
