import random
import runpy
from pathlib import Path

import pytest

from made_up import files_of, index_of
from vllm_compat import CompatError, MissingNameError, UsageError, resolve
from vllm_compat._bridges import addresses, whereabouts
from vllm_compat._bridges.resolving import resolve_row
from vllm_compat._core.version import forget_version
from vllm_compat._tools.index.derive import shipped_matches
from vllm_compat._tools.index.derive.address_table import address_rows, address_table
from vllm_compat._tools.index.derive.later_moves import all_matches, all_moves
from vllm_compat._tools.index.derive.leads import LEADS
from vllm_compat._tools.index.derive.lineage import Lineages
from vllm_compat._tools.index.derive.whereabouts import (
    homes_of,
    look_alikes,
    releases_in_words,
    top_level_addresses,
)
from vllm_compat._tools.index.model.facts import MOVES, PROOFS
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage.index import Index
from vllm_compat._tools.index.storage.store import StoredRelease

ROOT = Path(__file__).parents[2]
BODY = "\n    return [each * each for each in range(first, second) if each % 3 and each % 5 == 2]"
F, OLD, NEW = (f"def {name}(first, second):{BODY}" for name in ("f", "old", "new"))
NAMESAKE = "def f(unrelated, thing, entirely): ..."
CHANGED = "def f(first, second): return first + second"
USES_A, USES_B = "from .a import f", "from .b import f"
METHODS = "\n    def start(self): return 1\n    def stop(self): return 2"
ABSTRACT = "\n    @abstractmethod\n    def start(self): ...\n    def stop(self): ..."


def proofs_of_names(old, new):
    matches = all_matches(index_of(old, new), 1)
    return {(m.old[5:], m.new[5:]): m.proof.value for m in matches if ":" in m.old}


@pytest.mark.parametrize(
    ("old", "new", "pair", "proof"),
    [
        ({"a.py": F}, {"a.py": USES_B, "b.py": CHANGED}, ("a:f", "b:f"), "reexport"),
        ({"a.py": F, "b.py": F}, {"a.py": USES_B, "b.py": F}, ("a:f", "b:f"), "reexport"),
        ({"a.py": OLD}, {"a.py": f"{NEW}\nold = new"}, ("a:old", "a:new"), "reexport"),
        (
            {"a.py": F, "c.py": USES_A},
            {"b.py": CHANGED, "c.py": USES_B, "d.py": F},
            ("a:f", "b:f"),
            "importers",
        ),
        (
            {"a.py": F, "c.py": f"{USES_A}\n{OLD}"},
            {"b.py": CHANGED, "d.py": f"{USES_B}\n{OLD}"},
            ("a:f", "b:f"),
            "importers",
        ),
        ({"a.py": F}, {"a.py": "", "b.py": F}, ("a:f", "b:f"), "body"),
        ({"a.py": F}, {"b.py": f"{F}  # a comment"}, ("a:f", "b:f"), "body"),
        ({"a.py": OLD}, {"a.py": NEW}, ("a:old", "a:new"), "body"),
        ({"a.py": f"{F}\nN = 8"}, {"b.py": f"{F}\nN = 8"}, ("a:N", "b:N"), "body"),
    ],
)
def test_each_proof_of_a_move(old, new, pair, proof):
    assert proofs_of_names(old, new)[pair] == proof


UNPROVEN = {
    "another body": ({"a.py": F}, {"a.py": "", "b.py": CHANGED}),
    "a namesake": ({"a.py": F}, {"a.py": "", "b.py": NAMESAKE}),
    "a copy that was always there": ({"a.py": F, "b.py": F}, {"a.py": "", "b.py": F}),
    "one of two copies": ({"a.py": F}, {"b.py": F, "c.py": F}),
    "a lone constant": ({"a.py": "f = 8"}, {"a.py": "", "b.py": "f = 8"}),
    "another value": ({"a.py": f"{OLD}\nf = 8"}, {"b.py": f"{OLD}\nf = 9"}),
    "an unknown value": ({"a.py": f"{OLD}\nf = [1]"}, {"b.py": f"{OLD}\nf = [2]"}),
    "a stub of another name": ({"a.py": "def _f(a, b): ..."}, {"a.py": "def f(a, b): ..."}),
    "a vendor's, under a condition": (
        {"a.py": F},
        {"a.py": "if on_rocm:\n    from .rocm import f", "rocm.py": CHANGED},
    ),
    "another model's copy": (
        {"models/a.py": F},
        {"models/a.py": "", "models/b.py": F},
    ),
    "another model's copy of a module that is gone": (
        {"models/a/ops.py": F, "models/a/model.py": ""},
        {"models/b/ops.py": F, "models/a/model.py": ""},
    ),
    "what a fork of the module kept": (
        {"a.py": f"{F}\n{OLD}"},
        {"a.py": OLD, "fork.py": f"{F}\n{OLD}"},
    ),
    "split by vendor": (
        {"a.py": F, "c.py": USES_A},
        {"amd.py": F, "nvidia.py": F, "c.py": "from .nvidia import f"},
    ),
    "importers turned to another signature": (
        {"a.py": F, "c.py": USES_A},
        {"b.py": NAMESAKE, "c.py": USES_B},
    ),
    "importers turned to another kind": (
        {"a.py": F, "c.py": USES_A},
        {"b.py": "class f: ...", "c.py": USES_B},
    ),
    "importers turned to an older rival": (
        {"a.py": F, "b.py": CHANGED, "c.py": USES_A},
        {"b.py": CHANGED, "c.py": USES_B},
    ),
    "importers turned to an interface": (
        {"a.py": f"class f:{METHODS}", "c.py": USES_A},
        {"b.py": f"class f:{ABSTRACT}", "c.py": USES_B},
    ),
    "importers disagree": (
        {"a.py": F, "c.py": USES_A, "d.py": USES_A},
        {"b.py": CHANGED, "e.py": CHANGED, "c.py": USES_B, "d.py": "from .e import f"},
    ),
    "two became one that is neither": (
        {"a.py": F, "e.py": "def f(first, second): return 0"},
        {"a.py": USES_B, "e.py": USES_B, "b.py": CHANGED},
    ),
}


@pytest.mark.parametrize(("old", "new"), UNPROVEN.values(), ids=UNPROVEN)
def test_what_only_looks_like_a_move(old, new):
    found = proofs_of_names(old, new)
    assert {proof for (_, after), proof in found.items() if after.endswith(":f")} <= {"none"}


@pytest.mark.parametrize("prefix", ["_", ""])
def test_a_module_does_not_follow_its_helpers(prefix):
    helpers = "\n".join(f"def {prefix}{name}(x): return x + '{name}'" for name in "ghijk")
    index = index_of({"a.py": f"class Main:{METHODS}\n{helpers}"}, {"b.py": helpers})
    assert all_moves(index, 1).keys() == {f"vllm.a:{prefix}{name}" for name in "ghijk"}


def test_a_module_moves_with_its_proven_definitions():
    assert all_moves(index_of({"a.py": F}, {"b.py": F}), 1)["vllm.a"] == "vllm.b"
    assert all_moves(index_of({"a.py": F}, {"b.py": CHANGED}), 1) == {}
    gathered = index_of({"a.py": F, "c.py": OLD}, {"b.py": f"{F}\n{OLD}"})
    assert all_moves(gathered, 1).keys() == {"vllm.a:f", "vllm.c:old"}


def test_the_guesses_in_a_file_without_proofs_are_held_to_the_same_rule():
    first, second = index_of(
        {"a.py": f"{F}\n{OLD}"}, {"a.py": "", "b.py": f"{CHANGED}\n{OLD}"}
    ).stored
    lines = {name: line for name, line in second.lines.items() if name != PROOFS}
    lines[MOVES] = b'{"vllm.a:f":"vllm.b:f","vllm.a:old":"vllm.b:old"}'
    index = Index([first, StoredRelease(second.header, lines)])
    assert all_moves(index, 1) == {"vllm.a:old": "vllm.b:old"}


def test_an_address_that_borrowed_a_vendors_namesake_does_not_lead_there():
    borrowing = {"a.py": "if on_rocm:\n    from .rocm import f", "rocm.py": CHANGED}
    for first in ({"a.py": F}, {"a.py": ""}):
        lineages = Lineages(Api(index_of(first, borrowing, {**borrowing, "a.py": ""})))
        assert "vllm.rocm:f" not in homes_of(lineages, Symbol("vllm.a", "f"))


def test_an_address_means_what_it_last_led_to():
    both = {"a.py": F, "b.py": CHANGED}
    releases = [{**both, "c.py": USES_A}, {**both, "c.py": USES_B}, {"a.py": F, "c.py": ""}]
    assert homes_of(Lineages(Api(index_of(*releases))), Symbol("vllm.c", "f")) == ["vllm.b:f"]


def test_a_namesake_that_came_after_a_gap_is_not_what_moved():
    rows = address_rows(index_of({"a.py": NAMESAKE}, {"a.py": ""}, {"a.py": F}, {"b.py": F}))
    assert "vllm.b:f\tvllm.a:f@>=3.0,<4.0" in rows


def test_the_source_gives_proofs_that_the_index_lacks():
    value = "TABLE = {'first': 'a value that is too long', 'second': 'to be alike by chance'}"
    user = 'def use():\n    from .{} import f\nREGISTRY = [("{}", "Model")]'
    releases = {
        "1.0": {"a.py": f"{F}\nclass Model: x = 1", "t.py": value, "c.py": user.format("a", "a")},
        "2.0": {"b.py": f"{CHANGED}\nclass Model: x = 2", "u.py": value},
    }
    releases["2.0"]["c.py"] = user.format("b", "b")
    index = index_of(*releases.values())
    assert all_moves(index, 1) == {}
    script = runpy.run_path(str(ROOT / "scripts/proven_moves.py"))
    matches = script["matches_of"](index, 1, lambda version: files_of(releases[str(version)]))
    proofs = {each.old: each.proof.value for each in matches if ":" in each.old}
    assert proofs == {"vllm.a:f": "importers", "vllm.a:Model": "importers", "vllm.t:TABLE": "body"}


def test_every_shipped_release_is_in_the_table_of_moves(index):
    assert list(shipped_matches.load()) == index.releases[1:]


def test_every_lead_meets_a_definition_that_left(index):
    matches = (each for table in shipped_matches.load().values() for each in table)
    assert LEADS.items() <= {(each.old, each.new) for each in matches}


def test_a_mixin_that_was_split_off_is_not_the_class(command):
    symbols = command("history", "DPEngineCoreActor", "--format", "json").json["symbols"]
    assert "Mixin" not in symbols[0]["address"]


def test_the_address_table_gives_back_each_name_with_its_address(monkeypatch):
    names = {"new": "vllm.b:new", "old": "vllm.b:new", "unproven": "vllm.c:unproven"}
    table = address_table(["vllm.b:new@>=2.0\tvllm.a:old", "vllm.e\tvllm.d"], names)
    assert addresses.names_in(table) == names
    monkeypatch.setattr(addresses, "_text", lambda: table)
    assert list(addresses.rows_with("vllm.a:old")) == [["vllm.b:new@>=2.0", "vllm.a:old"]]
    assert addresses.places_of("vllm.d") == ["vllm.e", "vllm.d"]
    assert addresses.places_of("vllm.c:unproven") == []
    assert addresses.places_of_latest("vllm.c:unproven") == ["vllm.c:unproven"]


def test_the_archive_of_addresses_answers_as_the_index_does(index):
    """On a sample, since writing it again takes half a minute."""
    lineages = Lineages(Api(index))
    assert whereabouts._lines(whereabouts.RELEASES) == list(index.releases)
    for address in random.Random(0).sample(list(top_level_addresses(index)), 150):
        told = f"No release from {index.describe(index.everywhere)} has it."
        if releases := releases_in_words(lineages, address):
            told = f"It exists in vLLM {releases}."
        told = " ".join([told, *map(str, look_alikes(lineages, address))])
        assert whereabouts.whereabouts(str(address), "") == (homes_of(lineages, address), told)


def test_the_address_table_and_the_types_of_moves_are_current():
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


@pytest.mark.parametrize(
    ("address", "namesake"),
    [
        ("vllm.model_executor.layers.layernorm:fused_add_rms_norm", "kernels.oink_ops"),
        (
            "vllm.entrypoints.api_server:generate",
            "entrypoints.scale_out.token_in_token_out.api_router",
        ),
        (
            "vllm.models.inkling.amd.ops.lamport:_MAX_TOKENS",
            "model_executor.layers.fused_moe.router.rocm_fp32_router_gemm",
        ),
    ],
)
def test_a_successor_is_named_and_not_resolved(install, address, namesake):
    name = address.partition(":")[2]
    install({f"{namesake.replace('.', '/')}.py": f"def {name}(): ..."})
    with pytest.raises(MissingNameError, match=f"there is vllm.{namesake}:{name}, which resembles"):
        resolve(address)


def test_a_row_is_the_definition_that_was_at_its_address_last(install, monkeypatch):
    rows = "\n\tvllm.b:f@>=0,<2.0\tvllm.a:f\n\tvllm.c:f\tvllm.b:f@>=3.0,<4.0\n\tvllm.b:f@>=10.0\n"
    monkeypatch.setattr(addresses, "_text", lambda: rows)
    install({"a.py": "f = 'the first'", "c.py": "f = 'the second'"})
    with pytest.raises(MissingNameError):
        resolve_row("vllm.b:f")


def test_a_missing_dependency_is_not_a_missing_name(install):
    install({"utils/__init__.py": "", "utils/math_utils.py": "import no_such_dependency"})
    with pytest.raises(ModuleNotFoundError, match="no_such_dependency"):
        resolve("vllm.utils:cdiv")


def test_an_address_that_has_held_a_namesake_needs_the_version(install, monkeypatch):
    index = index_of({"a.py": F}, {"b.py": F}, {"b.py": F, "a.py": NAMESAKE})
    table = address_table(address_rows(index), {})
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
    monkeypatch.setattr(addresses, "_text", lambda: "\n\tvllm.b:f\tvllm:f\n")
    install({"f.py": "", "b.py": "f = 'the function'"})
    assert resolve("vllm:f") == "the function"
