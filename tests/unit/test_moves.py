import random
import runpy
from pathlib import Path

import pytest

from made_up import index_of
from vllm_compat import CompatError, MissingNameError, UsageError, resolve
from vllm_compat._bridges import addresses, whereabouts
from vllm_compat._bridges.resolving import resolve_row
from vllm_compat._core.version import forget_version
from vllm_compat._tools.index.address_table import address_table
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.query.lineage import Lineages
from vllm_compat._tools.index.whereabouts import ask_the_index, top_level_addresses

ROOT = Path(__file__).parents[2]
BODY = "\n    return [each * each for each in range(first, second) if each % 3 and each % 5 == 2]"
F, OLD, NEW = (f"def {name}(first, second):{BODY}" for name in ("f", "old", "new"))
NAMESAKE = "def f(unrelated, thing, entirely): ..."


@pytest.mark.parametrize(
    ("old", "new", "moves"),
    [
        ({"a.py": F}, {"a.py": "", "b.py": F}, {"vllm.a:f": "vllm.b:f"}),
        ({"a.py": F}, {"b.py": F}, {"vllm.a": "vllm.b", "vllm.a:f": "vllm.b:f"}),
        ({"a.py": OLD}, {"a.py": NEW}, {"vllm.a:old": "vllm.a:new"}),
        ({"a.py": F}, {"a.py": "from .b import f", "b.py": F}, {"vllm.a:f": "vllm.b:f"}),
        ({"a.py": F, "b.py": F}, {"a.py": "", "b.py": F}, {"vllm.a:f": "vllm.b:f"}),
        ({"a.py": F}, {"a.py": "", "b.py": NAMESAKE}, {}),
        (
            {"a.py": F, "b.py": "def f(first, second): ..."},
            {"b.py": "def f(first, second): ..."},
            {},
        ),
        ({"a.py": "def f(a, b, c, d): ..."}, {"a.py": "def f_varlen(a, b, c, d): ..."}, {}),
    ],
)
def test_what_counts_as_a_move(old, new, moves):
    assert index_of(old, new).moves(1) == moves


def test_a_mixin_that_was_split_off_is_not_the_class(command):
    symbols = command("history", "DPEngineCoreActor", "--format", "json").json["symbols"]
    assert "Mixin" not in symbols[0]["address"]


def test_the_address_table_is_current(index):
    assert address_table(index) == addresses.TABLE.read_text(encoding="utf-8")


def test_the_archive_of_addresses_answers_as_the_index_does(index):
    """On a sample, since writing it again takes half a minute."""
    lineages = Lineages(Api(index))
    assert whereabouts._lines(whereabouts.RELEASES) == list(index.releases)
    for address in map(str, random.Random(0).sample(list(top_level_addresses(index)), 150)):
        assert whereabouts.whereabouts(address, "") == ask_the_index(address, "", lineages)


def test_the_moves_module_is_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/moves_module.py"))["files"]().items():
        assert path.read_text(encoding="utf-8") == text


@pytest.fixture
def install(write_modules):
    def write(files):
        files = {"__init__.py": "__version__ = '0.1.dev1'", **files}
        write_modules({f"vllm/{name}": text for name, text in files.items()})

    return write


@pytest.mark.parametrize("home", ["utils/__init__.py", "utils/math_utils.py"])
@pytest.mark.parametrize("address", ["vllm.utils:cdiv", "vllm.utils.math_utils:cdiv"])
def test_it_resolves_both_ways_on_a_dev_build_without_the_index(
    install, monkeypatch, home, address
):
    monkeypatch.delattr(whereabouts, "whereabouts")
    install({"utils/__init__.py": "", home: "def cdiv(): return 'found'"})
    assert resolve(address)() == "found"
    assert resolve(f"{address}.__name__") == "cdiv"


def test_an_address_that_only_ever_imported_the_name_resolves(install):
    install({"utils/__init__.py": "", "utils/math_utils.py": "def cdiv(): return 'found'"})
    assert resolve("vllm.v1.core.kv_cache_utils:cdiv")() == "found"


def test_a_failure_names_the_releases(install):
    install({"v1/worker/gpu/spec_decode/rejection_sampler_utils.py": "def rejection_sample(): ..."})
    with pytest.raises(ImportError, match=r"exists in vLLM 0\.10\.1\.1 to 0\.33\.0") as caught:
        resolve("vllm.v1.sample.rejection_sampler:rejection_sample")
    assert isinstance(caught.value, CompatError)
    with pytest.raises(MissingNameError, match="No release from"):
        resolve("vllm.utils:never_existed")
    with pytest.raises(UsageError):
        resolve("vllm.utils cdiv")


def test_a_missing_dependency_is_not_a_missing_name(install):
    install({"utils/__init__.py": "", "utils/math_utils.py": "import no_such_dependency"})
    with pytest.raises(ModuleNotFoundError, match="no_such_dependency"):
        resolve("vllm.utils:cdiv")


def test_an_address_that_has_held_a_namesake_needs_the_version(install, monkeypatch):
    table = address_table(index_of({"a.py": F}, {"b.py": F}, {"b.py": F, "a.py": NAMESAKE}))
    assert "vllm.b:f\tvllm.a:f@>=0,<2.0\n" in table
    monkeypatch.setattr(addresses, "_text", lambda: table)
    install({"a.py": "f = 'at a'"})
    for release in ("", "3.0"):
        monkeypatch.setenv("VLLM_VERSION", release)
        forget_version()
        with pytest.raises(MissingNameError):
            resolve("vllm.b:f")
    monkeypatch.setenv("VLLM_VERSION", "1.0")
    forget_version()
    assert resolve("vllm.b:f") == resolve_row("vllm.b:f") == "at a"


def test_a_submodule_is_not_taken_for_the_function_of_its_name(install, monkeypatch):
    monkeypatch.setattr(addresses, "_text", lambda: "\nvllm.b:f\tvllm:f\n")
    install({"f.py": "", "b.py": "f = 'the function'"})
    assert resolve("vllm:f") == "the function"
