"""`check --fix` for one project: write or show the edits, and say what they came to."""

import argparse
import difflib
import io
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from packaging.version import Version

from ..._core.errors import UsageError
from ..._core.ranges import in_range, parse_range
from ..check.declared import is_required
from ..check.findings import Finding
from ..check.fix.passes import Mender, Mending, Skipped
from ..check.fix.pruning import Pruner
from ..check.fix.writing import ChangedError, write_atomically
from ..check.knowledge.calls import LIBRARY
from ..check.run import Checker, Outcome
from ..check.settings import Settings
from .options import is_range
from .output import printable
from .reports.report import Fixed, plural


def fixed(
    options: argparse.Namespace,
    checker: Checker,
    settings: Settings,
    chosen: Callable[[list[Finding]], list[Finding]],
) -> tuple[Outcome, Fixed]:
    """With the findings of the files as they then are."""
    pruner = Pruner(checker, _admitting(options, settings)).edits if options.prune else None
    mending = Mender(
        checker=checker, is_unsafe_allowed=options.unsafe_fixes, chosen=chosen, pruner=pruner
    ).mend()
    outcome = mending.before if options.diff else _written(checker, mending)
    contents, word = mending.contents, LIBRARY.encode()
    mended = [each for each in mending.mended if Path(each.path) in contents]
    num_pruned = sum(mending.num_pruned[path] for path in contents)

    lines = fix_lines(mended, mending.skipped, is_written=not options.diff)
    if options.prune:
        verb = "Would prune" if options.diff else "Pruned"
        lines.append(f"{verb} {plural(num_pruned, 'place')}.")
    if any(data.count(word) > checker.saved[path].count(word) for path, data in contents.items()):
        lines += dependency_notice(settings)
    diffs = [_diff(path, checker.saved[path], contents[path]) for path in sorted(contents)]
    return outcome, Fixed(sorted(contents), mended, [*mending.skipped], b"".join(diffs), lines)


def _admitting(options: argparse.Namespace, settings: Settings) -> Callable[[Version], bool]:
    declared = [settings.vllm.text] if settings.vllm else []
    if not declared and options.vllm is None:
        raise UsageError("--prune needs a range. Declare one, or give it with --vllm.")
    texts = [text for text in [*declared, options.vllm] if text and is_range(text)]
    ranges = [parse_range(each) for text in texts for each in text.split(" or ")]
    return lambda version: any(in_range(version, each) for each in ranges)


def _written(checker: Checker, mending: Mending) -> Outcome:
    count = len(mending.contents)
    for path, data in sorted(mending.contents.items()):
        try:
            write_atomically(path, data, expected=checker.saved[path])
        except (ChangedError, OSError) as error:
            cause = str(getattr(error, "strerror", None) or "it changed meanwhile")
            mending.skipped.append(Skipped(path, cause.lower()))
            del mending.contents[path]
    return mending.after if len(mending.contents) == count else checker.run(mending.contents)


def fix_lines(
    mended: Sequence[Finding], skipped: Iterable[Skipped], *, is_written: bool
) -> list[str]:
    files = plural(len({each.path for each in mended}), "file")
    lines = [
        f"{'Fixed' if is_written else 'Would fix'} {plural(len(mended), 'finding')} in {files}."
    ]
    cautions = {(each.path, each.advice.remedy.caution): None for each in mended}
    lines += [f"Review {path}: {caution}" for path, caution in cautions if caution]
    return lines + [f"Left {path} alone: {reason}." for path, reason in skipped]


def dependency_notice(settings: Settings) -> list[str]:
    if is_required(settings.root, "vllm-compat"):
        return []
    return ["The code now imports vllm_compat, so add vllm-compat to the project's dependencies."]


def _diff(path: Path, old: bytes, new: bytes) -> bytes:
    """As `git apply` and `patch -p1` take it."""
    name = os.fsencode(Path(os.path.relpath(path)).as_posix())
    before, after = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, b"a/" + name, b"b/" + name)
    unended = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)


def show_diff(diff: bytes) -> None:
    """Its own bytes for a file or a pipe, and for a terminal only what is harmless there."""
    if not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(diff)
        return
    for line in diff.splitlines():
        print(printable(line.decode(errors="replace").expandtabs()))
