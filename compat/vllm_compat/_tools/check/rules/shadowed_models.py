"""A model that is registered under the name of an architecture that vLLM has gained."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    WARNING,
    Advice,
    Attr,
    Call,
    CallUse,
    Changes,
    Code,
    Const,
    Item,
    Origins,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    Subscript,
    Table,
    Term,
)
from ..ask.models import model_registrations
from ..model.knowledge.vllm import LIST_MODELS

SHADOWED_MODEL = Code(
    "shadowed-model",
    meaning="You register a model under the name of an architecture that vLLM has gained",
    remedy="If vLLM's own will do, register yours only where ModelRegistry.get_supported_archs() "
    "lacks the name.",
)


@dataclass(frozen=True, kw_only=True)
class Shadows(Problem):
    code = SHADOWED_MODEL
    is_listed = True
    severity: Severity = WARNING
    having: Releases

    def message(self) -> str:
        return f"vLLM has its own {self.names}, which this replaces."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        return Advice(changes.presence(self.having), Remedy(self.code.remedy))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    # Code that asks for vLLM's architectures is taken to know what it replaces.
    if LIST_MODELS in module.mentions:
        return
    for call in model_registrations(project, module):
        for name in _architectures(Origins(project.backend), call):
            yield Question([call.place], partial(_shadowing, project, name))


def _shadowing(project: Project, name: str) -> Iterator[Problem]:
    """It is meant to, if vLLM has always had the model, or if the plugin builds on vLLM's."""
    roles = project.api.roles
    theirs = roles.architecture(name)
    if theirs and not project.backend.is_mentioned(theirs.module):
        lacking = project.reader.where(
            lambda: roles.knows_architectures() and not roles.architecture(name)
        )
        if project.has_gone(lacking):
            having = project.reader.where(partial(roles.architecture, name))
            yield Shadows(name=name, having=having)


def _architectures(origins: Origins, call: CallUse) -> list[str]:
    given = call.keywords.get("model_arch") or next(iter(call.positional), None)
    terms = _looped_over(origins, given.value) if given else []
    return [text for term in terms for text, guard in origins.texts(term) if not guard]


def _looped_over(origins: Origins, name: Term) -> list[Term]:
    """Each value that a loop over a table gives the name."""
    match name:
        case Subscript(Item(Call(Attr(table, "items"))), Const(0)) | Item(table):
            found = [each.term for each in origins.of(table)]
            keys = [key for each in found if isinstance(each, Table) for key in each.keys]
            return keys or [name]
    return [name]


RULE = Rule([SHADOWED_MODEL], questions)
