"""Where the imports of merged code go, so that no module is loaded sooner than it was."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from ..check.ask.document import Document, Function
from ..check.fix import syntax
from ..check.fix.listings import names_of
from ..check.model.spans import Edit
from ..index.extract.expressions import last_name
from ..index.model.symbols import is_vllm
from .bindings import ImportStatement
from .definitions import Definition, with_inner
from .drafts import Draft
from .finding import Copy
from .needs import Import
from .scopes import is_in_the_body

_LONGEST_LINE = 79
_COMPILING = ("jit", "script")
"""Decorators of functions whose bodies aren't run by Python."""


class Importer:
    """Gathers one file's new imports."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.added: dict[str, Import] = {}
        """By the name that each binds."""
        self._after: dict[ast.stmt, set[Import]] = defaultdict(set)
        self._before: dict[Definition, set[Import]] = defaultdict(set)
        self._for_typing: set[Import] = set()
        self._blocks: set[tuple[ast.stmt, Import]] = set()

    def add_if_harmless(self, copy: Copy, wanted: Import, *, is_heir: bool) -> bool:
        """Whether it can stand among the imports above the copy, and load nothing new there."""
        if wanted.is_for_typing:
            self.added.setdefault(wanted.local, wanted)
            self._for_typing.add(wanted)
            return True
        earlier = self._imports_above(copy.own)
        # The original's module imports all that the original needs.
        loaders = (wanted.module, copy.base.address.module, copy.new.address.module)
        anchor = next((each for m in loaders for each in earlier if m in _modules(each)), None)
        if not is_vllm(wanted.module):
            package = wanted.module.partition(".")[0]
            is_standard = package in sys.stdlib_module_names
            kin = [each for each in earlier if _is_kin(each, wanted)]
            if kin or is_standard:
                self.add(copy, wanted, kin[0] if kin else None)
                return True
        if is_heir and anchor is None and is_vllm(wanted.module):
            anchor = _import_of_a_base(copy.own, earlier)
        if anchor or is_heir:
            self.add(copy, wanted, anchor)
        return bool(anchor or is_heir)

    def add(self, copy: Copy, wanted: Import, anchor: ast.stmt | None = None) -> None:
        """Among the anchor's kin, or else after the last import above the copy."""
        self.added[wanted.local] = wanted
        outermost, earlier = _outermost(copy.own), self._imports_above(copy.own)
        key = self._document.block_of(outermost.node)[0], wanted
        if key in self._blocks:
            return
        self._blocks.add(key)
        if not earlier:
            self._before[outermost].add(wanted)
        else:
            self._after[self._sorted_near(anchor, wanted) if anchor else earlier[-1]].add(wanted)

    def edits(self) -> Iterator[Edit]:
        for statement, imports in self._after.items():
            joining = sorted(each for each in imports if self._can_join(statement, each, imports))
            if joining and isinstance(statement, ast.ImportFrom):
                yield from self._joined(statement, joining)
            if lines := _lines(imports.difference(joining)):
                yield syntax.following(self._document, statement, lines)
        for own, imports in self._before.items():
            start = self._above_its_marks(own)
            text = "".join(f"{own.indentation}{line}\n" for line in _lines(imports))
            yield Edit(start, start, text + ("\n" if own.indentation else "\n\n"))
        running = {wanted.local for _, wanted in self._blocks}
        if lines := _lines({each for each in self._for_typing if each.local not in running}):
            yield self._for_type_checkers(lines)

    @cached_property
    def _width(self) -> int:
        """That of the longest line among its imports, which its formatter evidently allows."""
        imports = (e for e in self._document.tree.body if isinstance(e, ImportStatement))
        lines = (line for each in imports for line in self._document.text_of(each).splitlines())
        return max([_LONGEST_LINE, *map(len, lines)])

    def _imports_above(self, own: Definition) -> list[ast.stmt]:
        """In its own block, since a branch or a function may be there to hold imports back."""
        node = _outermost(own).node
        above = takewhile(lambda each: each is not node, self._document.block_of(node))
        return [each for each in above if isinstance(each, ImportStatement)]

    def _sorted_near(self, anchor: ast.stmt, wanted: Import) -> ast.stmt:
        """The statement that it follows by the alphabet, within the anchor's run of its kin."""
        block = self._document.block_of(anchor)
        place = block.index(anchor)
        run = [
            *reversed([*takewhile(lambda e: _is_kin(e, wanted), reversed(block[:place]))]),
            anchor,
            *takewhile(lambda each: _is_kin(each, wanted), block[place + 1 :]),
        ]
        order = bool(wanted.name), wanted.module
        before = [e for e in run if (isinstance(e, ast.ImportFrom), _modules(e)[0]) <= order]
        return before[-1] if before else run[0]

    def _can_join(self, statement: ast.stmt, wanted: Import, all_new: set[Import]) -> bool:
        if not isinstance(statement, ast.ImportFrom) or not wanted.name:
            return False
        text = self._document.text_of(statement)
        items = [each.item for each in all_new if each.module == wanted.module]
        fits = "(" in text if "\n" in text else len(", ".join([text, *items])) <= self._width
        return _modules(statement)[0] == wanted.module and "*" not in text and fits

    def _joined(self, statement: ast.ImportFrom, imports: list[Import]) -> Iterator[Edit]:
        listing, at = names_of(self._document, statement), defaultdict(list)
        for each in imports:
            at[sum(alias.name < each.name for alias in statement.names)].append(each.item)
        return (listing.inserting(place, items) for place, items in at.items())

    def _above_its_marks(self, own: Definition) -> int:
        document, start, line = self._document, own.start, own.start
        while (
            line and document.rest_of_line(line := document.line_start(line - 1)).strip()[:1] == "#"
        ):
            if "vllm-compat:" in document.rest_of_line(line):
                start = line
        return start

    def _for_type_checkers(self, lines: list[str]) -> Edit:
        document, body = self._document, self._document.tree.body
        for each in body:
            match each:
                case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(_, "TYPE_CHECKING")):
                    if isinstance(each.body[-1], ImportStatement):
                        return syntax.following(document, each.body[-1], lines)
        leading = list(takewhile(lambda each: isinstance(each, ImportStatement | ast.Expr), body))
        imports = [each for each in leading if isinstance(each, ImportStatement)]
        block = ["if TYPE_CHECKING:", *(f"    {each}" for each in lines)]
        if not any("TYPE_CHECKING" in syntax.names_in(each) for each in imports):
            block[:0] = ["from typing import TYPE_CHECKING", ""]
        if anchors := imports or leading[:1]:
            end = document.line_end(document.end(anchors[-1]))
            return Edit(end, end, "\n\n" + "\n".join(block))
        start = document.line_start(document.start(body[0]))
        if isinstance(body[0], Function | ast.ClassDef):
            start = self._above_its_marks(Definition(document, body[0], None))
        return Edit(start, start, "\n".join(block) + "\n\n\n")


def waiting_for_the_call(draft: Draft, wanted: Import, uses: Sequence[ast.Name]) -> list[Edit]:
    """The import at the start of each function that uses it. Empty if that isn't enough."""
    edits, pending = [], set(uses)
    for each in with_inner([draft.definition]):
        inside = {use for use in pending if is_in_the_body(use, each.node)}
        if not inside:
            continue
        first = each.node.body[ast.get_docstring(each.node) is not None]
        indentation = draft.document.indentation(draft.document.start(first))
        is_compiled = any(last_name(e) in _COMPILING for e in each.node.decorator_list)
        decorators = getattr(first, "decorator_list", [])
        place = draft.place_above(decorators[0] if decorators else first)
        if indentation is None or place is None or is_compiled:
            return []
        edits.append(Edit(place, place, f"{indentation}{wanted.line}\n"))
        pending -= inside
    return [] if pending else edits


def _outermost(own: Definition) -> Definition:
    """Itself, or the class that holds it, in whose body an import would become an attribute."""
    return _outermost(own.outer) if own.outer and own.outer.is_class else own


def _import_of_a_base(method: Definition, imports: list[ast.stmt]) -> ast.stmt | None:
    """The one that brings the only base of its class from vLLM."""
    match _outermost(method).node:
        case ast.ClassDef(bases=[ast.Name(base)]):
            of_vllm = (each for each in imports if is_vllm(_modules(each)[0]))
            return next((each for each in of_vllm if base in syntax.names_in(each)), None)
    return None


def _modules(statement: ast.stmt) -> list[str]:
    """Those that it may load. The first is the one that it is sorted by."""
    if isinstance(statement, ast.Import):
        return [each.name for each in statement.names]
    if isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
        return [statement.module, *(f"{statement.module}.{each.name}" for each in statement.names)]
    return [""]


def _is_kin(statement: ast.stmt, wanted: Import) -> bool:
    """Whether both are of one package, or both of the standard library."""
    packages = {each.partition(".")[0] for each in (_modules(statement)[0], wanted.module)}
    return len(packages) == 1 or packages <= sys.stdlib_module_names - {"__future__"}


def _lines(imports: set[Import]) -> list[str]:
    lines, items = [], defaultdict(list)
    for each in sorted(imports):
        if each.name:
            items[each.module].append(each.item)
        else:
            lines.append(each.line)
    return lines + [f"from {module} import {', '.join(each)}" for module, each in items.items()]
