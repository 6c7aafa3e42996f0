"""After a file's edits: import what they use of this library, and drop the imports that they freed.

A fix writes `vllm_compat.name`. That becomes a plain name wherever the file has no other of it.
"""

import ast
import re
from collections.abc import Callable

from ...._shims.registry import BASE_CLASSES
from ...index.symbols import is_vllm
from ..knowledge.calls import LIBRARY
from ..spans import Edit
from . import syntax
from .document import Document
from .listings import names_of

_LONGEST_LINE = 79


def finished(before: Document, after: Document, is_exported: Callable[[str], bool]) -> Document:
    """`is_exported` tells whether another module imports a name from this one."""
    if LIBRARY in after.text:
        may_shorten = LIBRARY not in before.text or LIBRARY not in syntax.names_in(before.tree)
        if edits := _importing(after, may_shorten=may_shorten):
            after = Document(after.edited(edits))
    # One statement at a time, since a block has to keep one.
    was_used = _used_names(before.tree)
    while freed := {name for name in was_used - _used_names(after.tree) if not is_exported(name)}:
        edits = _dropping(after, freed)
        if not edits:
            break
        after = Document(after.edited(edits))
    return after


def _importing(document: Document, *, may_shorten: bool) -> list[Edit]:
    uses = [
        node
        for node in ast.walk(document.tree)
        if isinstance(node, ast.Attribute) and syntax.dotted_name(node.value) == LIBRARY
    ]
    if not uses:
        return []
    first = min(map(document.start, uses))
    earlier = [each for each in document.tree.body if document.end(each) <= first]
    ours = [each for each in earlier if isinstance(each, ast.ImportFrom) and each.module == LIBRARY]
    imported = {alias.name for each in ours for alias in each.names if alias.asname is None}
    modules = {
        a.name
        for each in earlier
        if isinstance(each, ast.Import)
        for a in each.names
        if not a.asname
    }
    bindings = [syntax.bound_name(node) for node in ast.walk(document.tree)]
    taken = syntax.names_in(document.tree)

    edits, names, lines = [], set(), set()
    for node in uses:
        name = node.attr
        is_ours = name in imported and bindings.count(name) == 1
        # A base class imports vLLM, which mustn't happen any earlier than it did.
        if may_shorten and (is_ours or name not in taken) and name not in BASE_CLASSES:
            edits.append(syntax.replacing(document, node, name))
            names.add(name)
        elif name == "moves" and "moves" not in imported:
            lines.add(f"{LIBRARY}.moves")
        elif not any(each.partition(".")[0] == LIBRARY for each in modules):
            lines.add(LIBRARY)
    new = [f"import {module}" for module in sorted(lines - modules)]
    lacking = sorted(names - imported)
    if lacking and ours and _can_be_extended(document, ours[-1], lacking):
        listing, present = names_of(document, ours[-1]), [each.name for each in ours[-1].names]
        for place in range(len(present) + 1):
            here = [name for name in lacking if sum(each < name for each in present) == place]
            edits += [listing.inserting(place, here)] if here else []
    elif lacking:
        new.append(f"from {LIBRARY} import {', '.join(lacking)}")
    return [*edits, _among_the_imports(document, earlier, new)] if new else edits


def _can_be_extended(document: Document, statement: ast.ImportFrom, names: list[str]) -> bool:
    text = document.text_of(statement)
    if "\n" in text:
        return "(" in text
    return "*" not in text and len(", ".join([text, *names])) <= _LONGEST_LINE


def _among_the_imports(document: Document, earlier: list[ast.stmt], lines: list[str]) -> Edit:
    """After the last import of vLLM's in the file's first run of them, or else after the others."""
    imports = [each for each in earlier if isinstance(each, ast.Import | ast.ImportFrom)]
    if anchors := [each for each in imports if _is_about_vllm(each)] or imports:
        return syntax.following(document, anchors[-1], lines)
    body = document.tree.body
    if ast.get_docstring(document.tree, clean=False) is not None:
        return syntax.following(document, body[0], lines)
    return syntax.preceding(document, body[0], lines) or Edit(0, 0, "\n".join([*lines, ""]))


def _is_about_vllm(statement: ast.Import | ast.ImportFrom) -> bool:
    is_from = isinstance(statement, ast.ImportFrom)
    module = getattr(statement, "module", None) or "" if is_from else statement.names[0].name
    return is_vllm(module) or module.partition(".")[0] == LIBRARY


def _used_names(tree: ast.Module) -> set[str]:
    """With the words of short strings, which may be annotations or `__all__`."""
    used = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            used.add(node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_short = "\n" not in node.value and "vllm." not in node.value
            used.update(re.findall(r"\w+", node.value) if is_short else ())
    return used


def _dropping(document: Document, freed: set[str]) -> list[Edit]:
    """Another package's `import module` may be there for its effects."""
    for node in ast.walk(document.tree):
        if isinstance(node, ast.ImportFrom | ast.Import):
            places = [
                place
                for place, alias in enumerate(node.names)
                if syntax.bound_name(alias) in freed
                and (isinstance(node, ast.ImportFrom) or _is_without_effects(alias))
            ]
            if len(places) == len(node.names) and not document.comments(node):
                return [syntax.removing(document, node)]
            if places and len(places) < len(node.names):
                return names_of(document, node).without(places)
    return []


def _is_without_effects(alias: ast.alias) -> bool:
    return alias.name in ("vllm", "vllm.envs") or alias.name.partition(".")[0] == LIBRARY
