"""Turn expressions into terms, and record the uses in them."""

import ast
import re
from collections import defaultdict

from ...index.extract.expressions import last_name
from ...index.model.symbols import Symbol, is_vllm
from ..model.knowledge.calls import Known
from ..model.spans import Span
from ..model.terms import (
    NO_KEYWORDS,
    OPAQUE,
    UNREAD,
    And,
    Attr,
    Call,
    Compare,
    Const,
    Defined,
    Display,
    DisplayKind,
    Global,
    Import,
    Item,
    Narrowed,
    Not,
    Or,
    Other,
    Self,
    Subscript,
    Super,
    Table,
    Term,
    Unspelt,
    When,
    attribute,
    choice,
    position_of,
    probes_for,
    text_of,
)
from ..model.uses import Indexing, Operand, Site, Store, TableRow, TextUse, Unpacking
from .addresses import Addresses
from .calls import Calls, table
from .draft import Draft
from .flow import Flow
from .serving import Serving
from .source import Source

_ADDRESS = re.compile(r"[A-Za-z_]\w*([.:]\w+)*")
_VERSION_KEY = re.compile(r"v?\d+\.\d[\d.]*")
_KEPT_ITEMS = 8
_LONGEST_TEXT = 200
_WIDEST_INTEGER_BITS = 64


class Expressions:
    def __init__(self, source: Source, flow: Flow, draft: Draft, addresses: Addresses) -> None:
        self.source, self.flow, self.draft, self.addresses = source, flow, draft, addresses
        self.calls = Calls(self)
        self.serving = Serving(source, flow, draft)
        self._reads: dict[Attr, list[Site]] = defaultdict(list)
        self.is_type_test = False
        """Whether what is being read is the class in `isinstance`, which runs none of its code."""

    def read(self, node: ast.expr) -> Term:
        match node:  # the commonest first
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                return self.use_attribute(self.read(node.value), node.attr, node)
            case ast.Constant():
                if type(node.value) is str and self.serving.names_vllm:
                    self.serving.note_text(node, node.value)
                return self._constant(node.value)
            case ast.Call():
                return self.calls.read(node)
            case ast.Subscript():
                return self._subscript(node)
            case ast.BinOp():
                return self._binary(node)
            case ast.Compare():
                return self._compare(node)
            case ast.Tuple():
                return self._display("tuple", node.elts)
            case ast.List():
                return self._display("list", node.elts)
            case ast.Set():
                return self._display("set", node.elts)
            case ast.UnaryOp():
                return self._unary(node)
            case ast.Slice():
                parts = (node.lower, node.upper, node.step)
                return Display("slice", tuple(self.read(p) if p else Const(None) for p in parts))
            case ast.BoolOp():
                return self._bool(node)
            case ast.IfExp():
                return self._conditional(node)
            case ast.Dict():
                return self.read_dict(node)
            case ast.ListComp():
                return Display("list", (self._comprehension(node.generators, node.elt),))
            case ast.SetComp():
                return Display("set", (self._comprehension(node.generators, node.elt),))
            case ast.DictComp():
                item = self._comprehension(node.generators, node.key, node.value)
                return Display("dict", (item,))
            case ast.GeneratorExp():
                return _generated(self._comprehension(node.generators, node.elt))
            case ast.Lambda():
                return self._lambda(node)
            case ast.NamedExpr():
                value = self.flow.scope[node.target.id] = self.read(node.value)
                return value
        return _other(self.read_children(node))

    def read_children(self, node: ast.AST) -> list[Term]:
        children = ast.iter_child_nodes(node)
        return [self.read(child) for child in children if isinstance(child, ast.expr)]

    def peek(self, node: ast.expr) -> Term:
        """The term of a dotted name, without recording a use."""
        if isinstance(node, ast.Name):
            return self.flow.name(node.id)
        if isinstance(node, ast.Attribute):
            return attribute(self.peek(node.value), node.attr)
        return UNREAD

    def mention(self, name: str) -> None:
        if not self.is_type_test:
            self.draft.mentions[name][self.flow.site] = None

    def narrow(self, test: ast.expr, is_true: bool) -> None:
        """From here on, what `isinstance` has found in the test holds."""
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                self.narrow(operand, not is_true)
            case ast.BoolOp(op=op, values=parts) if isinstance(op, ast.And) == is_true:
                for part in parts:
                    self.narrow(part, is_true)
            case ast.BoolOp(values=parts) if is_true:  # it may be any of several classes
                for part in parts:
                    self._narrow_to(part, is_known=False)
            case _ if is_true:
                self._narrow_to(test, is_known=True)

    def _narrow_to(self, test: ast.expr, *, is_known: bool) -> None:
        match test:
            case ast.Call(args=[subject, cls]) if (
                self.addresses.known(test.func) is Known.ISINSTANCE
            ):
                before = self.peek(subject)
                key = subject.id if isinstance(subject, ast.Name) else before
                if key is not UNREAD:
                    self.flow.scope[key] = Narrowed(before, self.peek(cls) if is_known else UNREAD)

    def _name(self, node: ast.Name) -> Term:
        self.mention(node.id)
        if self.draft.stars and self.flow.scope.get(node.id) is None:
            self.draft.starred.append(TextUse(node.id, self.flow.place(self.source.span(node))))
        return self.flow.name(node.id)

    def _constant(self, value: object) -> Term:
        if isinstance(value, str):
            if len(value) > _LONGEST_TEXT:
                return UNREAD
            if _ADDRESS.fullmatch(value):  # vLLM and importlib take classes by their address
                module, _, name = value.replace(":", ".").rpartition(".")
                for each in (value, module, name):
                    self.mention(each)
            return Const(value)
        if isinstance(value, int) and value.bit_length() <= _WIDEST_INTEGER_BITS:
            return Const(value)
        if value is None or isinstance(value, float):
            return Const(value)
        return Unspelt(type(value).__name__)

    def use_attribute(self, owner: Term, name: str, node: ast.Attribute | ast.Call) -> Term:
        if not isinstance(owner, Super):
            self.mention(name)
        if owner is UNREAD:
            return UNREAD
        found = Attr(owner, name)
        self._reads[found].append(self.flow.site)
        if not self.draft.inert[owner]:
            self.draft.attributes[found].append(self.flow.place(self.source.last_name_span(node)))
        return self.flow.scope.get(found) or found

    def forget_table(self, node: ast.expr) -> None:
        """A dictionary that may have been changed has no known keys."""
        if isinstance(node, ast.Name) and isinstance(self.flow.scope.get(node.id), Table):
            self.flow.scope[node.id] = Display("dict", ())

    def _subscript(self, node: ast.Subscript) -> Term:
        owner, key = self.read(node.value), self.read(node.slice)
        if not isinstance(node.ctx, ast.Load):
            self.forget_table(node.value)
        if owner is UNREAD:
            return UNREAD
        if not self.draft.inert[owner] and isinstance(owner, Attr | Call | Import | Global):
            place = self.flow.place(self.source.span(node))
            self.draft.indexings[owner].append(Indexing(key, last_name(node.value), place))
        return Subscript(owner, key)

    def _bool(self, node: ast.BoolOp) -> Term:
        is_and, parts = isinstance(node.op, ast.And), []
        with self.flow.apart():
            for value in node.values:
                parts.append(self.read(value))
                self.flow.assume(parts[-1], is_and)
                self.narrow(value, is_and)
        return And(tuple(parts)) if is_and else Or(tuple(parts))

    def _unary(self, node: ast.UnaryOp) -> Term:
        operand = self.read(node.operand)
        if isinstance(node.op, ast.Not | ast.Invert):
            return Not(operand)
        if isinstance(node.op, ast.USub) and (number := position_of(operand)) is not None:
            return Const(-number)
        return _other([operand])

    def _binary(self, node: ast.BinOp) -> Term:
        left, right = self.read(node.left), self.read(node.right)
        match node.op:  # as gates are combined
            case ast.BitAnd():
                return And((left, right))
            case ast.BitOr():
                return Or((left, right))
            case ast.Sub() | ast.Div() | ast.FloorDiv() | ast.Pow():
                self._use_as_number(left, node.left)
                self._use_as_number(right, node.right)
            case ast.Mod() if not isinstance(left, Const):  # which may be a format
                self._use_as_number(right, node.right)
        return _other([left, right])

    def _use_as_number(self, value: Term, node: ast.expr) -> None:
        if isinstance(value, Attr | Call) and not self.draft.inert[value]:
            place = self.flow.place(self.source.span(node))
            self.draft.operands.append(Operand(value, last_name(node), place))

    def _compare(self, node: ast.Compare) -> Term:
        operands = [self.read(each) for each in (node.left, *node.comparators)]
        pairs = zip(node.ops, operands, operands[1:], strict=False)
        parts = tuple(Compare(type(op).__name__, left, right) for op, left, right in pairs)
        return parts[0] if len(parts) == 1 else And(parts)

    def _conditional(self, node: ast.IfExp) -> Term:
        condition, sides = self.read(node.test), []
        for is_true, side in ((True, node.body), (False, node.orelse)):
            with self.flow.apart():
                self.flow.assume(condition, is_true)
                self.narrow(node.test, is_true)
                sides.append(self.read(side))
        return choice(condition, *sides)

    def _display(self, kind: DisplayKind, nodes: list[ast.expr]) -> Term:
        items = tuple([self.read(item) for item in nodes])
        if len(items) > _KEPT_ITEMS or any(isinstance(item, ast.Starred) for item in nodes):
            return Call(Global(self.flow.module, kind), (), UNREAD)
        return Display(kind, items)

    def read_dict(self, node: ast.Dict, *, are_keys_gates: bool = False) -> Term:
        self.serving.note_dict(node)
        pairs = []
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, site = self.read(key_node) if key_node else UNREAD, self.flow.site
            if are_keys_gates:
                self.flow.assume(When(key))
            elif _selects_releases(key):
                self.flow.assume(OPAQUE)
            value = self.read(value_node)
            self.flow.site = site
            self._add_row(key, value, value_node)
            pairs.append((key, value))
        return table(pairs)

    def _add_row(self, key: Term, value: Term, node: ast.expr) -> None:
        name = text_of(key)
        if name and name[0].isupper() and isinstance(value, Import | Global | Defined | Attr):
            self.draft.rows.append(TableRow(name, value, self.flow.place(self.source.span(node))))

    def _comprehension(self, generators: list[ast.comprehension], *parts: ast.expr) -> Term:
        """The term of the last part."""
        with self.flow.apart():
            for generator in generators:
                item = Item(self.read(generator.iter))
                self.bind(generator.target, item, last_name(generator.iter))
                for test in generator.ifs:
                    self.flow.assume(self.read(test))
                    self.narrow(test, True)
            return [self.read(part) for part in parts][-1]

    def _lambda(self, node: ast.Lambda) -> Term:
        with self.flow.apart():
            for each in ast.walk(node.args):
                if isinstance(each, ast.arg):
                    self.flow.scope[each.arg] = UNREAD
            self.read(node.body)
        return UNREAD

    def store(self, owner: Term, spelling: str, name: str, value: Term, span: Span) -> None:
        is_update = False
        if owner is not UNREAD:
            target, unit = Attr(owner, name), self.flow.site.unit
            is_update = any(
                site.unit == unit and not site.catches and not probes_for(site.guard, name)
                for site in self._reads.get(target, ())
            )
            if self.flow.scope.get(target):  # it is no longer narrowed
                self.flow.scope[target] = target
        place = self.flow.place(span)
        self.draft.stores[name].append(Store(owner, spelling, name, value, place, is_update))
        if isinstance(owner, Self):
            self.draft.assigned[f"{owner.cls.name}.{name}"].append(value)
        self.hand_over(value, span)

    def update(self, target: ast.Attribute) -> None:
        """As `+=` does. An attribute of `self` keeps the type that it was first given."""
        owner = self.peek(target.value)
        if not isinstance(owner, Self):
            place, spelling = self.flow.place(self.source.span(target)), last_name(target.value)
            store = Store(owner, spelling, target.attr, UNREAD, place, True, is_augmented=True)
            self.draft.stores[target.attr].append(store)

    def hand_over(self, value: Term, span: Span) -> None:
        if (text := text_of(value)) and text.startswith("vllm."):
            self.draft.addresses.append(TextUse(text, self.flow.place(span)))

    def set_variable(self, name: Term, node: ast.expr) -> None:
        if text := text_of(name):
            self.draft.variables.append(TextUse(text, self.flow.place(self.source.span(node))))

    def inject(self, module: Term) -> None:
        if (name := text_of(module)) and is_vllm(name):
            self.draft.injected.add(name)

    def bind(self, target: ast.expr, value: Term, spelling: str = "") -> None:
        """`spelling` is the last name in the value."""
        match target:
            case ast.Name():
                self.flow.scope[target.id] = value
            case ast.Attribute():
                owner, span = self.read(target.value), self.source.span(target)
                self.store(owner, last_name(target.value), target.attr, value, span)
            case ast.Tuple() | ast.List():
                self._unpack(target, value, spelling)
            case ast.Subscript():
                self.read(target.value)
                self.forget_table(target.value)
                key = self.read(target.slice)
                self._add_row(key, value, target)
                address = self.addresses.of(target.value)
                if address == "os.environ":
                    self.set_variable(key, target)
                elif address == "sys.modules":
                    self.inject(key)
                self.serving.note_stored_key(target)
            case _:
                assert isinstance(target, ast.Starred)
                self.bind(target.value, UNREAD)

    def _unpack(self, target: ast.Tuple | ast.List, value: Term, spelling: str) -> None:
        if any(isinstance(item, ast.Starred) for item in target.elts):
            for item in target.elts:
                self.bind(item, UNREAD)
            return
        if isinstance(value, Call | Attr | Item) and not self.draft.inert[value]:
            place = self.flow.place(self.source.span(target))
            self.draft.unpackings.append(Unpacking(value, len(target.elts), spelling, place))
        for position, item in enumerate(target.elts):
            self.bind(item, Subscript(value, Const(position)))


def _other(parts: list[Term]) -> Term:
    kept = [part for part in parts if part is not UNREAD and not isinstance(part, (Const, Unspelt))]
    return Other(tuple(kept[:_KEPT_ITEMS])) if kept else UNREAD


def _generated(item: Term) -> Term:
    match item:  # as a version is taken apart
        case Call(Global(_, "int") as function, (Item(iterable),)):
            return Call(Import(Symbol("builtins", "map")), (function, iterable), NO_KEYWORDS)
    return _other([item])


def _selects_releases(key: Term) -> bool:
    """Whether a dictionary's entry under this key is likely meant for some releases only."""
    if isinstance(key, Const) and isinstance(key.value, bool):
        return True
    return _VERSION_KEY.fullmatch(text_of(key) or "") is not None
