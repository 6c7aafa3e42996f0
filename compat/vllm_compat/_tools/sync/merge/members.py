"""Pair the members of a class by their names, whatever their order."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from .lines import Line
from .rows import Row, Side, woven
from .variables import names_in

# A member's name, and how many before it have that name, as the setter of a property has.
_Name = tuple[str, int]
# The header, with the fields before the first method. Their order has a meaning.
_HEAD = ("", 0)


def scopes(own: Sequence[Line], base: Sequence[Line], new: Sequence[Line]) -> Iterator[list[Row]]:
    """The rows of a function, or those of each member of a class."""
    if not all(_is_class(lines) for lines in (own, base, new)):
        yield woven(own, base, new)
        return
    in_own, in_base, in_new = _members(own), _members(base), _members(new)
    yield woven(in_own[_HEAD], in_base[_HEAD], in_new[_HEAD])
    for name in _order(list(in_own), list(in_new))[1:]:
        sides = in_own.get(name, []), in_base.get(name, []), in_new.get(name, [])
        if name in in_base and name not in in_own and _may_inherit(own, base):
            continue
        if name in in_base and name not in in_new:
            yield _removed(sides[0], sides[1], is_used=_still_uses(name[0], in_own, in_base))
        else:
            yield from scopes(*sides)


def _header(lines: Sequence[Line]) -> Line:
    return next(line for line in lines if line.first_word != "@")


def _is_class(lines: Sequence[Line]) -> bool:
    return bool(lines) and _header(lines).first_word == "class" and _header(lines).syntax.is_header


def _may_inherit(own: Sequence[Line], base: Sequence[Line]) -> bool:
    """Whether the copy has bases of its own, from which it may get the members that it lacks."""
    return _header(own).syntax.root.children[1].key != _header(base).syntax.root.children[1].key


def _members(lines: Sequence[Line]) -> dict[_Name, list[Line]]:
    depth = lines[0].depth + 1
    groups: list[list[Line]] = [[]]
    for line in lines:
        starts = line.depth == depth and not line.is_clause and groups[-1][-1].first_word != "@"
        if starts and (len(groups) > 1 or line.defined_name or line.first_word == "@"):
            groups.append([])
        groups[-1].append(line)
    members = {_HEAD: groups[0]}
    seen: Counter[str] = Counter()
    for group in groups[1:]:
        header = _header(group)
        name = header.defined_name or min(names_in(header.code).bound, default=header.key)
        members[name, seen[name]] = group
        seen[name] += 1
    return members


def _order(own: list[_Name], new: list[_Name]) -> list[_Name]:
    """The project's order, with each other member after the one that it follows in vLLM."""
    order = list(own)
    for before, name in itertools.pairwise(new):
        if name not in order:
            order.insert(order.index(before) + 1, name)
    return order


def _still_uses(name: str, own: dict[_Name, list[Line]], base: dict[_Name, list[Line]]) -> bool:
    """Whether a line of the project's own refers to the member."""
    known = {line.key for lines in base.values() for line in lines}
    edited = [line for lines in own.values() for line in lines if line.key not in known]
    return any(f"self.{name}" in names_in(line.code).read for line in edited)


def _removed(own: Sequence[Line], base: Sequence[Line], is_used: bool) -> list[Row]:
    rows = woven(own, base, [])
    if is_used or any(row.is_added_by(Side.OWN) or not row.own for row in rows):
        rows[0].contest()
    return rows
