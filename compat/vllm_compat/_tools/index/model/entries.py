"""What is known about one name or module, and its form as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .symbols import Symbol

Plain = dict[str, Any]
"""An entry as JSON holds it. docs/developers/index.md describes each key."""


@dataclass(frozen=True, kw_only=True)
class _Bound:
    """How a name comes to be bound."""

    is_typing_only: bool = False
    is_lazy: bool = False
    """Served by the module's `__getattr__`."""
    is_conditional: bool = False
    varies: bool = False
    """Defined differently in several places."""
    is_placeholder: bool = False
    """Only a dummy at run time. The entry is what type checkers see."""
    is_deprecated: bool = False


@dataclass(frozen=True, kw_only=True)
class ImportEntry(_Bound):
    kind: ClassVar[Literal["import"]] = "import"
    source: Symbol


@dataclass(frozen=True, kw_only=True)
class FunctionEntry(_Bound):
    kind: ClassVar[Literal["def"]] = "def"
    params: tuple[str, ...] | None = None
    """As they are written, with the markers `/` and `*`. None if they aren't known."""
    returns: str | None = None
    decorators: tuple[str, ...] = ()
    is_async: bool = False
    is_stub: bool = False
    """It only raises `NotImplementedError`."""
    tuple_length: int | None = None
    """If every `return` gives a tuple of one length."""
    platform_calls: tuple[str, ...] = ()
    """The platform's methods that it calls, whatever the platform."""
    is_void: bool = False
    """It returns nothing but None, doesn't yield, and doesn't end by raising."""
    has_setter: bool = False


@dataclass(frozen=True, kw_only=True)
class ClassEntry(_Bound):
    kind: ClassVar[Literal["class"]] = "class"
    bases: tuple[str, ...] = ()
    decorators: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    """Its own annotated names, in order."""
    is_open: bool = False
    """It sets attributes by computed names."""
    metaclass: str | None = None
    init: bool | None = None
    """This and the next two are keywords of the class statement or of a decorator, if given."""
    kw_only: bool | None = None
    total: bool | None = None


@dataclass(frozen=True, kw_only=True)
class VariableEntry(_Bound):
    kind: ClassVar[Literal["var"]] = "var"
    annotation: str | None = None
    default: str | None = None
    value: str | None = None
    """Where the value comes from, such as `list()` or `_of[VllmConfig].cache_config`."""
    is_instance: bool = False
    """A method sets it."""
    init: bool | None = None
    """This and the next are keywords of `field()`, if given."""
    kw_only: bool | None = None
    is_reset: bool = False
    """`__post_init__` sets it to None."""


@dataclass(frozen=True, kw_only=True)
class ModuleEntry:
    is_package: bool = False
    is_compiled: bool = False
    is_open: bool = False
    """It may have any name."""
    stars: tuple[str, ...] = ()
    """The modules that it imports `*` from."""
    exported: tuple[str, ...] | None = None
    """`__all__`, if it can be read."""


Entry = ImportEntry | FunctionEntry | ClassEntry | VariableEntry
Entries = dict[str, Entry]
"""One module's, by qualified name."""


def is_definition(entry: Entry | None) -> bool:
    """Whether the module itself defines the name at run time."""
    return entry is not None and not isinstance(entry, ImportEntry) and not entry.is_typing_only


# Each stored key, with the field that it fills.
_BOUND_KEYS = {
    "typing": "is_typing_only",
    "lazy": "is_lazy",
    "conditional": "is_conditional",
    "varies": "varies",
    "placeholder": "is_placeholder",
    "deprecated": "is_deprecated",
}
_FUNCTION_KEYS = {
    "params": "params",
    "returns": "returns",
    "decorators": "decorators",
    "async": "is_async",
    "stub": "is_stub",
    "tuple": "tuple_length",
    "platform": "platform_calls",
    "void": "is_void",
    "setter": "has_setter",
    **_BOUND_KEYS,
}
_CLASS_KEYS = {
    "bases": "bases",
    "decorators": "decorators",
    "fields": "fields",
    "open": "is_open",
    **_BOUND_KEYS,
}
_OPTION_KEYS = {name: name for name in ("metaclass", "init", "kw_only", "total")}
_VARIABLE_KEYS = {
    "type": "annotation",
    "default": "default",
    "value": "value",
    "instance": "is_instance",
    "init": "init",
    "kw_only": "kw_only",
    "reset": "is_reset",
    **_BOUND_KEYS,
}
_MODULE_KEYS = {
    "package": "is_package",
    "compiled": "is_compiled",
    "open": "is_open",
    "stars": "stars",
    "all": "exported",
}


def encode(entry: Entry) -> Plain:
    plain: Plain = {"k": entry.kind}
    match entry:
        case ImportEntry():
            plain["to"] = str(entry.source)
            plain.update(_stored(entry, _BOUND_KEYS))
        case FunctionEntry():
            plain.update(_stored(entry, _FUNCTION_KEYS))
        case ClassEntry():
            plain.update(_stored(entry, _CLASS_KEYS))
            if options := _stored(entry, _OPTION_KEYS):
                plain["options"] = options
        case _:
            plain.update(_stored(entry, _VARIABLE_KEYS))
    return plain


def decode(plain: Plain) -> Entry:
    match plain["k"]:
        case "import":
            return ImportEntry(source=Symbol.parse(plain["to"]), **_fields(plain, _BOUND_KEYS))
        case "def":
            return FunctionEntry(**_fields(plain, _FUNCTION_KEYS))
        case "class":
            options = _fields(plain.get("options", {}), _OPTION_KEYS)
            return ClassEntry(**_fields(plain, _CLASS_KEYS), **options)
    return VariableEntry(**_fields(plain, _VARIABLE_KEYS))


def encode_module(module: ModuleEntry) -> Plain:
    return _stored(module, _MODULE_KEYS)


def decode_module(plain: Plain) -> ModuleEntry:
    return ModuleEntry(**_fields(plain, _MODULE_KEYS))


def _stored(entry: Entry | ModuleEntry, keys: Mapping[str, str]) -> Plain:
    """The fields that differ from their defaults."""
    plain = {}
    for key, field in keys.items():
        value = getattr(entry, field)
        if value != getattr(type(entry), field):
            plain[key] = list(value) if type(value) is tuple else value
    return plain


def _fields(plain: Plain, keys: Mapping[str, str]) -> dict[str, Any]:
    """A key that a later extractor added is passed over."""
    return {
        keys[key]: tuple(value) if type(value) is list else value
        for key, value in plain.items()
        if key in keys
    }
