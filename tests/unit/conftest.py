import importlib
import sys
import textwrap

import pytest
from hypothesis import settings

from vllm_compat._core.version import forget_version

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_remembered_version(monkeypatch):
    monkeypatch.delenv("VLLM_VERSION", raising=False)
    forget_version()


@pytest.fixture
def write_modules(tmp_path, monkeypatch):
    """Write files into a folder on `sys.path`. Their modules are forgotten after the test."""
    monkeypatch.syspath_prepend(tmp_path)
    packages = set()

    def write(files):
        for name, source in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(source), encoding="utf-8")
            packages.add(name.split("/")[0].removesuffix(".py"))
        importlib.invalidate_caches()
        return tmp_path

    yield write
    for name in [name for name in sys.modules if name.split(".")[0] in packages]:
        del sys.modules[name]
