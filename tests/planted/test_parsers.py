"""The scenario `parsers` catches faults that are planted in a small parser plugin."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from planted_faults import Fault

PLUGIN = Path(__file__).with_name("parser_plugin")

A_LOST_CALL = Fault(
    "a piece of a stream gives at most one call",
    "parsers",
    "tag_tools.py",
    "list(enumerate(calls))[len(sent_calls) :]",
    "list(enumerate(calls))[len(sent_calls) :][:1]",
    told="Sample 2 differs in its tool calls when it is streamed with",
)
A_MOVED_NAME = Fault(
    "only a stream imports a name that has moved",
    "parsers",
    "tag_tools.py",
    "        sent_content, sent_calls =",
    "        from vllm.utils import cdiv\n\n        sent_content, sent_calls =",
    told="Sample 1 gets an error when it is streamed token by token",
)


def planted(fault, folder):
    """The plugin's copy counts as installed."""
    shutil.copytree(PLUGIN, folder, dirs_exist_ok=True)
    source = (folder / fault.file).read_text("utf-8")
    assert source.count(fault.right) == 1
    (folder / fault.file).write_text(source.replace(fault.right, fault.wrong), "utf-8")
    metadata = folder / "tag_parsers-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: tag-parsers\nVersion: 1")
    (metadata / "entry_points.txt").write_text(
        "[vllm.general_plugins]\ntags = tag_thoughts:register"
    )


@pytest.mark.parametrize("fault", [A_LOST_CALL, A_MOVED_NAME], ids=str)
def test_its_scenario_catches_it(tmp_path, monkeypatch, fault):
    planted(fault, tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    command = ["-m", "vllm_compat", "verify", "--scenario", fault.scenario, "--format", "json"]
    done = subprocess.run([sys.executable, *command], cwd=tmp_path, stdout=subprocess.PIPE)
    basic, caught = json.loads(done.stdout)["scenarios"]
    print(caught["message"])
    assert (done.returncode, basic["status"], caught["status"]) == (1, "passed", "failed")
    assert fault.told in caught["message"]
    if fault is A_MOVED_NAME:
        assert caught["place"]["source"] == "from vllm.utils import cdiv"
        assert [each["code"] for each in caught["findings"]] == ["missing-name"]
