import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vllm_compat._tools.index.model.releases import Releases
from vllm_compat._tools.matrix.cover import fewest


@given(st.lists(st.sets(st.integers(0, 7), min_size=1), max_size=9))
def test_no_smaller_set_meets_every_way(ways):
    chosen = set(fewest(map(Releases.of, ways)))
    assert all(chosen & way for way in ways)
    for smaller in itertools.combinations(range(8), len(chosen) - 1) if chosen else ():
        assert not all(way.intersection(smaller) for way in ways)


SCHEDULER = "from vllm.v1.core.sched.scheduler import Scheduler\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import json", ["0.35.0"]),
        ("import vllm_compat\nvllm_compat.vllm_version_matches('>=x')", ["0.35.0"]),
        ("import vllm_compat\ndef f(a): vllm_compat.vllm_version_matches(a)", ["0.35.0"]),
        (f"{SCHEDULER}class A(Scheduler):\n  def own(self): ...", ["0.35.0"]),
        ("import vllm_compat\nvllm_compat.RMSNormGated", ["0.11.0", "0.16.0", "0.19.1", "0.35.0"]),
        ("from vllm.utils import cdiv", ["0.11.0", "0.35.0"]),
        ("from vllm_compat.moves import cdiv", ["0.11.0", "0.35.0"]),
        (f"{SCHEDULER}class A(Scheduler):\n  def schedule(self, *a): ...", ["0.23.0", "0.35.0"]),
        (f"{SCHEDULER}def f(s: Scheduler): return s.log_stats", ["0.34.0", "0.35.0"]),
        (
            "from vllm_compat import Scheduler",
            ["0.11.0", "0.19.1", "0.23.0", "0.34.0", "0.35.0"],
        ),
        (
            "import vllm_compat\nif vllm_compat.vllm_version_is('0.15.0'):\n  print(1)",
            ["0.15.0", "0.35.0"],
        ),
    ],
)
def test_each_kind_of_difference_gets_a_release(command, project, source, expected):
    project({"plugin.py": source})
    matrix = command("matrix", "--cover", "--vllm", ">=0.11,<0.36", "--format", "json").json
    assert [each["release"] for each in matrix["include"]] == expected
