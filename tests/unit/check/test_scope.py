"""The parts of a range that the index lacks, or that no file is checked on."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from vllm_compat._tools.check.report.scope import unindexed
from vllm_compat._tools.project.admitted import Admitted

INDEXED = list(map(Version, ["0.10.1.1", "0.10.2", "0.11.0", "0.11.1", "0.12.0", "0.15.0"]))


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (">=0.10.1.1,<=0.12", []),
        ("==0.11.*", []),
        ("==0.15.0", []),
        (">=0.15", ["after 0.15.0"]),
        ("==0.15.*", ["after 0.15.0"]),
        (">=0.10,<0.11", ["before 0.10.1.1"]),
        ("<0.11.1", ["before 0.10.1.1"]),
        (">=0.8", ["before 0.10.1.1", "between 0.12.0 and 0.15.0", "after 0.15.0"]),
        ("==0.11.0 or ==0.11.5", ["0.11.5"]),
        ("==0.11.0 or ==0.13.0", ["between 0.12.0 and 0.15.0"]),
    ],
)
def test_each_unindexed_part_is_named(text, parts):
    assert [each.releases for each in unindexed(Admitted.parse(text), INDEXED)] == parts


BOUNDS = st.builds("0.{}{}".format, st.integers(1, 3), st.sampled_from(["", ".0", ".1", ".2"]))
FORMS = ["<{}", "<={}", ">{}", ">={}", "=={}", "!={}", "~={}", "=={}.*", "!={}.*"]
CLAUSES = st.builds(str.format, st.sampled_from(FORMS), BOUNDS)
RANGES = st.lists(st.lists(CLAUSES, min_size=1, max_size=3).map(",".join), min_size=1, max_size=2)
GRID = [
    Version("{}.{}.{}.{}".format(*each)) for each in itertools.product(*map(range, (2, 5, 4, 2)))
]


@given(RANGES, RANGES)
def test_samples_tell_what_trying_every_version_would(first, second):
    a, b = Admitted.parse(" or ".join(first)), Admitted.parse(" or ".join(second))
    in_a, in_b = ({each for each in GRID if each in own} for own in (a, b))
    assert (a & b).is_empty() == in_a.isdisjoint(in_b)
    assert a.is_same_as(b) == (in_a == in_b)


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif", "markdown"])
def test_every_format_names_what_was_not_checked(command, project, index, form):
    project({"a.py": "", "requirements.txt": "vllm>=0.8"})
    result = command("check", ".", "--format", form)
    assert f"before {index.releases[0]}" in result.out
    assert f"after {index.releases[-1]}" in result.out


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif", "markdown"])
def test_a_release_without_a_file_is_not_clean(command, project, form):
    project({"a.py": "", "pyproject.toml": "[tool.vllm-compat.ranges]\n'a.py' = '==0.11.0'"})
    result = command("check", ".", "--vllm", "0.35.0", "--format", form)
    assert "leave no file" in " ".join(result.out.split())
    assert result.json["clean"] == [] if form == "json" else "clean" not in result.out


def test_a_part_that_one_project_lacks_is_told_of_that_project(command, project):
    files = {"a/requirements.txt": "vllm==0.11.0", "b/requirements.txt": "vllm==0.6.0"}
    project({**files, "a/a.py": "", "b/b.py": ""})
    assert "Not checked in b: vLLM before 0.10.1.1" in command("check", ".").out


def test_a_project_without_a_range_is_named_unless_the_command_runs_in_it(command, project):
    project({"a.py": "", "m/pyproject.toml": "[project]", "m/a.py": ""})
    told = command("check", ".").out
    assert "is declared, so" in told and "is declared in m, so" in told
