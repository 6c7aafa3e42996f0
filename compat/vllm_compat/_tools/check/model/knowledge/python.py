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
PLAIN_CLASS_DECORATORS = frozenset({"dataclass", "final", "runtime_checkable", "deprecated"})
SIGNATURE_KEEPERS = PLAIN_DECORATORS | {"contextmanager", "asynccontextmanager", "jit"}

MODULE_MEMBERS = {
    *("T_destination", "add_module", "apply", "bfloat16", "buffers", "call_super_init"),
    *("children", "compile", "cpu", "cuda", "double", "dump_patches", "eval", "extra_repr"),
    *("float", "forward", "get_buffer", "get_extra_state", "get_parameter", "get_submodule"),
    *("half", "ipu", "load_state_dict", "modules", "mtia", "named_buffers", "named_children"),
    *("named_modules", "named_parameters", "parameters", "register_backward_hook"),
    *("register_buffer", "register_forward_hook", "register_forward_pre_hook"),
    *("register_full_backward_hook", "register_full_backward_pre_hook"),
    *("register_load_state_dict_post_hook", "register_load_state_dict_pre_hook"),
    *("register_module", "register_parameter", "register_state_dict_post_hook"),
    *("register_state_dict_pre_hook", "requires_grad_", "set_extra_state", "set_submodule"),
    *("share_memory", "state_dict", "to", "to_empty", "train", "training", "type", "xpu"),
    *("zero_grad", "_apply", "_buffers", "_modules", "_parameters"),
    *("_non_persistent_buffers_set",),
}
"""Those of `torch.nn.Module`. Of its many private ones, those that other code tends to read."""
MODULE_LISTINGS = ("named_parameters", "named_buffers", "named_modules", "parameters", "state_dict")
"""Those by which a model finds its weights."""
FOREIGN_MEMBERS: dict[str, set[str]] = {
    "Module": MODULE_MEMBERS,
    "BaseModel": {"dict", "json", "copy", "schema", "validate"},
    "NamedTuple": {"count", "index", "_asdict", "_field_defaults", "_fields", "_make", "_replace"},
    "Struct": set(),
    "Enum": {"name", "value"},
    "IntEnum": {"name", "value"},
}
"""The members of other libraries' classes that vLLM derives from. Any other base may have any."""
