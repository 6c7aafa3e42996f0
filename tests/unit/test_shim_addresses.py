"""The shims reach vLLM through the table of moves, so that a plain move needs no edit."""

import ast
from pathlib import Path

import pytest

import vllm_compat
from vllm_compat._shims.common.lookups import exists, find
from vllm_compat._shims.common.understanding import Switches

SHIMS = Path(vllm_compat.__file__).parent / "_shims"
ASKS_ONE_ADDRESS = {
    *("import_first", "import_module", "look_up", "module_exists"),
    *("has_attribute", "has_field", "has_module", "has_parameter"),
}
FIXED_ON_PURPOSE = {
    # These hold no definition that could move.
    *("vllm", "vllm.envs", "vllm.envs:VLLM_MOE_ROUTING_SIMULATION_STRATEGY"),
    # The table leads to CompilationLevel, whose members have other names.
    "vllm.config:CompilationMode",
    # That it hasn't moved yet is a probe's evidence.
    "vllm.utils:STR_DTYPE_TO_TORCH_DTYPE",
    "vllm.model_executor.layers.fla.ops.layernorm_guard",
}


def fixed_addresses(sources):
    """A variable stands for each text that any of the sources assigns to its name."""
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    assigned = [(ast.unparse(n.targets[0]), n.value) for n in nodes if isinstance(n, ast.Assign)]

    def texts(node, seen=()):
        match node:
            case ast.Constant(str(text)):
                return [text]
            case ast.JoinedStr([first, *_]) | ast.FormattedValue(first):
                return texts(first, seen)
            case ast.Name(name) if name not in seen:
                values = (value for target, value in assigned if target == name)
                return [text for value in values for text in texts(value, (*seen, name))]
        return []

    found = set()
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in ASKS_ONE_ADDRESS:
            found.update(text for argument in node.args for text in texts(argument))
    return {text for text in found if text.replace(":", ".").split(".")[0] == "vllm"}


def test_no_shim_asks_a_fixed_address():
    assert fixed_addresses(path.read_bytes() for path in SHIMS.rglob("*.py")) == FIXED_ON_PURPOSE


def test_no_shim_imports_from_vllm_but_for_typing():
    def imported(node):
        match node:
            case ast.If(test=ast.Name("TYPE_CHECKING"), orelse=rest):
                return [name for each in rest for name in imported(each)]
            case ast.Import(names):
                return [each.name for each in names]
            case ast.ImportFrom(module, level=0):
                return [module]
        return [name for each in ast.iter_child_nodes(node) for name in imported(each)]

    names = [
        name for path in SHIMS.rglob("*.py") for name in imported(ast.parse(path.read_bytes()))
    ]
    assert "vllm" not in {name.split(".")[0] for name in names}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('import_first("torch:a", "vllm.a:B")', {"vllm.a:B"}),
        ('A = "vllm.a"\nB = f"{A}:B"\nhas_field(B, "c")', {"vllm.a"}),
        ('importlib.import_module(f"vllm.{name}")', {"vllm."}),
        ('has_field(resolve("vllm.a:B"), "vllm_config")', set()),
    ],
)
def test_a_fixed_address_is_noticed(source, expected):
    assert fixed_addresses([source]) == expected


def test_an_optional_name_is_followed_to_where_it_has_moved(write_modules):
    write_modules(
        {
            "vllm/__init__.py": "",
            "vllm/config/vllm.py": "class VllmConfig: model_config = None",
            "vllm/model_executor/layers/attention/kv_transfer_utils.py": "raise RuntimeError",
        }
    )
    assert find("vllm.config:VllmConfig").__module__ == "vllm.config.vllm"
    assert exists("vllm.config:VllmConfig.model_config")
    assert exists("vllm.attention.utils.kv_transfer_utils")
    assert find("vllm.config:VllmConfig.gone") is None
    assert find("vllm.config:Gone", default=list) is list
    assert not exists("vllm.config:Gone")
    assert not exists("vllm.gone")


def test_switches_are_read_wherever_the_imitated_code_has_been():
    switches = Switches(stands_in_for=("vllm.config.vllm:VllmConfig.__post_init__", "vllm.other"))
    assert switches.addresses() == [
        "vllm.config.vllm:VllmConfig.__post_init__",
        "vllm.config:VllmConfig.__post_init__",
        "vllm.other",
    ]
