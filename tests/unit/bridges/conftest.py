"""Made-up releases, their tables as the scripts would write them, and one of them installed."""

import importlib
import sys

import pytest

import bridge_tables
from bridges import evidence, hearing
from made_up import files_of, index_of
from vllm_compat._bridges import drift, fields
from vllm_compat._core.version import forget_version
from vllm_compat._tools.index.derive import successors
from vllm_compat._tools.index.storage import store


class History:
    def __init__(self, sources, write_modules):
        self.sources, self._write = sources, write_modules
        self.index = index_of(*({"a.py": source} for source in sources))

    def install(self, number, version=None):
        """The module `vllm.a` of release `number`.0."""
        for name in ("vllm", "vllm.a"):
            sys.modules.pop(name, None)
        forget_version()
        init = f"__version__ = {version or f'{number}.0'!r}"
        self._write({"vllm/__init__.py": init, "vllm/a.py": self.sources[number - 1]})
        return importlib.import_module("vllm.a")


@pytest.fixture
def history(write_modules, monkeypatch, tmp_path_factory, capsys):
    folder = tmp_path_factory.mktemp("tables")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # one path holds each release in turn
    monkeypatch.setattr(evidence, "FILE", folder / "evidence.tsv")
    monkeypatch.setattr(hearing, "FILE", folder / "callers.tsv")
    monkeypatch.setattr(store, "BUNDLED", folder)

    def make(*sources):
        made = History(sources, write_modules)
        evidence.FILE.write_text("")
        hearing.FILE.write_text("")
        monkeypatch.setattr(
            bridge_tables, "release_sources", lambda v: files_of({"a.py": sources[v.major - 1]})
        )
        texts = bridge_tables.texts(bridge_tables.table_for(made.index), made.index.modules())
        monkeypatch.setattr(drift, "_text", texts[drift.TABLE].encode)
        (folder / successors.FILE_NAME).write_text(texts[folder / successors.FILE_NAME])
        for stored in made.index.stored:
            store.write(stored, folder / f"{stored.header.release}{store.SUFFIX}")
        forget_rows()
        capsys.readouterr()
        return made

    yield make
    forget_rows()


def forget_rows():
    for cached in (drift.rows_at, fields._known_step, successors._table):
        cached.cache_clear()
