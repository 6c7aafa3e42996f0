"""Flags of `vllm serve`, and fields of its HTTP requests, that a release lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ..ask import (
    ERROR,
    WARNING,
    Advice,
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
    Symbol,
    once,
)
from ..model.knowledge.vllm import HTTP_REQUESTS

MISSING_FLAG = Code(
    "missing-flag",
    meaning="`vllm serve` lacks a flag in a command line that you write",
    remedy="Pass it only on the releases that have it.",
)
MISSING_HTTP_FIELD = Code(
    "missing-http-field",
    meaning="vLLM's server no longer has a field of a request that you write, and ignores it",
    remedy="Send the field that has taken its place.",
)


@dataclass(frozen=True, kw_only=True)
class _Lacking(Problem):
    having: Releases

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        return Advice(changes.presence(self.having), Remedy(self.code.remedy))


class MissingFlag(_Lacking):
    code = MISSING_FLAG

    def message(self) -> str:
        return f"`vllm serve` has no flag {self.name}."


@dataclass(frozen=True, kw_only=True)
class MissingField(_Lacking):
    code = MISSING_HTTP_FIELD
    severity: Severity = WARNING

    def message(self) -> str:
        return f"No request to vLLM's server has the field {self.name}, so it is ignored."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for flag, place in module.flags:
        if flag in project.api.usage.flags():  # any other may be for another program
            yield Question([place], partial(_flag, project, flag))
    for (flag, place), holder in module.listed_flags:
        if flag in project.api.usage.flags() and _reaches_a_command(project, module.name, holder):
            yield Question([place], partial(_listed_flag, project, flag))
    for name, place in module.request_fields:
        yield Question([place], partial(_field, project, name))


def _flag(project: Project, flag: str) -> Iterator[Problem]:
    usage = project.api.usage
    if usage.has_flag(flag) is False:
        # argparse takes the start of a longer flag for that flag.
        is_a_start = any(each.startswith(flag) and usage.has_flag(each) for each in usage.flags())
        having = project.reader.where(partial(usage.has_flag, flag))
        yield MissingFlag(name=flag, severity=WARNING if is_a_start else ERROR, having=having)


def _listed_flag(project: Project, flag: str) -> Iterator[Problem]:
    """A table may as well list flags to refuse or to translate, so this is only likely."""
    for problem in _flag(project, flag):
        yield replace(problem, severity=WARNING)


@once
def _reaches_a_command(project: Project, module_name: str, holder: str) -> bool:
    """Whether code that spells `vllm serve` uses this name, or the result of code that does."""
    backend, holders = project.backend, [(module_name, holder)]
    for home, name in holders:
        for unit in dict.fromkeys(site.unit for site in backend.mentions(name)):
            user = backend.modules[unit.module]
            if unit.module != home and home not in user.mentions:
                continue  # a namesake
            if unit.name in user.launchers:
                return True
            if unit.name in user.results and (unit.module, unit.last_name) not in holders:
                holders.append((unit.module, unit.last_name))
    return False


def _field(project: Project, name: str) -> Iterator[Problem]:
    having = _releases_with_field(project, name)
    if project.has_lost(having):
        yield MissingField(name=name, having=having)


@once
def _releases_with_field(project: Project, name: str) -> Releases:
    def has_it() -> bool:
        homes = (
            Symbol(module, cls) for cls in HTTP_REQUESTS for module in project.index.homes(cls)
        )
        return any(project.api.names.member(cls, name) for cls in homes)

    return project.reader.where(has_it)


RULE = Rule([MISSING_FLAG, MISSING_HTTP_FIELD], questions)
