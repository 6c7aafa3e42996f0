"""Names in Python and in the libraries that vLLM builds on."""

CONTAINERS = frozenset({"list", "tuple", "set", "frozenset", "dict"})
BUILTIN_TYPES = CONTAINERS | {"int", "float", "bool", "str", "bytes"}
SEQUENCES = frozenset({"list", "set", "frozenset", "Sequence", "Iterable", "deque"})
TYPE_WRAPPERS = frozenset({"ClassVar", "Final", "InitVar"})
ARRAY_LIBRARIES = frozenset({"torch", "numpy"})
ARRAY_MEMBERS = frozenset(
    {"T", "clone", "contiguous", "copy", "copy_", "cpu", "cuda", "data", "device", "dim", "dtype"}
    | {"fill", "fill_", "item", "names", "nbytes", "ndim", "numel", "numpy", "pin_memory"}
    | {"shape", "size", "stride", "to", "tolist", "type", "values", "view", "zero_"}
)
"""Those of tensors and arrays that a class which wraps one may well have too."""
UNRELATED_PACKAGES = ARRAY_LIBRARIES | {"triton", "typing", "collections", "math", "os", "time"}
"""Nothing that these define or return is followed to vLLM."""
CATCH_ALL = frozenset({"Exception", "BaseException"})

# The index keeps only the last name of a decorator or a foreign base, so these go by that.
PROPERTIES = frozenset({"property", "cached_property"})
PLAIN_DECORATORS = frozenset(
    {"staticmethod", "classmethod", "abstractmethod", "override", "final", "deprecated"}
    | {"cache", "lru_cache", "inference_mode", "no_grad", "instrument", "wraps"}
)
"""These leave a function's parameters and result as they are."""
SIGNATURE_KEEPERS = PLAIN_DECORATORS | {"contextmanager", "asynccontextmanager", "jit"}

FOREIGN_MEMBERS: dict[str, set[str]] = {
    "Module": {
        *("forward", "training", "to", "eval", "train", "apply", "type", "compile", "cpu", "cuda"),
        *("modules", "named_modules", "children", "named_children", "parameters", "buffers"),
        *("named_parameters", "named_buffers", "state_dict", "load_state_dict", "extra_repr"),
    },
    "BaseModel": {"dict", "json", "copy", "schema", "validate"},
    "NamedTuple": {"count", "index", "_asdict", "_field_defaults", "_fields", "_make", "_replace"},
    "Struct": set(),
    "Enum": {"name", "value"},
    "IntEnum": {"name", "value"},
}
"""The members of other libraries' classes that vLLM derives from. Any other base may have any."""
