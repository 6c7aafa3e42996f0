"""Mend `import module`, and the reads of a module's attributes."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.releases import Releases
from ...index.model.symbols import Symbol, is_vllm
from ..ask.document import Document
from ..ask.guesses import guesses_in
from ..ask.occasion import Occasion
from ..ask.problems import Remedy
from ..ask.reads import Read
from ..model.knowledge.calls import LIBRARY
from ..model.knowledge.vllm import SETTLED_VARIABLES
from ..model.spans import Edit
from ..types.overlay import MOVES
from ..types.own_names import Sets
from ..types.values import Ref
from . import syntax
from .addresses import Wanted
from .exports import is_exported
from .listings import names_of
from .lookups import mend_read_of_moves
from .placing import is_attempted, statement_that_starts_with

Import = ast.Import | ast.ImportFrom


class _Rewrite(NamedTuple):
    expression: str
    import_line: str = ""
    """What the expression needs, if it is plain code."""


def mend_plain_import(occasion: Occasion, statement: ast.Import) -> Remedy | None:
    document = occasion.document
    alias = document.enclosing(occasion.place.span, ast.alias)
    if alias is None:
        return None
    wanted = Wanted(occasion, Symbol(alias.name))
    if alias.asname is None and any(_uses(document, statement, alias.name)):
        return mend_by_uses(occasion, statement, alias, wanted)
    if source := wanted.importable():
        text = syntax.aliased(source.module, alias.asname or source.module)
        if alias.asname or is_vllm(source.module):
            return Remedy(f"import {text}", (syntax.replacing(document, alias, text),))
    if expression := wanted.expression():
        lines = [f"{alias.asname} = {expression}"] if alias.asname else ["import vllm", expression]
        return Remedy("; ".join(lines), _instead_of(document, statement, alias, lines))
    return mend_by_uses(occasion, statement, alias, wanted) if alias.asname else None


def mend_by_uses(
    occasion: Occasion, statement: Import, alias: ast.alias, module: Wanted
) -> Remedy | None:
    """Do without a module whose names have gone different ways."""
    document, local = occasion.document, alias.asname or alias.name
    if not _is_free_to_go(occasion, statement, alias):
        return None
    edits, rewrites = [], []
    for use in _uses(document, statement, local):
        read = document.parent(use)
        if not isinstance(read, ast.Attribute) or not isinstance(read.ctx, ast.Load):
            return None
        wanted = Wanted(occasion, module.address.child(read.attr))
        if not _can_be_rewritten(occasion, read, wanted) or occasion.is_silenced(read.lineno):
            return None
        rewrite = _imported_at(occasion, statement, wanted) or _looked_up(occasion, read, wanted)
        if rewrite is None:
            return None
        edits.append(syntax.replacing(document, read, rewrite.expression))
        rewrites.append(rewrite)
    if not edits:
        return None

    lines, caution = [each.import_line for each in rewrites if each.import_line], ""
    if len(lines) < len(rewrites):  # the module is still to be imported here
        if expression := module.expression():
            lines.append(expression)
        else:
            caution = f"What was in {module.address} is now imported only when it is used."
    if "." in local and not any(each.startswith("import vllm") for each in lines):
        lines.insert(0, "import vllm")
    if not lines and is_attempted(document, statement):
        return None
    edits += _instead_of(document, statement, alias, list(dict.fromkeys(lines)))
    shown = dict.fromkeys(each.import_line or each.expression for each in rewrites)
    return Remedy("; ".join(shown), tuple(edits), caution=caution)


def _is_free_to_go(occasion: Occasion, statement: Import, alias: ast.alias) -> bool:
    """Whether the name that it binds is only this module, and only for this file."""
    document, name = occasion.document, syntax.bound_name(alias) or ""
    if occasion.is_silenced(statement.lineno, alias.lineno):
        return False
    running = Releases.union(
        occasion.project.reach.of(each.place.site).possible
        for each in occasion.module.imports
        if each.place.statement_line == statement.lineno
    )
    if (running & occasion.project.checked).without(occasion.releases) and (
        occasion.place.statement_line != statement.lineno
    ):
        return False  # this use runs on fewer releases than the import
    if name == "vllm":
        return _is_only_the_package(document)
    scope = document.scope_of(statement)
    if sum(syntax.bound_name(each) == name for each in ast.walk(scope)) > 1:
        return False
    if scope is not document.tree:
        return True
    is_named = any(name in each.split(".")[:1] for each in syntax.strings_in(document.tree))
    return not is_named and not _is_seen_outside(occasion, name)


def _is_seen_outside(occasion: Occasion, name: str) -> bool:
    return occasion.is_package or is_exported(occasion.project, occasion.module, name)


def _is_only_the_package(document: Document) -> bool:
    bindings = [each for each in ast.walk(document.tree) if syntax.bound_name(each) == "vllm"]
    return all(isinstance(each, ast.alias) and is_vllm(each.name) for each in bindings)


def mend_module_read(read: Read, occasion: Occasion) -> Remedy | None:
    document = occasion.document
    node = document.enclosing(occasion.place.span, ast.Attribute)
    owners = [each.symbol for each in read.possible if isinstance(each, Ref)]
    if node is None or node.attr != read.name or not owners:
        return None
    if owners[0].module == MOVES:
        return mend_read_of_moves(occasion, node)
    if not is_vllm(owners[0].module):
        return None
    wanted = Wanted(occasion, owners[0].child(read.name))
    while not wanted.address.name and isinstance(outer := document.parent(node), ast.Attribute):
        node, wanted = outer, Wanted(occasion, wanted.address.child(outer.attr))
    if not isinstance(node.ctx, ast.Load):
        return None

    statement, alias = _import_of(document, node.value)
    module = Wanted(occasion, Symbol(wanted.address.module))
    is_spelt_out = alias is not None and (alias.name, alias.asname) == (module.address.module, None)
    if statement and alias and is_spelt_out and not module.is_at(module.address):
        return mend_by_uses(occasion, statement, alias, module)
    if wanted.address in SETTLED_VARIABLES:
        return _settled(occasion, node, wanted)
    plain = wanted.plain()
    if plain and plain.module == wanted.address.module and len(set(owners)) == 1:
        text = f"{syntax.in_short(node.value)}.{plain.name}"
        return Remedy(text, (syntax.renaming(document, node, plain.name),))
    if not _can_be_rewritten(occasion, node, wanted):
        return None
    if remedy := _imported_just_before(occasion, node, wanted):
        return remedy
    rewrite = _looked_up(occasion, node, wanted)
    if rewrite is None:
        return None
    return Remedy(rewrite.expression, (syntax.replacing(document, node, rewrite.expression),))


def _settled(occasion: Occasion, node: ast.Attribute, wanted: Wanted) -> Remedy | None:
    """A switch that vLLM removed together with its other position."""
    document, value = occasion.document, SETTLED_VARIABLES[wanted.address]
    if not syntax.can_be_rewritten(document, node):
        return None
    name = syntax.quoted(document, node, node.attr)
    text = f"getattr({document.text_of(node.value)}, {name}, {value!r})"
    return Remedy(text, (syntax.replacing(document, node, text),))


def _can_be_rewritten(occasion: Occasion, node: ast.Attribute, wanted: Wanted) -> bool:
    is_own = guesses_in(occasion.project).own_names.sets(wanted.address) is Sets.YES
    return not is_own and syntax.can_be_rewritten(occasion.document, node)


def _source(wanted: Wanted) -> Symbol | None:
    source = wanted.in_a_copy() or wanted.plain()
    return source if source and source.name else None


def _imported_just_before(occasion: Occasion, node: ast.Attribute, wanted: Wanted) -> Remedy | None:
    """That runs the import when the read ran, and as often, so it sees a later patch too."""
    document, source, name = occasion.document, _source(wanted), wanted.address.name
    statement = statement_that_starts_with(document, node)
    if source is None or statement is None or not _is_unused(occasion, name):
        return None
    reads = (each for each in ast.walk(statement) if isinstance(each, ast.Attribute))
    if len({syntax.dotted_name(each) for each in reads if each.attr == node.attr}) > 1:
        return None  # two modules' namesakes would get one name
    if document.scope_of(statement) is document.tree and _is_seen_outside(occasion, name):
        return None
    line = syntax.import_line(*source, name)
    edit = syntax.preceding(document, statement, [line])
    return Remedy(line, (edit, syntax.replacing(document, node, name))) if edit else None


def _is_unused(occasion: Occasion, name: str) -> bool:
    return not occasion.module.stars and name not in syntax.names_in(occasion.document.tree)


def _imported_at(occasion: Occasion, statement: Import, wanted: Wanted) -> _Rewrite | None:
    """With an import in the place of the module's."""
    document, source, name = occasion.document, _source(wanted), wanted.address.name
    if source is None:
        return None
    if is_vllm(source.module):
        # In a function, the statement would make `vllm` a variable, which may have no value.
        is_bound = "vllm" in map(syntax.bound_name, statement.names)
        is_global = document.scope_of(statement) is document.tree
        is_shadowed = not (is_bound or is_global) and any(_uses(document, statement, "vllm"))
        package, _, last = source.module.rpartition(".")
        is_hidden = wanted.origin_of(Symbol(package, last)) not in (None, Symbol(source.module))
        if is_shadowed or is_hidden or not _is_only_the_package(document):
            return None
        return _Rewrite(f"{source.module}.{source.name}", f"import {source.module}")
    # An imported name wouldn't see a later assignment.
    own_names = guesses_in(occasion.project).own_names
    origin = occasion.in_newest(wanted.definition)
    kind = origin and occasion.in_newest(lambda: occasion.project.api.facts.kind(origin))
    is_patched = own_names.sets(wanted.address) is not Sets.NO or own_names.is_mocked(name)
    if is_patched or (kind == "var" and not name.isupper()) or not _is_unused(occasion, name):
        return None
    return _Rewrite(name, syntax.import_line(*source, name))


def _looked_up(occasion: Occasion, node: ast.Attribute, wanted: Wanted) -> _Rewrite | None:
    document, source = occasion.document, _source(wanted)
    expression = wanted.expression(syntax.quoted(document, node, "")[0])
    if expression is None and source and not is_vllm(source.module):
        return _Rewrite(f"{LIBRARY}.import_first({syntax.quoted(document, node, str(source))})")
    return _Rewrite(expression) if expression else None


def _uses(document: Document, statement: Import, spelling: str) -> Iterator[ast.expr]:
    for node in ast.walk(document.scope_of(statement)):
        if isinstance(node, ast.Name | ast.Attribute) and syntax.dotted_name(node) == spelling:
            yield node


def _import_of(document: Document, module: ast.expr) -> tuple[Import | None, ast.alias | None]:
    """The statement before it, in a block around it, that binds what it starts with."""
    spelling = syntax.dotted_name(module) or ""
    for ancestor in document.ancestors(module):
        if not isinstance(ancestor, ast.stmt) or isinstance(
            document.parent(ancestor), ast.ClassDef
        ):
            continue
        block = document.block_of(ancestor)
        imports = [each for each in block[: block.index(ancestor)] if isinstance(each, Import)]
        for wanted in (spelling, spelling.partition(".")[0]):
            for statement in imports:
                for alias in statement.names:
                    if wanted in (alias.asname or alias.name, syntax.bound_name(alias)):
                        return statement, alias
    return None, None


def _instead_of(
    document: Document, statement: Import, alias: ast.alias, lines: list[str]
) -> tuple[Edit, ...]:
    if len(statement.names) > 1:
        edits = names_of(document, statement).without([statement.names.index(alias)])
        return (*edits, syntax.following(document, statement, lines))
    if lines:
        return (syntax.in_place_of(document, statement, lines),)
    return (syntax.removing(document, statement),)
