"""Turn expressions into terms, and record the uses in them."""

import ast
import contextlib
import re
from collections.abc import Iterator
from typing import Any

from ...index.extract.expressions import dotted, last_name
from ...index.names import Symbol
from ..terms import OPAQUE, UNREAD, Term, attribute, choice, entries_of, probes_for, term, text_of
from ..uses import Argument, CallUse, Place, ScannedModule, Site, Store

Scope = dict[Any, Term]
"""Terms by local name. A term as the key stands for an attribute that `isinstance` has narrowed."""

_ADDRESS = re.compile(r"[A-Za-z_]\w*([.:]\w+)*")
_DISPLAYS = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}
_COMPREHENSIONS = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "dict"}
_KEPT_ARGUMENTS = 3
_KEPT_ITEMS = 8
_KEPT_ENTRIES = 32
_DISPATCH_KEY = re.compile(r"True|False|'v?\d+\.\d[\d.]*'")  # an entry for some releases only


class ExpressionScanner:
    def __init__(self, module: ScannedModule) -> None:
        self.module = module
        self.scope: Scope = {}
        self.site = Site(Symbol(module.name), (), frozenset(), 1)
        self.owner: Symbol | None = None
        """The class whose method is being read."""
        self._is_type_test = False
        self._overlays: ast.expr | None = None

    def place(self, line: int) -> Place:
        return Place(line, self.site)

    def mention(self, name: str) -> None:
        if not self._is_type_test:  # which runs none of the class's code
            self.module.mentions[name].add(self.site[:2])

    def assume(self, condition: Term, is_true: bool = True) -> None:
        """From here on, the condition has this value."""
        if condition is UNREAD:
            return
        guard = (*self.site.guard, condition if is_true else term("not", condition))
        self.site = self.site._replace(guard=guard)

    def narrow(self, test: ast.expr, is_true: bool) -> None:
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
            case ast.Call(func=ast.Name(id="isinstance"), args=[subject, cls]):
                before = self.peek(subject)
                key = subject.id if isinstance(subject, ast.Name) else before
                if key is not UNREAD:
                    self.scope[key] = term(
                        "narrowed", before, self.peek(cls) if is_known else UNREAD
                    )

    def peek(self, node: ast.expr) -> Term:
        """The term of a dotted name, without recording a use."""
        if isinstance(node, ast.Name):
            return self.scope.get(node.id) or term("global", self.module.name, node.id)
        if isinstance(node, ast.Attribute):
            return attribute(self.peek(node.value), node.attr)
        return UNREAD

    @contextlib.contextmanager
    def apart(self) -> Iterator[None]:
        """What is bound or assumed inside holds only there."""
        scope, site = self.scope, self.site
        self.scope = dict(scope)
        yield
        self.scope, self.site = scope, site

    def read(self, node: ast.expr) -> Term:
        reader = _READERS.get(type(node))
        if reader is not None:
            found: Term = reader(self, node)
            return found
        children = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        return self._other([self.read(child) for child in children])

    def _other(self, parts: list[Term]) -> Term:
        kept = [part for part in parts if part is not UNREAD and part.op != "const"]
        return term("other", *kept[:_KEPT_ITEMS]) if kept else UNREAD

    def _name(self, node: ast.Name) -> Term:
        self.mention(node.id)
        if self.module.stars and node.id not in self.scope:
            self.module.starred.append((node.id, self.place(node.lineno)))
        return self.peek(node)

    def _constant(self, node: ast.Constant) -> Term:
        if isinstance(node.value, str):
            if len(node.value) > 200:
                return UNREAD
            if _ADDRESS.fullmatch(node.value):  # vLLM and importlib take classes by their address
                module, _, name = node.value.replace(":", ".").rpartition(".")
                for each in (node.value, module, name):
                    self.mention(each)
        return term("const", node.value)

    def _attribute(self, node: ast.Attribute) -> Term:
        return self.use_attribute(self.read(node.value), node.attr, node.end_lineno or node.lineno)

    def use_attribute(self, owner: Term, name: str, line: int) -> Term:
        if owner.op != "super":
            self.mention(name)
        found = attribute(owner, name)
        if found is not UNREAD:
            self.module.attributes[found].append(self.place(line))
        return self.scope.get(found, found)

    def read_call(self, node: ast.Call, decorated: Term | None = None) -> Term:
        spelling = dotted(node.func) or last_name(node.func)
        if spelling == "super":
            if self.owner is None:
                return UNREAD
            is_plain = not node.args or last_name(node.args[0]) == self.owner.name
            return term("super", self.owner) if is_plain else UNREAD
        if not spelling.endswith("register_ops"):
            return self._read_call(node, spelling, decorated)
        with self.apart():
            for keyword in node.keywords:
                if keyword.arg == "when":
                    self.assume(term("when", self.read(keyword.value)))
                elif keyword.arg == "overlays":
                    self._overlays = keyword.value
            return self._read_call(node, spelling, decorated)

    def _read_call(self, node: ast.Call, spelling: str, decorated: Term | None) -> Term:
        self._is_type_test = False
        function = self.read(node.func)
        arguments: list[Argument] = []
        is_partial = False
        for each in node.args:
            is_partial |= isinstance(each, ast.Starred)
            self._is_type_test = spelling in ("isinstance", "issubclass") and bool(arguments)
            value = self.read(each)
            self._is_type_test = False
            if not is_partial:
                arguments.append(Argument(None, value, _spelling(each), each.lineno))
        kept = [each.value for each in arguments[:_KEPT_ARGUMENTS]]
        for keyword in node.keywords:
            value = self.read(keyword.value)
            if keyword.arg:
                arguments.append(Argument(keyword.arg, value, keyword.arg, keyword.lineno))
            elif value.op == "table":
                pairs = ((key.args[0], item) for key, item in entries_of(value))
                arguments += [Argument(key, item, key, keyword.lineno) for key, item in pairs]
            else:
                is_partial = True
        self._note_call(node, spelling, function, arguments)
        if function.op != "attr" or function.args[0].op != "super":
            self.module.called.add(spelling.rpartition(".")[2])
        place = self.place(node.lineno)
        self.module.calls.append(
            CallUse(function, spelling, tuple(arguments), is_partial, place, decorated)
        )
        name = text_of(kept[1]) if len(kept) > 1 else None
        if name and spelling == "getattr" and len(node.args) == 2:
            return self.use_attribute(kept[0], name, node.lineno)
        if name and len(kept) == 3 and spelling in ("setattr", "object.__setattr__"):
            self._store(kept[0], arguments[0].spelling, name, kept[2], node.lineno)
        if spelling == "dict" and arguments and not node.args and not is_partial:
            return _table([(term("const", each.keyword), each.value) for each in arguments])
        return term("call", function, *kept)

    def _note_call(
        self, node: ast.Call, spelling: str, function: Term, arguments: list[Argument]
    ) -> None:
        """What some calls do besides being calls."""
        first, place = arguments[0] if arguments else None, self.place(node.lineno)
        if spelling in ("partial", "functools.partial") and first and not first.keyword:
            self.module.calls.append(
                CallUse(first.value, first.spelling, tuple(arguments[1:]), True, place)
            )
        elif spelling.endswith(("environ.setdefault", ".setenv", "os.putenv")) and first:
            self.module.variables.append((text_of(first.value) or "", place))
        if function.op == "attr" and function.args[1] not in ("items", "keys", "values", "get"):
            self._forget_table(getattr(node.func, "value", node))
        for each in node.args:
            self._forget_table(each)

    def _forget_table(self, node: ast.AST) -> None:
        """A dictionary that may have been changed has no known keys."""
        if isinstance(node, ast.Name) and self.scope.get(node.id, UNREAD).op == "table":
            self.scope[node.id] = term("display", "dict")

    def _subscript(self, node: ast.Subscript) -> Term:
        owner, key = self.read(node.value), self.read(node.slice)
        if not isinstance(node.ctx, ast.Load):
            self._forget_table(node.value)
        if owner is UNREAD:
            return UNREAD
        if owner.op in ("attr", "call", "import", "global"):
            self.module.indexings.append(
                (owner, key, last_name(node.value), self.place(node.lineno))
            )
        return term("index", owner, key)

    def _slice(self, node: ast.Slice) -> Term:
        parts = (node.lower, node.upper, node.step)
        return term(
            "display", "slice", *(self.read(p) if p else term("const", None) for p in parts)
        )

    def _bool(self, node: ast.BoolOp) -> Term:
        is_and, parts = isinstance(node.op, ast.And), []
        with self.apart():
            for value in node.values:
                parts.append(self.read(value))
                self.assume(parts[-1], is_and)
                self.narrow(value, is_and)
        return term("and" if is_and else "or", *parts)

    def _unary(self, node: ast.UnaryOp) -> Term:
        operand = self.read(node.operand)
        if isinstance(node.op, ast.Not | ast.Invert):
            return term("not", operand)
        if isinstance(node.op, ast.USub) and operand.op == "const" and type(operand.args[0]) is int:
            return term("const", -operand.args[0])
        return self._other([operand])

    def _binary(self, node: ast.BinOp) -> Term:
        parts = [self.read(node.left), self.read(node.right)]
        if isinstance(node.op, ast.BitAnd | ast.BitOr):  # as gates are combined
            return term("and" if isinstance(node.op, ast.BitAnd) else "or", *parts)
        return self._other(parts)

    def _compare(self, node: ast.Compare) -> Term:
        operands = [self.read(each) for each in (node.left, *node.comparators)]
        pairs = zip(node.ops, operands, operands[1:], strict=False)
        parts = [term("compare", type(op).__name__, left, right) for op, left, right in pairs]
        return parts[0] if len(parts) == 1 else term("and", *parts)

    def _conditional(self, node: ast.IfExp) -> Term:
        condition, sides = self.read(node.test), []
        for is_true, side in ((True, node.body), (False, node.orelse)):
            with self.apart():
                self.assume(condition, is_true)
                self.narrow(node.test, is_true)
                sides.append(self.read(side))
        return choice(condition, *sides)

    def _display(self, node: ast.List | ast.Tuple | ast.Set) -> Term:
        items = [self.read(item) for item in node.elts]
        if len(items) > _KEPT_ITEMS or any(isinstance(item, ast.Starred) for item in node.elts):
            return term("call", term("global", self.module.name, _DISPLAYS[type(node)]))
        return term("display", _DISPLAYS[type(node)], *items)

    def _dict(self, node: ast.Dict) -> Term:
        pairs = []
        for key_node, value in zip(node.keys, node.values, strict=True):
            key, site = self.read(key_node) if key_node else UNREAD, self.site
            if node is self._overlays:
                self.assume(term("when", key))
            elif key.op == "const" and _DISPATCH_KEY.fullmatch(repr(key.args[0])):
                self.assume(OPAQUE)
            pairs.append((key, self.read(value)))
            self.site = site
            self.add_entry(*pairs[-1], line=value.lineno)
        return _table(pairs)

    def add_entry(self, key: Term, value: Term, *, line: int) -> None:
        name = text_of(key)
        if name and name[0].isupper() and value.op in ("import", "global", "defined", "attr"):
            self.module.entries.append((name, value, self.place(line)))

    def _comprehension(self, node: Any) -> Term:
        with self.apart():
            for generator in node.generators:
                self.bind(
                    generator.target,
                    term("item", self.read(generator.iter)),
                    last_name(generator.iter),
                )
                for test in generator.ifs:
                    self.assume(self.read(test))
                    self.narrow(test, True)
            parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
            item = [self.read(part) for part in parts][-1]
        kind = _COMPREHENSIONS.get(type(node))
        return term("display", kind, item) if kind else self._other([item])

    def _lambda(self, node: ast.Lambda) -> Term:
        with self.apart():
            parameters = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
            self.scope.update((each.arg, UNREAD) for each in parameters)
            self.read(node.body)
        return UNREAD

    def _walrus(self, node: ast.NamedExpr) -> Term:
        value = self.scope[node.target.id] = self.read(node.value)
        return value

    def _store(self, owner: Term, spelling: str, name: str, value: Term, line: int) -> None:
        target = attribute(owner, name)
        reads = (place.site for place in self.module.attributes.get(target, ()))
        is_update = any(
            site.unit == self.site.unit and not site.catches and not probes_for(site.guard, name)
            for site in reads
        )
        self.module.stores.append(Store(owner, spelling, name, value, self.place(line), is_update))
        self.scope.pop(target, None)
        if owner.op == "self":
            self.module.assigned[f"{owner.args[0].name}.{name}"].append(value)
        self.hand_over(value, line)

    def hand_over(self, value: Term, line: int) -> None:
        if (text := text_of(value)) and text.startswith("vllm."):
            self.module.addresses.append((text, self.place(line)))

    def bind(self, target: ast.expr, value: Term, spelling: str = "") -> None:
        if isinstance(target, ast.Name):
            self.scope[target.id] = value
        elif isinstance(target, ast.Attribute):
            self._store(
                self.read(target.value), last_name(target.value), target.attr, value, target.lineno
            )
        elif isinstance(target, ast.Tuple | ast.List):
            is_exact = not any(isinstance(item, ast.Starred) for item in target.elts)
            if is_exact and value.op in ("call", "attr", "item"):
                unpacking = (value, len(target.elts), spelling, self.place(target.lineno))
                self.module.unpackings.append(unpacking)
            for position, item in enumerate(target.elts):
                self.bind(
                    item, term("index", value, term("const", position)) if is_exact else UNREAD
                )
        elif isinstance(target, ast.Subscript):
            self.read(target.value)
            self._forget_table(target.value)
            key = self.read(target.slice)
            self.add_entry(key, value, line=target.lineno)
            if last_name(target.value) == "environ":
                self.module.variables.append((text_of(key) or "", self.place(target.lineno)))
        elif isinstance(target, ast.Starred):
            self.bind(target.value, UNREAD)


def _table(pairs: list[tuple[Term, Term]]) -> Term:
    if 0 < len(pairs) <= _KEPT_ENTRIES and all(text_of(key) for key, _ in pairs):
        return term("table", *(part for pair in pairs for part in pair))
    return term("display", "dict")


def _spelling(node: ast.expr) -> str:
    return last_name(node) if isinstance(node, ast.Name | ast.Attribute) else ""


_READERS: dict[type, Any] = {
    ast.Name: ExpressionScanner._name,
    ast.Constant: ExpressionScanner._constant,
    ast.Attribute: ExpressionScanner._attribute,
    ast.Call: ExpressionScanner.read_call,
    ast.Subscript: ExpressionScanner._subscript,
    ast.Slice: ExpressionScanner._slice,
    ast.BoolOp: ExpressionScanner._bool,
    ast.UnaryOp: ExpressionScanner._unary,
    ast.BinOp: ExpressionScanner._binary,
    ast.Compare: ExpressionScanner._compare,
    ast.IfExp: ExpressionScanner._conditional,
    ast.Dict: ExpressionScanner._dict,
    ast.Lambda: ExpressionScanner._lambda,
    ast.NamedExpr: ExpressionScanner._walrus,
    ast.GeneratorExp: ExpressionScanner._comprehension,
    **dict.fromkeys(_DISPLAYS, ExpressionScanner._display),
    **dict.fromkeys(_COMPREHENSIONS, ExpressionScanner._comprehension),
}
