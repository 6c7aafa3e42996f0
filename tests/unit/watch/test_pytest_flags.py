"""`--vllm-record` and `--vllm-against`, around tests whose engine is a Python of its own."""

import pytest
from watched_runs import Project

FILES = {
    "pyproject.toml": '[project.entry-points."vllm.general_plugins"]\nmine = "plugin:register"',
    "sitecustomize.py": "import builtins; builtins.is_customised = True",
    "conftest.py": "import plugin.code",
    "plugin/code.py": "def near(): pass\ndef far(): pass\ndef crashed(): pass",
    "vllm/engine.py": "def call(function): function()",
    "test_it.py": """
        import subprocess, sys, pytest
        from plugin import code
        from vllm import engine
        @pytest.mark.parametrize("prompt", ["secret"])
        def test_near(prompt):
            engine.call(code.near)
        def test_far():
            script = "import vllm.engine as e, plugin.code as c; is_customised; e.call(c.far)"
            subprocess.run([sys.executable, "-c", script], check=True)
        def test_crashed():
            engine.call(code.crashed)
    """,
}
SKIPPING = "def call(function): assert function.__name__ != 'crashed'"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write(FILES)
    return project


def run(project, *flags):
    plugins = ["-p", "vllm_compat.pytest_plugin", "-p", "xdist.plugin"]
    return project.python("-m", "pytest", *plugins, *flags, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


def test_a_run_under_xdist_is_held_against_a_plain_one(project):
    done = run(project, "--vllm-record", "record.json")
    assert done.returncode == 0 and "Recorded 3 tests in" in done.stdout, done.stdout
    assert "secret" not in (project.folder / "record.json").read_text()
    project.write({"vllm/engine.py": SKIPPING})
    output = run(project, "--vllm-against", "record.json", "-n", "1").stdout
    assert "code.py:1: vLLM no longer calls near.\n" in output
    assert "code.py:2: vLLM no longer calls far.\n" in output
    assert "2 differences from the record. Of its 3 tests, 2 ran again.\n" in output


def test_a_run_of_no_tests_leaves_the_record(project):
    project.write({"record.json": ""})
    done = run(project, "--vllm-record=record.json", "--vllm-package=plugin/code.py", "-k", "none")
    assert "Nothing was recorded" in done.stdout
    assert (project.folder / "record.json").read_text() == ""


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--vllm-against=conftest.py"], "is not a record of what vllm-compat watched"),
        (["--vllm-record", "test_it.py"], "is there already, and is no record"),
        (["--vllm-record=r.json", "--vllm-package=absent"], "absent is no top-level package"),
    ],
)
def test_misuse_is_refused_before_any_test(project, flags, told):
    done = run(project, *flags)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and told in done.stderr
