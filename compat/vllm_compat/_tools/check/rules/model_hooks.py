"""A model's hooks that vLLM has renamed. A model needs no base class to have them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..ask import (
    MODEL_INTERFACES,
    WARNING,
    Advice,
    Attr,
    Changes,
    Code,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    Signature,
    Symbol,
    label,
    once,
    signature,
    variable_of,
    within_class,
    words,
)
from ..fix.hooks import mend_hook
from ..model.knowledge.vllm import MODEL_METHODS

RENAMED_HOOK = Code(
    "renamed-hook",
    meaning="A model defines a hook, or you call one on a model, under a name that vLLM's models "
    "no longer have",
    remedy="Move the logic to where vLLM now has it.",
)


class _Hook(NamedTuple):
    having: Releases
    signature: Signature
    successor: str | None


@dataclass(frozen=True, kw_only=True)
class _Renamed(Problem):
    code = RENAMED_HOOK
    severity: Severity = WARNING
    hook: _Hook

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        upstream, successor = changes.presence(self.hook.having), self.hook.successor
        if successor is None:
            return Advice(upstream, Remedy(self.code.remedy))
        upstream += f" As it went, {successor} came."
        return Advice(upstream, Remedy(f"Have both names, {self.name} and {successor}."))


@dataclass(frozen=True, kw_only=True)
class DefinesOldHook(_Renamed):
    cls: Symbol

    def message(self) -> str:
        return f"{label(self.cls)}.{self.name}() is no hook of a model, so vLLM never calls it."


class CallsOldHook(_Renamed):
    def message(self) -> str:
        return f"vLLM's models have no {self.name}()."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for cls_name, methods in module.methods.items():
        cls, names = Symbol(module.name, cls_name), {each.symbol.last_name for each in methods}
        if names.isdisjoint(MODEL_METHODS):
            continue
        for method in methods:
            name = method.symbol.last_name
            hook = _lost_hooks(project).get(name)
            if (
                hook
                and hook.successor not in names
                and name not in project.hierarchy.inheritable(cls)
            ):
                problem = DefinesOldHook(name=name, hook=hook, cls=cls)
                place = within_class(module, cls, method.place)
                mend = partial(mend_hook, hook.successor) if hook.successor else None
                yield Question([place], partial(_once_gone, project, problem), mend=mend)
    for function, calls in module.calls:
        if not isinstance(function, Attr) or not variable_of(function.owner).endswith("model"):
            continue
        hook = _lost_hooks(project).get(function.name)
        if hook and hook.signature.required and not any(project.types.possible(function)):
            # Without its arguments, it is likelier a method of a model of transformers.
            places = [
                c.place for c in calls if not hook.signature.misfits(len(c.positional), c.keywords)
            ]
            ask = partial(_once_gone, project, CallsOldHook(name=function.name, hook=hook))
            yield Question(places, ask)


def _once_gone(project: Project, problem: _Renamed) -> Iterator[Problem]:
    if project.has_lost(problem.hook.having):
        yield problem


@once
def _lost_hooks(project: Project) -> dict[str, _Hook]:
    """The public methods of the interfaces of models, that the newest release has in none."""
    facts, having, examples = project.api.facts, dict[str, Releases](), dict[str, Symbol]()
    for module in MODEL_INTERFACES:
        for key in project.index.names_in(module):
            owner, _, name = key.rpartition(".")
            if owner and not name.startswith("_"):
                method = Symbol(module, key)
                if releases := project.reader.where(partial(facts.params, method)):
                    having[name] = releases | having.get(name, releases)
                    if having[name].last == releases.last:
                        examples[name] = method
    lost = {}
    for name, releases in having.items():
        if releases.last != project.index.everywhere.last:
            params = project.reader.at(releases.last, partial(facts.params, examples[name]))
            taken = signature(params or (), skip_first=True)
            lost[name] = _Hook(releases, taken, _successor(name, having))
    return lost


def _successor(name: str, having: dict[str, Releases]) -> str | None:
    """The one hook that came while this one was going, and is named most like it."""

    def likeness(other: str) -> int:
        ours, theirs = ({word[:5] for word in words(each)} - {"get"} for each in (name, other))
        return len(ours & theirs)

    old = having[name]
    newer = [
        other
        for other, releases in having.items()
        if old.first < releases.first <= old.last + 1 and releases.last > old.last
    ]
    alike = [other for other in newer if likeness(other) > 1]
    return alike[0] if len(alike) == 1 else None


RULE = Rule([RENAMED_HOOK], questions)
