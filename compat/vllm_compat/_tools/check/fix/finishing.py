"""After a file's edits: import what they use of this library, and drop the imports that they freed.

A fix writes `vllm_compat.name`. That becomes a plain name wherever the file has no other of it.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable

from ...._shims.registry import BASE_CLASSES
from ...index.model.symbols import is_vllm
from ..ask.document import Document
from ..model.knowledge.calls import LIBRARY
from ..model.spans import Edit
from . import syntax
from .listings import names_of
from .placing import is_attempted

_LONGEST_LINE = 79


def finished(before: Document, after: Document, is_exported: Callable[[str], bool]) -> Document:
    """`is_exported` tells whether another module gets a name from this one."""
    if _uses_of_the_library(after) - _uses_of_the_library(before):
        may_shorten = LIBRARY not in before.text or LIBRARY not in syntax.names_in(before.tree)
        # A star may bring a namesake, here or in a module that gets this one's names.
        has_a_star = "*" in map(syntax.bound_name, ast.walk(after.tree))
        if edits := _importing(
            after, lambda name: may_shorten and not has_a_star and not is_exported(name)
        ):
            after = Document(after.edited(edits))
    # One statement at a time, since a block has to keep one.
    was_used = _used_names(before.tree)
    while freed := {name for name in was_used - _used_names(after.tree) if not is_exported(name)}:
        edits = _dropping(after, freed)
        if not edits:
            break
        after = Document(after.edited(edits))
    return after


def _uses_of_the_library(document: Document) -> Counter[str]:
    return Counter(re.findall(rf"\b{LIBRARY}\.\w+", document.text))


def _importing(document: Document, may_shorten: Callable[[str], bool]) -> list[Edit]:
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
        if may_shorten(name) and (is_ours or name not in taken) and name not in BASE_CLASSES:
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
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for text in syntax.strings_in(tree):
        used.update(() if "vllm." in text else re.findall(r"\w+", text))
    return used


def _dropping(document: Document, freed: set[str]) -> list[Edit]:
    for node in ast.walk(document.tree):
        if isinstance(node, ast.ImportFrom | ast.Import):
            places = [
                place
                for place, alias in enumerate(node.names)
                if syntax.bound_name(alias) in freed and _may_be_dropped(document, node, alias)
            ]
            if len(places) == len(node.names) and not document.comments(node):
                return [syntax.removing(document, node)]
            if places and len(places) < len(node.names):
                return names_of(document, node).without(places)
    return []


def _may_be_dropped(
    document: Document, statement: ast.Import | ast.ImportFrom, alias: ast.alias
) -> bool:
    """Any other may be there for its effects, or to see whether it fails."""
    is_remarked_on = "#" in document.rest_of_line(document.end(alias))
    if is_remarked_on or alias.asname == alias.name or is_attempted(document, statement):
        return False
    if isinstance(statement, ast.ImportFrom):
        module = "" if statement.level else statement.module or ""
    else:
        module = alias.name
    if module.partition(".")[0] == LIBRARY:
        return True
    if document.scope_of(statement) is not document.tree and alias.name == "vllm":
        return False  # a caller may catch its failure
    if isinstance(statement, ast.Import):
        return module in ("vllm", "vllm.envs")
    return is_vllm(module)
