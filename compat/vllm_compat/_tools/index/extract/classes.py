"""The facts about one class and its members."""

import ast
import itertools
from dataclasses import replace

from ..model.entries import ClassEntry, Entries, FunctionEntry, VariableEntry
from .blocks import Branch, assignments, statements, typing_side
from .deprecations import is_deprecated_field, is_marked, says_deprecated
from .expressions import annotation_text, default_text, dotted, is_none, last_name, value_text
from .functions import Function, function_entry

_FIELD_CALLS = ("field", "Field", "PydanticField")
_REGISTERS = ("register_buffer", "register_parameter", "register_module", "add_module")
_ACCESSORS = ("setter", "getter", "deleter", "overload")


def class_entries(node: ast.ClassDef) -> Entries:
    """The class under its name, and each member under `Class.member`."""
    members: Entries = {}
    fields, methods = [], []
    for statement, path in statements(node.body):
        if isinstance(statement, Function):
            methods.append(statement)
            if not any(last_name(d) in _ACCESSORS for d in statement.decorator_list):
                method = function_entry(statement)
                if path and members.get(statement.name, method) != method:
                    method = replace(method, varies=True)
                members[statement.name] = method
        elif isinstance(statement, ast.ClassDef):
            members.update(class_entries(statement))
        for target, annotation, value in assignments(statement):
            if isinstance(target, ast.Name):
                _set_on_class(members, target.id, annotation, value)
                if annotation is not None and not any(map(typing_side, path)):
                    fields.append(target.id)

    for declaration, following in itertools.pairwise(node.body):
        if isinstance(following, ast.Expr):
            _mark_if_deprecated(members, declaration, following)
    is_open = False
    for method_node in sorted(methods, key=lambda each: each.name != "__init__"):
        is_open |= _add_instance_attributes(method_node, members)
        _mark_setter(members, method_node)
        if method_node.name == "__post_init__":
            _mark_resets(members, method_node)
    bases = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
    calls = [decorator for decorator in node.decorator_list if isinstance(decorator, ast.Call)]
    keywords = [*node.keywords, *(keyword for call in calls for keyword in call.keywords)]
    metaclasses = (last_name(each.value) for each in keywords if each.arg == "metaclass")
    entry = ClassEntry(
        bases=tuple(dotted(base) or "..." for base in bases),
        decorators=tuple(map(last_name, node.decorator_list)),
        fields=tuple(dict.fromkeys(fields)),
        is_open=is_open,
        is_deprecated=is_marked(node),
        metaclass=next(metaclasses, None),
        init=_switch(keywords, "init"),
        kw_only=_switch(keywords, "kw_only"),
        total=_switch(keywords, "total"),
    )
    return {node.name: entry, **{f"{node.name}.{name}": each for name, each in members.items()}}


def variable_entry(annotation: ast.expr | None, value: ast.expr | None) -> VariableEntry:
    text = None if annotation is None else annotation_text(annotation)
    if value is None:
        return VariableEntry(annotation=text)
    if isinstance(value, ast.Call) and last_name(value) in _FIELD_CALLS:
        return VariableEntry(
            annotation=text,
            default=_field_default(value),
            init=_switch(value.keywords, "init"),
            kw_only=_switch(value.keywords, "kw_only"),
            is_deprecated=is_deprecated_field(value),
        )
    return VariableEntry(annotation=text, default=default_text(value), value=value_text(value, {}))


def _field_default(call: ast.Call) -> str | None:
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if "default_factory" in keywords:
        return "..."
    default = call.args[0] if call.args else keywords.get("default")
    if default is None or getattr(default, "value", None) is ...:
        return None
    return default_text(default)


def _switch(keywords: list[ast.keyword], name: str) -> bool | None:
    """A keyword's truth, if it is given as a constant."""
    for keyword in reversed(keywords):
        if keyword.arg == name and isinstance(keyword.value, ast.Constant):
            return bool(keyword.value.value)
    return None


def _set_on_class(
    members: Entries, name: str, annotation: ast.expr | None, value: ast.expr | None
) -> None:
    entry, earlier = variable_entry(annotation, value), members.get(name)
    if annotation is None and isinstance(earlier, VariableEntry):
        entry = replace(entry, annotation=earlier.annotation)
    if annotation is None and value is None:  # one of several targets
        entry = replace(entry, default="...")
    members[name] = entry


def _mark_if_deprecated(members: Entries, declaration: ast.stmt, docstring: ast.stmt) -> None:
    for target, _, _ in assignments(declaration):
        if isinstance(target, ast.Name) and says_deprecated(docstring, target.id):
            members[target.id] = replace(members[target.id], is_deprecated=True)


def _mark_setter(members: Entries, method: Function) -> None:
    if "setter" in map(last_name, method.decorator_list):
        getter = members.get(method.name)
        if isinstance(getter, FunctionEntry):
            members[method.name] = replace(getter, has_setter=True)


def _mark_resets(members: Entries, post_init: Function) -> None:
    """A field is reset if None is all that it is given, whatever it held."""
    values: dict[str, list[ast.expr | None]] = {}
    reset = set()
    for statement, path in statements(post_init.body):
        for target, _, value in assignments(statement):
            if isinstance(target, ast.Attribute) and dotted(target.value) == "self":
                values.setdefault(target.attr, []).append(value)
                if all(_only_tests(branch, target.attr) for branch in path):
                    reset.add(target.attr)
    for name in reset:
        entry = members.get(name)
        if isinstance(entry, VariableEntry) and all(map(is_none, values[name])):
            members[name] = replace(entry, is_reset=True)


def _only_tests(branch: Branch, name: str) -> bool:
    """Whether the branch is `if self.name is not None:`."""
    test = getattr(branch.statement, "test", None)
    return branch.is_first and test is not None and ast.unparse(test) == f"self.{name} is not None"


def _add_instance_attributes(method: Function, members: Entries) -> bool:
    """Record what a method sets on `self`. True if it also sets names that can't be read."""
    arguments = method.args
    parameters = arguments.posonlyargs + arguments.args + arguments.kwonlyargs
    if not parameters or any(last_name(d) == "staticmethod" for d in method.decorator_list):
        return False
    own = parameters[0].arg
    values: dict[str, str | None] = {
        each.arg: f"_of[{annotation_text(each.annotation)}]" if each.annotation else None
        for each in parameters
    }
    values[own] = "self"
    is_open = False
    for statement, _ in statements(method.body):
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            values.update(dict.fromkeys(alias.asname or alias.name for alias in statement.names))
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            name = _name_set_by(statement.value, own)
            if isinstance(name, ast.Constant):
                _set_on_instance(members, str(name.value), None, None)
            elif name is not None:
                is_open = True
        for target, annotation, value in assignments(statement):
            source = value_text(value, values) if value is not None else None
            if isinstance(target, ast.Name):
                values[target.id] = source if values.get(target.id, source) == source else None
            elif isinstance(target, ast.Attribute) and dotted(target.value) == own:
                _set_on_instance(members, target.attr, annotation, source)
    return is_open


def _name_set_by(call: ast.Call, own: str) -> ast.expr | None:
    """The name argument of a call that sets an attribute of `self`."""
    function = dotted(call.func) or ""
    if function in ("setattr", "object.__setattr__") and len(call.args) == 3:
        return call.args[1] if dotted(call.args[0]) == own else None
    if function.removeprefix(f"{own}.") in _REGISTERS and call.args:
        return call.args[0]
    return call if function == f"{own}.__dict__.update" else None


def _set_on_instance(
    members: Entries, name: str, annotation: ast.expr | None, source: str | None
) -> None:
    entry = members.get(name) or VariableEntry()
    if not isinstance(entry, VariableEntry):
        decorators = entry.decorators if isinstance(entry, FunctionEntry) else ()
        if "property" not in decorators and "cached_property" not in decorators:
            members[name] = replace(entry, varies=True)
        return
    text, value = entry.annotation, entry.value
    if text is None and annotation is not None:
        text = annotation_text(annotation)
    is_first = not entry.is_instance and entry.default is None
    if is_first or value == "None":
        value = source
    elif source not in (None, "None", value):
        value = None
    members[name] = replace(entry, is_instance=True, annotation=text, value=value)
