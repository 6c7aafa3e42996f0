"""The functions whose meaning the checker knows, by the address that a call resolves to."""

import functools
import sys
from enum import Enum, auto

LIBRARY = "vllm_compat"
UNRESOLVED = "?"
"""Starts the address of something whose origin isn't known, such as `?.monkeypatch.setattr`."""


class Known(Enum):
    # Python itself.
    SUPER = auto()
    ISINSTANCE = auto()
    ISSUBCLASS = auto()
    HASATTR = auto()
    GETATTR = auto()
    SETATTR = auto()
    REGISTER_MEMBER = auto()
    LEN = auto()
    DICT = auto()
    CONVERT = auto()
    ENUMERATE = auto()
    ZIP = auto()
    REVERSED = auto()
    LIST_OF = auto()
    DESCRIPTOR = auto()
    PARTIAL = auto()
    COPY = auto()
    REPLACE_FIELDS = auto()
    INSPECT = auto()
    SIGNATURE = auto()
    MAP = auto()
    INJECT_MODULE = auto()
    EXTEND_ENUM = auto()
    GET_VARIABLE = auto()
    IMPORT_MODULE = auto()
    SET_VARIABLE = auto()
    SUPPRESS = auto()
    EXIT = auto()
    # Versions.
    PACKAGE_VERSION = auto()
    PARSE_VERSION = auto()
    PARSE_RANGE = auto()
    VLLM_VERSION = auto()
    VERSION_IS = auto()
    VERSION_MATCHES = auto()
    REQUIRE_VLLM = auto()
    # The rest of this library, and vLLM.
    GATE_PROBE = auto()
    HAS_MODULE = auto()
    HAS_ATTRIBUTE = auto()
    HAS_PARAMETER = auto()
    GETATTR_FIRST = auto()
    GET_FIELD = auto()
    SET_FIELD = auto()
    RESOLVE = auto()
    IMPORT_FIRST = auto()
    LOCATE = auto()
    PREFER_VLLM = auto()
    ADAPT_CALL = auto()
    ADAPT_OVERRIDE = auto()
    WRAP_PATCH = auto()
    REPLACE_PATCH = auto()
    REGISTER_OPS = auto()
    REGISTER_OOT = auto()
    # Tests.
    MOCK_ADDRESS = auto()
    MOCK_ATTRIBUTE = auto()
    IMPORT_OR_SKIP = auto()
    SKIP_IF = auto()
    MARK_VLLM = auto()


# `*` stands for any owner. It is for methods of objects whose class a scan can't see, and for
# functions of which projects keep their own copies.
_ADDRESSES = {
    Known.SUPER: ["builtins.super"],
    Known.ISINSTANCE: ["builtins.isinstance"],
    Known.ISSUBCLASS: ["builtins.issubclass"],
    Known.HASATTR: ["builtins.hasattr"],
    Known.GETATTR: ["builtins.getattr"],
    Known.SETATTR: ["builtins.setattr", "builtins.object.__setattr__"],
    Known.REGISTER_MEMBER: [
        *("*.register_buffer", "*.register_parameter", "*.register_module", "*.add_module")
    ],
    Known.LEN: ["builtins.len"],
    Known.DICT: ["builtins.dict"],
    Known.CONVERT: [f"builtins.{name}" for name in ("str", "int", "float", "bool", "tuple")],
    Known.ENUMERATE: ["builtins.enumerate"],
    Known.ZIP: ["builtins.zip"],
    Known.REVERSED: ["builtins.reversed"],
    Known.LIST_OF: ["builtins.list", "builtins.sorted"],
    Known.DESCRIPTOR: ["builtins.staticmethod", "builtins.classmethod"],
    Known.PARTIAL: ["functools.partial"],
    Known.COPY: ["copy.copy", "copy.deepcopy"],
    Known.REPLACE_FIELDS: ["dataclasses.replace"],
    Known.INSPECT: [
        *("builtins.callable", "builtins.dir", "builtins.vars"),
        *("inspect.getfullargspec", "inspect.isclass", "inspect.isfunction"),
        *("dataclasses.fields", "msgspec.structs.fields"),
    ],
    Known.SIGNATURE: ["inspect.signature"],
    Known.MAP: ["builtins.map"],
    Known.INJECT_MODULE: ["sys.modules.setdefault"],
    Known.EXTEND_ENUM: ["aenum.extend_enum"],
    Known.GET_VARIABLE: ["os.getenv", "os.environ.get"],
    Known.IMPORT_MODULE: ["importlib.import_module"],
    Known.SET_VARIABLE: ["os.environ.setdefault", "os.putenv", "*.setenv"],
    Known.SUPPRESS: ["contextlib.suppress", "pytest.raises", "*.assertRaises"],
    Known.EXIT: ["sys.exit", "builtins.exit", "os._exit", "pytest.skip"],
    Known.PACKAGE_VERSION: ["*.version", "*.get_version"],
    Known.PARSE_VERSION: ["*.Version", "*.version.parse", "*.parse_version"],
    Known.PARSE_RANGE: ["*.specifiers.SpecifierSet"],
    Known.VLLM_VERSION: ["vllm_compat.vllm_version"],
    Known.VERSION_IS: ["*.vllm_version_is"],
    Known.VERSION_MATCHES: ["*.vllm_version_matches", "vllm_compat.Gate.vllm"],
    Known.REQUIRE_VLLM: ["vllm_compat.require_vllm"],
    Known.GATE_PROBE: ["vllm_compat.Gate.probe"],
    Known.HAS_MODULE: ["vllm_compat.has_module", "importlib.util.find_spec"],
    Known.HAS_ATTRIBUTE: ["vllm_compat.has_attribute", "vllm_compat.has_field"],
    Known.HAS_PARAMETER: ["vllm_compat.has_parameter"],
    Known.GETATTR_FIRST: ["vllm_compat.getattr_first"],
    Known.GET_FIELD: ["vllm_compat.get_field"],
    Known.SET_FIELD: ["vllm_compat.set_field"],
    Known.RESOLVE: ["vllm_compat.resolve"],
    Known.IMPORT_FIRST: ["vllm_compat.import_first"],
    Known.PREFER_VLLM: ["vllm_compat.prefer_vllm"],
    Known.LOCATE: ["vllm_compat.locate"],
    Known.ADAPT_CALL: ["vllm_compat.adapt_call"],
    Known.ADAPT_OVERRIDE: ["vllm_compat.adapt_override"],
    Known.WRAP_PATCH: ["*.wrap"],
    Known.REPLACE_PATCH: ["*.replace"],
    Known.REGISTER_OPS: ["vllm_compat.register_ops"],
    Known.REGISTER_OOT: ["*.register_oot"],
    Known.MOCK_ADDRESS: ["*.mock.patch", "*.mocker.patch"],
    Known.MOCK_ATTRIBUTE: ["*.patch.object", "*.monkeypatch.setattr"],
    Known.IMPORT_OR_SKIP: ["pytest.importorskip"],
    Known.SKIP_IF: ["pytest.mark.skipif", "unittest.skipIf"],
    Known.MARK_VLLM: ["pytest.mark.vllm"],
}
RESULT_ONLY = frozenset(
    {Known.LEN, Known.CONVERT, Known.ENUMERATE, Known.ZIP, Known.REVERSED, Known.LIST_OF}
    | {Known.MAP, Known.GET_VARIABLE}
)
"""Calls of these are so common, and so harmless, that a scan doesn't list them."""

_TABLE = {address: known for known, addresses in _ADDRESSES.items() for address in addresses}


@functools.cache
def known_at(address: str) -> Known | None:
    """`address` is dotted throughout, such as `os.environ.setdefault`."""
    names = address.split(".")
    for row in (address, ".".join(["*", *names[-2:]]), f"*.{names[-1]}"):
        if row in _TABLE:
            return _TABLE[row]
    return None


@functools.cache
def presumed_at(address: str) -> Known | None:
    """For a scan, which sees one file: another module may pass on a function of this library's."""
    package, name = address.partition(".")[0], address.rpartition(".")[2]
    if package in (UNRESOLVED, "vllm") or package in sys.stdlib_module_names:
        return known_at(address)
    return known_at(address) or _TABLE.get(f"{LIBRARY}.{name}")
