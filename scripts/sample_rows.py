"""Draw rows at random from the shipped tables, for a reader to hold against vLLM's source.

Only rows that run time acts on are drawn: moves, and verdicts that give, drop or respell a value.
"""

import argparse
import random
from collections.abc import Iterator

from vllm_compat._bridges import addresses, drift
from vllm_compat._bridges.drift import Verdict

_ONLY_SHOWN = (Verdict.NONE, Verdict.DECLARED, Verdict.ELSEWHERE)


def moves() -> list[str]:
    lines = addresses.TABLE.read_text(encoding="utf-8").splitlines()[1:]
    rows = (line.split("\t")[1:] for line in lines)
    return [" <- ".join(row) for row in rows if len(row) > 1]


def bridges() -> Iterator[str]:
    for line in drift.TABLE.read_text(encoding="utf-8").splitlines()[1:]:
        subject = line.partition("\t")[0].split()
        for name, rows in drift.rows_at(subject[0]).items():
            for row in (each for each in rows if each.verdict not in _ONLY_SHOWN):
                releases = f"from {row.since or 'the first'} until {row.until or 'now'}"
                yield f"{' <- '.join(subject)}: {name} {releases}: {row.verdict.value} {row.value}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--rows", type=int, default=60, help="half of them from each table")
    options = parser.parse_args()
    generator = random.Random(options.seed)
    for table in (moves(), list(bridges())):
        print(*generator.sample(table, options.rows // 2), sep="\n")


if __name__ == "__main__":
    main()
