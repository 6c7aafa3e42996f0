"""Imports of modules and names that a release lacks."""

import functools
from collections.abc import Iterator

from ..._index.names import Symbol
from ..._moved.rows import ROWS
from ..findings import ERROR, Problem
from ..project import Project
from ..terms import text_of
from ..uses import ScannedModule
from .common import Question


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for imported, place in module.imports:
        yield Question([place], functools.partial(_imported, project, imported.args[0]))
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
    if project.module(address.module) is None:
        if not address.name:  # its names are missing for the same cause
            message = f"The module {address.module} doesn't exist."
            yield Problem("missing-module", ERROR, address.module, message, address)
    elif project.find(address) is None:
        yield missing_name(project, address)


def _resolved(project: Project, address: Symbol) -> Iterator[Problem]:
    if project.moved(address) is None:
        message = f"{address} exists at no address."
        yield Problem("missing-name", ERROR, str(address), message, address)


def missing_name(project: Project, address: Symbol) -> Problem:
    module, name = address
    if module == "vllm_compat.moves":
        message = f"{name} exists at no address."
        return Problem("missing-name", ERROR, name, message, Symbol.parse(ROWS[name]))
    if module == "vllm.envs":
        return Problem("missing-env-var", ERROR, name, f"vllm.envs has no {name}.", address)
    submodule = Symbol(f"{module}.{name}")
    if project.history(submodule):
        message = f"The module {submodule} doesn't exist."
        return Problem("missing-module", ERROR, name, message, submodule)
    return Problem("missing-name", ERROR, name, f"{module} has no {name}.", address)
