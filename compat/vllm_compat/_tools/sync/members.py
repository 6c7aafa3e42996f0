"""What merged code asks of `self` and of `super()`, where the copy's class may be another."""

import ast
from collections import Counter
from collections.abc import Iterator

from ..check.ask.document import Function
from ..check.fix.syntax import bound_name
from ..index.model.symbols import is_vllm
from .backend import Backend
from .drafts import Doubt, Draft
from .finding import Copy


def doubts_of_members(copy: Copy, draft: Draft, backend: Backend, module: str) -> Iterator[Doubt]:
    new, theirs = copy.new.definition, copy.new.cls
    if theirs is None:
        return
    own, of_self = backend.class_of(module, copy.own), backend.classes_of_self(module, copy.own)
    merged = draft.definition.node

    has_the_same_bases = backend.mro(own)[1:] == backend.mro(theirs)[1:]
    if copy.own.is_class:
        has_the_same_bases |= _bases(merged) == _bases(new.node)
    if not own or of_self != [own] or not has_the_same_bases:
        gained = Counter(map(ast.dump, _super_uses(merged)))
        gained -= Counter(map(ast.dump, _super_uses(copy.own.node)))
        if uses := [each for each in _super_uses(merged) if ast.dump(each) in gained]:
            yield Doubt(f"`super()` doesn't lead here where it does in {theirs.name}.", uses)

    bases = {base for each in of_self for base in backend.mro(each)}
    at_hand = _members_in(merged) | _members_in((copy.own.owner or copy.own).node, also_read=True)
    foreign = {each for each in backend.mro(theirs) if not is_vllm(each.module)}
    for name, reads in _reads_of_self(draft).items():
        if name.startswith("__") and not name.endswith("__") and name not in at_hand:
            yield Doubt(f"`{name}` is private to {theirs.name}.", reads)
        elif name in at_hand or any(backend.has_member(each, name) for each in of_self):
            continue
        elif theirs not in bases and (backend.has_member(theirs, name) or not foreign <= bases):
            yield Doubt(f"{theirs.name} has `{name}`, but this object may not.", reads)


def _bases(node: ast.AST) -> list[str]:
    return list(map(ast.dump, node.bases)) if isinstance(node, ast.ClassDef) else []


def _super_uses(tree: ast.AST) -> Iterator[ast.Attribute]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Call(ast.Name("super"), [])):
                yield node


def _attributes_of_self(tree: ast.AST) -> Iterator[ast.Attribute]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("self" | "cls")):
                yield node


def _reads_of_self(draft: Draft) -> dict[str, list[ast.Attribute]]:
    """In the lines that the merge has written."""
    found: dict[str, list[ast.Attribute]] = {}
    for each in filter(draft.is_new, _attributes_of_self(draft.definition.node)):
        found.setdefault(each.attr, []).append(each)
    return found


def _members_in(node: ast.AST, *, also_read: bool = False) -> set[str | None]:
    """Those that it defines or sets."""
    attributes = _attributes_of_self(node)
    found: set[str | None] = {
        e.attr for e in attributes if also_read or isinstance(e.ctx, ast.Store)
    }
    for statement in node.body if isinstance(node, ast.ClassDef) else ():
        parts = [statement] if isinstance(statement, Function) else ast.walk(statement)
        found.update(map(bound_name, parts))
    return found
