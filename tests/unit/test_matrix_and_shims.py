import re
import runpy
import sys
from pathlib import Path

import pytest
import yaml
from packaging.specifiers import SpecifierSet

from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.base.origin import own_requirement
from vllm_compat._tools.matrix import running
from vllm_compat._tools.project.environments import LOCAL_ONLY

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).parents[2]


def test_a_range_gives_each_minors_last_patch_with_its_cutoff(command):
    matrix = command("matrix", "--vllm", ">=0.19,<0.21", "--format", "json").json
    assert [each["release"] for each in matrix["include"]] == ["0.19.1", "0.20.2"]
    assert matrix["include"][0] == {"release": "0.19.1", "python": "3.11", "cutoff": "2026-04-25"}


def test_both_forms_parse_and_stay_on_loopback(command):
    tox = tomllib.loads(command("matrix", "--vllm", "0.20.0,0.35.0", "--python", "3.12").out)
    assert tox["env_list"] == list(tox["env"]) == ["vllm-0.20.0", "vllm-0.35.0"]
    assert tox["env_run_base"]["base_python"] == ["python3.12"]
    assert LOCAL_ONLY.items() <= tox["env_run_base"]["set_env"].items()
    job = yaml.safe_load(command("matrix", "--vllm", "0.20.0", "--format", "github").out)["jobs"][
        "test"
    ]
    assert job["strategy"]["matrix"]["include"][0]["cutoff"] == "2026-05-04"
    assert LOCAL_ONLY.items() <= job["env"].items()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--vllm", "0.35.0", "--python", "3.10"], "needs Python"),
        (["--python", "three"], "not a Python version"),
        (["--extra", "a b"], "not the name of an extra"),
        (["--vllm", "0.10.2"], "start at vLLM 0.11.0"),
        (["--vllm", ">=0.99"], "index add"),
    ],
)
def test_matrix_misuse(command, arguments, cause):
    result = command("matrix", *arguments)
    assert result.status == 2 and cause in result.err


def test_our_own_matrix_comes_from_the_same_data():
    script = runpy.run_path(str(ROOT / "scripts/tox_matrix.py"))
    assert script["pyproject"]() == script["PYPROJECT"].read_text(encoding="utf-8")


def test_the_default_releases_meet_every_shape():
    pinned = runpy.run_path(str(ROOT / "scripts/tox_matrix.py"))["pinned_releases"]
    releases = pinned("vllm") + pinned("shapes")
    unmet = [
        (name, shape.key)
        for name, shim in SHIMS.items()
        for shape in shim.shapes
        if not any(release in SpecifierSet(shape.releases) for release in releases)
    ]
    assert unmet == []


def test_shims_retire_once_the_range_has_one_spelling(command):
    def retired(spec):
        shims = command("shims", "--vllm", spec, "--format", "json").json["shims"]
        return {each["name"]: each["instead"] for each in shims if not each["needed"]}

    assert retired(">=0.11") == {}
    assert retired(">=0.24,<0.27")["kv_cache_binding"] == "layer.kv_cache = cache"
    assert retired(">=0.27")["kv_cache_binding"] == "layer.bind_kv_cache(cache)"
    assert "kv_cache_binding" not in retired(">=0.24")
    assert "scheduler" in retired(">=0.24,<0.35").keys() - retired(">=0.24").keys()
    assert "RMSNormGated: can retire" in command("shims", "--vllm", ">=0.24").out


def test_the_projects_range_and_extras(command, write_modules, monkeypatch):
    settings = {"pyproject.toml": "[tool.vllm-compat]\nvllm = '>=0.34,<0.36'"}
    monkeypatch.chdir(write_modules(settings))
    assert command("shims", "--format", "json").json["releases"] == ["0.34.0", "0.35.0"]
    tox = tomllib.loads(command("matrix", "--extra", "test", "--extra", "cpu").out)
    assert tox["env_list"] == ["vllm-0.34.0", "vllm-0.35.0"]
    assert ".[test,cpu]" in tox["env_run_base"]["commands_pre"][-2]


@pytest.mark.parametrize(
    ("files", "rival"),
    [
        ({"tox.ini": "[tox]"}, "tox.ini"),
        ({"setup.cfg": "[tox:tox]"}, "setup.cfg"),
        ({"pyproject.toml": "[tool.tox]"}, "[tool.tox]"),
    ],
)
def test_beside_another_tox_file_it_says_what_to_do(command, project, files, rival):
    assert command("matrix", "--vllm", "0.35.0").err == ""
    project(files)
    notice = command("matrix", "--vllm", "0.35.0").err
    assert rival in notice and "tox -c tox.toml" in notice


def test_with_verify_each_release_writes_a_report_and_one_job_sums_them(command, project):
    project({"tests/test_it.py": ""})
    arguments = ["matrix", "--vllm", "0.20.0,0.35.0", "--verify"]
    tox = tomllib.loads(command(*arguments).out)
    verify, tests = tox["env_run_base"]["commands"]
    assert (verify[:3], tests[0]) == (["vllm-compat", "verify", "--report"], "pytest")
    written = [f"{{work_dir}}/verify/{each}.json" for each in ("0.20.0", "0.35.0")]
    assert tox["env"]["summary"]["commands"] == [["vllm-compat", "matrix", "--summary", *written]]
    jobs = yaml.safe_load(command(*arguments, "--format", "github").out)["jobs"]
    assert "--format markdown" in jobs["summary"]["steps"][-1]["run"]
    assert {"run": "pytest"} in jobs["test"]["steps"]


def test_the_workflows_use_actions_for_node_24(command):
    oldest = {"checkout": 5, "setup-python": 6, "upload-artifact": 6, "download-artifact": 7}
    texts = [each.read_text() for each in (ROOT / ".github/workflows").iterdir()]
    texts.append(command("matrix", "--vllm", "0.35.0", "--verify", "--format", "github").out)
    used = set(re.findall(r"uses: actions/(.+)@v(\d+)", "".join(texts)))
    assert sorted(name for name, _ in used) == sorted(oldest)  # one version of each
    assert all(int(major) >= oldest[name] for name, major in used)


def test_a_run_that_is_cut_short_leaves_no_report_of_an_earlier_one(command, project, monkeypatch):
    passed = '{"format": 1, "vllm": "0.35.0", "passed": true, "scenarios": []}'
    project({"pyproject.toml": "", "kept/0.35.0.json": passed})

    def fail(*arguments):
        raise OSError(28, "The disk is full.")

    monkeypatch.setattr(running, "find_uv", lambda: "uv")
    monkeypatch.setattr(running.LeanEnvironment, "build", fail)
    result = command("matrix", "--vllm", "0.20.0,0.35.0", "--run", "--reports", "kept")
    assert "The disk is full." in result.err
    assert "0 of 2 releases passed" in command("matrix", "--summary", "kept").out


def test_the_librarys_own_origin_keeps_no_credential(write_modules):
    origin = '{"url": "https://me:hunter2@example.org/c.git?token=hunter2", "vcs_info": %s}'
    write_modules(
        {
            "vllm_compat-1.dist-info/METADATA": "Name: vllm-compat\nVersion: 1",
            "vllm_compat-1.dist-info/direct_url.json": origin % '{"vcs": "git", "commit_id": "ab"}',
        }
    )
    assert own_requirement() == "vllm-compat @ git+https://example.org/c.git@ab"
