"""What `matrix` writes and runs tests the release that it names: real tox and uv, stub wheels."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from vllm_compat._tools.matrix import configs
from vllm_compat._tools.matrix.running import BuildError, LeanEnvironment
from vllm_compat._tools.project.environments import Environment

PYTHON = "{}.{}".format(*sys.version_info)
OLD, NEW = (Environment(each, PYTHON, "2999-01-01") for each in ("0.1.0", "0.2.0"))
VERIFYING = configs.Verifying(library="library", has_tests=False)
TESTED = "TESTED 0.2.0 2.13.0+cpu"
SAYS = """
from importlib.metadata import version
def main(): print("TESTED", version("vllm"), version("torch"))
"""
# Its `verify` passes, and its other commands are the real ones.
LIBRARY = f"""
import json, os, sys
def main():
    if sys.argv[1] != "verify":
        os.execv({sys.executable!r}, [{sys.executable!r}, "-m", "vllm_compat", *sys.argv[1:]])
    report = dict(format=1, vllm=os.environ["RELEASE"], passed=True, scenarios=[])
    with open(sys.argv[-1], "w") as file: json.dump(report, file)
"""
UV = f"import os, sys\ndef main(): os.execv({shutil.which('uv')!r}, ['uv', *sys.argv[1:]])"
BUILD = "import os, shutil\ndef build_editable(to, *rest):\n"
BUILD += "    return os.path.basename(shutil.copy('backend-1-py3-none-any.whl', to))"


def write_wheel(folder, name, version, *, module=None, command=None, source="", requires=()):
    info, module = f"{name}-{version}.dist-info", module or name
    headers = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {e}" for e in requires)]
    files = {
        f"{module}/__init__.py": source,
        f"{info}/METADATA": "\n".join(["Metadata-Version: 2.1", *headers]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
    }
    if command:
        files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{command} = {module}:main"
    with zipfile.ZipFile(Path(folder, f"{name}-{version}-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in files))


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """Its own settings for uv are the only way to the wheels, as with a mirror."""
    wheels = tmp_path / "wheels"
    for folder in (wheels, tmp_path / "project", tmp_path / "config/uv", tmp_path / "runner"):
        folder.mkdir(parents=True)
    for name, version in [("vllm", e) for e in ("0.1.0", "0.2.0", "0.3.0")] + [("torch", "2.11.0")]:
        write_wheel(wheels, name, version)
    write_wheel(wheels, "torch", "2.13.0+cpu")
    write_wheel(wheels, "fork", "1", module="vllm")
    write_wheel(wheels, "pytest", "1", command="pytest", source=SAYS)
    write_wheel(wheels, "uv", "1", command="uv", source=UV)
    write_wheel(wheels, "pip", "1", command="pip", source="def main(): ...")
    write_wheel(wheels, "library", "1", command="vllm-compat", source=LIBRARY)
    (tmp_path / "config/uv/uv.toml").write_text(f"no-index = true\nfind-links = ['{wheels}']")
    for name in [each for each in os.environ if each.startswith(("UV_", "PIP_", "TOX_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path / "runner"))
    monkeypatch.chdir(tmp_path / "project")


def write_project(settings="", requires=("vllm==0.1.0", "torch==2.11.0")):
    write_wheel(".", "backend", "1", requires=requires)
    Path("build.py").write_text(BUILD)
    Path("pyproject.toml").write_text(
        "[build-system]\nrequires = []\nbuild-backend = 'build'\nbackend-path = ['.']\n"
        f"[project]\nname = 'backend'\nversion = '1'\ndependencies = {json.dumps(requires)}\n"
        f"[tool.uv]\n{settings}"
    )


def run(*command, **variables):
    environment = {**os.environ, **variables}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, env=environment, text=True, **output)


def tox(*arguments):
    settings = ["-c", "tox.toml", "-x", "env_run_base.pass_env+=XDG_CONFIG_HOME"]
    return run(sys.executable, "-m", "tox", "run", *settings, *arguments)


def run_job(workflow, job, release=NEW):
    """Its `run` steps, as a runner does them."""
    home = Path(f"../{job}-{release.release}").absolute()
    run("uv", "venv", "--python", sys.executable, home)
    run("uv", "pip", "install", "--python", home, "pip", "library")
    text = workflow.partition(f"\n  {job}:\n")[2].partition("\n  summary:\n")[0]
    steps = re.findall(r"- run: (?:\|\n)?(.*\n(?: {10}.*\n)*)", text)
    return run(
        *("bash", "-ec", "\n".join(steps)),
        PATH=f"{home}/bin:{os.environ['PATH']}",
        VIRTUAL_ENV=str(home),
        RELEASE=release.release,
        CUTOFF=release.cutoff,
        GITHUB_STEP_SUMMARY="summary.md",
    )


@pytest.fixture(params=["tox", "github", "run"])
def output_of_a_test(request, tmp_path, capfd):
    def output():
        if request.param == "github":
            return run_job(configs.github_workflow([NEW], ["-e", "."]), "test").stdout
        if request.param == "tox":
            Path("tox.toml").write_text(configs.tox_file([NEW], ["-e", "."]))
            return tox().stdout
        lean = LeanEnvironment(NEW, tmp_path / "lean")
        with contextlib.suppress(BuildError):
            lean.build(["-e", "."])
            lean.run(["pytest"])
        return capfd.readouterr().err

    return output


@pytest.mark.parametrize(
    "settings",
    [
        "override-dependencies = ['vllm==0.1.0']",
        """override-dependencies = ['torch==2.11.0', 'vllm; platform_machine != "s390x"']""",
        "constraint-dependencies = ['vllm<0.2', 'torch<2.12']",
        "exclude-dependencies = ['vllm', 'torch']",
        "sources.vllm = { path = '../wheels/vllm-0.3.0-py3-none-any.whl' }",
    ],
)
def test_a_projects_settings_dont_change_the_release(output_of_a_test, settings):
    write_project(settings)
    assert TESTED in output_of_a_test()


def test_nor_do_those_of_the_workspace_around_it(output_of_a_test):
    write_project()
    Path("../pyproject.toml").write_text(
        "[tool.uv]\noverride-dependencies = ['vllm==0.1.0']\nworkspace.members = ['project']"
    )
    assert TESTED in output_of_a_test()


@pytest.mark.parametrize("pin", ["vllm==0.1.0", "torch==2.11.0"])
def test_an_override_of_the_machines_stops_the_run(output_of_a_test, monkeypatch, pin):
    write_project()
    Path("pins.txt").write_text(pin)
    monkeypatch.setenv("UV_OVERRIDE", "pins.txt")
    output = output_of_a_test()
    assert "TESTED" not in output
    assert pin in output.partition("should have vllm==0.2.0 and torch==2.13.0, but has ")[2]


def test_a_fork_under_another_name_stops_the_run(output_of_a_test):
    write_project(requires=["fork"])
    output = output_of_a_test()
    assert "TESTED" not in output
    assert "but has fork==1 and " in output


@pytest.mark.parametrize(
    ("release", "requires", "cause"),
    [
        ("0.4.0", [], "there is no version of vllm==0.4.0"),
        ("0.2.0", ["absent"], "absent was not found"),
        (
            "0.2.0",
            ["a @ http://me:hunter2@127.0.0.1/a-1-py3-none-any.whl?key=hunter2"],
            "127.0.0.1",
        ),
    ],
)
def test_a_failed_install_gives_its_cause(tmp_path, capfd, release, requires, cause):
    write_project(requires=requires)
    lean = LeanEnvironment(Environment(release, PYTHON, NEW.cutoff), tmp_path / "lean")
    with pytest.raises(BuildError, match=cause) as raised:
        lean.build(["-e", "."])
    print(raised.value)
    assert "hunter2" not in str(capfd.readouterr())


@pytest.fixture
def after_a_run_that_passed():
    write_project()
    Path("tox.toml").write_text(configs.tox_file([OLD, NEW], ["-e", "."], VERIFYING))
    done = tox()
    assert (done.returncode, "2 of 2 releases passed" in done.stdout) == (0, True), done.stdout
    assert "2 of 2 releases passed" in summary()


def summary():
    return run(sys.executable, "-m", "vllm_compat", "matrix", "--summary", ".tox/verify").stdout


def test_a_failed_install_leaves_no_report_of_an_earlier_run(after_a_run_that_passed):
    Path("../wheels/vllm-0.1.0-py3-none-any.whl").unlink()
    assert tox("--recreate", "-e", "vllm-0.1.0").returncode
    assert "1 of 2 releases passed" in summary()


def test_a_release_that_is_left_out_has_no_report_in_the_summary(after_a_run_that_passed):
    assert "1 of 2 releases passed" in tox("-e", "vllm-0.2.0,summary").stdout


def test_nor_has_one_whose_python_is_gone(after_a_run_that_passed):
    assert tox("-e", "vllm-0.1.0").returncode == 0
    gone = Environment("0.1.0", "3.99", OLD.cutoff)
    Path("tox.toml").write_text(configs.tox_file([NEW, gone], ["-e", "."], VERIFYING))
    assert "1 of 2 releases passed" in tox().stdout


def test_a_job_that_fails_early_or_never_runs_fails_in_the_workflows_summary():
    write_project()
    unknown, never = (Environment(each, PYTHON, OLD.cutoff) for each in ("0.4.0", "0.5.0"))
    workflow = configs.github_workflow([NEW, unknown, never], ["-e", "."], VERIFYING)
    assert [run_job(workflow, "test", each).returncode for each in (NEW, unknown)] == [0, 1]
    assert sorted(os.listdir("../runner/verify")) == ["0.2.0.json", "0.4.0.json"]
    shutil.copytree("../runner/verify", "verify")
    assert run_job(workflow, "summary").returncode == 1
    assert "1 of 3 releases passed" in Path("summary.md").read_text()
