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
    once = _once(base) & _once(side)

    def score(old: Line, line: Line) -> float:
        # A line that stands elsewhere was moved, and didn't become one that resembles it.
        is_moved = old.key != line.key and (old.key in once or line.key in once)
        return 0.0 if is_moved else _score(old, line)

    pairs = _anchors(base, side, once)
    for old, lines in _gaps(base, side, pairs):
        pairs.update(_best(old, lines, score))
    for old, lines in _gaps(base, side, pairs):
        pairs.update(_best(old, lines, lambda one, other: _heads_same_block(one, other, pairs)))
    pairs = _without_coincidences(base, pairs, once)
    for old, lines in _gaps(base, side, pairs):
        if len(old) == len(lines) == 1 and _replaces(old[0], lines[0], pairs, once):
            pairs[old[0]] = lines[0]
    return pairs


def agree(base: Sequence[Line], side: Sequence[Line], pairs: Pairs, other: Pairs) -> None:
    """Where the side has the other side's version of a line, pair that one."""
    for old, wanted in other.items():
        if wanted.key == old.key or (old in pairs and pairs[old].key in (old.key, wanted.key)):
            continue
        rest = {one: line for one, line in pairs.items() if one is not old}
        free = next(lines for gap, lines in _gaps(base, side, rest) if old in gap)
        if same := [line for line in free if line.key == wanted.key]:
            pairs[old] = same[0]


def part_additions(pairs: Pairs, other_side: Sequence[Line], other: Pairs) -> None:
    """A line that the other side added is an addition here too, whatever it resembles."""
    paired = set(other.values())
    added = {line.key for line in other_side if line not in paired}
    for old, line in list(pairs.items()):
        is_agreed = old in other and other[old].key == line.key
        if line.key != old.key and line.key in added and not is_agreed:
            del pairs[old]


def _replaces(old: Line, line: Line, pairs: Pairs, once: set[str]) -> bool:
    """Whether one simple statement took the very place of another."""
    if _family(old) or _family(line) or old.key in once or line.key in once:
        return False
    return old.parent is not None and pairs.get(old.parent) is line.parent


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


def are_alike(old: Line, line: Line) -> bool:
    """Whether a pair is one line that was edited, and not one in place of another."""
    return old.syntax.is_header or likeness(old, line) >= _ALIKE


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


def _anchors(base: Sequence[Line], side: Sequence[Line], once: set[str]) -> Pairs:
    """The definition's header, and the lines that each side has once."""
    headers = _header(base), _header(side)
    top = headers[0].depth if headers[0] and headers[1] else -1
    old, new = (
        [line for line in lines if line.key in once and line.words.total() > 1 and line.depth > top]
        for lines in (base, side)
    )
    matcher = SequenceMatcher(None, [e.key for e in old], [e.key for e in new], autojunk=False)
    pairs = {
        old[block.a + step]: new[block.b + step]
        for block in matcher.get_matching_blocks()
        for step in range(block.size)
    }
    if headers[0] and headers[1]:
        pairs[headers[0]] = headers[1]
    return pairs


def _header(lines: Sequence[Line]) -> Line | None:
    first = next((line for line in lines if line.first_word != "@"), None)
    return first if first and first.defined_name else None


def _once(lines: Sequence[Line]) -> set[str]:
    return {key for key, count in Counter(line.key for line in lines).items() if count == 1}


def _gaps(
    base: Sequence[Line], side: Sequence[Line], pairs: Pairs
) -> list[tuple[Sequence[Line], Sequence[Line]]]:
    """What lies between the pairs."""
    numbers = {line: at for at, line in enumerate(side)}
    ends = [(at, numbers[pairs[old]]) for at, old in enumerate(base) if old in pairs]
    gaps = []
    at_base = at_side = 0
    for end_base, end_side in [*ends, (len(base), len(side))]:
        gaps.append((base[at_base:end_base], side[at_side:end_side]))
        at_base, at_side = end_base + 1, end_side + 1
    return gaps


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


def _without_coincidences(base: Sequence[Line], pairs: Pairs, once: set[str]) -> Pairs:
    """Drop the pairs that nothing around them bears out, such as any two `continue`."""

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
