"""Ask the installed code what it has. An address is `module` or `module:Name.attribute`."""

import dataclasses
import enum
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import CodeType, MethodType, ModuleType
from typing import Any, Final

from .errors import CircularImportError, MissingAttributeError, MissingNameError, UsageError
from .signatures import Parameters
from .version import constant_for_dynamo, installed_label

MISSING: Final[Any] = object()


def split_address(address: str) -> tuple[str, list[str]]:
    """The module of an address, and the attributes below it."""
    if isinstance(address, str):
        module, colon, name = address.strip().partition(":")
        attributes = name.split(".") if colon else []
        if all(part.isidentifier() for part in [*module.split("."), *attributes]):
            return module, attributes
    raise UsageError(f"{address!r} is not an address such as 'vllm.utils:cdiv'.")


def look_up(address: str) -> Any:
    """The object at an address, or MISSING. Any other failure of the import is raised."""
    if _is_being_compiled():
        return _look_up_loaded(address) if _exists(address) else MISSING
    module, attributes = split_address(address)
    found = _import(module)
    for name in attributes:
        if found is MISSING:
            break
        found = _member(found, name)
    return found


def _is_being_compiled() -> bool:
    """Whether `torch.compile` is tracing this code. It can't follow imports or `inspect`.

    So a question about code is answered outside the trace, as a constant. One about an object
    is traced, and is asked again when the object changes.
    """
    if not _has_dynamo():
        return False
    return bool(sys.modules["torch"].compiler.is_dynamo_compiling())


@constant_for_dynamo
def _has_dynamo() -> bool:
    return "torch._dynamo" in sys.modules and hasattr(sys.modules.get("torch"), "compiler")


@constant_for_dynamo
def _exists(address: str) -> bool:
    return look_up(address) is not MISSING


def _look_up_loaded(address: str) -> Any:
    module, _, path = address.strip().partition(":")
    found = sys.modules[module]
    for name in path.split(".") if path else ():
        found = getattr(found, name)
    return found


def is_half_imported(module: object) -> bool:
    spec = vars(module).get("__spec__") if isinstance(module, ModuleType) else None
    return bool(getattr(spec, "_initializing", False))


def _import(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if _is_about(error, module):
            return MISSING
        raise


def _is_about(error: ModuleNotFoundError, module: str) -> bool:
    """Whether the module itself is absent, and not something that it imports."""
    return f"{module}.".startswith(f"{error.name}.")


def _member(owner: object, name: str) -> Any:
    """As `from owner import name`, which also finds a submodule that isn't loaded yet."""
    if _is_being_compiled():
        if isinstance(owner, ModuleType) and _is_loaded(owner.__name__):
            return look_up(f"{owner.__name__}:{name}")
        return _attribute(owner, name)
    found = _attribute(owner, name)
    if found is MISSING and isinstance(owner, ModuleType) and "__path__" in vars(owner):
        found = _import(f"{owner.__name__}.{name}")
    if found is MISSING and is_half_imported(owner):
        raise _too_early(owner, name)
    return found


@constant_for_dynamo
def _is_loaded(module: str) -> bool:
    return module in sys.modules


def _attribute(owner: object, name: str) -> Any:
    if _is_being_compiled():
        if _is_property(type(owner), name):
            return getattr(owner, name)
        return getattr(owner, name, MISSING)
    try:
        return getattr(owner, name)
    except AttributeError as error:
        if error.obj is not owner and is_half_imported(error.obj):
            raise _too_early(error.obj, name) from error
        # A property or a __getattr__ that failed on some other name is a fault, not an absence.
        if error.name not in (None, name):
            raise
        # nn.Module's __getattr__ replaces a failed property's error with one about the property.
        if _is_property(type(owner), name):
            raise
        return MISSING


@constant_for_dynamo
def _is_property(cls: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(cls, name, None), property)


def _too_early(module: Any, name: str) -> CircularImportError:
    return CircularImportError(
        f"Can't tell whether {name!r} exists: {module.__name__} is still being imported. "
        "Ask later, from inside a function."
    )


def _subject(target: object) -> Any:
    return look_up(target) if isinstance(target, str) else target


@constant_for_dynamo
def has_module(name: str) -> bool:
    """Whether a module exists. Its parent packages are imported; the module is not.

    Use it in place of `try: import` to ask for a feature that has a module of its own. For a module
    that has only moved, use `resolve`.

        has_v2_runner = has_module("vllm.v1.worker.gpu.model_runner")
    """
    module, attributes = split_address(name)
    if attributes:
        raise UsageError(f"{name!r} is not a module. For a name in one, use has_attribute().")
    if module in sys.modules:
        return sys.modules[module] is not None
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError as error:
        if _is_about(error, module):
            return False
        raise


def module_exists(name: str) -> bool:
    """As `has_module`, without importing the parents. It misses what they create on import."""
    if name in sys.modules:
        return sys.modules[name] is not None
    return _search_path(name) is not None


def _search_path(name: str) -> list[str] | None:
    """Where a module's submodules are, or None if the module doesn't exist."""
    if sys.modules.get(name) is not None:
        return list(vars(sys.modules[name]).get("__path__", ()))
    parent, _, last = name.rpartition(".")
    # By its last name, since the spec of a namespace package would look for its loaded parent.
    spec = (
        PathFinder.find_spec(last, _search_path(parent) or [])
        if parent
        else importlib.util.find_spec(name)
    )
    if spec is None:
        return None
    folders = spec.submodule_search_locations or ()
    return list(getattr(folders, "_path", folders))


def has_attribute(target: object, name: str | None = None) -> bool:
    """Whether `has_attribute("module:Name.attribute")` or `has_attribute(obj, "name")` exists.

    Use it in place of a version check for a name that arrived or left. It looks only at the address
    that you give, and follows no move. Unlike with `hasattr` or `except ImportError`, only absence
    gives false: a missing dependency or a failing property raises. It may import, so keep the
    answer.

        reports_two_times = has_attribute("vllm.v1.worker.worker_base:CompilationTimes")
    """
    if name is not None:
        owner = _subject(target)
        return owner is not MISSING and _member(owner, name) is not MISSING
    if not isinstance(target, str) or ":" not in target:
        raise UsageError(
            f"has_attribute({target!r}) needs a name: 'module:name', or (obj, 'name')."
        )
    return _exists(target)


def has_field(target: object, name: str) -> bool:
    """Whether a record has the field. Give its class, an instance or the class's address.

    Use it for a dataclass, NamedTuple, TypedDict, msgspec struct, pydantic model or enum, where
    `hasattr` on the class can miss a field that has no default. To read a field that was renamed,
    use `get_field`.

        needs_index = has_field("vllm.v1.outputs:ModelRunnerOutput", "req_id_to_index")
    """
    return _has_field(target if isinstance(target, (str, type)) else type(target), name)


@constant_for_dynamo
def _has_field(target: str | type, name: str) -> bool:
    record = _subject(target)
    if record is MISSING:
        return False
    cls = record if isinstance(record, type) else type(record)
    if dataclasses.is_dataclass(cls):
        return any(field.name == name for field in dataclasses.fields(cls))
    if issubclass(cls, enum.Enum):
        return name in cls.__members__
    for table in ("_fields", "__struct_fields__", "model_fields"):
        if hasattr(cls, table):
            return name in getattr(cls, table)
    if isinstance(cls, type) and hasattr(cls, "__total__"):  # a TypedDict
        return name in cls.__annotations__
    raise UsageError(f"{cls.__qualname__} has no fields. Use has_attribute() or has_parameter().")


def has_parameter(target: object, name: str) -> bool:
    """Whether a function or constructor declares the parameter. `**kwargs` doesn't count.

    Use it in place of a version check where your code does something else if the parameter is
    there. Only to leave a keyword out of a call, use `adapt_call`. The function may be given by its
    address.

        takes_hash_size = has_parameter("vllm.v1.core.sched.scheduler:Scheduler", "hash_block_size")
    """
    if isinstance(target, MethodType) and _is_being_compiled():
        # Its object may be no constant.
        return _has_parameter(target.__func__, name, True)
    return _has_parameter(target, name, False)


@constant_for_dynamo
def _has_parameter(target: object, name: str, skip_first: bool) -> bool:
    function = _subject(target)
    return function is not MISSING and name in Parameters.of(function, skip_first=skip_first).names


def mentions(function: Callable[..., Any], name: str) -> bool:
    """Whether a function's code holds the name, as an attribute, a global or a string."""

    def is_in(code: CodeType) -> bool:
        nested = (const for const in code.co_consts if isinstance(const, CodeType))
        return name in (*code.co_names, *code.co_consts) or any(map(is_in, nested))

    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and is_in(code)


def import_first(*addresses: str, default: Any = MISSING) -> Any:
    """The object at the first address that exists.

    Use it in place of nested `try: import`, for a name that you can do without, or for a successor
    that you have judged to serve. For a name that has only moved, `resolve` knows the addresses, up
    to the package's newest release. If none exists, it gives `default`, or raises
    `MissingNameError`. Any other failure of an import is raised as it is.

        SharedFusedMoE = import_first(
            "vllm.model_executor.layers.fused_moe.shared_fused_moe:SharedFusedMoE",
            "vllm.model_executor.layers.shared_fused_moe:SharedFusedMoE",
            default=None,  # from 0.20
        )
    """
    for address in addresses:
        found = look_up(address)
        if found is not MISSING:
            return found
    if default is not MISSING:
        return default
    tried = ", ".join(addresses)
    if any(address.split(":")[0].split(".")[0] == "vllm" for address in addresses):
        reason = f"Not in {installed_label()}" if has_module("vllm") else "vLLM is not installed"
        raise MissingNameError(f"{reason}: {tried}")
    raise MissingNameError(f"Not found: {tried}")


def getattr_first(obj: object, *names: str, default: Any = MISSING) -> Any:
    """The value of the first of these attributes that the object has.

    Use it in place of nested `getattr`, for names that you have judged to serve alike. For a field
    that vLLM renamed, use `get_field`: the old name may stay as a dead twin, which this would read.
    If the object has none, it gives `default`, or raises `MissingAttributeError`.

        engine = getattr_first(parallel_config, "data_parallel_index", "data_parallel_rank")
    """
    for name in names:
        found = _attribute(obj, name)
        if found is not MISSING:
            return found
        if not _is_being_compiled() and is_half_imported(obj):
            raise _too_early(obj, name)
    if default is not MISSING:
        return default
    owner = obj.__name__ if isinstance(obj, type | ModuleType) else type(obj).__name__
    raise MissingAttributeError(f"{owner} has none of {', '.join(names)} in {installed_label()}.")
