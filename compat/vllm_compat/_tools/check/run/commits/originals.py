"""The commits that changed the original of an override, a patch or a copy."""

from collections.abc import Sequence, Set

from ....index.fetch.checkout import Commit
from ....index.model.facts import bodies_table
from ....index.model.matches import moves_among
from ....index.model.symbols import Symbol
from ....index.query.bodies import body_hash
from ..source import WithSource
from .walk import Step


class Originals:
    def __init__(self, steps: Sequence[Step], source: WithSource) -> None:
        self._index, self._tree = source.index, source.tree.last
        self._newest_first = [
            (step, {new: old for old, new in moves_among(step.matches).items()})
            for step in reversed(steps)
        ]

    def changers(self, original: Symbol, since: int, among: Set[Commit]) -> set[Commit]:
        """Those of its body, or of a class's methods, since it was as at that position."""
        names = self._index.keys(bodies_table(original.module))
        parts = (name for name in names if f"{name}.".startswith(f"{original.name}."))
        functions = (Symbol(original.module, name) for name in parts)
        steps = (step for each in functions for step in self._steps(each, since, among))
        return {step.cause for step in steps if step.cause}

    def _steps(self, function: Symbol, since: int, among: Set[Commit]) -> list[Step]:
        body = body_hash(self._index, function, self._tree)
        changes: dict[str | None, Step] = {}  # by the body that each led to, newest first
        address, added = str(function), None
        for step, sources in self._newest_first:
            owner, dot, member = function.name.partition(".")
            moved = sources and sources.get(str(Symbol(function.module, owner)))
            if not moved and address not in step.old_bodies:
                continue
            if step.commits[-1] not in among or body == body_hash(self._index, function, since):
                break
            if moved:
                if address in step.old_bodies:
                    added = added or step
                address = f"{moved}{dot}{member}"
                function = Symbol.parse(address)
            if address not in step.old_bodies:
                continue
            earlier = step.old_bodies[address]
            if earlier is None:  # it may turn out to have been there before, or elsewhere
                added = added or step
                continue
            if earlier != body:
                changes[body] = added or step
            while earlier in changes:  # a change and its revert leave nothing to port
                changes.popitem()
            body, added = earlier, None
        return [*changes.values(), *filter(None, [added])]
