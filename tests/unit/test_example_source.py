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
