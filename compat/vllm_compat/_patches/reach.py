"""What a function may call, read from its code and from the objects that it holds."""

import dis
import gc
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

# Their code names nothing of vLLM's or a backend's, and there is a lot of it.
_LIBRARIES = frozenset({"vllm_compat", "torch", "numpy", "transformers", *sys.stdlib_module_names})
_CALLED_UNNAMED = ("__init__", "__new__", "__call__", "__getitem__", "__enter__", "forward")
_HOLDERS = (dict, list, tuple, set, frozenset, classmethod, property)


def package_of(module_name: object) -> str:
    return str(module_name).partition(".")[0]


def namespace_of(value: object) -> dict[str, Any]:
    """As `vars`, but it wakes no lazy module or proxy."""
    try:
        return object.__getattribute__(value, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def names_in(code: CodeType) -> Iterator[str]:
    """Globals, attributes and imports, and strings since `getattr` takes those."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
        elif isinstance(constant, str):
            yield constant


class Reach:
    """Everything that `root` holds or names. It stops at the globals of `closed` modules."""

    def __init__(self, root: object, *, closed: str) -> None:
        self._closed = closed
        self.objects: dict[int, object] = {}
        self.variables: set[tuple[int, str]] = set()
        """The `id` of a module's namespace, and a name that is read from it."""
        self.modules: dict[int, dict[str, Any]] = {}
        """Those namespaces, by their `id`."""
        self.functions: list[FunctionType] = []
        """Those whose globals were followed."""
        self._names = set(_CALLED_UNNAMED)
        self._namespaces: list[Any] = []
        pending = [root, *vars(root).values()] if issubclass(type(root), type) else [root]
        while pending:
            for value in pending:  # which grows
                if id(value) not in self.objects:
                    self.objects[id(value)] = value
                    pending.extend(self._held_by(value))
            pending = [each for each in self._attributes() if id(each) not in self.objects]

    def __contains__(self, value: object) -> bool:
        return id(value) in self.objects

    def names(self, name: object) -> bool:
        """Whether its code has this name, as of an attribute of one of its arguments."""
        return name in self._names and name not in _CALLED_UNNAMED

    def is_open(self, module_name: object) -> bool:
        is_closed = f"{module_name}.".startswith(f"{self._closed}.")
        return not is_closed and package_of(module_name) not in _LIBRARIES

    def _held_by(self, value: Any) -> list[object]:
        kind = type(value)  # isinstance would believe a proxy
        if kind is FunctionType:
            return self._held_by_function(value)
        if issubclass(kind, ModuleType):
            if package_of(namespace_of(value).get("__name__")) not in _LIBRARIES:
                self._namespaces.append(namespace_of(value))
        elif issubclass(kind, type):
            self._namespaces += [vars(c) for c in value.__mro__ if self.is_open(c.__module__)]
        elif kind is MethodType:
            return [value.__func__, value.__self__]
        elif callable(value) or issubclass(kind, _HOLDERS):
            return gc.get_referents(value)
        elif namespace_of(value):
            self._namespaces.append(namespace_of(value))
            return [kind]
        return []

    def _held_by_function(self, function: FunctionType) -> list[object]:
        held: list[object] = [function.__defaults__, function.__kwdefaults__]
        held += gc.get_referents(*function.__closure__ or ())
        names = set(names_in(function.__code__))
        # functools.wraps sets these even on a function that never calls what it wraps.
        copied = {"__wrapped__", *namespace_of(vars(function).get("__wrapped__"))} - names
        held += [value for name, value in vars(function).items() if name not in copied]
        space = function.__globals__
        if self.is_open(space.get("__name__")):
            self.functions.append(function)
            self._names |= names
            self._note_variables(space, names)
            held += [space[name] for name in names if name in space]
            held += [sys.modules.get(name) for name in imports_of(function)]
        return held

    def _attributes(self) -> Iterator[object]:
        for space in self._namespaces:
            for name in self._names & space.keys():
                if "__name__" in space and self.is_open(space["__name__"]):
                    self._note_variables(space, {name})
                yield space[name]

    def _note_variables(self, space: dict[str, Any], names: set[str]) -> None:
        self.modules[id(space)] = space
        self.variables |= {(id(space), name) for name in names}


def imports_of(function: FunctionType) -> Iterator[str]:
    """What the imports inside a function name. Those after `from x import` may be no modules."""
    codes = [function.__code__]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for position, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":
                level, members = steps[position - 2].argval, steps[position - 1].argval
                module = absolute_name(step.argval, level, function.__globals__)
                yield package_of(module)
                yield module
                yield from (f"{module}.{member}" for member in members or ())


def absolute_name(module: str | None, level: int, importer: dict[str, Any]) -> str:
    if not level:
        return module or ""
    package = (importer.get("__package__") or "").rsplit(".", level - 1)[0]
    return f"{package}.{module}" if module else package
