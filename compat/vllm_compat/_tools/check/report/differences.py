"""The ways in which releases differ in what a backend uses. Each is the releases that share it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial

from ...._core.errors import CompatError
from ...index.model.releases import Releases
from ...index.model.symbols import Symbol, is_vllm
from ..ask.overrides import Override, methods_of_subclasses
from ..ask.project import Project
from ..ask.questions import Question
from ..ask.reads import Read, reads_in
from ..ask.shims import SHIM_BY_EXPORT
from ..model.knowledge.calls import LIBRARY, Known
from ..model.terms import Term, text_of
from ..model.uses import Place, ScannedModule
from ..rules import RULES

Ask = Callable[[], Hashable]


def ways_in(project: Project, module: ScannedModule, releases: Releases) -> Iterator[Releases]:
    for places, ask in _questions(project, module):
        reached = [project.reach.of(each.site).possible & releases for each in places]
        yield from filter(None, reached)  # so each side of a version branch runs somewhere
        by_answer: dict[Hashable, list[Releases]] = {}
        for agreeing, answer in project.reader.across(Releases.union(reached), ask):
            by_answer.setdefault(answer, []).append(agreeing)
        yield from map(Releases.union, by_answer.values())


def _questions(project: Project, module: ScannedModule) -> Iterator[tuple[Iterable[Place], Ask]]:
    for use in module.imports:
        yield [use.place], partial(_imported, project, use.address)
    for read in reads_in(project, module.name):
        yield read.places, partial(_read, project, read)
    for function, calls in module.calls:
        yield [call.place for call in calls], partial(_called, project, function)
    checks = {
        Known.VERSION_IS: project.versions.is_release,
        Known.VERSION_MATCHES: project.versions.matches,
    }
    for known, check in checks.items():
        for call in project.calls_of(module, known):
            if call.arguments and (text := text_of(call.arguments[0].value)):
                yield [call.place], partial(_checked, check, text)
    for override in methods_of_subclasses(project, module):
        yield [override.place], partial(_inherited, project, override)
    for rule in RULES:
        for question in rule.questions(project, module):
            yield question.places, partial(_problems, question)


def _imported(project: Project, address: Symbol) -> Hashable:
    if is_vllm(address.module):
        return project.api.names.find(address) is not None
    if address.module == f"{LIBRARY}.moves":
        return project.types.value_of(project.api.names.find(address))
    return _shape(project, address.name) if address.module == LIBRARY else None


def _shape(project: Project, export: str) -> Hashable:
    shim = SHIM_BY_EXPORT.get(export)
    if shim is None:
        return None
    return tuple(project.versions.matches(each.releases) for each in shim.shapes)


def _read(project: Project, read: Read) -> Hashable:
    owner = project.types.value(read.owner)
    if owner is None:
        return None
    if owner.symbol == Symbol(LIBRARY):
        return _shape(project, read.name)
    return project.types.member_of(owner, read.name) is not None


def _called(project: Project, function: Term) -> Hashable:
    callee = project.callees.of(function)
    return (tuple(callee.signature.names), callee.signature.required) if callee else None


def _checked(check: Callable[[str], bool], text: str) -> Hashable:
    try:
        return check(text)
    except CompatError:  # a malformed range raises on every release
        return None


def _inherited(project: Project, override: Override) -> Hashable:
    """The parameters of vLLM's own method, whether or not a shim stands in between."""
    facts = project.api.facts
    for base in project.api.names.mro(override.cls)[1:]:
        method = base.child(override.method.last_name)
        if is_vllm(base.module) and facts.has(method):
            signature = project.callees.signature_of(method, is_bound=False)
            return tuple(signature.names) if signature else True
    return None


def _problems(question: Question) -> Hashable:
    return frozenset((each.code.name, each.name) for each in question.ask() if each)
