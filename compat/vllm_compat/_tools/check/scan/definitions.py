"""Functions, classes, and the module as a whole."""

import ast

from ...index.entries import encode
from ...index.extract.classes import class_entries
from ...index.extract.expressions import annotation_text, last_name
from ...index.extract.functions import Function, function_entry
from ...index.names import Symbol
from ..terms import UNREAD, Term, choice, term
from ..uses import CallUse, Definition, ScannedModule
from .expressions import Scope
from .statements import StatementScanner

_MOST_RETURNS = 4  # of a function that is followed as a condition


# What a parameter of this name holds in vLLM and its backends, if it has no annotation.
_BY_CONVENTION = {
    **{
        f"{name}_config": ("vllm.config", f"{name.title()}Config")
        for name in ("vllm", "cache", "scheduler", "speculative", "compilation")
    },
    "scheduler_output": ("vllm.v1.core.sched.output", "SchedulerOutput"),
}


def scan(module: ScannedModule, tree: ast.Module) -> None:
    scanner = _Scanner(module)
    scanner.block(tree.body)
    names = {name: value for name, value in scanner.scope.items() if isinstance(name, str)}
    module.names = {**names, **dict.fromkeys(scanner.rebound, UNREAD)}


class _Scanner(StatementScanner):
    def __init__(self, module: ScannedModule) -> None:
        super().__init__(module)
        self._class: Symbol | None = None
        """The class whose own body is being read."""
        self._closure: Scope | None = None
        """What a function defined here can see, other than the module's names."""
        self._is_in_function = False

    def _symbol(self, node: ast.ClassDef | Function) -> Symbol:
        is_taken = node.name in self.module.table or self._is_in_function or self._class
        return Symbol(self.module.name, f"{node.name}@{node.lineno}" if is_taken else node.name)

    def _decorate(self, node: ast.ClassDef | Function, defined: Term) -> list[Term]:
        """Read the decorators, and return the conditions that they put on the definition."""
        conditions = []
        for decorator in node.decorator_list:
            if isinstance(decorator, ast.Call):
                self.read_call(decorator, defined)
                call = self.module.calls[-1]
                if "when" in call.keywords:
                    conditions.append(call.keywords["when"].value)
                elif last_name(decorator) == "skipif" and call.positional:
                    conditions.append(term("not", call.positional[0].value))
                elif call.spelling.endswith("mark.vllm") and call.positional:
                    conditions.append(call.positional[0].value)
            else:
                function, place = self.read(decorator), self.place(decorator.lineno)
                if last_name(decorator) == "register_oot":
                    use = CallUse(function, "register_oot", (), True, place, defined)
                    self.module.calls.append(use)
        return conditions

    def _enter(self, unit: Symbol, conditions: list[Term]) -> None:
        if not self._is_in_function:
            self.module.units.setdefault(unit, self.site)
            is_same = self.module.units[unit].guard == self.site.guard
            if not is_same:  # defined again in another branch, so each keeps its own guard
                self.module.units[unit] = self.module.units[unit]._replace(guard=())
            self.site = self.site._replace(unit=unit)
        self.site = self.site._replace(catches=frozenset())
        for condition in conditions:
            self.assume(term("when", condition))

    def _on_classdef(self, node: ast.ClassDef) -> None:
        symbol = self._symbol(node)
        defined = term("defined", symbol)
        conditions = self._decorate(node, defined)
        bases = tuple(
            self.read(base.value if isinstance(base, ast.Subscript) else base)
            for base in node.bases
        )
        for key, entry in class_entries(node).items():
            self.module.table[symbol.name + key.removeprefix(node.name)] = encode(entry)
        self.module.classes.append(Definition(symbol, self.place(node.lineno), bases))
        outer = self._class, self._closure
        with self.apart():
            if self._is_in_function and self._class is None:
                self._closure = dict(self.scope)
            self._class = symbol
            if not self._is_in_function:
                self.module.units[symbol] = self.site
            for condition in conditions:
                self.assume(term("when", condition))
            before = dict(self.scope)
            self.block(node.body)
            for name, value in self.scope.items():
                if isinstance(name, str) and before.get(name) is not value:
                    self.module.assigned[f"{symbol.name}.{name}"].append(value)
        self._class, self._closure = outer
        self.scope[node.name] = defined

    def _on_functiondef(self, node: Function) -> None:
        owner, entry = self._class, encode(function_entry(node))
        symbol = owner.child(node.name) if owner else self._symbol(node)
        defined = term("defined", symbol)
        conditions = self._decorate(node, defined)
        for default in filter(None, [*node.args.defaults, *node.args.kw_defaults]):
            self.read(default)
        if owner:
            self.module.methods.append(
                Definition(symbol, self.place(node.lineno), (), owner, entry)
            )
        else:
            self.module.table[symbol.name] = entry

        outer = self._class, self._is_in_function, self.owner, self.results, self._attempts
        if not self._is_in_function:
            self.module_scope = self.scope
        with self.apart():
            if owner or not self._is_in_function:
                self.scope = dict(self._closure or {})
            self._enter(symbol, conditions)
            self._bind_parameters(node, owner, entry.get("decorators", ()))
            self._class, self._is_in_function, self.owner = None, True, owner or self.owner
            if "adapt_override" in entry.get("decorators", ()):
                self.owner = None  # its super() is the library's relay
            self.results, self._attempts = [], None
            known = len(self.site.guard)
            self.block(node.body)
            if 0 < len(self.results) <= _MOST_RETURNS:
                result = self.results[-1][1]
                for guard, value in reversed(self.results[:-1]):
                    condition = term("and", *guard[known:]) if guard[known:] else UNREAD
                    result = choice(condition, value, result)
                self.module.results[symbol.name] = result
        self._class, self._is_in_function, self.owner, self.results, self._attempts = outer
        self.scope[node.name] = defined

    _on_asyncfunctiondef = _on_functiondef

    def _bind_parameters(self, node: Function, owner: Symbol | None, decorators: list[str]) -> None:
        arguments = node.args
        named = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        for position, parameter in enumerate(named):
            value = UNREAD
            if owner and position == 0 and "staticmethod" not in decorators:
                is_class = "classmethod" in decorators or node.name == "__new__"
                value = term("defined" if is_class else "self", owner)
            elif parameter.annotation:
                value = term("annotated", self.module.name, annotation_text(parameter.annotation))
            elif parameter.arg in _BY_CONVENTION:
                value = term("annotated", *_BY_CONVENTION[parameter.arg])
            elif owner:
                value = term("inherited", owner, node.name, parameter.arg)
            is_followed = owner is None and not self._is_in_function
            self.scope[parameter.arg] = term("argument", position, value) if is_followed else value
        for rest in filter(None, [arguments.vararg, arguments.kwarg]):
            self.scope[rest.arg] = UNREAD
