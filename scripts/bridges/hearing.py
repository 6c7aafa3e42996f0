"""What vLLM's callers pass to each proposed rename. It is read once, and kept in a file.

A line is a release, the old name, the new one and the number of expressions that agree, between
tabs. It goes on with three values for each that doesn't: the site, and what it passed before and
after.
"""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

from vllm_compat._tools.base.writing import write_atomically
from vllm_compat._tools.index.derive.drift import callers
from vllm_compat._tools.index.derive.drift.callers import Change, Pair, Testimony
from vllm_compat._tools.index.derive.drift.evidence import Evidence
from vllm_compat._tools.index.derive.drift.proposals import all_proposals, respelt_definitions
from vllm_compat._tools.index.derive.drift.subjects import Subjects
from vllm_compat._tools.index.fetch.files import Files

FILE = Path(__file__).with_name("callers.tsv")

Testimonies = dict[str, dict[Pair, Testimony]]
"""By release."""


def load(text: str) -> Testimonies:
    found: Testimonies = {}
    for line in text.splitlines():
        release, old, new, agreeing, *rest = line.split("\t")
        changes = tuple(map(Change, rest[::3], rest[1::3], rest[2::3]))
        found.setdefault(release, {})[Pair(old, new)] = Testimony(int(agreeing), changes)
    return found


def dump(testimonies: Testimonies) -> str:
    return "".join(
        "\t".join([release, *pair, str(each.agreeing), *chain(*each.changes)]) + "\n"
        for release, of_step in testimonies.items()
        for pair, each in sorted(of_step.items())
    )


class Hearing:
    """Gives what the callers say. It reads the source only for a pair that the file lacks."""

    def __init__(
        self, subjects: Subjects, evidence: Evidence, sources: Callable[[str], Files]
    ) -> None:
        self._subjects, self._evidence, self._sources = subjects, evidence, sources
        self._known = load(FILE.read_text(encoding="utf-8"))

    def __call__(self, release: str, pair: Pair) -> Testimony:
        if pair not in self._known.get(release, ()):
            self._complete()
        return self._known[release][pair]

    def _complete(self) -> None:
        index, found = self._subjects.index, {}
        lineages = (each for name in index.modules() for each in self._subjects.definitions(name))
        proposed = all_proposals(self._subjects, self._evidence, lineages)
        for position, proposals in sorted(proposed.items()):
            previous, release = index.releases[position - 1 : position + 1]
            found[release] = self._known.get(release, {})
            if found[release].keys() != proposals.keys():
                before, after = self._sources(previous), self._sources(release)
                respelt = respelt_definitions(index, position)
                found[release] = callers.of_step(release, before, after, proposals, respelt)
                print(f"Read the callers in the step to vLLM {release}.", flush=True)
        self._known = found
        write_atomically(FILE, dump(found).encode())
