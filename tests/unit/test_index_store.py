"""The files of releases, and the command that writes all of the package's."""

import json
import lzma
import runpy
import zlib
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from packaging.version import Version

from made_up import files_of, index_of
from vllm_compat._tools.index.fetch.adding import store_release
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.model.entries import FunctionEntry, decode, encode
from vllm_compat._tools.index.model.facts import EXTRACTOR, Fact, IndexDataError
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage import packing, store
from vllm_compat._tools.index.storage.index import Index

SCRIPTS = Path(__file__).parents[2] / "scripts"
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
    assert json.loads(header)["format"] == 3
    assert [each["extractor"] for each in json.loads(header)["releases"]] == [EXTRACTOR]
    assert {row.partition("\t")[0] for row in rows} == set(store.read(path).lines)


def test_a_question_unpacks_only_the_blocks_that_it_reads(path, monkeypatch):
    monkeypatch.setattr(packing, "_BLOCK_BYTES", 1)
    store.write(index_of(SOURCES).stored[0], path)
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


RELEASES = (SOURCES, {"d.py": "def f(x): ...", "v1/c.py": "C = 2"}, SOURCES)


def contents(index):
    return [(each.header, dict(each.lines)) for each in index.stored]


@pytest.mark.parametrize("block_bytes", [1, 100, 1_000_000])
def test_sealing_replaces_the_releases_files_and_loses_nothing(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(packing, "_BLOCK_BYTES", block_bytes)
    written = index_of(*RELEASES)
    for each in written.stored:
        store.write(each, tmp_path / f"{each.header.release}{store.SUFFIX}")
    store.seal(Index.load(tmp_path).stored[:2], tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["3.0.api.xz", store.SEALED]
    assert not any(Index.load(tmp_path).keys(name) for name in ("", "@a", "vllm.b", "zzz"))
    assert contents(Index.load(tmp_path)) == contents(written)
    assert Index.load(tmp_path, before=Version("2.0")).releases == ["1.0"]


def test_a_release_that_is_added_to_the_source_again_replaces_the_sealed_one(small_package_data):
    store.seal(index_of(*RELEASES[:2]).stored, small_package_data)
    sealed = (small_package_data / store.SEALED).read_bytes()
    header = store.Header(release="2.0", previous=None, is_delta=False)
    store_release(header, extract(files_of({"e.py": "E = 1"})), into_source=True)
    assert list(Index.load().entries(1, "vllm.e")) == ["E"]
    assert (small_package_data / store.SEALED).read_bytes() == sealed


def test_a_users_delta_of_format_2_on_a_sealed_release(small_package_data, cache):
    written = index_of(*RELEASES)
    *shipped, own = written.stored
    store.seal(shipped, small_package_data)
    block = lzma.compress(b"".join(b"%s\t%s\n" % (k.encode(), v) for k, v in own.lines.items()))
    header = {**asdict(own.header), "blocks": {"": len(block)}, "crc32": zlib.crc32(block)}
    cache.mkdir(parents=True)
    first = lzma.compress(json.dumps({"format": 2, **header}).encode() + b"\n")
    (cache / "3.0.api.xz").write_bytes(first + block)
    index = Index.load()
    assert index.tables(2) == written.tables(2)
    assert index.names(index.added) == ["3.0"]


def test_a_sealed_release_comes_with_the_package(command, small_package_data):
    store.seal(index_of(*RELEASES).stored, small_package_data)
    assert command("index", "add", "2.0").out == "vLLM 2.0 comes with this package.\n"
    assert command("index", "list").out.count("package") == len(RELEASES)


def test_a_damaged_sealed_file_is_not_to_be_deleted(small_package_data):
    (small_package_data / store.SEALED).write_bytes(b"")
    with pytest.raises(IndexDataError, match=r"is damaged .* Install vllm-compat again"):
        Index.load()


def test_the_digest_follows_a_files_contents(path):
    before = Index.load(path.parent).digest()
    store.write(index_of(SOURCES).stored[0], path)
    assert Index.load(path.parent).digest() == before
    store.write(index_of({**SOURCES, "a.py": "def f(y): ..."}).stored[0], path)
    assert Index.load(path.parent).digest() != before


def test_a_delta_without_its_base_is_refused():
    with pytest.raises(IndexDataError, match=r"has 2\.0 but not 1\.0"):
        Index(index_of(SOURCES, SOURCES).stored[1:])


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
    script = runpy.run_path(str(SCRIPTS / "rebuild_index.py"))
    for stored in script["rebuilt"](index, lambda version: files_of(releases[str(version)])):
        name = stored.header.release + store.SUFFIX
        store.write(stored, tmp_path / name)
        assert (tmp_path / name).read_bytes() == (small_package_data / name).read_bytes()
    assert len(store.release_files(tmp_path)) == len(releases)
    store.seal(list(script["rebuilt"](index, lambda each: files_of(releases[str(each)]))), tmp_path)
    runpy.run_path(str(SCRIPTS / "seal_index.py"), run_name="__main__")
    sealed = (folder / store.SEALED for folder in (tmp_path, small_package_data))
    assert len({path.read_bytes() for path in sealed}) == 1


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
