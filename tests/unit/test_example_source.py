import re
from pathlib import Path

import pytest

SOURCES = sorted((Path(__file__).parents[2] / "examples/torch_backend/torch_backend").glob("*.py"))
BRIDGES = re.compile(
    r"\b(hasattr|getattr\w*|vllm_version_\w+|has_(module|attribute|field|parameter)|import_first"
    r"|__version__|ImportError|ModuleNotFoundError|AttributeError)\b"
)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_the_example_bridges_nothing_itself(path):
    assert not BRIDGES.findall(path.read_text(encoding="utf-8"))
