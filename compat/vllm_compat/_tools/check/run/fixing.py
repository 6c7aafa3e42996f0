"""`check --fix` for one project: make the edits, and say what they came to."""

from collections.abc import Callable, Iterable, Sequence

from ...._bridges.stamps import STAMP, digest, is_as_written
from ...base.origin import own_requirement
from ...project.declared import is_required
from ...project.settings import Settings
from ..model.knowledge.calls import LIBRARY
from ..report.findings import Finding
from .checking import Checker, Outcome
from .options import CheckOptions
from .passes import Mender, Mending, Skipped
from .pruning import Pruner
from .report import Fixed, plural
from .writing import file_diff, write_edited


def fixed(
    options: CheckOptions,
    checker: Checker,
    settings: Settings,
    chosen: Callable[[list[Finding]], list[Finding]],
) -> tuple[Outcome, Fixed]:
    """With the findings of the files as they then are."""
    pruner = Pruner(checker).edits if options.prune else None
    mending = Mender(
        checker=checker, is_unsafe_allowed=options.unsafe_fixes, chosen=chosen, pruner=pruner
    ).mend()
    for path, data in mending.contents.items():  # a fix of a vendored copy is no edit of the user's
        mending.contents[path] = _restamped(checker.saved[path], data)
    outcome = mending.before if options.diff else _written(checker, mending)
    contents, word = mending.contents, LIBRARY.encode()
    num_pruned = sum(mending.num_pruned[path] for path in contents)

    lines = fix_lines(mending.mended, mending.skipped, is_written=not options.diff)
    lines[1:1] = _further_lines(mending)
    if options.prune:
        verb = "Would prune" if options.diff else "Pruned"
        lines.append(f"{verb} {plural(num_pruned, 'place')}.")
    if any(data.count(word) > checker.saved[path].count(word) for path, data in contents.items()):
        lines += dependency_notice(settings)
    diffs = [file_diff(path, checker.saved[path], contents[path]) for path in sorted(contents)]
    mended = mending.mended + mending.uncovered
    return outcome, Fixed(sorted(contents), mended, [*mending.skipped], b"".join(diffs), lines)


def _restamped(before: bytes, after: bytes) -> bytes:
    """A copy that only `--fix` has changed still counts as unedited. Other files are as given."""
    stamp = STAMP.search(after)
    if stamp is None or not is_as_written(before):
        return after
    renewed = digest(after[: stamp.start()] + after[stamp.end() :]).encode()
    return after[: stamp.start(2)] + renewed + after[stamp.end(2) :]


def _written(checker: Checker, mending: Mending) -> Outcome:
    count = len(mending.contents)
    for path, data in sorted(mending.contents.items()):
        if skipped := write_edited(path, checker.saved[path], data):
            mending.skipped.append(skipped)
            mending.take_back(path)
    return mending.after if len(mending.contents) == count else checker.run(mending.contents)


def fix_lines(
    mended: Sequence[Finding], skipped: Iterable[Skipped], *, is_written: bool
) -> list[str]:
    files = plural(len({each.path for each in mended}), "file")
    lines = [
        f"{'Fixed' if is_written else 'Would fix'} {plural(len(mended), 'finding')} in {files}."
    ]
    lines += _reviews(mended)
    return lines + [f"Left {path} alone: {reason}." for path, reason in skipped]


def _further_lines(mending: Mending) -> list[str]:
    """About the edits that the count of findings leaves out."""
    lines = []
    if mending.uncovered:
        lines.append(f"So too {plural(len(mending.uncovered), 'finding')} that those had hidden.")
    in_part = {each.path for each in mending.applied if not each.fixable}
    lines += [f"A finding in {path} is mended only in part." for path in sorted(in_part)]
    told = _reviews(mending.mended)
    return lines + [each for each in _reviews(mending.applied) if each not in told]


def _reviews(findings: Iterable[Finding]) -> list[str]:
    cautions = {(each.path, each.advice.remedy.caution): None for each in findings}
    return [f"Review {path}: {caution}" for path, caution in cautions if caution]


def dependency_notice(settings: Settings) -> list[str]:
    if is_required(settings.root, "vllm-compat"):
        return []
    return [
        "The code now imports vllm_compat, so add vllm-compat to the project's dependencies, as: "
        + own_requirement()
    ]
