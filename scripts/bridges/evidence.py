"""What vLLM's source shows and the index doesn't hold. It is read once, and kept in a file.

A line is a release, a kind and its values, between tabs. It is about the step to that release.
"""

import ast
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple
from pathlib import Path

from vllm_compat._tools.index.derive.drift.evidence import Evidence, StepEvidence
from vllm_compat._tools.index.derive.drift.subjects import Slot, Subject
from vllm_compat._tools.index.derive.drift.swaps import Swap, find_swaps
from vllm_compat._tools.index.extract.bodies import functions_by_name
from vllm_compat._tools.index.extract.functions import Function, without_docstring
from vllm_compat._tools.index.fetch.files import Files
from vllm_compat._tools.index.model.symbols import Symbol

from .codebase import Codebase
from .neutrality import Neutrality

FILE = Path(__file__).with_name("evidence.tsv")


def load(text: str) -> Evidence:
    evidence: Evidence = defaultdict(StepEvidence)
    for line in text.splitlines():
        release, kind, *values = line.split("\t")
        step = evidence[release]
        if kind == "swap":
            old, new, *counts = values
            step.swaps[old] = Swap(old, new, *map(int, counts))
        elif kind == "unread":
            step.unread.add((values[0], values[1]))
        elif kind == "neutral":
            step.neutral.add((values[0], values[1]))
    return dict(evidence)


def dump(evidence: Evidence) -> str:
    lines = []
    for release, step in evidence.items():
        lines.append([release, "step"])
        lines += [[release, "swap", *map(str, astuple(each))] for each in step.swaps.values()]
        lines += [[release, "unread", *each] for each in sorted(step.unread)]
        lines += [[release, "neutral", *each] for each in sorted(step.neutral)]
    return "".join("\t".join(line) + "\n" for line in lines)


def of_step(
    before: Files, after: Files, position: int, subjects: Iterable[Subject], leaving: set[str]
) -> StepEvidence:
    """`leaving` are the names that leave vLLM's API in any release."""
    functions = functools.cache(functools.partial(_functions, before))
    steps = [
        step
        for subject in subjects
        if not subject.is_class
        for step in subject.steps()
        if step.position == position and step.previous == position - 1
    ]
    lost = {(name, step.before[name]) for step in steps for name in step.lost}
    gained = {(name, step.after[name]) for step in steps for name in step.gained}
    old, new = Codebase(before), Codebase(after)
    return StepEvidence(
        swaps={swap.old: swap for swap in find_swaps(before, after, leaving)},
        unread={(str(s.home), name) for name, s in lost if _is_unread(functions, s.home, name)},
        neutral={*_neutral(lost, Neutrality(old, new)), *_neutral(gained, Neutrality(new, old))},
    )


def _neutral(parameters: set[tuple[str, Slot]], proofs: Neutrality) -> Iterator[tuple[str, str]]:
    for name, slot in parameters:
        if slot.plain_value is not None and proofs.is_proven(slot.home, name, slot.plain_value):
            yield str(slot.home), name


def _functions(files: Files, module: str) -> dict[str, list[Function]]:
    path = module.replace(".", "/")
    source = files.get(f"{path}.py") or files.get(f"{path}/__init__.py", b"")
    return functions_by_name(ast.parse(source))


def _is_unread(
    functions: Callable[[str], dict[str, list[Function]]], home: Symbol, parameter: str
) -> bool:
    definitions = functions(home.module).get(home.name, [])
    if len(definitions) != 1 or _does_nothing(definitions[0]):
        return False
    declared = {node.arg for node in ast.walk(definitions[0].args) if isinstance(node, ast.arg)}
    if parameter not in declared:  # it goes through **kwargs to a base
        return False
    return {parameter, "locals"}.isdisjoint(_names_in(definitions[0]))


def _does_nothing(function: Function) -> bool:
    """A hook's parameters are for its overrides."""
    match without_docstring(function.body):
        case [] | [ast.Pass() | ast.Raise()] | [ast.Expr(ast.Constant())]:
            return True
        case [ast.Return(None | ast.Constant())]:
            return True
    return False


def _names_in(function: Function) -> Iterator[str]:
    for statement in function.body:
        yield from (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
