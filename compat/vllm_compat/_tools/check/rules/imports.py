"""Imports of modules and names that a release lacks."""

import builtins
import functools
from collections.abc import Iterator

from .... import __all__ as _exported
from ...._moved.rows import ROWS
from ...index.names import Symbol, is_vllm
from ..findings import ERROR, WARNING, Problem
from ..model import SHIMS, Value
from ..project import Project
from ..terms import text_of
from ..uses import ScannedModule
from .common import Question

_PUBLIC = {*_exported, "moves", "pytest_plugin"}


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for imported, place in module.imports:
        yield Question([place], functools.partial(_imported, project, imported.args[0]))
    for name, place in module.starred:
        if name not in module.names:
            yield Question([place], functools.partial(_starred, project, module, name))
    for name, place in module.variables:
        if name.startswith("VLLM_"):
            yield Question([place], functools.partial(_set_variable, project, name))
    for text, place in module.addresses:
        yield Question([place], functools.partial(_handed_over, project, text))
    for call in module.calls:
        name = call.spelling.rpartition(".")[2]
        if name in ("import_module", "resolve") and call.positional:
            address = text_of(call.positional[0].value) or ""
            if address.startswith(("vllm.", "vllm:")):
                check = _resolved if name == "resolve" else _imported
                yield Question(
                    [call.place], functools.partial(check, project, Symbol.parse(address))
                )


def _imported(project: Project, address: Symbol) -> Iterator[Problem]:
    if address.module == SHIMS:
        if address.name and not address.name.startswith("_") and address.name not in _PUBLIC:
            yield Problem("missing-name", ERROR, address.name, f"{SHIMS} has no {address.name}.")
    elif project.module(address.module) is None:
        if not address.name:  # its names are missing for the same cause
            message = f"The module {address.module} doesn't exist."
            yield Problem("missing-module", ERROR, address.module, message, address)
    elif project.find(address) is None:
        owners = (project.value(store.owner) for store in project.stores.get(address.name, ()))
        if Value("ref", Symbol(address.module)) not in owners:  # the backend may put it there
            yield missing_name(project, address)


def _starred(project: Project, module: ScannedModule, name: str) -> Iterator[Problem]:
    if not hasattr(builtins, name) and not any(
        project.exported(s, name, False) for s in module.stars
    ):
        for source in filter(is_vllm, module.stars):
            if project.module(source) and project.where(
                functools.partial(project.exported, source, name, False)
            ):
                yield missing_name(project, Symbol(source, name))


def _set_variable(project: Project, name: str) -> Iterator[Problem]:
    variable = Symbol("vllm.envs", name)
    if project.find(variable) is None and project.has_gone(project.history(variable)):
        message = f"vllm.envs has no {name}, so setting it has no effect."
        yield Problem("missing-env-var", WARNING, name, message, variable)


def _handed_over(project: Project, text: str) -> Iterator[Problem]:
    """vLLM imports a class by such a string, as a worker or an attention backend."""
    module, _, name = text.rpartition(".")
    address = Symbol(module, name)
    if name[:1].isupper() and project.find(address) is None and project.history(address):
        yield from _imported(project, address if project.module(module) else Symbol(module))


def _resolved(project: Project, address: Symbol) -> Iterator[Problem]:
    if project.moved(address) is None:
        message = f"{address} exists at no address."
        yield Problem("missing-name", ERROR, str(address), message, address)


def missing_name(project: Project, address: Symbol) -> Problem:
    module, name = address
    if module == "vllm_compat.moves" and name in ROWS:
        message = f"{name} exists at no address."
        return Problem("missing-name", ERROR, name, message, Symbol.parse(ROWS[name]))
    if module == "vllm.envs":
        return Problem("missing-env-var", ERROR, name, f"vllm.envs has no {name}.", address)
    submodule = Symbol(f"{module}.{name}")
    if project.history(submodule):
        message = f"The module {submodule} doesn't exist."
        return Problem("missing-module", ERROR, name, message, submodule)
    return Problem("missing-name", ERROR, name, f"{module} has no {name}.", address)
