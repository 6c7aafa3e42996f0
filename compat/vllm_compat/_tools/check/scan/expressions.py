"""The walk that turns an expression into a term, and has the uses in it recorded."""

import ast
import re

from ...index.extract.expressions import LAUNCH_OPTIONS, is_launch, last_name
from ...index.model.symbols import Symbol
from ..model.knowledge.calls import LIBRARY, RESULT_ONLY, Known
from ..model.terms import (
    NO_KEYWORDS,
    OPAQUE,
    UNREAD,
    And,
    Annotated,
    Attr,
    Awaited,
    Call,
    Compare,
    Const,
    Display,
    DisplayKind,
    Global,
    Import,
    Item,
    Narrowed,
    Not,
    Or,
    Other,
    SavedAttr,
    Self,
    Subscript,
    Super,
    Table,
    Term,
    Unspelt,
    When,
    Works,
    attribute,
    choice,
    position_of,
    text_of,
)
from ..model.uses import (
    Argument,
    CallUse,
    Indexing,
    TextUse,
    Unpacking,
)
from .addresses import Addresses
from .dictionaries import Dictionaries, with_at_least
from .draft import Draft
from .flow import Flow
from .recorder import Recorder
from .serving import Serving
from .settings import Settings
from .source import Source

_ADDRESS = re.compile(r"\.*[A-Za-z_]\w*([.:]\w+)*")
_VERSION_KEY = re.compile(r"v?\d+\.\d[\d.]*")
_KEPT_ITEMS = 8
_KEPT_ARGUMENTS = 3
_KEPT_ROWS = 32
_TYPE_TESTS = (Known.ISINSTANCE, Known.ISSUBCLASS)
_LONGEST_TEXT = 200
_WIDEST_INTEGER_BITS = 64


class Expressions:
    def __init__(self, source: Source, flow: Flow, draft: Draft, addresses: Addresses) -> None:
        self.source, self.flow, self.draft, self.addresses = source, flow, draft, addresses
        self.recorder = Recorder(source, flow, draft)
        self.serving = Serving(source, flow, draft)
        self._settings, self._dictionaries = Settings(source, flow, draft), Dictionaries(flow)

    def read(self, node: ast.expr) -> Term:
        match node:  # the commonest first
            case ast.Name():
                return self._name(node)
            case ast.Attribute():
                return self.recorder.use_attribute(self._owner(node), node.attr, node)
            case ast.Constant():
                if type(node.value) is str and self.serving.names_vllm:
                    self.serving.note_text(node, node.value)
                return self._constant(node.value)
            case ast.Call():
                return self._call(node)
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
                return self._dict(node)
            case ast.ListComp():
                return Display("list", (self._comprehension(node.generators, node.elt),))
            case ast.SetComp():
                return Display("set", (self._comprehension(node.generators, node.elt),))
            case ast.DictComp():
                item = self._comprehension(node.generators, node.key, node.value)
                return Display("dict", (item,))
            case ast.GeneratorExp():
                return _generated(self._comprehension(node.generators, node.elt))
            case ast.JoinedStr([ast.FormattedValue(ast.Name("__name__")), ast.Constant(str(rest))]):
                return self._constant(self.flow.module + rest)  # the address of a class here
            case ast.Await():
                return _awaited(self.read(node.value))
            case ast.Lambda():
                return self._lambda(node)
            case ast.NamedExpr():
                value = self.flow.scope[node.target.id] = self.read(node.value)
                return value
        return _other(self.read_children(node))

    def _owner(self, node: ast.Attribute) -> Term:
        """An annotated `self` has its class's own members too."""
        owner = self.read(node.value)
        if type(owner) is Narrowed and isinstance(owner.cls, Annotated):
            own = owner.before
            if isinstance(own, Self) and f"{own.cls.name}.{node.attr}" in self.draft.table:
                return own
        return owner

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
                    found = self._peek_classes(cls) if is_known else UNREAD
                    self.flow.scope[key] = Narrowed(before, found)

    def _peek_classes(self, node: ast.expr) -> Term:
        if isinstance(node, ast.Tuple):
            return Display("tuple", tuple(map(self.peek, node.elts)))
        return self.peek(node)

    def _name(self, node: ast.Name) -> Term:
        self.recorder.mention(node.id)
        if self.draft.stars and self.flow.scope.get(node.id) is None:
            self.draft.starred.append(TextUse(node.id, self.flow.place(self.source.span(node))))
        return self.flow.name(node.id)

    def _constant(self, value: object) -> Term:
        if isinstance(value, str):
            if len(value) > _LONGEST_TEXT:
                return UNREAD
            if _ADDRESS.fullmatch(value):  # vLLM and importlib take classes by their address
                module, _, name = value.lstrip(".").replace(":", ".").rpartition(".")
                for each in (value, module, name):
                    self.recorder.mention(each)
            return Const(value)
        if isinstance(value, int) and value.bit_length() <= _WIDEST_INTEGER_BITS:
            return Const(value)
        if value is None or isinstance(value, float):
            return Const(value)
        return Unspelt(type(value).__name__)

    def _subscript(self, node: ast.Subscript) -> Term:
        owner, key = self.read(node.value), self.read(node.slice)
        if not isinstance(node.ctx, ast.Load):
            self._dictionaries.change(node.value)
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
                self.recorder.use_as_number(left, node.left)
                self.recorder.use_as_number(right, node.right)
            case ast.Mod() if not isinstance(left, Const):  # which may be a format
                self.recorder.use_as_number(right, node.right)
        return _other([left, right])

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
        self._settings.note_words(items, nodes)
        if len(items) > _KEPT_ITEMS or any(isinstance(item, ast.Starred) for item in nodes):
            return Call(Global(self.flow.module, kind), (), UNREAD)
        return Display(kind, items)

    def _dict(self, node: ast.Dict, *, are_keys_gates: bool = False) -> Term:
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
            self.recorder.add_row(key, value, value_node)
            self._settings.note(text_of(key), value, value_node)
            pairs.append((key, value))
        return _table(pairs)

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

    def bind(self, target: ast.expr, value: Term, spelling: str = "") -> None:
        """`spelling` is the last name in the value."""
        match target:
            case ast.Name():
                self.flow.scope[target.id] = value
                unset = self.flow.in_module(target.id)
                if unset is Const(None) or isinstance(unset, Annotated):  # it may be `global`
                    self.draft.assigned[target.id].append(value)
            case ast.Attribute():
                owner, span = self._owner(target), self.source.span(target)
                self.recorder.store(owner, last_name(target.value), target.attr, value, span)
            case ast.Tuple() | ast.List():
                self._unpack(target, value, spelling)
            case ast.Subscript():
                self.read(target.value)
                key = self.read(target.slice)
                self._dictionaries.add(target.value, [key])
                self.recorder.add_row(key, value, target)
                self._settings.note(text_of(key), value, target)
                address = self.addresses.of(target.value)
                if address == "os.environ":
                    self.recorder.set_variable(key, target)
                elif address == "sys.modules":
                    self.recorder.inject(key)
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

    def _call(self, node: ast.Call) -> Term:
        if isinstance(node.func, ast.Subscript) and is_launch(node.func):
            return self._launched(node, node.func)
        known = self.addresses.known(node.func)
        self.serving.note_call(node)
        if known is Known.SUPER:
            return self._super(node)
        if known is None or known in RESULT_ONLY:
            function = self._callee(node)
            if self.draft.inert[function]:
                return Call(function, self._pass_over(node), UNREAD)
            call = self._keep_call(node, function, None, None)
        else:
            call = self.read_kept_call(node, known)
        positional = call.positional[:_KEPT_ARGUMENTS]
        values = tuple([each.value for each in positional])
        term = Call(call.function, values, _keywords(call))
        if known is None:
            return term
        name = text_of(values[1]) if len(values) > 1 else None
        match known:
            case Known.GETATTR if name and len(node.args) == 2:
                return self.recorder.use_attribute(values[0], name, node)
            case Known.SETATTR | Known.EXTEND_ENUM if name and len(values) == 3:
                span = call.place.span
                self.recorder.store(values[0], positional[0].spelling, name, values[2], span)
            case Known.DICT if call.arguments and not node.args and not call.is_partial:
                return _table([(Const(each.keyword), each.value) for each in call.arguments])
            case Known.DICT if call.keywords:
                return with_at_least(map(Const, call.keywords))
            case Known.INJECT_MODULE if values:
                self.recorder.inject(values[0])
            case Known.PACKAGE_VERSION if values:
                self.flow.attempt(term)
            case Known.IMPORT_MODULE if values:
                module = text_of(values[0])
                exists = Call(Import(Symbol(LIBRARY, "has_module")), values[:1], NO_KEYWORDS)
                self.flow.attempt(Works(Symbol(module)) if module else exists)
        return term

    def read_kept_call(
        self, node: ast.Call, known: Known | None, decorated: Symbol | None = None
    ) -> CallUse:
        if known is not Known.REGISTER_OPS:
            return self._keep_call(node, self._callee(node), known, decorated)
        with self.flow.apart():
            for keyword in node.keywords:
                if keyword.arg == "when":
                    self.flow.assume(When(self.read(keyword.value)))
            return self._keep_call(node, self._callee(node), known, decorated)

    def _super(self, node: ast.Call) -> Term:
        owner = self.flow.owner
        if owner is None:
            return UNREAD
        if not node.args or last_name(node.args[0]) == owner.name:
            return Super(owner)
        arguments = tuple(map(self.read, node.args))
        return Call(Import(Symbol("builtins", "super")), arguments, NO_KEYWORDS)

    def _launched(self, node: ast.Call, kernel: ast.Subscript) -> Term:
        """Triton's `kernel[grid](...)`, as a call of the kernel."""
        self.read(kernel.slice)
        keywords = [each for each in node.keywords if each.arg not in LAUNCH_OPTIONS]
        self._call(ast.copy_location(ast.Call(kernel.value, node.args, keywords), node))
        return UNREAD

    def _callee(self, node: ast.Call) -> Term:
        self.recorder.is_type_test = False
        function = self.read(node.func)
        if not (isinstance(function, Attr) and isinstance(function.owner, Super)):
            self.draft.called.add(_spelling(node.func) or last_name(node.func))
        if isinstance(node.func, ast.Name) and isinstance(function, Attr):
            return SavedAttr(function.owner, function.name, self.flow.module)
        return function

    def _pass_over(self, node: ast.Call) -> tuple[Term, ...]:
        """Read the arguments of a call that isn't kept, and give those that its term keeps."""
        values = [self.read(each) for each in node.args]
        self._settings.note_words(values, node.args)
        for keyword in node.keywords:
            self._settings.note(keyword.arg, self.read(keyword.value), keyword.value)
        self._dictionaries.note_call(node)
        for position, each in enumerate(node.args):
            if isinstance(each, ast.Starred):
                del values[position:]
        return tuple(values[:_KEPT_ARGUMENTS])

    def _keep_call(
        self, node: ast.Call, function: Term, known: Known | None, decorated: Symbol | None
    ) -> CallUse:
        arguments, unpacked = self._arguments(node, known)
        place = self.flow.place(self.source.span(node))
        if known is not None and arguments:
            if known is Known.PARTIAL and not arguments[0].keyword:
                inner = CallUse(arguments[0].value, arguments[1:], True, place)
                self.draft.add_call(inner, self.addresses.known(node.args[0]))
            elif known is Known.SET_VARIABLE:
                self.recorder.set_variable(arguments[0].value, node)
        self._dictionaries.note_call(node)
        call = CallUse(function, arguments, bool(unpacked), place, decorated, unpacked)
        self.draft.add_call(call, known)
        return call

    def _arguments(
        self, node: ast.Call, known: Known | None
    ) -> tuple[tuple[Argument, ...], tuple[Term, ...]]:
        """Those that can be told, and what is unpacked to give others."""
        arguments: list[Argument] = []
        is_partial, is_type_test = False, known in _TYPE_TESTS
        for each in node.args:
            is_partial |= isinstance(each, ast.Starred)
            self.recorder.is_type_test = is_type_test and bool(arguments)
            value = self.read(each)
            self.recorder.is_type_test = False
            if not is_partial:
                arguments.append(Argument(None, value, _spelling(each), self.source.span(each)))
        self._settings.note_words([each.value for each in arguments], node.args)
        unpacked: list[Term] = [UNREAD] if is_partial else []
        for keyword in node.keywords:
            value, span = self._keyword_value(keyword, known), self.source.span(keyword)
            if keyword.arg:
                self._settings.note(keyword.arg, value, keyword.value)
                arguments.append(Argument(keyword.arg, value, keyword.arg, span))
            elif isinstance(value, Table):
                for key, item in value.pairs():
                    name = text_of(key) or ""
                    arguments.append(Argument(name, item, name, span))
            else:
                unpacked.append(value)
        return tuple(arguments), tuple(unpacked)

    def _keyword_value(self, keyword: ast.keyword, known: Known | None) -> Term:
        is_overlays = known is Known.REGISTER_OPS and keyword.arg == "overlays"
        if is_overlays and isinstance(keyword.value, ast.Dict):
            return self._dict(keyword.value, are_keys_gates=True)
        return self.read(keyword.value)


def _keywords(call: CallUse) -> Term:
    if call.is_partial or len(call.arguments) > _KEPT_ARGUMENTS:
        return UNREAD
    if not call.arguments or call.arguments[-1].keyword is None:
        return NO_KEYWORDS
    return _table([(Const(name), each.value) for name, each in call.keywords.items()])


def _table(pairs: list[tuple[Term, Term]]) -> Term:
    """The term of a dictionary with these keys and values."""
    if 0 < len(pairs) <= _KEPT_ROWS and all(text_of(key) for key, _ in pairs):
        return Table(tuple(key for key, _ in pairs), tuple(value for _, value in pairs))
    values = tuple(value for _, value in pairs)
    are_names = all(isinstance(each, Global | Import) for each in values)
    if are_names and len(values) <= _KEPT_ITEMS:
        return Display("dict", values)
    return with_at_least(key for key, _ in pairs)


def _spelling(node: ast.expr) -> str:
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if isinstance(node, ast.Attribute) else ""


def _other(parts: list[Term]) -> Term:
    kept = [part for part in parts if part is not UNREAD and not isinstance(part, (Const, Unspelt))]
    return Other(tuple(kept[:_KEPT_ITEMS])) if kept else UNREAD


def _awaited(term: Term) -> Term:
    if isinstance(term, Call):
        return Awaited(term.function, term.arguments, term.keywords)
    return _other([term])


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
