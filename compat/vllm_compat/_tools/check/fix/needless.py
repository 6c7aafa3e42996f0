"""Prune this library from where plain code works on every release in the range."""

import ast
from collections.abc import Callable, Iterator
from functools import partial

from ...._shims.registry import BASE_CLASSES, SHIMS
from ...index.model.symbols import Symbol
from ..ask.adapted_overrides import adapted_override, class_of, super_calls
from ..ask.document import Function
from ..ask.guesses import guesses_in
from ..ask.occasion import Setting
from ..model.knowledge.calls import LIBRARY, Known
from ..model.spans import Edit
from ..model.terms import Term
from ..model.uses import CallUse, MethodDefinition
from ..types.overlay import MOVES
from ..types.values import Adapted
from . import syntax
from .addresses import Wanted
from .bindings import Bindings
from .fallbacks import is_tried
from .fields import plain_path
from .imports import Move, moving

_PLAIN_BASES = ("Scheduler", "AsyncScheduler", "RMSNormGated", "KVConnectorBase")
"""Those whose subclasses are written just as for vLLM's own class."""

Group = tuple[Edit, ...]


def pruned_lookups(setting: Setting, bindings: Bindings) -> Iterator[Group]:
    """These follow the tables, so on a release that is newer they find what plain code does."""
    for statement in _imports_from(setting, MOVES):
        yield from _of_import(setting, statement, partial(_of_a_move, setting, bindings))
    for call in setting.project.calls_of(setting.module, Known.RESOLVE):
        if node := _call_of(setting, bindings, call, "resolve"):
            yield from _of_resolve(setting, bindings, node)
    for call in setting.project.calls_of(setting.module, Known.GET_FIELD):
        if node := _call_of(setting, bindings, call, "get_field"):
            yield from _of_get_field(setting, call, node)


def pruned_adapters(setting: Setting, bindings: Bindings) -> Iterator[Group]:
    """These fit themselves to any release, so the index has to speak for the whole range."""
    project, module = setting.project, setting.module
    for statement in _imports_from(setting, LIBRARY):
        yield from _of_import(setting, statement, partial(_of_a_base, setting))
    for function, calls in module.calls:
        if any(isinstance(each, Adapted) for each in project.types.possible(function)):
            for call in calls:
                yield from _of_adapted_call(setting, bindings, call)
    for methods in module.methods.values():
        for method in methods:
            if method.is_adapted and setting.always(partial(_fits_plainly, setting, method)):
                yield from _without_its_decorator(setting, bindings, method)


def _is_ours(setting: Setting, bindings: Bindings, node: ast.expr, name: str) -> bool:
    """Whether it is certain to be this library's function."""
    return bindings.of(bindings.files[setting.module.name], node) == f"{LIBRARY}.{name}"


def _is_proven(setting: Setting, term: Term) -> bool:
    return setting.always(lambda: guesses_in(setting.project).behind(term) is None)


def _call_of(setting: Setting, bindings: Bindings, call: CallUse, name: str) -> ast.Call | None:
    node = setting.document.enclosing(call.place.span, ast.Call)
    if node is None or node.keywords or is_tried(setting.document, node):
        return None
    return node if _is_ours(setting, bindings, node.func, name) else None


def _imports_from(setting: Setting, module: str) -> Iterator[ast.ImportFrom]:
    for node in ast.walk(setting.document.tree):
        match node:
            case ast.ImportFrom(source, _, 0) if source == module:
                if not is_tried(setting.document, node):
                    yield node


def _of_import(
    setting: Setting, statement: ast.ImportFrom, source_of: Callable[[str], Symbol | None]
) -> Iterator[Group]:
    moves = []
    for place, alias in enumerate(statement.names):
        if source := source_of(alias.name):
            moves.append(Move(place, alias.asname or alias.name, source))
    if moves:
        yield tuple(moving(setting.document, statement, moves))


def _of_a_move(setting: Setting, bindings: Bindings, name: str) -> Symbol | None:
    address = Symbol(MOVES, name)
    if bindings.is_replaced(*address):
        return None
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


def _without_its_decorator(
    setting: Setting, bindings: Bindings, method: MethodDefinition
) -> Iterator[Group]:
    document = setting.document
    node = document.enclosing(method.place.span, ast.FunctionDef, ast.AsyncFunctionDef)
    is_relied_on = setting.project.hierarchy.possible_subclasses(class_of(method.symbol))
    if not isinstance(node, Function) or is_relied_on:
        return
    decorator = node.decorator_list[0]
    start, end = document.line_start(document.start(decorator)), document.end(decorator)
    rest, indentation = (
        document.rest_of_line(end).strip(),
        document.indentation(document.start(node)),
    )
    if _is_ours(setting, bindings, decorator, "adapt_override") and rest[:1] in ("", "#"):
        yield (Edit(start, document.next_line_start(end), rest and f"{indentation}{rest}\n"),)


def _of_resolve(setting: Setting, bindings: Bindings, node: ast.Call) -> Iterator[Group]:
    """`name = resolve(address)`, as a statement of a module or a function."""
    match statement := setting.document.parent(node):
        case ast.Assign([ast.Name(local)], ast.Call(args=[ast.Constant(str(text))])) if text:
            address = Symbol.parse(text)
            if "." in address.name or bindings.is_replaced(*address):
                return
            if source := Wanted(setting, address).plain():
                line = f"import {source.module} as {local}"
                if source.name:
                    line = syntax.import_line(source.module, source.name, local)
                yield (syntax.in_place_of(setting.document, statement, [line]),)


def _of_get_field(setting: Setting, call: CallUse, node: ast.Call) -> Iterator[Group]:
    document = setting.document
    match node.args:
        case [ast.Name() | ast.Attribute() as owner, ast.Constant(str(path))]:
            holder = call.positional[0].value
            plain = plain_path(setting, holder, path) if _is_proven(setting, holder) else None
            if plain and syntax.can_be_rewritten(document, node):
                yield (syntax.replacing(document, node, f"{document.text_of(owner)}.{plain}"),)


def _of_adapted_call(setting: Setting, bindings: Bindings, call: CallUse) -> Iterator[Group]:
    project, document = setting.project, setting.document

    def binds() -> bool:
        callee = project.callees.of(call.function)
        if callee is None or call.is_partial or callee.signature.takes_kwargs:
            return False
        return not callee._replace(adaptation=None).misfits(call)

    match document.enclosing(call.place.span, ast.Call):
        case ast.Call(ast.Call(args=[ast.Name() | ast.Attribute() as function]) as adapter):
            is_ours = _is_ours(setting, bindings, adapter.func, "adapt_call")
            if not is_ours or not _is_proven(setting, call.function):
                return
            if setting.always(binds) and syntax.can_be_rewritten(document, adapter):
                yield (syntax.replacing(document, adapter, document.text_of(function)),)
