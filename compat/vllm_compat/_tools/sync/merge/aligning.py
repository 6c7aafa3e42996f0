"""Which line of an edited definition stands for which line of its base."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from .lines import Line

Pairs = dict[Line, Line]

# Lines that are less alike than this are different lines.
_ALIKE = 0.5
_SAME_PARENT = 0.3


def align(base: Sequence[Line], side: Sequence[Line]) -> Pairs:
    """Pair lines in their order, at any depth, so a block that was wrapped keeps its lines."""
    pairs = _anchors(base, side)
    _fill(base, side, pairs, _score)
    _fill(base, side, pairs, lambda old, line: _heads_same_block(old, line, pairs))
    return _without_coincidences(base, side, pairs)


def same_lines(first: Sequence[Line], second: Sequence[Line]) -> Pairs:
    return _best(first, second, lambda one, other: _score(one, other) * (one.key == other.key))


def likeness(one: Line, other: Line) -> float:
    if one.key == other.key:
        return 1.0
    if _family(one) != _family(other):
        return 0.0
    total = one.words.total() + other.words.total()
    shared = 2 * (one.words & other.words).total() / max(total, 1)
    if _subject(one) is not None and _subject(one) == _subject(other):
        shared = _ALIKE + shared * (1 - _ALIKE)
    # Only equal lines get the full score.
    return min(shared, 0.95)


def _family(line: Line) -> str:
    if line.syntax.is_header:
        return line.first_word.replace("elif", "if")
    return "@" if line.first_word == "@" else ""


def _subject(line: Line) -> str | None:
    """What the line defines, assigns or calls."""
    if line.defined_name:
        return line.defined_name
    if line.first_word == "return":
        return "return"
    for statement in line.syntax.root.children[:1]:
        for part in (statement, *statement.children[:1]):
            if part.label in ("assign", "call"):
                return part.children[0].key
    return None


def _score(old: Line, line: Line) -> float:
    alike = likeness(old, line)
    if alike < _ALIKE:
        return 0.0
    if old.parent and line.parent:
        return alike + _SAME_PARENT * likeness(old.parent, line.parent)
    return alike


def _anchors(base: Sequence[Line], side: Sequence[Line]) -> Pairs:
    """The definition's header, and the lines that each side has once."""
    once = _once(base) & _once(side)
    old = [line for line in base if line.key in once and line.words.total() > 1]
    new = [line for line in side if line.key in once and line.words.total() > 1]
    matcher = SequenceMatcher(None, [e.key for e in old], [e.key for e in new], autojunk=False)
    pairs = {
        old[block.a + step]: new[block.b + step]
        for block in matcher.get_matching_blocks()
        for step in range(block.size)
    }
    headers = [_header(base), _header(side)]
    if headers[0] and headers[1]:
        pairs[headers[0]] = headers[1]
    return pairs


def _header(lines: Sequence[Line]) -> Line | None:
    first = next((line for line in lines if line.first_word != "@"), None)
    return first if first and first.defined_name else None


def _once(lines: Sequence[Line]) -> set[str]:
    return {key for key, count in Counter(line.key for line in lines).items() if count == 1}


def _fill(
    base: Sequence[Line], side: Sequence[Line], pairs: Pairs, score: Callable[[Line, Line], float]
) -> None:
    """Pair what lies between the pairs so far."""
    ends = [(at, side.index(pairs[old])) for at, old in enumerate(base) if old in pairs]
    at_base = at_side = 0
    for end_base, end_side in [*ends, (len(base), len(side))]:
        pairs.update(_best(base[at_base:end_base], side[at_side:end_side], score))
        at_base, at_side = end_base + 1, end_side + 1


def _best(
    base: Sequence[Line], side: Sequence[Line], score: Callable[[Line, Line], float]
) -> Pairs:
    """The pairs in order with the highest total score. A pair that scores 0 is none."""
    totals = [[0.0] * (len(side) + 1) for _ in range(len(base) + 1)]
    for row in reversed(range(len(base))):
        for column in reversed(range(len(side))):
            paired = score(base[row], side[column]) + totals[row + 1][column + 1]
            totals[row][column] = max(paired, totals[row + 1][column], totals[row][column + 1])
    pairs = {}
    row = column = 0
    while row < len(base) and column < len(side):
        gain = score(base[row], side[column])
        if gain and totals[row][column] == gain + totals[row + 1][column + 1]:
            pairs[base[row]] = side[column]
            row, column = row + 1, column + 1
        elif totals[row][column] == totals[row + 1][column]:
            row += 1
        else:
            column += 1
    return pairs


def _heads_same_block(old: Line, line: Line, pairs: Pairs) -> float:
    if not old.syntax.is_header or _family(old) != _family(line):
        return 0.0
    return sum(one.parent is old and other.parent is line for one, other in pairs.items())


def _without_coincidences(base: Sequence[Line], side: Sequence[Line], pairs: Pairs) -> Pairs:
    """Drop the pairs that nothing around them bears out, such as any two `continue`."""
    once = _once(base) & _once(side)

    def is_borne_out(old: Line, line: Line) -> bool:
        if old.key == line.key and old.key in once and old.words.total() > 1:
            return True
        if old.parent is None or old.parent not in base or pairs.get(old.parent) is line.parent:
            return True
        if line.parent and old.parent and _heads_same_block(old, line, pairs):
            return True
        beside = ((old.previous, line.previous), (old.following, line.following))
        if any(one and other and pairs.get(one) is other for one, other in beside):
            return True
        # A block's only statement, or a single one, may have been wrapped.
        return old.key == line.key and _lies_within(line, pairs.get(old.parent))

    return {old: line for old, line in pairs.items() if is_borne_out(old, line)}


def _lies_within(line: Line, header: Line | None) -> bool:
    while line.parent and line.parent is not header:
        line = line.parent
    return line.parent is not None
