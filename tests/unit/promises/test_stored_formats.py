"""What users stored with an earlier version opens whole."""

import json
import lzma
import shutil
from pathlib import Path

import pytest

from vllm_compat._tools.index.storage import store

STORED = Path(__file__).with_name("format_1")
CACHED = STORED / "3.0.api.xz"


def test_settings_with_every_key(command, write_modules, monkeypatch):
    broken = "from vllm.utils import get_ip\nimport vllm.gone\n"
    files = dict.fromkeys(["a.py", "legacy/a.py", "gen_a.py", "gen_kept.py"], broken)
    monkeypatch.chdir(write_modules(files))
    shutil.copy(STORED / "pyproject.toml", ".")
    report = command("check", ".", "--format", "json").json
    found = [(each["path"], each["code"]) for each in report["findings"]]
    assert found == [("a.py", "missing-name"), ("gen_kept.py", "missing-name")]
    assert report["releases"] == ["0.19.1", "0.20.0"]
    assert command("shims", "--format", "json").json["releases"] == ["0.19.1", "0.20.0"]
    matrix = command("matrix", "--format", "json").json["include"]
    assert [each["release"] for each in matrix] == ["0.19.1", "0.20.0"]


@pytest.mark.parametrize(
    ("folder", "releases"), [("format_1", []), ("format_2", ["--vllm", "<=0.35.0"])]
)
def test_a_baseline(command, write_modules, monkeypatch, folder, releases):
    monkeypatch.chdir(write_modules({"a.py": "from vllm.utils import get_ip"}))
    shutil.copy(STORED.with_name(folder) / "baseline.json", ".")
    options = (*releases, "--baseline", "baseline.json", "--format", "json")
    report = command("check", ".", *options).json
    assert (report["findings"], report["in_baseline"]) == ([], 1)


@pytest.mark.parametrize("folder", ["format_1", "format_2"])
def test_a_cached_release_gives_the_answers_that_it_gave(
    enter_scenario, cache, transcript, assert_stored, folder
):
    cached = STORED.with_name(folder) / CACHED.name
    scenario = enter_scenario(STORED / "scenario.py")
    (store.BUNDLED / CACHED.name).unlink()
    cache.mkdir(parents=True)
    shutil.copy(cached, cache)
    assert_stored(transcript(scenario.commands), cached.with_name("scenario.txt"))
    assert (cache / CACHED.name).read_bytes() == cached.read_bytes()


def test_the_cached_release_has_every_kind_of_fact():
    header, *rows = lzma.decompress(CACHED.read_bytes()).decode().split("\n")
    tables = {name: json.loads(text) for name, text in (row.split("\t") for row in rows)}
    entries = [each for table in tables.values() for each in table.values() if type(each) is dict]
    assert json.loads(header)["format"] == 1
    assert {"@modules", "@moves", "@stores", "@calls/ru"} <= tables.keys()
    assert "new_name#" in tables["vllm.api"]
    assert {key for entry in entries for key in entry} == {
        *("package", "compiled", "stars", "all", "open", "k", "to"),
        *("params", "returns", "decorators", "async", "stub", "tuple", "platform"),
        *("bases", "options", "fields", "type", "default", "init", "kw_only", "instance", "value"),
        *("typing", "lazy", "conditional", "varies", "placeholder"),
    }
