"""Write the bridge table and the table of successors, from the index and the evidence.

For a release that has no evidence yet, this first reads its source and that of the one before.
It does the same for a proposed rename on which the callers haven't been heard.
"""

import gc
from collections.abc import Iterable
from pathlib import Path

from packaging.version import Version

from bridges import evidence
from bridges.hearing import Hearing
from bridges.table import Line, Table, render
from vllm_compat._bridges.drift import TABLE
from vllm_compat._tools.base.writing import write_atomically
from vllm_compat._tools.index.derive import successors
from vllm_compat._tools.index.derive.drift.evidence import Evidence
from vllm_compat._tools.index.derive.drift.renames import Judge
from vllm_compat._tools.index.derive.drift.subjects import Subjects, method_names
from vllm_compat._tools.index.derive.drift.successions import Succession, Successions
from vllm_compat._tools.index.derive.lineage import Lineages
from vllm_compat._tools.index.fetch.sources import release_sources
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index


def complete_evidence(subjects: Subjects) -> Evidence:
    known = evidence.load(evidence.FILE.read_text(encoding="utf-8"))
    releases = subjects.index.releases
    unread = [at for at in range(1, len(releases)) if releases[at] not in known]
    if not unread:
        return known
    drifting = []
    for module in subjects.index.modules():
        for lineage in subjects.definitions(module):
            members = subjects.members_of(lineage)
            methods = [subjects.signature_of(lineage, (name,)) for name in method_names(members)]
            each = [members, subjects.signature_of(lineage), *methods]
            drifting += [subject for subject in each if any(subject.steps())]
    leaving = {name for subject in drifting for step in subject.steps() for name in step.lost}
    leaving |= subjects.index.top_level_names()
    for at in unread:
        before, after = (release_sources(Version(each)) for each in releases[at - 1 : at + 1])
        known[releases[at]] = evidence.of_step(before, after, at, drifting, leaving)
        _write(evidence.FILE, evidence.dump(known))
        print(f"Read the step to vLLM {releases[at]}.", flush=True)
    return known


def texts(table: Table, modules: Iterable[str]) -> dict[Path, str]:
    """Both tables, for the definitions whose latest address is in one of these modules."""
    finder = Successions(table.subjects, table.judge)
    lines: list[Line] = []
    found: set[Succession] = set()
    for module in modules:
        for lineage in table.subjects.definitions(module):
            lines += table.lines_of(lineage)
            found.update(finder.of(lineage))
    rows = "".join(sorted(f"{each}\n" for each in found))
    return {TABLE: render(lines), store.BUNDLED / successors.FILE_NAME: successors.HEADER + rows}


def table_for(index: Index) -> Table:
    subjects = Subjects(Lineages(Api(index)))
    known = complete_evidence(subjects)
    hearing = Hearing(subjects, known, lambda release: release_sources(Version(release)))
    return Table(subjects, Judge(index, known, hearing))


def _write(path: Path, text: str) -> None:
    write_atomically(path, text.encode())


def main() -> None:
    gc.disable()  # nothing here has a cycle, and collecting would take half the time
    index = Index.load(store.BUNDLED)
    for path, text in texts(table_for(index), index.modules()).items():
        _write(path, text)


if __name__ == "__main__":
    main()
