import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCES = sorted(EXAMPLES.glob("*/*/*.py"))
BRIDGES = re.compile(
    r"\b(hasattr|getattr\w*|vllm_version_\w+|has_(module|attribute|field|parameter)|import_first"
    r"|__version__|ImportError|ModuleNotFoundError|AttributeError)\b"
)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_example_bridges_nothing_itself(path):
    assert not BRIDGES.findall(path.read_text(encoding="utf-8"))


def test_the_disk_connector_is_clean(command, index):
    result = command("check", EXAMPLES / "disk_connector")
    assert result.status == 0
    assert result.out.splitlines()[0] == f"vLLM 0.11.0 to {index.releases[-1]}  clean"


def test_the_checker_knows_which_hooks_the_connector_base_class_calls(command, tmp_path):
    source = """
from {module} import {base}

class Connector({base}):
    def __init__(self, vllm_config, role, kv_cache_config):
        super().__init__(vllm_config, role, kv_cache_config)

    def on_new_request(self, request):
        super().on_new_request(request)
"""
    vllms = "vllm.distributed.kv_transfer.kv_connector.v1.base"
    for module, base, is_clean in [
        (vllms, "KVConnectorBase_V1", False),
        ("vllm_compat", "KVConnectorBase", True),
        ("vllm_compat", "HybridKVConnectorBase", True),
    ]:
        path = tmp_path / f"{base}.py"
        path.write_text(source.format(module=module, base=base), encoding="utf-8")
        assert (command("check", path, "--vllm", ">=0.11.0").status == 0) == is_clean
