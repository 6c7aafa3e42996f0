"""The table of the shipped releases' moves, which was made with their source at hand.

A release's name is on a line of its own. Each line below it is an address in the release before,
its address in this one and the proof, between tabs.
"""

import functools
from collections.abc import Mapping
from pathlib import Path

from ...base.writing import write_atomically
from ..model.matches import Match, Proof
from ..storage import store

FILE_NAME = "moves.tsv"
HEADER = "# vllm-compat table of moves, format 1\n"


def load() -> Mapping[str, list[Match]]:
    return _read(store.BUNDLED / FILE_NAME)


@functools.cache
def _read(path: Path) -> dict[str, list[Match]]:
    proofs = {proof.value: proof for proof in Proof}
    table: dict[str, list[Match]] = {}
    matches: list[Match] = []
    for line in path.read_text(encoding="utf-8").splitlines()[1:] if path.exists() else []:
        if "\t" in line:
            old, new, word = line.split("\t")
            matches.append(Match(old, new, proofs[word]))
        else:
            matches = table[line] = []
    return table


def write(table: Mapping[str, list[Match]]) -> None:
    lines = [HEADER]
    for release, matches in table.items():
        lines += [f"{release}\n", *(f"{m.old}\t{m.new}\t{m.proof.value}\n" for m in matches)]
    write_atomically(store.BUNDLED / FILE_NAME, "".join(lines).encode())
    _read.cache_clear()
