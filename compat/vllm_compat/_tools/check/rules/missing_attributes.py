"""Attributes that a class, an instance or an enum lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ..ask import (
    ERROR,
    UNREAD,
    WARNING,
    CallUse,
    Code,
    Doubt,
    Known,
    Owner,
    Problem,
    Project,
    Question,
    Read,
    Ref,
    Rule,
    ScannedModule,
    SelfInstance,
    SuperProxy,
    Symbol,
    Term,
    Value,
    class_of,
    is_a_lost_setting,
    is_neutral,
    is_vllm,
    label,
    last_name_of,
    literal_of,
    once,
    reads_in,
    text_of,
)
from ..calls.fields import Defaulted, Present, Write
from ..calls.layers import is_exact
from ..fix.fields import mend_read

MISSING_ATTRIBUTE = Code(
    "missing-attribute",
    meaning="A class or instance lacks an attribute. Types follow from annotations, `self`, "
    "results and chains of attributes",
    remedy="Nothing is known to stand in for it. Do without it where hasattr() is false.",
    raises=("AttributeError", "ImportError"),
)
MISSING_ENUM_MEMBER = Code(
    "missing-enum-member",
    meaning="An enum lacks a member",
    remedy="Nothing is known to stand in for it. Do without it where hasattr() is false.",
    raises=("AttributeError", "ImportError"),
)


@dataclass(frozen=True, kw_only=True)
class MissingAttribute(Problem):
    code = MISSING_ATTRIBUTE
    cls: Symbol

    def message(self) -> str:
        return f"{label(self.cls)}.{self.name} doesn't exist."


@dataclass(frozen=True, kw_only=True)
class Unsettable(Problem):
    code = MISSING_ATTRIBUTE
    default: str

    def message(self) -> str:
        return f"{self.name} is yet to come, so set_field raises for any value but {self.default}."


@dataclass(frozen=True, kw_only=True)
class CopyOutOfReach(Problem):
    code = MISSING_ATTRIBUTE

    def message(self) -> str:
        return f"Another config has a copy of {self.name}, so set_field must start at a VllmConfig."


@dataclass(frozen=True, kw_only=True)
class MissingEnumMember(Problem):
    code = MISSING_ENUM_MEMBER
    cls: Symbol

    def message(self) -> str:
        return f"{label(self.cls)} has no member {self.name}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for owner, uses in module.indexings:
        if any(isinstance(each, Ref) for each in project.types.possible(owner)):
            for use in uses:
                if name := text_of(use.key):
                    yield Question([use.place], partial(_read_by_key, project, owner, name))
    for known in (Known.GET_FIELD, Known.SET_FIELD):
        for call in project.calls_of(module, known):
            path = text_of(call.positional[1].value) if len(call.positional) > 1 else None
            if path and not call.keywords and not call.is_partial:
                yield Question([call.place], partial(_bridged, project, call, path))
    for read in reads_in(project, module.name):
        for each in project.types.possible_options(read.owner):
            if isinstance(each, Owner) and _may_lack(project, each, read.name):
                yield Question(
                    read.places, partial(_read, project, read), mend=partial(mend_read, read)
                )
                break


@once
def _may_lack(project: Project, owner: Value, name: str) -> bool:
    if not owner.symbol.name or not project.api.facts.covers(owner.symbol.module):
        return False
    if not project.hierarchy.possible_vllm_bases(owner.symbol):
        return False
    return bool(project.reader.where(partial(project.members.lacks, owner, name)))


def _read_by_key(project: Project, owner: Term, name: str) -> Iterator[Problem]:
    found = project.types.value(owner)
    if not isinstance(found, Ref) or project.api.facts.kind(found.symbol) != "class":
        return
    if project.api.classes.is_enum(found.symbol) and (problem := _lack(project, owner, name)):
        yield problem


def _bridged(project: Project, call: CallUse, path: str) -> Iterator[Problem]:
    owner, _, *written = call.positional
    field = project.fields.at(owner.value, path)
    if written and project.fields.write(owner.value, path) is Write.OUT_OF_REACH:
        yield CopyOutOfReach(name=field.term.name)
    lack = None if isinstance(field, Present) else _lack(project, field.term.owner, field.term.name)
    if lack is None:
        return
    if not isinstance(field, Defaulted):
        yield lack
    elif written and not is_neutral(value := literal_of(written[0].value), field.default):
        severity = WARNING if value is UNREAD else ERROR
        default = repr(field.default)
        yield Unsettable(name=lack.name, symbol=lack.symbol, severity=severity, default=default)


def _read(project: Project, read: Read) -> Iterator[Problem]:
    problem = _lack(project, read.owner, read.name)
    if problem and all(_lack(project, read.owner, name) for name in read.fallbacks):
        is_doubtful = isinstance(problem, MissingAttribute) and _may_be_of_transformers(
            project, read, problem.cls
        )
        yield replace(problem, severity=WARNING) if is_doubtful else problem
    elif not read.fallbacks:
        yield from _read_of_a_lost_setting(project, read)


def _read_of_a_lost_setting(project: Project, read: Read) -> Iterator[Problem]:
    """It works only where the backend's own write has run, and never gives vLLM's value."""
    owner, name = project.types.value(read.owner), read.name
    if not isinstance(owner, Owner) or not project.members.lacks(owner, name):
        return
    if is_a_lost_setting(project, owner, name) and (problem := _of_class(project, owner, name)):
        yield problem.doubted(Doubt.OWN_VALUE)


def _may_be_of_transformers(project: Project, read: Read, cls: Symbol) -> bool:
    """Some of vLLM's layers declare that config as a `ModelConfig`, and their copies do too."""
    if cls.name != "ModelConfig" or last_name_of(read.owner) == "model_config":
        return False
    methods = [place.site.unit for place in read.places if "." in place.site.unit.name]
    if not any(project.members.is_a_layer(class_of(each)) for each in methods):
        return False
    names = (each.name for each in reads_in(project, methods[0].module) if each.owner is read.owner)
    return not all(project.hierarchy.releases_with(cls, name) for name in names)


def _lack(project: Project, owner_term: Term, name: str) -> Problem | None:
    """Of an object of one of several classes, only if every one lacks it."""
    problems = [_lack_in(project, e, owner_term, name) for e in project.types.options(owner_term)]
    if not problems or not all(problems):
        return None
    return next((each for each in problems if each and each.severity == WARNING), problems[0])


def _lack_in(project: Project, owner: Value, owner_term: Term, name: str) -> Problem | None:
    if not isinstance(owner, Owner) or not project.members.lacks(owner, name):
        return None
    problem = _of_class(project, owner, name) or _of_layer(project, owner, owner_term, name)
    if problem is None or project.members.is_set(owner, owner_term, name):
        return None
    return problem


def _of_class(project: Project, owner: Value, name: str) -> Problem | None:
    cls, hierarchy = owner.symbol, project.hierarchy
    bases = hierarchy.vllm_bases(cls)
    if not bases:
        return None
    if isinstance(owner, Ref) and project.api.classes.is_enum(cls):
        if name.isupper() or hierarchy.releases_with(cls, name):
            return MissingEnumMember(name=name, symbol=bases[0].child(name), cls=cls)
        return None
    # An instance may be of a subclass, so its attribute counts only if the class once had it.
    if hierarchy.releases_with(cls, name) or _is_no_setting(project, cls, name):
        home = hierarchy.home_of(cls, name)
        return MissingAttribute(name=name, symbol=home.child(name), cls=home)
    return None


def _of_layer(project: Project, owner: Value, term: Term, name: str) -> Problem | None:
    """A member that a layer or a model has in no release."""
    members, bases = project.members, project.hierarchy.vllm_bases(owner.symbol)
    if not bases or not members.is_a_layer(bases[0]) or not members.is_set_nowhere(owner, name):
        return None
    is_itself = members.is_the_class_itself(owner, term)
    # A class of the backend's may be mixed in, or have its members copied onto this one.
    if any(bases[0] not in project.api.names.mro(each) for each in project.backend.definers(name)):
        return None
    is_sure = is_itself or isinstance(owner, SelfInstance | SuperProxy)
    severity = ERROR if is_sure or is_exact(project.backend, project.types, term) else WARNING
    return MissingAttribute(name=name, symbol=bases[0].child(name), severity=severity, cls=bases[0])


def _is_no_setting(project: Project, cls: Symbol, name: str) -> bool:
    """Whether the class is a plain config of vLLM's, and nobody sets such an attribute."""
    if not (is_vllm(cls.module) and cls.name.endswith("Config")):
        return False
    is_set = name in project.backend.stored_names or project.api.usage.receivers(name)
    return not is_set and project.api.classes.record_kind(cls) is not None


RULE = Rule([MISSING_ATTRIBUTE, MISSING_ENUM_MEMBER], questions)
