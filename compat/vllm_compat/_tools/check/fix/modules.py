"""Mend `import module`, and the reads of a module's attributes."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...index.symbols import Symbol, is_vllm
from ..infer.reads import Read
from ..infer.values import Ref
from ..knowledge.calls import LIBRARY
from ..knowledge.vllm import SETTLED_VARIABLES
from ..problems import Remedy
from ..spans import Edit
from . import syntax
from .addresses import Wanted
from .document import Document
from .listings import names_of
from .occasion import Occasion

Import = ast.Import | ast.ImportFrom


class _Rewrite(NamedTuple):
    expression: str
    import_line: str = ""
    """What the expression needs, if it is a plain name."""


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
    edits, lines, shown = [], ["import vllm"] if "." in local else [], []
    for use in _uses(document, statement, local):
        read = document.parent(use)
        if not isinstance(read, ast.Attribute) or not isinstance(read.ctx, ast.Load):
            return None
        rewrite = _rewrite(occasion, read, module.address.child(read.attr), may_import=True)
        if rewrite is None:
            return None
        edits.append(syntax.replacing(document, read, rewrite.expression))
        lines.append(rewrite.import_line)
        shown.append(rewrite.import_line or rewrite.expression)
    if not edits:
        return None
    edits += _instead_of(document, statement, alias, list(dict.fromkeys(filter(None, lines))))
    return Remedy("; ".join(dict.fromkeys(shown)), tuple(edits))


def mend_module_read(read: Read, occasion: Occasion) -> Remedy | None:
    document = occasion.document
    node = document.enclosing(occasion.place.span, ast.Attribute)
    owners = [each.symbol for each in read.possible if isinstance(each, Ref)]
    if node is None or node.attr != read.name or not owners or not is_vllm(owners[0].module):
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
    rewrite = _rewrite(occasion, node, wanted.address, may_import=statement is not None)
    if rewrite is None:
        return None
    edits = [syntax.replacing(document, node, rewrite.expression)]
    if statement and rewrite.import_line:
        edits.append(syntax.following(document, statement, [rewrite.import_line]))
    return Remedy(rewrite.import_line or rewrite.expression, tuple(edits))


def _settled(occasion: Occasion, node: ast.Attribute, wanted: Wanted) -> Remedy | None:
    """A switch that vLLM removed together with its other position."""
    document, value = occasion.document, SETTLED_VARIABLES[wanted.address]
    if not syntax.can_be_rewritten(document, node):
        return None
    name = syntax.quoted(document, node, node.attr)
    text = f"getattr({document.text_of(node.value)}, {name}, {value!r})"
    return Remedy(text, (syntax.replacing(document, node, text),))


def _rewrite(
    occasion: Occasion, node: ast.Attribute, address: Symbol, *, may_import: bool
) -> _Rewrite | None:
    document, wanted = occasion.document, Wanted(occasion, address)
    if not syntax.can_be_rewritten(document, node):
        return None
    source = wanted.in_a_copy() or wanted.plain()
    origin = occasion.in_newest(wanted.definition)
    # An imported name wouldn't see a later assignment.
    kind = origin and occasion.in_newest(lambda: occasion.project.api.facts.kind(origin))
    is_assigned = address.name in occasion.project.backend.stored_names
    is_constant = not is_assigned and (kind != "var" or address.name.isupper())
    may_import = may_import and is_constant and not address.name.startswith("_")
    if source and source.name and may_import and address.name not in syntax.names_in(document.tree):
        return _Rewrite(address.name, syntax.import_line(*source, address.name))
    expression = wanted.expression(syntax.quoted(document, node, "")[0])
    if expression is None and source and source.name and not is_vllm(source.module):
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
