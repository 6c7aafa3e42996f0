"""The list of functions whose original has changed."""

import pytest

SCENARIO = """\
import vllm.runner
from vllm.runner import Runner

class Mine(Runner):
    def step(self):
        return self.size
    def same(self):
        return 2
    def cooperates(self):
        return super().cooperates()
    def silenced(self):  # vllm-compat: ignore[review]
        return 2

def patch(batch): ...
vllm.runner.prepare = patch

def my_gather(batch):
    return batch.ids, batch.slots, batch.lengths, batch.starts

def my_scatter(batch):
    return batch.ids, batch.slots, batch.lengths, batch.starts, batch.ends

def my_prepare(batch):
    return batch.unrelated
# file: vllm/runner.py
class Runner:
    def step(self):
        self.refresh()  # vLLM >=2
        self.count = self.limit  # vLLM >=2
        return self.size
    def same(self):
        "Only this changes."  # vLLM >=2
        return 1
    def cooperates(self):
        self.refresh()  # vLLM >=2
        return 1
    def silenced(self):
        self.refresh()  # vLLM >=2
        return 1
def prepare(batch):
    batch.sort()  # vLLM >=3
    return batch
def gather(batch):
    print(batch.ids, batch.slots, batch.lengths, batch.starts)
    print(batch.masks)  # vLLM >=2
def scatter(batch):
    print(batch.ids, batch.slots, batch.lengths, batch.starts)
    print(batch.ends)  # vLLM <2
"""


@pytest.fixture
def check(command, enter_scenario, tmp_path_factory):
    path = tmp_path_factory.mktemp("scenario") / "scenario.py"
    path.write_text(SCENARIO)
    enter_scenario(path)
    return lambda *options: command("check", ".", *options)


def test_each_entry_names_what_the_original_newly_does(check):
    result = check("--vllm", "3.0", "--since", "1.0", "--format", "json")
    assert (result.status, result.json["findings"]) == (0, [])
    assert {each["path"] for each in result.json["review"]} == {"plugin.py"}
    assert {each["line"]: each["message"] for each in result.json["review"]} == {
        5: "Mine.step() overrides Runner.step(), which now calls refresh; reads limit; sets count.",
        14: "patch() replaces prepare(), which now calls sort.",
        17: "my_gather() resembles gather(), which now reads masks.",
        20: "my_scatter() resembles scatter(), which no longer uses ends.",
    }


def test_only_the_changes_between_the_two_releases_count(check):
    review = check("--vllm", "3.0", "--since", "2.0", "--format", "json").json["review"]
    assert [(each["line"], each["original"]) for each in review] == [(14, "vllm.runner:prepare")]
    assert check("--format", "json").json["review"] == []


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("text", "To see one: vllm-compat diff 2.0 3.0 vllm.runner:prepare --source"),
        ("github", "::notice file=plugin.py,line=14,title=review::patch() replaces prepare()"),
        ("markdown", "## To review\n\n- at plugin.py:14: patch() replaces prepare()"),
        ("sarif", '"ruleId": "review",\n          "level": "note"'),
    ],
)
def test_each_format_has_the_list(check, form, expected):
    assert expected in check("--vllm", "3.0", "--since", "2.0", "--format", form).out
