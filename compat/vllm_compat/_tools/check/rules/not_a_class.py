"""Classes that have become functions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    Attr,
    Builtin,
    Code,
    Global,
    Known,
    Or,
    Owner,
    Problem,
    Project,
    Question,
    Read,
    Ref,
    Rule,
    ScannedModule,
    Symbol,
    Term,
    Value,
    is_vllm,
    label,
    reads_in,
)

NOT_A_CLASS = Code(
    "not-a-class",
    meaning="A class became a function, and is used as a base, in `isinstance`, or for an "
    "attribute",
    remedy="Derive from, or test for, the class that the function returns.",
    raises=("TypeError",),
)

_ROLES = {Known.ISINSTANCE: "given to isinstance()", Known.ISSUBCLASS: "given to issubclass()"}


@dataclass(frozen=True, kw_only=True)
class FunctionAsClass(Problem):
    """Its `name` is the role that only a class can have."""

    code = NOT_A_CLASS
    spelling: str

    def message(self) -> str:
        return f"{self.spelling} is a function, so it can't be {self.name}."


@dataclass(frozen=True, kw_only=True)
class AttributeOfFunction(Problem):
    code = NOT_A_CLASS
    is_listed = True
    function: Symbol

    def message(self) -> str:
        return f"{label(self.function)} is a function, not a class, so it has no {self.names}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for read in reads_in(project, module.name):
        if any(isinstance(each, Ref) and is_vllm(each.symbol.module) for each in read.possible):
            yield Question(read.places, partial(_read, project, read))
    for cls in module.classes.values():
        for base in cls.bases:
            yield Question([cls.place], partial(_as_class, project, base, "a base class"))
    for known, role in _ROLES.items():
        for call in project.calls_of(module, known):
            if len(call.positional) == 2:
                classes = call.positional[1].value
                for each in classes.parts if isinstance(classes, Or) else [classes]:
                    yield Question([call.place], partial(_as_class, project, each, role))


def _is_vllm_function(project: Project, value: Value) -> bool:
    return is_vllm(value.symbol.module) and project.api.facts.kind(value.symbol) == "def"


def _read(project: Project, read: Read) -> Iterator[Problem]:
    owner = project.types.value(read.owner)
    if not isinstance(owner, Owner) or not _is_vllm_function(project, owner):
        return
    if all(project.history.releases_with(owner.symbol.child(name)) for name in read.names):
        yield AttributeOfFunction(name=read.name, symbol=owner.symbol, function=owner.symbol)


def _as_class(project: Project, term: Term, role: str) -> Iterator[Problem]:
    found = project.types.value(term)
    for each in found.items if isinstance(found, Builtin) else [found]:
        if isinstance(each, Ref) and _is_vllm_function(project, each):
            spelling = label(each.symbol)
            if each is found and isinstance(term, Global | Attr):
                spelling = term.name
            yield FunctionAsClass(name=role, symbol=each.symbol, spelling=spelling)


RULE = Rule([NOT_A_CLASS], questions)
