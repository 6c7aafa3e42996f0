"""The scenario `parsers` catches faults that are planted in a small parser plugin."""

import shutil
from pathlib import Path

import pytest
from planted_faults import Fault
from running import install, rewrite, verify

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


@pytest.mark.parametrize("fault", [A_LOST_CALL, A_MOVED_NAME], ids=str)
def test_its_scenario_catches_it(tmp_path, fault):
    shutil.copytree(PLUGIN, tmp_path, dirs_exist_ok=True)
    rewrite(tmp_path / fault.file, fault.right, fault.wrong)
    install(tmp_path, "tag-parsers", tags="tag_thoughts:register")
    done = verify(tmp_path, "--scenario", fault.scenario)
    basic, caught = done.results.values()
    assert (done.status, basic["status"], caught["status"]) == (1, "passed", "failed")
    assert fault.told in caught["message"]
    if fault is A_MOVED_NAME:
        assert caught["place"]["source"] == "from vllm.utils import cdiv"
        assert [each["code"] for each in caught["findings"]] == ["missing-name"]
