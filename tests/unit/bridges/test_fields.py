import importlib

import pytest

from bridges import defaults
from vllm_compat import MissingAttributeError, UnsupportedError, UsageError, get_field, set_field


def record(*fields, uses=""):
    lines = ["import dataclasses", "@dataclasses.dataclass", "class Config:", "    size: int = 4"]
    return "\n".join([*lines, *(f"    {field}" for field in fields), uses])


def respelt(name):
    uses = f"def use(c): return [c.{name} + 1, 2 * c.{name}, not c.{name}]"
    return record(f"{name}: int = 0", uses=uses)


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("version", [None, "0.1.dev1"])
def test_either_name_reads_and_writes_the_one_field(history, number, version):
    module = history(respelt("old"), respelt("new")).install(number, version)
    config = module.Config()
    for value, (written, read) in enumerate([("old", "new"), ("new", "old")], 1):
        set_field(config, written, value)
        assert get_field(config, read) == value
    assert module.use(config) == [3, 4, False]
    assert len(vars(config)) == 2


@pytest.fixture
def review(monkeypatch):
    """Give a field that arrives in 2.0 a reviewed value for the releases before."""

    def review(cls, name, value):
        monkeypatch.setattr(defaults, "DEFAULTS", [defaults.Default("2.0", (cls,), name, value)])
        monkeypatch.setattr(defaults, "NAMES", {name})

    return review


def test_a_declared_default_is_only_quoted_and_only_before_it_arrives(history):
    modes = ["", "mode: str = 'none'", "", "mode: str = 'all'"]
    releases = history(*map(record, modes))
    before = releases.install(1).Config()
    with pytest.raises(MissingAttributeError, match=r"vLLM 2\.0 declares the default 'none'") as e:
        get_field(before, "mode")
    assert "'all'" not in str(e.value)
    assert get_field(before, "mode", default="mine") == "mine"
    with pytest.raises(MissingAttributeError):
        set_field(before, "mode", "none")
    with pytest.raises(MissingAttributeError) as e:
        get_field(releases.install(3).Config(), "mode")
    assert "'none'" not in str(e.value)


def test_a_field_has_its_reviewed_value_before_it_arrives_but_not_after_it_leaves(history, review):
    review("Config", "mode", "'none'")
    releases = history(record(), record("mode: str = 'none'"), record())
    before = releases.install(1).Config()
    assert get_field(before, "mode") == "none"
    assert get_field(before, "mode", default="mine") == "mine"
    set_field(before, "mode", "none")
    assert vars(before) == {"size": 4}
    with pytest.raises(UnsupportedError, match="acts as if it were 'none'"):
        set_field(before, "mode", "all")

    after = releases.install(3).Config()
    with pytest.raises(MissingAttributeError, match=r"arrives in 2\.0, and leaves in 3\.0"):
        get_field(after, "mode")
    with pytest.raises(MissingAttributeError):
        set_field(after, "mode", "none")
    assert get_field(after, "mode", default=None) is None
    with pytest.raises(MissingAttributeError, match="Set VLLM_VERSION"):
        get_field(releases.install(1, "0.1.dev1").Config(), "mode")


@pytest.mark.parametrize(
    "releases",
    [
        (record("slow: bool = False"), record("fast: bool = True")),
        (record(), record("fast: bool = None", "def __post_init__(self): self.fast = True")),
        (record(), record("fast: list = dataclasses.field(default_factory=list)")),
    ],
    ids=["it replaces another", "it is computed", "it is no literal"],
)
def test_a_default_that_may_not_be_the_value_is_not_given(history, releases):
    with pytest.raises(MissingAttributeError):
        get_field(history(*releases).install(1).Config(), "fast")


def test_a_subclass_that_redefines_the_name_does_not_get_its_bases_value(history, review):
    review("Base", "writes", "True")
    old = "class Base: ...\nclass Child(Base): ..."
    new = "class Base:\n    writes: bool = True\nclass Child(Base):\n    writes: bool = False"
    module = history(old, new).install(1)
    assert get_field(module.Base(), "writes") is True
    with pytest.raises(MissingAttributeError, match="declares the default False"):
        get_field(module.Child(), "writes")


def test_a_mutable_default_is_each_readers_own(history, review):
    review("Base", "kinds", "[]")
    module = history("class Base: ...", "class Base:\n    kinds = []").install(1)
    get_field(module.Base, "kinds").append(1)
    assert get_field(module.Base, "kinds") == []


def test_a_path_is_walked_and_its_failure_names_the_step(history, review):
    review("Config", "n", "2")
    config = history(record("part: object = None"), record("part: object = None", "n: int = 2"))
    outer = config.install(1).Config()
    with pytest.raises(MissingAttributeError, match=r"Config\.part is None, so it has no 'n'"):
        get_field(outer, "part.n")
    assert get_field(outer, "part.n", default=0) == 0
    outer.part = type(outer)()
    set_field(outer, "part.size", 9)
    assert (get_field(outer, "part.n"), outer.part.size, outer.size) == (2, 9, 4)
    with pytest.raises(MissingAttributeError, match=r"Config\.part has no 'sise'"):
        set_field(outer, "part.sise", 9)


@pytest.mark.parametrize("path", ["", "a..b", "a b", None])
def test_a_malformed_path_is_refused(path):
    with pytest.raises(UsageError, match="is not a path"):
        get_field(object(), path)


def test_a_property_that_fails_is_not_an_absent_field():
    class Faulty:
        @property
        def size(self):
            return self.misspelt

    with pytest.raises(AttributeError, match="misspelt"):
        get_field(Faulty(), "size", default=0)


CONFIGS = """
import dataclasses
from types import SimpleNamespace

@dataclasses.dataclass
class CacheConfig:
    cpu_offload_gb: float = 0

@dataclasses.dataclass
class VllmConfig:
    cache_config: CacheConfig
    {offload}

CacheConfig.__module__, VllmConfig.__module__ = "vllm.config.cache", "vllm.config.vllm"
"""


@pytest.mark.parametrize("version", ["0.17.1", "0.1.dev1"])
def test_a_dead_twin_in_another_config_is_never_read(write_modules, version):
    """0.17 keeps the old field at its default, whatever the user asked for."""
    source = CONFIGS.format(offload="offload_config: object")
    write_modules({"vllm/__init__.py": f"__version__ = {version!r}", "vllm/a.py": source})
    module = importlib.import_module("vllm.a")
    uva = module.SimpleNamespace(cpu_offload_gb=2)
    config = module.VllmConfig(module.CacheConfig(), module.SimpleNamespace(uva=uva))
    assert get_field(config, "cache_config.cpu_offload_gb") == 2
    set_field(config, "cache_config.cpu_offload_gb", 3)
    assert (uva.cpu_offload_gb, config.cache_config.cpu_offload_gb) == (3, 0)
    with pytest.raises(MissingAttributeError, match="start from a VllmConfig"):
        get_field(config.cache_config, "cpu_offload_gb")


@pytest.mark.parametrize("version", ["0.16.0", "0.1.dev1"])
def test_a_field_is_no_twin_before_its_heir_has_come(write_modules, version):
    source = CONFIGS.format(offload="")
    write_modules({"vllm/__init__.py": f"__version__ = {version!r}", "vllm/a.py": source})
    module = importlib.import_module("vllm.a")
    config = module.VllmConfig(module.CacheConfig(2))
    assert get_field(config, "cache_config.cpu_offload_gb") == 2
    set_field(config, "cache_config.cpu_offload_gb", 3)
    assert config.cache_config.cpu_offload_gb == 3
