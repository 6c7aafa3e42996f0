"""The merge on seeded functions, which are edited as trees and judged by running them.

Each statement logs its number. Each side's edits are made by those numbers, so making both to one
tree gives the expected function without any alignment.
"""

import ast
import copy
import itertools
import os
import random
import re
from dataclasses import dataclass, field

import pytest

from test_merge import CONFLICT, LABELS
from vllm_compat._tools.sync.merge import merge

SEEDS = range(int(os.environ.get("MERGE_SEEDS", "120")))
HEADERS = ["if a > {}:", "for _ in range({} % 2 + 1):", "with scope({}):", "if not flag({}):"]


@dataclass
class Node:
    number: int
    header: str | None = None
    body: list["Node"] = field(default_factory=list)
    otherwise: list["Node"] = field(default_factory=list)
    value: str = "a"
    keywords: list[str] = field(default_factory=list)
    comment: str | None = None


def block(rng, numbers, depth=0):
    nodes = [Node(next(numbers)) for _ in range(rng.randint(2, 4))]
    for node in nodes:
        if depth < 2 and rng.random() < 0.3:
            node.header, node.body = rng.choice(HEADERS), block(rng, numbers, depth + 1)
            if node.header.startswith("if") and rng.random() < 0.4:
                node.otherwise = block(rng, numbers, depth + 1)
    return nodes


def places(nodes):
    for node in nodes:
        yield nodes, node
        yield from places(node.body)
        yield from places(node.otherwise)


def edited(tree, edits):
    """None if an edit's statement is gone, or would leave its block empty."""
    tree = copy.deepcopy(tree)
    for kind, target, number in edits:
        found = [(nodes, node) for nodes, node in places(tree) if node.number == target]
        if not found:
            return None
        nodes, node = found[0]
        at = nodes.index(node)
        if kind == "insert":
            nodes.insert(at + 1, Node(number, comment=f"note {number}"))
        elif kind == "wrap":
            nodes[at] = Node(number, HEADERS[number % 4], [node])
        elif kind == "value":
            node.value = f"a + {number}"
        elif kind == "keyword":
            node.keywords.append(f"k{number}=a")
        elif kind == "comment":
            node.comment = f"note {number}"
        elif len(nodes) == 1:
            return None
        elif kind == "remove":
            del nodes[at]
        else:
            nodes.insert(0 if target % 2 else len(nodes), nodes.pop(at))
    return tree


def drawn_edits(rng, tree, first_number):
    kinds = ["insert", "wrap", "value", "keyword", "comment", "remove", "move"]
    while True:
        targets = rng.sample([node.number for _, node in places(tree)], 2)
        edits = [(rng.choice(kinds), each, first_number + at) for at, each in enumerate(targets)]
        # With a removal, these two give a text that another edit would give as well.
        chosen = {kind for kind, _, _ in edits}
        all_change = all(edited(tree, [each]) != tree for each in edits)
        if (
            all_change
            and edited(tree, edits)
            and not ("remove" in chosen and chosen & {"insert", "move"})
        ):
            return edits


def source(tree, restyled=False):
    step, quote = ("  ", "'") if restyled else ("    ", '"')

    def lines(nodes, indent):
        for node in nodes:
            if node.comment:
                yield f"{indent}# {node.comment}"
            if node.header:
                yield indent + node.header.format(node.number)
                yield from lines(node.body, indent + step)
                if node.otherwise:
                    yield f"{indent}else:"
                    yield from lines(node.otherwise, indent + step)
                continue
            items = [f"{quote}s{node.number}{quote}", node.value, *node.keywords]
            if restyled:
                yield f"{indent}log.n{node.number}("
                yield from (f"{indent}{step}{each}," for each in items)
                yield f"{indent})"
            else:
                yield f"{indent}log.n{node.number}({', '.join(items)})"

    return "\n".join(["def f(a):", *lines(tree, step), ""])


def behaviour(text):
    events = []

    class Log:
        def __getattr__(self, name):
            return lambda *values, **keywords: events.append((name, values, keywords))

        def __enter__(self):
            events.append("enter")

        def __exit__(self, *error):
            events.append("exit")

    names = {"log": Log(), "scope": lambda number: Log()}
    exec(text, names)
    for a in (0, 10, 1000):
        names["flag"] = lambda number, a=a: (number + a // 10) % 2
        names["f"](a)
    return events


def drawn(seed):
    rng = random.Random(seed)
    tree = block(rng, itertools.count(1))
    return tree, drawn_edits(rng, tree, 100), drawn_edits(rng, tree, 200)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_change_on_one_side_or_the_same_on_both_is_the_result(seed):
    tree, edits, _ = drawn(seed)
    base, changed = source(tree), source(edited(tree, edits))
    restyled = source(edited(tree, edits), restyled=True)
    assert merge(restyled, base, base, LABELS) == (restyled, 0)
    assert merge(changed, base, source(tree, restyled=True), LABELS) == (changed, 0)
    assert merge(restyled, base, changed, LABELS) == (restyled, 0)
    assert merge(base, base, changed, LABELS) == (changed, 0)
    text, conflicts = merge(source(tree, restyled=True), base, changed, LABELS)
    assert (ast.dump(ast.parse(text)), conflicts) == (ast.dump(ast.parse(changed)), 0)


def test_a_merge_runs_as_both_edits_do_or_has_a_conflict():
    judged = 0
    for seed in SEEDS:
        tree, by_own, by_new = drawn(seed)
        own = source(edited(tree, by_own), restyled=True)
        base, new = source(tree), source(edited(tree, by_new))
        text, conflicts = merge(own, base, new, LABELS)
        assert all(comment in text for comment in re.findall("# .*", own)), seed
        assert len(CONFLICT.findall(text)) == conflicts, seed
        ast.parse(CONFLICT.sub(r"\1", text))
        ast.parse(CONFLICT.sub(r"\2", text))
        if conflicts:
            continue
        again = merge(text, base, new, LABELS)
        has_move = any(kind == "move" for kind, _, _ in by_own + by_new)
        assert again == (text, 0) or (has_move and again.conflicts), seed
        orders = [edited(tree, by_own + by_new), edited(tree, by_new + by_own)]
        if expected := [behaviour(source(each)) for each in orders if each]:
            assert behaviour(text) in expected, seed
            judged += 1
    assert judged > len(SEEDS) / 3


def assignments(rng, lines, numbers):
    """The lines with some replaced, removed or added. Each reads only what is bound above it."""
    lines = list(lines)
    for _ in range(rng.randint(1, 3) if lines else 8):
        at, number = rng.randint(0, len(lines)), next(numbers)
        kind = rng.choice(["add", "remove", "rename", "edit"]) if len(lines) > max(at, 6) else "add"
        if kind == "add":
            lines.insert(at, (f"v{number}", number, None))
        elif kind == "remove":
            del lines[at]
        else:
            name, called, _ = lines[at]
            lines[at] = (f"v{number}" if kind == "rename" else name, called, None)
    bound = ["a"]
    for at, (name, called, read) in enumerate(lines):
        lines[at] = name, called, read if read in bound else rng.choice(bound)
        bound.append(name)
    return lines


def test_neither_side_of_the_conflicts_leaves_a_name_unbound():
    num_with_conflicts = 0
    for seed in SEEDS:
        rng, numbers = random.Random(seed), itertools.count()
        base = assignments(rng, [], numbers)
        sides = assignments(rng, base, numbers), base, assignments(rng, base, numbers)
        texts = (
            "def f(a):\n" + "".join("    {} = step{}({})\n".format(*line) for line in lines)
            for lines in sides
        )
        text, conflicts = merge(*texts, LABELS)
        num_with_conflicts += bool(conflicts)
        for side in (r"\1", r"\2"):
            names = dict.fromkeys(re.findall(r"step\d+", text), abs)
            exec(CONFLICT.sub(side, text) + "f(0)\n", names)
    assert len(SEEDS) / 4 < num_with_conflicts < len(SEEDS)
