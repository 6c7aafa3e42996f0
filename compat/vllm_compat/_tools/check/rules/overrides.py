"""Overrides that can't take what vLLM passes, or that it no longer calls."""

import functools
from collections.abc import Iterator

from ...index.extract.calls import words
from ...index.facts import Call
from ...index.names import UNKNOWN, Symbol, is_vllm
from ...index.signatures import signature
from ..findings import ERROR, WARNING, Problem
from ..project import Project
from ..uses import Definition, ScannedModule
from .common import (
    Question,
    cannot_take,
    entry_signature,
    is_passed_by_position,
    label,
    reordered,
    signature_of,
)
from .registrations import is_registered

_GPU_WORKER = Symbol("vllm.v1.worker.gpu_worker", "Worker")
# vLLM builds a subclass of these from its address, which may be outside the backend's code.
_PLUG_IN_BASES = {
    *("SchedulerInterface", "WorkerBase", "Executor", "KVConnectorBase_V1", "OffloadingSpec"),
    *("AttentionImpl", "AttentionMetadataBuilder", "DeviceCommunicatorBase", "PunicaWrapperBase"),
    *("ToolParser", "ReasoningParser", "BaseModelLoader", "LogitsProcessor"),
}
_CALLED_DUNDERS = ("__post_init__", "__call__")


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for method in module.methods:
        assert method.owner is not None
        cls, name = method.owner, method.symbol.last_name
        if not any(project.answers(functools.partial(project.vllm_bases, cls))):
            # A mixin's method overrides whatever follows it in a subclass.
            users = {
                each
                for found in project.answers(functools.partial(project.subclasses, cls))
                for each in found
            }
            for user in sorted(users) if not name.startswith("__") else ():
                yield Question(
                    [method.place], functools.partial(_overriding, project, user, method), True
                )
            continue
        # The method itself may be out of reach just because it is dead. Its class is not.
        site = method.place.site
        place = method.place._replace(
            site=site._replace(unit=cls if cls in module.units else site.unit)
        )
        if name == "__init__":
            yield Question([place], functools.partial(_constructed, project, cls, method), True)
        elif not name.startswith("__") or name in _CALLED_DUNDERS:
            yield Question([place], functools.partial(_overriding, project, cls, method), True)
            yield Question([place], functools.partial(_dead, project, cls, name))


def overridden(project: Project, cls: Symbol, name: str) -> Symbol | None:
    """vLLM's method, unless a shim or an unreadable base stands in between."""
    for base in project.mro(cls)[1:]:
        if base == UNKNOWN or (
            base.module == "vllm_compat" and project.about(base.child(name), "k")
        ):
            break
        if is_vllm(base.module) and project.about(base.child(name), "k"):
            return base.child(name)
    return None


def calls_on(project: Project, cls: Symbol, name: str) -> list[Call]:
    """vLLM's calls to a method that seem to be on an instance of the class."""
    names = {base.last_name for base in project.vllm_bases(cls)}
    class_words = {word for each in names for word in words(each)}

    def is_on_it(call: Call) -> bool:
        scope, colon, owner = call.receiver.partition(":")
        if colon:
            return scope == "self" and owner in names
        is_distinctive = len(call.keywords) > 1 or name.strip("_").count("_") > 1
        return bool(words(call.receiver) & class_words or (call.receiver and is_distinctive))

    return [call for call in project.calls_to(name) if is_on_it(call)]


def _overriding(project: Project, cls: Symbol, method: Definition) -> Iterator[Problem | None]:
    name = method.symbol.last_name
    base = overridden(project, cls, name)
    upstream = base and signature_of(project, base, is_bound=True)
    own = entry_signature(method.facts["params"], method.facts.get("decorators", ()), is_bound=True)
    if not base or not upstream or not own or project.member(cls, name) != method.symbol:
        yield None
        return
    calls = calls_on(project, cls, name)
    # A backend that calls the method itself may have replaced every one of vLLM's callers.
    severity = WARNING if name in project.called else ERROR
    reasons = cannot_take(own, upstream, calls)
    if severity == WARNING and any(reason.startswith("requires") for reason in reasons.values()):
        yield None  # only the name is still vLLM's
        return
    for parameter, reason in reasons.items():
        yield Problem(
            "override-mismatch", severity, parameter, f"{label(method.symbol)}() {reason}.", base
        )
    swap = None if reasons else reordered(own, upstream)
    if swap and is_passed_by_position(upstream, swap[1], calls):
        message = f"{label(method.symbol)}() gets vLLM's {swap[1]} as its {swap[0]}."
        yield Problem("shifted-argument", WARNING, "shifted", message, base)


def _constructed(project: Project, cls: Symbol, method: Definition) -> Iterator[Problem | None]:
    bases = project.vllm_bases(cls)
    is_adapted = any(
        base.module == "vllm_compat" and project.about(base.child("__init__"), "k")
        for base in project.mro(cls)
    )
    params = project.constructor(bases[0]) if bases and UNKNOWN not in project.mro(cls) else None
    own = entry_signature(method.facts["params"], method.facts.get("decorators", ()), is_bound=True)
    if is_adapted or not params or not own or not _is_built_by_vllm(project, cls):
        yield None
        return
    # An op's override is built in place of one class. Others are, in place of any of their bases.
    replaced = bases[:1] if project.is_overridable(cls) else bases
    calls = [call for base in replaced for call in project.calls_to(base.last_name)]
    upstream = signature(params, skip_first=True)
    for parameter, reason in cannot_take(own, upstream, calls).items():
        message = f"{label(cls)}() {reason}."
        yield Problem("override-mismatch", ERROR, parameter, message, bases[0].child("__init__"))


def _is_built_by_vllm(project: Project, cls: Symbol) -> bool:
    """The backend hands the class over, and doesn't build it or only derive from it."""
    if is_registered(project, cls):
        return True
    is_plug_in = any(base.name in _PLUG_IN_BASES for base in project.vllm_bases(cls))
    if not is_plug_in and label(cls) not in project.mentions:
        return False
    return not (label(cls) in project.called or project.is_overridable(cls)) and all(
        project.member(subclass, "__init__") == cls.child("__init__")
        for subclass in project.subclasses(cls)
    )


def _dead(project: Project, cls: Symbol, name: str) -> Iterator[Problem]:
    mro = project.mro(cls)
    if UNKNOWN in mro or any(project.about(base.child(name), "k") for base in mro[1:]):
        return
    if name in project.mentions or name == "forward":
        return
    once = project.releases_with(cls, name)
    # Before the method arrives, an override is only waiting for it.
    if not project.has_gone(once):
        return
    # vLLM calls workers and models by a method's name, whatever their bases declare.
    bases = project.vllm_bases(cls)
    is_model = "Module" in project.foreign_bases(cls) and not project.is_overridable(cls)
    is_called = is_model and project.is_used_by_vllm(name)
    if any(base.name == "WorkerBase" for base in bases):
        is_called = project.is_member(_GPU_WORKER.child(name))
    if bases and not is_called:
        home = next((base for base in bases if project.history(base.child(name))), bases[0])
        message = f"{label(cls)}.{name}() overrides nothing, so vLLM never calls it."
        yield Problem("dead-override", WARNING, name, message, home.child(name))
