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


CONSTRUCTORS = """\
from vllm.runner import Runner

class Copies(Runner):
    def __init__(self, config):
        self.ids, self.slots, self.lengths, self.starts = config.sizes

class Calls(Runner):
    def __init__(self, config):
        super().__init__(config)
        self.ids, self.slots, self.lengths, self.starts = config.sizes
# file: vllm/runner.py
class Runner:
    def __init__(self, config):
        self.ids, self.slots, self.lengths, self.starts = config.sizes
        config.freeze()  # vLLM >=2
"""


@pytest.fixture
def scenario():
    return SCENARIO


@pytest.fixture
def check(command, enter_scenario, tmp_path_factory, scenario):
    path = tmp_path_factory.mktemp("scenario") / "scenario.py"
    path.write_text(scenario)
    enter_scenario(path)
    return lambda *options: command("check", ".", *options)


@pytest.mark.parametrize("scenario", [CONSTRUCTORS], ids=["constructors"])
def test_a_constructor_is_listed_if_it_copies_its_base(check):
    [entry] = check("--vllm", "3.0", "--since", "1.0", "--format", "json").json["review"]
    assert (entry["line"], entry["original"]) == (4, "vllm.runner:Runner.__init__")
    assert entry["message"].endswith("which now calls freeze.")


def scenario_with_new_calls(count):
    calls = "".join(f"    batch.call_{number}()  # vLLM >=2\n" for number in range(count))
    plugin = "import vllm.runner\ndef patch(batch): ...\nvllm.runner.prepare = patch\n"
    return f"{plugin}# file: vllm/runner.py\ndef prepare(batch):\n{calls}    return batch\n"


@pytest.mark.parametrize(
    ("scenario", "ending"),
    [(scenario_with_new_calls(8), "call_7."), (scenario_with_new_calls(9), "call_7 and 1 more.")],
    ids=["eight", "nine"],
)
def test_a_long_list_of_names_is_cut(check, ending):
    [entry] = check("--vllm", "3.0", "--since", "1.0", "--format", "json").json["review"]
    assert entry["message"].endswith(ending)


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
