"""The account of what `sync` merged."""

from collections import Counter
from collections.abc import Iterator

from ...check.report.as_json import finding_as_json
from ...check.report.findings import Finding
from ...check.run.report import plural
from ...sync.results import Entry, State, Synced

_QUIET = (State.CURRENT, State.UNLIKE)
_VERDICTS = {
    State.MERGED: "merged",
    State.CURRENT: "in step",
    State.GONE: "its original is gone",
    State.REFUSED: "left alone",
    State.PASSED_OVER: "passed over",
    State.UNLIKE: "passed over",
}


def as_json(done: Synced) -> dict[str, object]:
    index = done.index
    return {
        "to": done.new,
        "copies": list(map(_entry_as_json, done.entries)),
        "files": list(map(str, done.paths)),
        "skipped": [{"path": str(path), "reason": reason} for path, reason in done.skipped],
        "diff": done.diff.decode(errors="replace"),
        "releases": index.names(done.checked),
        "broken_releases": index.names(done.lost),
        "findings": [finding_as_json(index, each) for each in done.broken],
        "earlier_findings": [finding_as_json(index, each) for each in done.left],
        "unchecked_files": list(map(str, done.unchecked)),
        "notes": done.notes,
    }


def _entry_as_json(entry: Entry) -> dict[str, object]:
    return {
        "path": str(entry.path),
        "line": entry.line,
        "name": entry.name,
        "state": entry.state.value,
        "original": entry.original and str(entry.original),
        "base": entry.base,
        "moved_to": entry.moved_to and str(entry.moved_to),
        "conflicts": entry.num_conflicts,
        "imports": entry.imported,
        "notes": entry.notes,
    }


def lines(done: Synced, *, is_written: bool, is_verbose: bool) -> Iterator[str]:
    listed = [each for each in done.entries if is_verbose or each.state not in _QUIET]
    for entry in listed:
        yield from _entry_lines(entry)
    if listed:
        yield ""
    if done.broken:
        yield "The merges bring these errors:"
        yield from (_finding_line(done, each) for each in done.broken)
        yield ""
    yield from _summary(done, is_written=is_written, is_verbose=is_verbose)
    yield from _consequences(done)
    yield from (f"Left {path} alone: {reason}." for path, reason in done.skipped)
    yield from done.notes


def _entry_lines(entry: Entry) -> Iterator[str]:
    verdict = _VERDICTS.get(entry.state) or plural(entry.num_conflicts, "conflict")
    yield f"{entry.path}:{entry.line}: {entry.name}: {verdict}"
    if entry.original:
        yield f"  from:   {entry.original} at {entry.base}"
    if entry.moved_to:
        yield f"  now:    {entry.moved_to}"
    yield from (f"  import: {each}" for each in entry.imported)
    yield from (f"  note:   {each}" for each in entry.notes)


def _finding_line(done: Synced, finding: Finding) -> str:
    releases = done.index.describe(finding.releases)
    return f"{finding.path}:{finding.span.line}: {finding.problem.message()} On {releases}."


def _summary(done: Synced, *, is_written: bool, is_verbose: bool) -> Iterator[str]:
    counts = Counter(each.state for each in done.entries)
    parts = {
        "merged": counts[State.MERGED],
        "with conflicts": counts[State.CONFLICT],
        "in step": counts[State.CURRENT],
        "without an original": counts[State.GONE],
        "passed over": counts[State.PASSED_OVER] + counts[State.REFUSED],
    }
    told = ", ".join(f"{count} {words}" for words, count in parts.items() if count)
    nothing = "none in the files that could be synced" if done.skipped else "none was found"
    yield f"Copies, held against vLLM {done.new}: {told or nothing}."
    yield f"{'Changed' if is_written else 'Would change'} {plural(len(done.paths), 'file')}."
    if counts[State.UNLIKE] and not is_verbose:
        yield (
            f"Too unlike a changed original to be merged: {counts[State.UNLIKE]} of the overrides "
            "and patches. --verbose lists those."
        )
    if counts[State.CONFLICT] and is_written:
        yield "Resolve each conflict, and then keep the new mark of its copy."


def _consequences(done: Synced) -> Iterator[str]:
    describe = done.index.describe
    if done.lost:
        yield f"The merged code no longer runs on vLLM {describe(done.lost)}."
    if unharmed := done.checked.without(done.lost):
        yield f"The checker finds no new error on vLLM {describe(unharmed)}."
    if done.left:
        yield (
            f"The merged files had {plural(len(done.left), 'error')} on {done.new} already. "
            "An import of a name that moved is for `vllm-compat check --fix` to mend."
        )
    if done.unchecked:
        files = plural(len(done.unchecked), "file")
        yield f"Not checked: {files} with conflicts. Resolve those, and run `vllm-compat check`."
