"""A synced plugin gives what vLLM's new code gives with the plugin's edit. Running it is the judge.

`JUDGE_PLUGINS=2000` tries more plugins, and `JUDGE_FIRST` gives the first one's seed.
"""

import os
from collections import Counter
from random import Random

import pytest

from judge.copies import PROBE, case_of, in_place
from judge.trials import Judge, lost_comments
from syncing import publish

FIRST = int(os.environ.get("JUDGE_FIRST", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("JUDGE_PLUGINS", "40")))


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    judge = Judge(tmp_path_factory.mktemp("judge"))
    yield judge
    judge.close()


def loaded_on_import(judge, files):
    return judge.alone(files, ["plugin.copy:__dir__"])["events"]


def test_a_synced_plugin_has_both_changes(judge, command, tmp_path, monkeypatch):
    counts = Counter()
    for seed in SEEDS:
        case = case_of(Random(seed))
        publish(monkeypatch, tmp_path / str(seed), case.old, case.new)
        root = judge.written(case.plugin)
        sync = "sync", root / "plugin", "--from", "1.0", "--to", "2.0", "--format", "json"
        result = command(*sync)
        files = {name: (root / name).read_text("utf-8") for name in case.plugin}
        story = f"Seed {seed}:\n{files['plugin/copy.py']}\n{result.out}"
        [copy] = result.json["copies"]
        counts[copy["state"]] += 1
        assert command(*sync).json["files"] == [], story
        if copy["state"] == "conflict":
            assert (case.may_conflict, result.status) == (True, 1), story
            continue

        vllm = in_place(case.new)
        wanted = judge.alone(case.expected, [PROBE])["results"]
        assert "value" in wanted[PROBE], story
        assert judge.alone(vllm | files, [PROBE])["results"] == wanted, story
        before, after = (loaded_on_import(judge, vllm | each) for each in (case.plugin, files))
        assert sorted(after) == sorted(before), story
        assert not list(lost_comments(case.plugin, files)), story
        assert result.status == 0, story
    assert counts["merged"] > len(SEEDS) / 2
    assert counts["conflict"] > 0
