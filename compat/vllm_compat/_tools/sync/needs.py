"""The imports that merged code needs, and the names that would mean something else in it."""

import ast
import builtins
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..check.ask.document import Function
from ..check.fix.syntax import aliased, dotted_name, names_in
from ..index.extract.expressions import last_name
from ..index.model.symbols import Symbol, is_vllm
from .backend import Backend
from .bindings import Binding, bindings_around, postpones_annotations, rebound_names
from .calls import doubts_of_arguments
from .definitions import Definition, with_inner
from .drafts import Doubt, Draft
from .finding import Copy
from .scopes import evaluated_annotations, free_names, quoted_names

_EVERYWHERE = {*vars(builtins), "__name__", "__class__"}
_TYPE_MODULES = ("typing", "typing_extensions", "collections.abc")


class Import(NamedTuple):
    module: str
    name: str
    """Empty for `import module`."""
    local: str
    is_for_typing: bool = False

    @property
    def item(self) -> str:
        return aliased(self.name or self.module, self.local)

    @property
    def line(self) -> str:
        return f"from {self.module} import {self.item}" if self.name else f"import {self.item}"


@dataclass
class Needs:
    imports: dict[Import, Sequence[ast.Name]] = field(default_factory=dict)
    """Each with its uses."""
    doubts: list[Doubt] = field(default_factory=list)
    to_quote: list[ast.expr] = field(default_factory=list)
    """Annotations that vLLM's module doesn't evaluate, and that the project's can't."""


class Namer:
    """Holds each name that the merge brings against what the project's file means by it."""

    def __init__(
        self,
        copy: Copy,
        draft: Draft,
        *,
        package: str,
        backend: Backend,
        copies: Sequence[Copy],
        added: Mapping[str, Import],
        is_within_its_class: bool,
    ) -> None:
        """`copies` are those of the file, and `added` the imports that its other merges need.

        With `is_within_its_class`, its `self` is an instance of the original's class.
        """
        self._is_within_its_class = is_within_its_class
        self._copy, self._draft, self._backend = copy, draft, backend
        self._copies, self._added = copies, added
        self._own = bindings_around(copy.own, package)
        self._theirs = bindings_around(copy.new.definition, copy.new.package)
        self._needs = Needs()

    def needs(self) -> Needs:
        merged, new = self._draft.definition.node, self._copy.new.definition.node
        theirs = _taken_from_around(self._copy.new.definition) | quoted_names(new)
        had = _taken_from_around(self._copy.own)
        uses: dict[str, list[ast.Name]] = defaultdict(list)
        for each in free_names(merged):
            uses[each.id].append(each)
        settled = self._settled()
        for name in sorted({*uses, *quoted_names(merged)}):
            brought = [each for each in uses[name] if self._draft.is_new(each)]
            if name not in theirs:
                if name not in had and not self._draft.is_disputed(name):
                    self._doubt(f"Nothing sets the variable `{name}` any more.", uses[name])
                elif self._is_an_own_function(name):
                    self._needs.doubts += doubts_of_arguments(self._copy.own, self._draft, name)
            elif name in settled or (name in had and not self._is_used_more(name, uses[name])):
                self._add_submodules(name, brought)
                if self._is_replaced(name):
                    self._needs.doubts += doubts_of_arguments(self._copy.own, self._draft, name)
            elif uses[name] or name not in quoted_names(self._copy.own.node):
                self._bind(name, uses[name])
        return self._needs

    def _settled(self) -> set[str]:
        """The names in lines that were copied unchanged, whose meaning the project has chosen."""
        own, base = self._copy.own, self._copy.base.definition
        shared, names = set(map(str.lstrip, own.lines & base.lines)), set[str]()
        for each in ast.walk(own.node):
            is_simple = isinstance(each, ast.stmt) and not hasattr(each, "body")
            if is_simple and ast.unparse(each) in shared:
                names |= names_in(each)
        return names & _taken_from_around(own) & _taken_from_around(base)

    def _is_used_more(self, name: str, uses: list[ast.Name]) -> bool:
        return len(uses) > sum(each.id == name for each in free_names(self._copy.own.node))

    def _is_an_own_function(self, name: str) -> bool:
        """One of this file's, which isn't synced with the copy."""
        synced = {each.own.node for each in self._copies}
        statements = (each.statement for each in self._own.get(name, ()))
        return any(isinstance(each, Function) and each not in synced for each in statements)

    def _is_replaced(self, name: str) -> bool:
        """Whether the project has something of its own under vLLM's name."""
        own, theirs = self._own.get(name, ()), self._theirs.get(name, ())
        wanted = self._import_of(name, theirs) if own and theirs else None
        return wanted is not None and not any(self._is_the_same(e, wanted, theirs, []) for e in own)

    def _doubt(self, reason: str, uses: Sequence[ast.Name]) -> None:
        if uses:  # a name that is only in a string does no harm
            self._needs.doubts.append(Doubt(reason, uses))

    def _bind(self, name: str, uses: list[ast.Name]) -> None:
        own, theirs = self._own.get(name, ()), self._theirs.get(name, ())
        if not theirs:
            if own or name not in _EVERYWHERE:
                self._doubt(f"`{name}` may mean something else here than in vLLM.", uses)
            return
        wanted = self._import_of(name, theirs)
        if wanted is None:
            self._doubt(f"vLLM's `{name}` can't be imported, since it varies.", uses)
        elif own and not any(self._is_the_same(each, wanted, theirs, uses) for each in own):
            self._doubt(f"This file's `{name}` isn't vLLM's ({wanted.line}).", uses)
        elif not own and self._may_be_taken(wanted):
            self._doubt(f"This file may have another `{name}` than vLLM's ({wanted.line}).", uses)
        elif not own and uses and self._is_done_without(wanted):
            self._doubt(f"Your copy may have its own `{name}`. If not: {wanted.line}.", uses)
        else:
            self._supply(wanted._replace(is_for_typing=wanted.is_for_typing or not uses), own, uses)
            self._add_submodules(name, uses)

    def _supply(self, wanted: Import, own: Sequence[Binding], uses: list[ast.Name]) -> None:
        is_evaluated = not postpones_annotations(self._own)
        is_late = bool(own) and all(each.statement.lineno >= self._first_line() for each in own)
        if is_evaluated and (wanted.is_for_typing or is_late):
            self._quote(uses)
        if not own:
            self._needs.imports[wanted] = uses
        elif not wanted.is_for_typing and all(each.source for each in own):
            sure = [each for each in own if not each.is_for_typing]
            if not sure or (len(sure) == 1 and self._may_not_have_run(sure[0])):
                self._needs.imports[wanted] = uses

    def _first_line(self) -> int:
        """Of the class of a method, whose name isn't bound until its body has run."""
        return (self._copy.own.owner or self._copy.own).node.lineno

    def _may_not_have_run(self, binding: Binding) -> bool:
        """Whether it is in a branch that the copy isn't in."""
        document, node = self._copy.own.document, self._copy.own.node
        around = {node, *document.ancestors(node)}
        return binding.is_conditional and around.isdisjoint(document.block_of(binding.statement))

    def _quote(self, uses: list[ast.Name]) -> None:
        definitions = list(with_inner([self._draft.definition]))
        for annotation in (e for each in definitions for e in evaluated_annotations(each.node)):
            is_due = not set(ast.walk(annotation)).isdisjoint(uses)
            if is_due and annotation not in self._needs.to_quote:
                self._needs.to_quote.append(annotation)

    def _is_done_without(self, wanted: Import) -> bool:
        """Whether the copy may have its own thing in the name's place, as it has for itself."""
        if wanted.is_for_typing or wanted.module.partition(".")[0] in sys.stdlib_module_names:
            return False
        copy = self._copy
        if wanted.local == copy.new.address.name.partition(".")[0]:
            return not self._is_within_its_class
        dropped = _taken_from_around(copy.base.definition) - names_in(copy.own.node)
        return wanted.local in dropped

    def _import_of(self, name: str, theirs: Sequence[Binding]) -> Import | None:
        """None if the name is bound only sometimes, or is set anew as vLLM runs."""
        new = self._copy.new
        running = [each for each in theirs if not each.is_for_typing]
        is_nested = new.definition.outer is not None and new.definition.owner is None
        if name in rebound_names(new.definition.document.tree) or is_nested:
            return None
        if len(running) == 1 and running[0].is_conditional:
            return None
        sources = {each.source for each in running or theirs}
        source = sources.pop() if len(sources) == 1 else None
        if source is None:
            return Import(new.address.module, name, name, is_for_typing=not running)
        return Import(source.module, source.name, name, is_for_typing=not running)

    def _may_be_taken(self, wanted: Import) -> bool:
        other = self._added.get(wanted.local, wanted)
        is_another = self._meaning(_source(other)) != self._meaning(_source(wanted))
        is_read = wanted.local in _EVERYWHERE and wanted.local in names_in(
            self._copy.own.document.tree
        )
        return is_another or is_read or "*" in self._own

    def _is_the_same(
        self, own: Binding, wanted: Import, theirs: Sequence[Binding], uses: list[ast.Name]
    ) -> bool:
        meant = self._meaning(_source(wanted))
        if own.source and self._meaning(own.source) == meant:
            return True
        if any(_is_a_logger(each) for each in theirs):
            return self._logs_alike(own, uses)
        if own.source:
            return any(own.source == each.source for each in theirs)
        if any(ast.dump(own.statement) == ast.dump(each.statement) for each in theirs):
            return True
        return any(
            each.own.node is own.statement and self._meaning(each.new.address) == meant
            for each in self._copies
        )

    def _logs_alike(self, own: Binding, uses: list[ast.Name]) -> bool:
        """Any logger will do, but only vLLM's have methods such as `warning_once`."""
        if _is_a_logger(own) or (own.source and is_vllm(own.source.module)):
            return True
        parents = map(self._draft.document.parent, filter(self._draft.is_new, uses))
        return not any(last_name(each).endswith("_once") for each in parents if each)

    def _meaning(self, source: Symbol) -> str:
        """The same for all ways to import one thing."""
        if source.module in _TYPE_MODULES:
            return f"typing.{source.name}"
        return str(self._backend.followed(source) or source).replace(":", ".")

    def _add_submodules(self, name: str, uses: Sequence[ast.Name]) -> None:
        """`import a.b` binds only `a`, and `a.b` may fail without it."""
        document = self._draft.document
        read = {
            dotted_name(each)
            for use in filter(self._draft.is_new, uses)
            for each in document.ancestors(use)
            if isinstance(each, ast.Attribute)
        }
        had = set(_plain_imports(self._own.get(name, ())))
        for module in _plain_imports(self._theirs.get(name, ())):
            is_lacking = "." in module and module in read and module not in had
            if is_lacking and all(each.source == Symbol(name) for each in self._own.get(name, ())):
                self._needs.imports.pop(Import(name, "", name), None)
                self._needs.imports[Import(module, "", module)] = uses


def _taken_from_around(definition: Definition) -> set[str]:
    return {each.id for each in free_names(definition.node)}


def _source(wanted: Import) -> Symbol:
    return Symbol(wanted.module, wanted.name)


def _is_a_logger(binding: Binding) -> bool:
    match binding.statement:
        case ast.Assign(_, ast.Call(function)):
            return last_name(function) == "init_logger"
    return False


def _plain_imports(bindings: Sequence[Binding]) -> Iterator[str]:
    for each in bindings:
        if isinstance(each.statement, ast.Import) and not each.is_for_typing:
            yield from (alias.name for alias in each.statement.names if not alias.asname)
