import dataclasses
import enum
import importlib
import sys
from typing import NamedTuple, TypedDict

import msgspec
import pydantic
import pytest

from vllm_compat import (
    CircularImportError,
    MissingAttributeError,
    MissingNameError,
    UsageError,
    getattr_first,
    has_attribute,
    has_field,
    has_module,
    has_parameter,
    import_first,
)


@pytest.fixture(autouse=True)
def package(write_modules):
    write_modules(
        {
            "lib/__init__.py": "",
            "lib/new.py": "class Thing:\n    size = 3",
            "lib/needy/__init__.py": "import absent_dependency",
            "lib/stale.py": "from lib.new import Gone",
            "lib/sibling.py": "import lib.absent",
            "lib/lazy.py": """
                def __getattr__(name):
                    if name == "faulty":
                        return object().misspelt
                    if name == "late":
                        import lib.loop_by_lazy
                        return lib.loop_by_lazy.late
                    raise AttributeError(name)
            """,
            "lib/loop.py": """
                from vllm_compat import import_first
                import_first("lib.loop:late", "lib.new:Thing")
                late = 1
            """,
            "lib/loop_by_lazy.py": """
                import sys, lib
                from vllm_compat import has_attribute
                lib.loop_by_lazy = sys.modules[__name__]
                has_attribute("lib.lazy:late")
                late = 1
            """,
        }
    )


def test_has_module_does_not_import_the_module():
    assert has_module("lib.stale")
    assert "lib.stale" not in sys.modules
    assert not any(map(has_module, ["lib.old", "lib.old.deep", "lib.new.Thing", "no_such_lib.x"]))


def test_has_attribute():
    assert has_attribute("lib.new:Thing.size")
    assert has_attribute("lib:lazy")
    assert has_attribute("lib.new:Thing", "size")
    assert has_attribute(import_first("lib.new:Thing")(), "size")
    assert not any(map(has_attribute, ["lib.new:Thing.x", "lib.old:X", "lib.lazy:x", "lib:x.y"]))


def test_import_first():
    assert import_first("lib.old:Thing", "lib.new:Gone", "lib.new:Thing").size == 3
    assert import_first("lib.old", default=None) is None
    with pytest.raises(MissingNameError, match=r"lib\.old:A, lib\.new:B") as caught:
        import_first("lib.old:A", "lib.new:B")
    assert isinstance(caught.value, ImportError)
    with pytest.raises(MissingNameError, match="vLLM is not installed"):
        import_first("vllm.utils:cdiv")


@pytest.mark.parametrize(
    ("address", "error", "cause"),
    [
        ("lib.needy:X", ModuleNotFoundError, "absent_dependency"),
        ("lib.needy.inner:X", ModuleNotFoundError, "absent_dependency"),
        ("lib:needy", ModuleNotFoundError, "absent_dependency"),
        ("lib.sibling:X", ModuleNotFoundError, "lib.absent"),
        ("lib.stale:X", ImportError, "Gone"),
        ("lib.lazy:faulty", AttributeError, "misspelt"),
    ],
)
def test_another_failure_is_not_a_missing_name(address, error, cause):
    for probe in (
        lambda: import_first(address, "lib.new:Thing", default=None),
        lambda: has_attribute(address),
        lambda: has_field(address, "x"),
        lambda: has_parameter(address, "x"),
    ):
        with pytest.raises(error, match=cause):
            probe()


def test_has_module_raises_a_parents_missing_dependency():
    with pytest.raises(ModuleNotFoundError, match="absent_dependency"):
        has_module("lib.needy.inner")


@pytest.mark.parametrize("module", ["lib.loop", "lib.loop_by_lazy"])
def test_a_circular_import_is_not_a_missing_name(module):
    with pytest.raises(CircularImportError, match=f"{module} is still being imported"):
        importlib.import_module(module)


@pytest.mark.parametrize("address", ["", "lib.new:", ":X", "lib new", "a:b:c", ".new", 3])
def test_a_malformed_address(address):
    with pytest.raises(UsageError, match="not an address"):
        import_first(address, default=None)


def test_getattr_first():
    class Config:
        new = None

        @property
        def faulty(self):
            return self.misspelt

    class Module(Config):
        def __getattr__(self, name):  # as torch.nn.Module's, which hides a property's error
            raise AttributeError(name)

    assert getattr_first(Config(), "old", "new", default=1) is None
    assert getattr_first(Module(), "old", default=1) == 1
    with pytest.raises(MissingAttributeError, match="Config has none of old, older"):
        getattr_first(Config(), "old", "older")
    for config in (Config(), Module()):
        with pytest.raises(AttributeError):
            getattr_first(config, "faulty", "new")


@dataclasses.dataclass
class Data:
    size: int
    other: dataclasses.InitVar[int] = 0


class Named(NamedTuple):
    size: int


class Struct(msgspec.Struct):
    size: int


class Model(pydantic.BaseModel):
    size: int


class Dictionary(TypedDict):
    size: int


@pytest.mark.parametrize(
    "record", [Data, Data(1), Named, Struct, Model, Dictionary, enum.Enum("Kind", "size")]
)
def test_has_field(record):
    assert has_field(record, "size")
    assert not has_field(record, "other")


def test_has_field_refuses_a_class_without_fields():
    assert not has_field("lib.old:Thing", "size")
    with pytest.raises(UsageError, match="no fields"):
        has_field("lib.new:Thing", "size")


def test_has_parameter_sees_past_pass_through_constructors():
    class Op:
        def __new__(cls, *args, **kwargs): ...
        def __init__(self, size, **kwargs): ...

    class Child(Op):
        def __init__(self, *args, **kwargs): ...

    for cls in (Op, Child, Data, Named, Struct):
        assert has_parameter(cls, "size")
        assert not any(has_parameter(cls, name) for name in ("self", "kwargs", "x"))
