"""Write down a use of a term that has been read, at the place where the scan stands."""

import ast
from collections import defaultdict

from ...index.extract.expressions import last_name
from ...index.model.symbols import is_vllm
from ..model.spans import Span
from ..model.terms import (
    UNREAD,
    Attr,
    Call,
    Defined,
    Global,
    Import,
    Self,
    Super,
    Term,
    probes_for,
    text_of,
)
from ..model.uses import Operand, Site, Store, TableRow, TextUse
from .draft import Draft
from .flow import Flow
from .source import Source


class Recorder:
    def __init__(self, source: Source, flow: Flow, draft: Draft) -> None:
        self._source, self._flow, self._draft = source, flow, draft
        self._reads: dict[Attr, list[Site]] = defaultdict(list)
        self.is_type_test = False
        """Whether what is being read is the class in `isinstance`, which runs none of its code."""

    def mention(self, name: str) -> None:
        if not self.is_type_test:
            self._draft.mentions[name][self._flow.site] = None

    def use_attribute(self, owner: Term, name: str, node: ast.Attribute | ast.Call) -> Term:
        if not isinstance(owner, Super):
            self.mention(name)
        if owner is UNREAD:
            return UNREAD
        found = Attr(owner, name)
        self._reads[found].append(self._flow.site)
        if not self._draft.inert[owner]:
            self._draft.attributes[found].append(
                self._flow.place(self._source.last_name_span(node))
            )
        return self._flow.scope.get(found) or found

    def use_as_number(self, value: Term, node: ast.expr) -> None:
        if isinstance(value, Attr | Call) and not self._draft.inert[value]:
            place = self._flow.place(self._source.span(node))
            self._draft.operands.append(Operand(value, last_name(node), place))

    def add_row(self, key: Term, value: Term, node: ast.expr) -> None:
        name = text_of(key)
        if name and name[0].isupper() and isinstance(value, Import | Global | Defined | Attr):
            self._draft.rows.append(
                TableRow(name, value, self._flow.place(self._source.span(node)))
            )

    def store(self, owner: Term, spelling: str, name: str, value: Term, span: Span) -> None:
        is_update = False
        if owner is not UNREAD:
            target, unit = Attr(owner, name), self._flow.site.unit
            is_update = any(
                site.unit == unit and not site.catches and not probes_for(site.guard, name)
                for site in self._reads.get(target, ())
            )
            if self._flow.scope.get(target):  # it is no longer narrowed
                self._flow.scope[target] = target
        place = self._flow.place(span)
        self._draft.stores[name].append(Store(owner, spelling, name, value, place, is_update))
        if isinstance(owner, Self):
            self._draft.assigned[f"{owner.cls.name}.{name}"].append(value)
        self.hand_over(value, span)

    def update(self, owner: Term, target: ast.Attribute) -> None:
        """As `+=` does. An attribute of `self` keeps the type that it was first given."""
        if not isinstance(owner, Self):
            place, spelling = self._flow.place(self._source.span(target)), last_name(target.value)
            store = Store(owner, spelling, target.attr, UNREAD, place, True, is_augmented=True)
            self._draft.stores[target.attr].append(store)

    def hand_over(self, value: Term, span: Span) -> None:
        if (text := text_of(value)) and text.startswith("vllm."):
            self._draft.addresses.append(TextUse(text, self._flow.place(span)))

    def set_variable(self, name: Term, node: ast.expr) -> None:
        if text := text_of(name):
            self._draft.variables.append(TextUse(text, self._flow.place(self._source.span(node))))

    def inject(self, module: Term) -> None:
        if (name := text_of(module)) and is_vllm(name):
            self._draft.injected.add(name)
