"""The fields below `VllmConfig`, by their dotted paths."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ....._bridges.drift import Row, Verdict
from ...model.symbols import Symbol, is_vllm
from . import reviewed
from .subjects import Slot, Subjects

ROOT = Symbol("vllm.config", "VllmConfig")


@dataclass(frozen=True)
class ConfigField:
    owner: Symbol
    slot: Slot


Tree = dict[str, ConfigField]


def config_trees(subjects: Subjects) -> list[Tree]:
    """By the position of the release."""
    read = functools.partial(_tree, subjects)
    return [subjects.reader.at(position, read) for position in subjects.index.everywhere]


def _tree(subjects: Subjects) -> Tree:
    root = subjects.api.names.find(ROOT)
    tree: Tree = {}
    pending, seen = [("", root)] if root else [], {root}
    for prefix, cls in pending:
        for name, slot in (subjects.members(cls) or {}).items():
            if slot.parameters is not None:
                continue
            tree[prefix + name] = ConfigField(cls, slot)
            # A class's first path is its own: a later one, such as a draft model's, is another's.
            for part in _configs_in(subjects, slot):
                if part not in seen:
                    seen.add(part)
                    pending.append((f"{prefix}{name}.", part))
    return tree


def _configs_in(subjects: Subjects, slot: Slot) -> Iterator[Symbol]:
    if slot.is_field and not slot.is_retired:
        for name in re.findall(r"\w+Config\b", slot.annotation or ""):
            found = subjects.api.names.lookup(slot.home.module, name, True)
            if found and is_vllm(found.module) and found.module.startswith("vllm.config"):
                yield found


@dataclass(frozen=True)
class Move:
    position: int
    old: str
    new: str


def moves_between_configs(trees: list[Tree], releases: list[str]) -> Iterator[Move]:
    """A field that one config gives up as another gains one of its name has moved."""
    for position, (before, after) in enumerate(itertools.pairwise(trees), 1):
        gained = [path for path in after if path not in before]
        for old, was in before.items():
            now = after.get(old)
            has_gone = now is None or (now.slot.is_retired and not was.slot.is_retired)
            if not has_gone or not was.slot.is_field:
                continue
            heirs = [
                path
                for path in gained
                if _leaf(path) == _leaf(old) and after[path].owner.name != was.owner.name
            ]
            if len(heirs) == 1:
                yield Move(position, old, heirs[0])
        for each in reviewed.MOVED_FIELDS:
            if each.release == releases[position]:
                yield Move(position, each.old, each.new)


class ConfigMoves:
    def __init__(self, subjects: Subjects) -> None:
        self.trees = config_trees(subjects)
        self.moves = list(moves_between_configs(self.trees, subjects.index.releases))

    def moved_field(self, field: Symbol, position: int) -> Symbol | None:
        """Where a release keeps a config's field that has gone to another config."""
        for move in self.moves:
            was, now = self.trees[move.position - 1][move.old], self.trees[position].get(move.new)
            if move.position <= position and was.slot.home.name == field.name and now:
                return now.slot.home
        return None


@dataclass(frozen=True)
class ConfigRow:
    """A row for `name`, which may be a path, on one config class as one release spells it."""

    owner: Symbol
    name: str
    row: Row


def rows_for(move: Move, trees: list[Tree], releases: list[str]) -> Iterator[ConfigRow]:
    """The paths are given from the nearest config that holds both."""
    before, after = trees[move.position - 1], trees[move.position]
    old_names, new_names = move.old.split("."), move.new.split(".")
    depth = 0
    while depth < min(len(old_names), len(new_names)) - 1 and old_names[depth] == new_names[depth]:
        depth += 1
    old, new = ".".join(old_names[depth:]), ".".join(new_names[depth:])
    holder = before[".".join(old_names[: depth + 1])].owner
    since = releases[move.position]
    later = range(move.position, len(trees))
    gone = next((releases[at] for at in later if move.old not in trees[at]), "")

    if gone != since:
        yield ConfigRow(holder, old, Row(since, gone, Verdict.TWIN, new))
        if "." in old:
            yield ConfigRow(before[move.old].owner, _leaf(old), Row(since, gone, Verdict.TWIN))

    def lacking(path: str, owner: Symbol, other: str, periods: list[Row]) -> Iterator[ConfigRow]:
        for row in periods:
            is_moved = row.verdict is Verdict.MOVED
            yield ConfigRow(holder, path, row._replace(value=other) if is_moved else row)
            if "." in path:
                start = f"{holder.name}, with {path!r}"
                elsewhere = row._replace(verdict=Verdict.ELSEWHERE, value=start)
                yield ConfigRow(owner, _leaf(path), elsewhere if is_moved else row)

    if gone:
        periods = _periods(move.new, range(releases.index(gone), len(trees)), trees, releases)
        yield from lacking(old, before[move.old].owner, new, periods)
    if move.new not in before:
        periods = _periods(move.old, range(move.position), trees, releases)
        yield from lacking(new, after[move.new].owner, old, periods)


def _periods(path: str, positions: range, trees: list[Tree], releases: list[str]) -> list[Row]:
    """Rows that cover these releases, and say `MOVED` for those that have the path."""
    bounds, rows = ["", *releases[1:], ""], []
    for is_there, group in itertools.groupby(positions, lambda at: path in trees[at]):
        run = list(group)
        verdict = Verdict.MOVED if is_there else Verdict.NONE
        rows.append(Row(bounds[run[0]], bounds[run[-1] + 1], verdict))
    return rows


def _leaf(path: str) -> str:
    return path.rpartition(".")[2]
