"""The facts about one class and its members."""

import ast

from ..facts import Entry, Table
from .blocks import assignments, statements, typing_side
from .expressions import annotation_text, default_text, dotted, last_name, value_text
from .functions import Function, function_entry

_FIELD_CALLS = ("field", "Field", "PydanticField")
_REGISTERS = ("register_buffer", "register_parameter", "register_module", "add_module")
_ACCESSORS = ("setter", "getter", "deleter", "overload")


def class_entries(node: ast.ClassDef) -> Table:
    """The class under its name, and each member under `Class.member`."""
    entry: Entry = {"k": "class"}
    if node.bases:
        bases = (base.value if isinstance(base, ast.Subscript) else base for base in node.bases)
        entry["bases"] = [dotted(base) or "..." for base in bases]
    if node.decorator_list:
        entry["decorators"] = [last_name(decorator) for decorator in node.decorator_list]
    if options := _options(node):
        entry["options"] = options

    members: Table = {}
    fields, methods = [], []
    for statement, path in statements(node.body):
        is_typing_only = any(map(typing_side, path))
        if isinstance(statement, Function):
            methods.append(statement)
            if not any(last_name(d) in _ACCESSORS for d in statement.decorator_list):
                method = function_entry(statement)
                if path and members.get(statement.name, method) != method:
                    method["varies"] = True
                members[statement.name] = method
        elif isinstance(statement, ast.ClassDef):
            members.update(class_entries(statement))
        for target, annotation, value in assignments(statement):
            if isinstance(target, ast.Name):
                declared = members.get(target.id, {})
                members[target.id] = member = variable_entry(annotation, value)
                if "type" in declared:
                    member.setdefault("type", declared["type"])
                if annotation is None and value is None:
                    member["default"] = "..."
                if annotation is not None and target.id not in fields and not is_typing_only:
                    fields.append(target.id)
    if fields:
        entry["fields"] = fields

    for method_node in sorted(methods, key=lambda each: each.name != "__init__"):
        if _add_instance_attributes(method_node, members):
            entry["open"] = True
    return {node.name: entry, **{f"{node.name}.{name}": each for name, each in members.items()}}


def variable_entry(annotation: ast.expr | None, value: ast.expr | None) -> Entry:
    entry: Entry = {"k": "var"}
    if annotation is not None:
        entry["type"] = annotation_text(annotation)
    if isinstance(value, ast.Call) and last_name(value) in _FIELD_CALLS:
        entry.update(_field_facts(value))
    elif value is not None:
        entry["default"] = default_text(value)
        if source := value_text(value, {}):
            entry["value"] = source
    return entry


def _field_facts(call: ast.Call) -> Entry:
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    default = call.args[0] if call.args else keywords.get("default")
    facts: Entry = {}
    if "default_factory" in keywords:
        facts["default"] = "..."
    elif default is not None and getattr(default, "value", None) is not ...:
        facts["default"] = default_text(default)
    for option in ("init", "kw_only"):
        if isinstance(setting := keywords.get(option), ast.Constant):
            facts[option] = bool(setting.value)
    return facts


def _options(node: ast.ClassDef) -> dict[str, object]:
    """The keywords of the class statement and of its decorators that shape the constructor."""
    calls = [decorator for decorator in node.decorator_list if isinstance(decorator, ast.Call)]
    options: dict[str, object] = {}
    for keyword in [*node.keywords, *(keyword for call in calls for keyword in call.keywords)]:
        if keyword.arg == "metaclass":
            options["metaclass"] = last_name(keyword.value)
        elif keyword.arg in ("init", "kw_only", "total") and isinstance(
            keyword.value, ast.Constant
        ):
            options[keyword.arg] = bool(keyword.value.value)
    return options


def _add_instance_attributes(method: Function, members: Table) -> bool:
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
        if isinstance(statement, ast.Import | ast.ImportFrom):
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
    members: Table, name: str, annotation: ast.expr | None, source: str | None
) -> None:
    entry = members.setdefault(name, {"k": "var"})
    if entry["k"] != "var":
        if not {"property", "cached_property"} & set(entry.get("decorators", ())):
            entry["varies"] = True
        return
    is_first = "instance" not in entry and "default" not in entry
    entry["instance"] = True
    if annotation is not None:
        entry.setdefault("type", annotation_text(annotation))
    if is_first or entry.get("value") == "None":
        entry.pop("value", None)
        if source is not None:
            entry["value"] = source
    elif source is not None and source != "None" and entry.get("value", source) != source:
        del entry["value"]
