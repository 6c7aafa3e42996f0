"""The ways in which a stream can cut a text's tokens into pieces."""

import itertools
import random
from collections.abc import Collection, Iterator, Sequence

Cuts = frozenset[int]
"""Each is the position of a token that starts a piece, other than the first."""

_LONGEST_SEEDED_PIECES = (3, 3, 5, 8, 13, 34)


def token_by_token(length: int) -> Cuts:
    return frozenset(range(1, length))


def splits(length: int, required: Collection[int] = (), longest: int | None = None) -> list[Cuts]:
    """Pairs from both ends, so that any neighbours meet; then seeded pieces; then a single one."""
    every = token_by_token(length)
    chosen: list[Collection[int]] = [range(1, length, 2), range(2, length, 2)]
    for seed, most in enumerate(_LONGEST_SEEDED_PIECES):
        draw = random.Random(seed).random  # the one method that no Python will change
        chosen.append(list(itertools.accumulate(1 + int(draw() * most) for _ in every)))
    chosen.append(())
    allowed = [every.intersection({*each, *required}) for each in chosen]
    distinct = dict.fromkeys(_shortened(each, length, longest or length) for each in allowed)
    return [each for each in distinct if each != every]


def _shortened(cuts: Cuts, length: int, longest: int) -> Cuts:
    edges = itertools.pairwise([0, *sorted(cuts), length])
    return frozenset(cut for start, end in edges for cut in range(start, end, longest) if cut)


def halves(cuts: Cuts, length: int) -> Iterator[Cuts]:
    """Simpler splits, in which the tokens of one half of the joins come one by one again."""
    joins = sorted(token_by_token(length) - cuts)
    if len(joins) > 1:
        middle = len(joins) // 2
        for undone in (joins[middle:], joins[:middle], joins[-1:], joins[:1]):
            yield cuts.union(undone)


def pieces(tokens: Sequence[int], cuts: Cuts) -> list[list[int]]:
    edges = [0, *sorted(cuts), len(tokens)]
    return [list(tokens[start:end]) for start, end in itertools.pairwise(edges)]
