"""How the review list is ranked and folded, and how an entry is accepted."""

import pytest

RANKED = """\
from vllm.runner import Runner

class Unlike(Runner):
    def step(self):
        return self.other

class InStep(Runner):
    def step(self):
        return self.a, self.b, self.c, self.d, self.e, self.f, self.g

class Half(Runner):
    def step(self):
        return self.a, self.b

class Stale(Runner):
    def idle(self):
        return self.other
    def stop(self):
        return self.a, self.b, self.c, self.d
    def step(self):
        return self.a, self.b, self.c, self.d, self.old

def my_gather(batch):
    return batch.a, batch.b, batch.c, batch.d

def my_scatter(batch):
    return batch.a, batch.b, batch.c, batch.d

def my_build(batch):
    return batch.a, batch.b, batch.c, batch.d, batch.e, batch.f, batch.g, batch.h
# file: vllm/runner.py
def build(batch):
    print(batch.j)  # vLLM >=2
    return batch.a, batch.b, batch.c, batch.d, batch.e, batch.f, batch.g, batch.h, batch.i
class Runner:
    def step(self):
        print(self.old)  # vLLM <2
        print(self.e, self.f, self.g)  # vLLM >=2
        return self.a, self.b, self.c, self.d
    def stop(self):
        print(1)  # vLLM >=2
        return self.a, self.b, self.c, self.d
    def idle(self):
        print(self.e)  # vLLM >=2
        return self.a
def gather(batch):
    print(batch.g)  # vLLM >=2
    return batch.a, batch.b, batch.c, batch.d, batch.e
def scatter(batch):
    print(batch.f, batch.g)  # vLLM >=2
    return batch.a, batch.b, batch.c, batch.d
"""

ACCEPTED = """\
import vllm.runner
from vllm.runner import Runner

from helpers import my_finish, my_prepare

class Method(Runner):
    # vllm-compat: reviewed up to BASE
    def step(self): ...

# vllm-compat: reviewed up to BASE
class Whole(Runner):
    def step(self): ...

# vllm-compat: reviewed up to BASE
vllm.runner.prepare = my_prepare
vllm.runner.finish = my_finish
# file: helpers.py
def my_prepare(batch): ...
# vllm-compat: copy of vllm.runner:finish at 3.0
def my_finish(batch): ...
# file: vllm/runner.py
class Runner:
    def step(self):
        self.second()  # vLLM >=2
        self.third()  # vLLM >=3
        return 1
def prepare(batch):
    batch.second()  # vLLM >=2
    batch.third()  # vLLM >=3
    return 1
def finish(batch):
    batch.second()  # vLLM >=2
    return 1
"""

TWICE = """\
from vllm.runner import Runner

class Mine(Runner):
    def step(self): ...
Runner.step = Mine.step
# file: vllm/runner.py
class Runner:
    def step(self):
        self.second()  # vLLM >=2
        return 1
"""


@pytest.fixture
def review(command, enter_scenario, tmp_path_factory):
    def run(scenario, since="1.0", new="3.0"):
        path = tmp_path_factory.mktemp("scenario") / "scenario.py"
        path.write_text(scenario)
        enter_scenario(path)
        report = command("check", ".", "--vllm", new, "--since", since, "--format", "json").json
        assert [each for each in report["findings"] if each["code"] == "unusable-mark"] == []
        return report["review"]

    return run


def test_what_the_change_touches_most_comes_first(review):
    entries = review(RANKED)
    assert [(e["message"].partition("(")[0], e["weight"], e["is_folded"]) for e in entries] == [
        ("Stale.step", 4, False),
        ("Stale.stop", 1, False),
        ("my_scatter", 2, False),
        ("Half.step", 1.2, False),
        ("my_build", 0.89, False),
        ("Unlike.step", 0, False),
        ("InStep.step", 0, False),
        ("Stale.idle", 0, False),
        ("my_gather", 0.8, True),
    ]
    assert entries[6]["message"].endswith("though yours already has its new names.")


@pytest.mark.parametrize(
    ("base", "since", "new", "calls"),
    [
        ("1.0", "1.0", "3.0", "second, third"),
        ("1.0", "2.0", "3.0", "third"),
        ("2.0", "1.0", "2.0", None),
        ("2.0", "1.0", "3.0", "third"),
        ("3.0", "1.0", "2.0", None),
        ("3.0", "1.0", "3.0", None),
    ],
)
def test_an_entry_is_accepted_up_to_its_base(review, base, since, new, calls):
    entries = review(ACCEPTED.replace("BASE", base), since, new)
    changes = [each["message"].partition("which now calls ")[2] for each in entries]
    assert changes == ([f"{calls}."] * 3 if calls else [])


def test_a_base_that_cannot_be_looked_up_accepts_nothing(review):
    entries = review(ACCEPTED.replace("BASE", "2.5"))
    assert len(entries) == 3
    assert all(each["message"].endswith("2.5 is not in the index.") for each in entries)


def test_an_override_that_is_also_patched_in_is_listed_once(review):
    assert [each["line"] for each in review(TWICE)] == [4]
