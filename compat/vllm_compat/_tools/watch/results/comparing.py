"""What vLLM does otherwise with a plugin's code than it did in a recorded run.

Something is gone only if an occasion on which it was seen has run to its end again, and new only
if its occasion ran to its end before.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from ..model.facts import SET
from ..model.forms import Form
from ..model.roots import Roots
from ..model.sites import Function, Guard, imported_name
from .record import FunctionRecord, GuardRecord, Record, Sightings
from .source import Source

Kind = Literal["import", "call", "argument", "default"]


@dataclass(frozen=True, order=True)
class Difference:
    path: str
    line: int
    kind: Kind
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def differences(then: Record, now: Record, roots: Roots) -> list[Difference]:
    comparison = _Comparison(then, now, Source(roots))
    kinds = (comparison.calls, comparison.arguments, comparison.imports, comparison.defaults)
    return sorted({each for kind in kinds for each in kind()})


class _Comparison:
    def __init__(self, then: Record, now: Record, source: Source) -> None:
        self._then, self._now, self._source = then, now, source

    def _at(self, key: str, line: int, kind: Kind, message: str) -> Difference:
        return Difference(str(self._source.path_of(key)), line, kind, message)

    def _functions(self) -> Iterator[tuple[str, Function, FunctionRecord, FunctionRecord]]:
        """Each that vLLM called and that still exists: its old key, and then and now."""
        for key, then in self._then.functions.items():
            function = self._source.function(key) if then.called else None
            # A namesake that was there already isn't where a deleted function has gone.
            if function and (function.key == key or function.key not in self._then.functions):
                yield key, function, then, self._now.functions.get(function.key, FunctionRecord())

    def calls(self) -> Iterator[Difference]:
        gone = {
            key: (function, then)
            for key, function, then, now in self._functions()
            if then.called & self._now.finished and not now.called and not now.is_compiled
        }
        for function, then in gone.values():
            if then.within <= gone.keys():  # it was reached only through others that are gone
                continue
            message = f"vLLM no longer calls {_name(function)}."
            if function.key in self._now.functions:
                message += " Only other code does."
            yield self._at(function.key, function.node.lineno, "call", message)

    def arguments(self) -> Iterator[Difference]:
        for _, function, then, now in self._functions():
            changes = {
                parameter: change
                for parameter, forms in now.arguments.items()
                if (change := self._change(then.arguments.get(parameter, {}), forms))
            }
            if not changes:
                continue
            parameters = [e for e in ast.walk(function.node.args) if isinstance(e, ast.arg)]
            lines = {each.arg: each.lineno for each in parameters if each.arg in changes}
            order = sorted(changes, key=[*lines, *sorted(changes)].index)
            told = "; ".join(f"{each} {changes[each]}" for each in order)
            message = f"{_name(function)} gets other arguments: {told}."
            line = min(lines.values(), default=function.node.lineno)
            yield self._at(function.key, line, "argument", message)

    def _change(self, then: Sightings, now: Sightings) -> str | None:
        for text, occasions in sorted(now.items()):
            earlier = sorted(form for form, seen in then.items() if seen & occasions)
            if earlier and not any(Form.parse(text).fits(Form.parse(each)) for each in then):
                if all(any(Form.parse(e).fits(Form.parse(n)) for n in now) for e in earlier):
                    return f"was always {' or '.join(earlier)}, and may now be {text}"
                return f"was {' or '.join(earlier)}, and is now {text}"
        return None

    def imports(self) -> Iterator[Difference]:
        for key, then in self._then.guards.items():
            guard = self._source.guard(key)
            if guard is None or (guard.key != key and guard.key in self._then.guards):
                continue
            now = self._now.guards.get(guard.key, GuardRecord())
            for name in _fired_only(now, then)[:1]:
                told = "now fails, and its handler runs. It used to succeed"
                yield self._at_import(guard, name, told)
            for name in _fired_only(then, now)[:1] if now.tried else ():
                told = "now succeeds. It used to fail, and its handler ran"
                yield self._at_import(guard, name, told)

    def _at_import(self, guard: Guard, name: str, told: str) -> Difference:
        named = [each for each in guard.imports if imported_name(each) == name]
        line = (named or guard.node.body)[0].lineno
        subject = f"The import of {name}" if named else "An import under this line"
        return self._at(guard.key, line, "import", f"{subject} {told}.")

    def defaults(self) -> Iterator[Difference]:
        changes = {
            name: change
            for name, now in self._now.settings.items()
            if (change := _changed_value(self._then.settings.get(name, {}), now))
        }
        for file, read in self._source.reads() if changes else ():
            for setting in [each for each in changes if read.is_of(each)]:
                function = self._source.function_at(file, read.line)
                if function is None or function in self._now.functions:
                    message = f"{setting}, which this reads, {changes.pop(setting)}."
                    yield self._at(file, read.line, "default", message)


def _fired_only(one: GuardRecord, other: GuardRecord) -> list[str]:
    """A statement always imports the same. What a call imports may differ with the occasion."""
    if other.fired:
        return []
    return sorted(name for name, occasions in one.fired.items() if name or occasions & other.tried)


def _changed_value(then: Sightings, now: Sightings) -> str | None:
    """On the same occasion, so with the same arguments."""
    for occasion in sorted({each for seen in then.values() for each in seen}):
        old, new = _seen_on(occasion, then), _seen_on(occasion, now)
        if new and not any(_may_be_same(one, other) for one in old for other in new):
            return f"was {_either(old)}, and is now {_either(new)}"
    return None


def _seen_on(occasion: str, sightings: Sightings) -> list[str]:
    return sorted(value for value, seen in sightings.items() if occasion in seen)


def _may_be_same(one: str, other: str) -> bool:
    return one == other or (SET in (one, other) and "None" not in (one, other))


def _either(values: Iterable[str]) -> str:
    return " or ".join(e if len(e) <= 40 else f"{e[:24]}...{e[-12:]}" for e in values)


def _name(function: Function) -> str:
    return function.key.partition(":")[2]
