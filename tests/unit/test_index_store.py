"""The file of a release, and the command that writes all of the package's."""

import json
import lzma
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from made_up import files_of, index_of
from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.fetch.adding import store_release
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.fetch.trees import with_tree
from vllm_compat._tools.index.model.entries import FunctionEntry, decode, encode
from vllm_compat._tools.index.model.facts import EXTRACTOR, Fact, IndexDataError
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage import store
from vllm_compat._tools.index.storage.index import Index

SOURCES = {"a.py": "def f(x): ...", "models/b.py": "class B: ...", "v1/c.py": "C = 1"}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / f"1.0{store.SUFFIX}"
    store.write(index_of(SOURCES).stored[0], path)
    return path


def test_a_file_gives_back_what_was_written(path):
    written, read = index_of(SOURCES).stored[0], store.read(path)
    assert read.header == written.header
    assert (dict(read.lines), len(read.lines)) == (written.lines, len(written.lines))


def test_any_xz_reader_finds_the_header_and_every_table(path):
    """Version 0.1.0 shares the cache, and must get far enough to refuse the format by name."""
    header, *rows = lzma.decompress(path.read_bytes()).decode().splitlines()
    assert (json.loads(header)["format"], json.loads(header)["extractor"]) == (2, EXTRACTOR)
    assert {row.partition("\t")[0] for row in rows} == set(store.read(path).lines)


def test_a_question_unpacks_only_the_blocks_that_it_reads(path, monkeypatch):
    unpacked, decompress = [], lzma.decompress

    def recorded(data):
        unpacked.append(decompress(data))
        return unpacked[-1]

    monkeypatch.setattr(lzma, "decompress", recorded)
    api = Api(Index.load(path.parent))
    assert unpacked == []
    assert api.names.find(Symbol("vllm.v1.c", "C"))
    assert [text.partition(b"\t")[0] for text in unpacked] == [b"@modules", b"vllm.v1.c"]


def test_damage_anywhere_is_found_on_opening(path):
    data = path.read_bytes()
    for place in range(0, len(data), 7):
        flipped = data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]
        for damaged in (data[:place], flipped):
            path.write_bytes(damaged)
            with pytest.raises(IndexDataError, match="is damaged"):
                store.read(path)


def test_a_later_extractors_facts_are_passed_over(path):
    stored = store.read(path)
    header = replace(stored.header, extractor=EXTRACTOR + 1, facts=("bodies hashed anew",))
    lines = {**stored.lines, "vllm.a": b'{"f":{"k":"def","params":["x"],"raises":["KeyError"]}}'}
    store.write(store.StoredRelease(header, lines), path)
    index = Index.load(path.parent)
    assert index.entries(0, "vllm.a") == {"f": FunctionEntry(params=("x",))}
    assert not index.knowing(Fact.BODIES)


def test_a_delta_without_its_base_is_refused():
    with pytest.raises(IndexDataError, match=r"has 2\.0 but not 1\.0"):
        Index(index_of(SOURCES, SOURCES).stored[1:])


def test_a_tree_that_another_extractor_read_is_read_again(tmp_path, cache):
    for name, data in files_of({"a.py": "def f(x): ..."}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)

    def names_in_tree():
        index, position = with_tree(index_of(SOURCES), str(tmp_path), silently)
        return list(index.entries(position, "vllm.a"))

    assert names_in_tree() == ["f"]
    [memo] = (cache / "trees").iterdir()
    stored = store.read(memo)
    lines = {**stored.lines, "vllm.a": b'{"remembered":{"k":"var"}}'}
    store.write(store.StoredRelease(stored.header, lines), memo)
    assert names_in_tree() == ["remembered"]
    store.write(store.StoredRelease(replace(stored.header, extractor=1), lines), memo)
    assert names_in_tree() == ["f"]


def test_a_rebuild_gives_the_bytes_that_adding_each_release_gave(small_package_data, tmp_path):
    releases = {
        "1.0": SOURCES,
        "1.1": {**SOURCES, "a.py": "def f(x): return x"},
        "2.0": {"d.py": "def f(x): return x", "v1/c.py": "C = 1"},
    }
    for release, sources in releases.items():
        header = store.Header(release=release, previous=None, is_delta=False, uploaded="2026-01-02")
        store_release(header, extract(files_of(sources)), into_source=True)
    index = Index.load(small_package_data)
    assert index.moves(2)["vllm.a:f"] == "vllm.d:f"
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/rebuild_index.py"))
    for stored in script["rebuilt"](index, lambda version: files_of(releases[str(version)])):
        name = stored.header.release + store.SUFFIX
        store.write(stored, tmp_path / name)
        assert (tmp_path / name).read_bytes() == (small_package_data / name).read_bytes()
    assert len(store.release_files(tmp_path)) == len(releases)


def test_the_package_was_written_by_this_extractor(index):
    assert {each.header.extractor for each in index.stored} == {EXTRACTOR}


def test_entries_lose_nothing_as_plain_data(index):
    modules = [name for name in index.modules() if name.count(".") < 3]
    stored = [
        plain
        for module in modules
        for key, plain in index.table(index.everywhere.last, module).items()
        if not key.endswith("#")
    ]
    assert len(stored) > 10_000
    assert [plain for plain in stored if encode(decode(plain)) != plain] == []
