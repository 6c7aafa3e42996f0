"""Prune this library from where plain code works on every release in the range."""

import ast
from collections.abc import Iterator
from functools import partial

from ...._shims.registry import BASE_CLASSES, SHIMS
from ...index.symbols import Symbol
from ..infer.adapted_overrides import adapted_override, class_of, super_calls
from ..infer.overlay import MOVES
from ..infer.values import Adapted
from ..knowledge.calls import LIBRARY, Known
from ..spans import Edit
from ..terms import text_of
from ..uses import CallUse, MethodDefinition
from . import syntax
from .addresses import Wanted
from .document import Function
from .fields import plain_path
from .imports import Move, moving
from .occasion import Setting

_PLAIN_BASES = ("Scheduler", "AsyncScheduler", "RMSNormGated", "KVConnectorBase")
"""Those whose subclasses are written just as for vLLM's own class."""

Group = tuple[Edit, ...]


def pruned_shims(setting: Setting) -> Iterator[Group]:
    project, module, document = setting.project, setting.module, setting.document
    for node in ast.walk(document.tree):
        if isinstance(node, ast.ImportFrom) and node.module in (LIBRARY, MOVES) and not node.level:
            yield from _of_import(setting, node)
    for call in project.calls_of(module, Known.RESOLVE):
        yield from _of_resolve(setting, call)
    for call in project.calls_of(module, Known.GET_FIELD):
        yield from _of_get_field(setting, call)
    for function, calls in module.calls:
        if any(isinstance(each, Adapted) for each in project.types.possible(function)):
            for call in calls:
                yield from _of_adapted_call(setting, call)
    for methods in module.methods.values():
        for method in methods:
            if method.is_adapted and setting.always(partial(_fits_plainly, setting, method)):
                yield from _without_its_decorator(setting, method)


def _of_import(setting: Setting, statement: ast.ImportFrom) -> Iterator[Group]:
    moves = []
    for place, alias in enumerate(statement.names):
        address = Symbol(statement.module or "", alias.name)
        if address.module == MOVES:
            source = _of_a_move(setting, address)
        else:
            source = _of_a_base(setting, alias.name)
        if source:
            moves.append(Move(place, alias.asname or alias.name, source, address))
    if moves:
        yield tuple(moving(setting.document, statement, moves))


def _of_a_move(setting: Setting, address: Symbol) -> Symbol | None:
    origin = setting.in_newest(lambda: setting.project.api.names.find(address))
    wanted = Wanted(setting, origin) if origin and origin.name else None
    source = wanted.plain() if wanted and wanted.is_at(address) else None
    # Under its other name, `moves` also gives a class its constants' other names.
    is_class = setting.in_newest(
        lambda: origin and setting.project.api.facts.kind(origin) == "class"
    )
    return None if source and is_class and source.name != address.name else source


def _of_a_base(setting: Setting, name: str) -> Symbol | None:
    if name not in _PLAIN_BASES:
        return None
    project, base = setting.project, BASE_CLASSES[name]
    shim = next(each for each in SHIMS.values() if base in each.bases)
    ranges = [each.releases for each in shim.plain]
    if not any(setting.always(partial(project.versions.matches, each)) for each in ranges):
        return None

    def is_needless() -> bool:
        upstream = project.types.moved(Symbol.parse(base.upstream))
        for member in base.adapted:
            is_lacking = upstream is None or project.api.names.member(upstream, member) is None
            if is_lacking and project.backend.has_name(member):
                return False
        subclasses = project.hierarchy.possible_subclasses(Symbol(LIBRARY, name))
        modules = project.backend.modules
        methods = [m for cls in subclasses for m in modules[cls.module].methods.get(cls.name, ())]
        relayed = [each for each in methods if adapted_override(project, each.symbol)]
        return all(_fits_plainly(setting, each) for each in relayed)

    is_used = project.backend.has_name("optional_hooks")
    if is_used or not setting.always(is_needless):
        return None
    return Wanted(setting, Symbol.parse(base.upstream)).plain()


def _fits_plainly(setting: Setting, method: MethodDefinition) -> bool:
    adapted = adapted_override(setting.project, method.symbol)
    if adapted is None or adapted.inherited.method.last_name != method.symbol.last_name:
        return False
    own, upstream = adapted.relayed.own, adapted.inherited.signature
    if (own.positional, {*own.names}) != (upstream.positional, {*upstream.names}):
        return False
    calls = super_calls(setting.project, method.symbol)
    return own.required <= upstream.required and not any(
        upstream.misfits(len(each.positional), each.keywords, is_partial=each.is_partial)
        for each in calls
    )


def _without_its_decorator(setting: Setting, method: MethodDefinition) -> Iterator[Group]:
    document = setting.document
    node = document.enclosing(method.place.span, ast.FunctionDef, ast.AsyncFunctionDef)
    is_relied_on = setting.project.hierarchy.possible_subclasses(class_of(method.symbol))
    if isinstance(node, Function) and not is_relied_on:
        start, end = document.start(node.decorator_list[0]), document.end(node.decorator_list[0])
        yield (Edit(document.line_start(start), document.next_line_start(end), ""),)


def _of_resolve(setting: Setting, call: CallUse) -> Iterator[Group]:
    """`name = resolve(address)`, as a statement of a module or a function."""
    document = setting.document
    node = document.enclosing(call.place.span, ast.Call)
    statement = document.parent(node) if node else None
    text = text_of(call.positional[0].value) if call.positional else None
    match statement:
        case ast.Assign([ast.Name(local)], ast.Call(args=[ast.Constant()])) if text:
            address = Symbol.parse(text)
            if "." not in address.name and (source := Wanted(setting, address).plain()):
                line = f"import {source.module} as {local}"
                if source.name:
                    line = syntax.import_line(source.module, source.name, local)
                yield (syntax.in_place_of(document, statement, [line]),)


def _of_get_field(setting: Setting, call: CallUse) -> Iterator[Group]:
    document = setting.document
    match node := document.enclosing(call.place.span, ast.Call):
        case ast.Call(_, [ast.Name() | ast.Attribute() as owner, ast.Constant(str(path))], []):
            plain = plain_path(setting, call.positional[0].value, path)
            if plain and syntax.can_be_rewritten(document, node):
                yield (syntax.replacing(document, node, f"{document.text_of(owner)}.{plain}"),)


def _of_adapted_call(setting: Setting, call: CallUse) -> Iterator[Group]:
    project, document = setting.project, setting.document

    def binds() -> bool:
        callee = project.callees.of(call.function)
        if callee is None or call.is_partial or callee.signature.takes_kwargs:
            return False
        return not callee._replace(adaptation=None).misfits(call)

    match document.enclosing(call.place.span, ast.Call):
        case ast.Call(ast.Call(args=[ast.Name() | ast.Attribute() as function]) as adapter):
            if setting.always(binds) and syntax.can_be_rewritten(document, adapter):
                yield (syntax.replacing(document, adapter, document.text_of(function)),)
