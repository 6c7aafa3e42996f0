"""Several projects in one tree, and the hook that is given changed files."""

import os
import re
import shlex
from pathlib import Path

import pytest
import yaml

OLD = "from vllm.utils import get_ip\n"
NEW = "from vllm.utils.network_utils import get_ip\n"


def needing(requirement):
    return f"[project]\nname = 'p'\ndependencies = ['{requirement}']\n"


@pytest.fixture
def broken(command, project):
    def check(files, *arguments):
        project({".git/HEAD": "", **files})
        findings = command("check", *arguments, "--format", "json").json["findings"]
        return sorted({each["path"] for each in findings})

    return check


@pytest.mark.parametrize(
    "member",
    [
        {"m/pyproject.toml": needing("vllm==0.11.0")},
        {"m/setup.py": "from setuptools import setup\nsetup(install_requires=['vllm==0.11.0'])"},
        {"m/setup.cfg": "[options]\ninstall_requires = vllm==0.11.0"},
        {"m/requirements.txt": "vllm==0.11.0"},
    ],
    ids=", ".join,
)
@pytest.mark.parametrize("paths", [["."], ["m", "."], ["link.py", "a.py"]], ids=" ".join)
def test_a_member_is_not_edited_for_its_roots_range(broken, member, paths):
    files = {"pyproject.toml": needing("vllm>=0.30"), "a.py": OLD, "m/w.py": OLD, **member}
    os.symlink("m/w.py", "link.py")
    assert broken(files, *paths, "--fix") == []
    assert (Path("a.py").read_text(), Path("m/w.py").read_text()) == (NEW, OLD)


@pytest.mark.parametrize(
    "part",
    [
        {"m/requirements.txt": "vllm==0.35.0"},
        {"m/requirements.txt": "-r gone.txt"},
        {"m/pyproject.toml": "[tool.ruff]"},
        {"m/setup.py": "def setup(): ..."},
    ],
    ids=", ".join,
)
def test_a_folder_with_only_tools_or_pins_is_part_of_its_project(command, project, part):
    project({"pyproject.toml": needing("vllm>=0.34,<0.36"), "m/w.py": "", **part})
    assert command("check", "m", "--format", "json").json["releases"] == ["0.34.0", "0.35.0"]


def test_a_member_without_a_range_is_checked_on_every_release(broken):
    files = {"pyproject.toml": needing("vllm>=0.30"), "m/pyproject.toml": needing("torch")}
    assert broken({**files, "a.py": NEW, "m/w.py": NEW}, ".") == ["m/w.py"]


@pytest.mark.parametrize("text", ["[project", needing("vllm=0.11"), needing("vllm==0.6.0")])
def test_one_members_trouble_holds_back_no_other(command, project, text):
    files = {"pyproject.toml": needing("vllm>=0.30"), "m/pyproject.toml": text}
    project({**files, "a.py": OLD, "m/w.py": OLD})
    result = command("check", ".", "--fix", "--prune")
    assert (Path("a.py").read_text(), Path("m/w.py").read_text()) == (NEW, OLD)
    assert "m/pyproject.toml" in result.out


def test_a_member_without_a_table_has_its_roots_but_for_the_range(broken):
    table = "[tool.vllm-compat]\nvllm = '0.11.0'\nexclude = ['/m/old.py']"
    files = {"pyproject.toml": table, "m/pyproject.toml": needing("vllm>=0.30")}
    files |= {"m/old.py": OLD, "m/w.py": OLD}
    assert broken(files, ".") == broken({}, "m") == ["m/w.py"]
    own = needing("vllm>=0.30") + "[tool.vllm-compat]\nexclude = ['w.py']"
    assert broken({"m/pyproject.toml": own}, ".") == []


def test_a_member_sees_the_classes_of_another(broken):
    files = {
        "a/pyproject.toml": needing("vllm==0.11.0"),
        "a/base/__init__.py": "from vllm.v1.core.sched.scheduler import Scheduler",
        "b/pyproject.toml": needing("vllm>=0.11"),
        "b/w.py": "from base import Scheduler\nclass S(Scheduler):\n    def schedule(self): ...",
    }
    assert broken(files, ".") == ["b/w.py"]


def test_what_a_test_puts_into_vllm_serves_only_tests(broken):
    files = {
        "tests/conftest.py": "import sys, vllm.utils\n"
        "sys.modules['vllm.attention'] = vllm.utils.get_ip = object()",
        "tests/test_a.py": f"import vllm.attention\n{OLD}",
        "p/a.py": "import vllm.attention",
        "p/b.py": OLD,
    }
    found = broken(files, ".", "--vllm", "0.35.0")
    assert [each for each in found if "conftest" not in each] == ["p/a.py", "p/b.py"]


@pytest.mark.parametrize(
    ("changed", "status"),
    [
        *((name, 1) for name in ("pyproject.toml", "setup.py", "setup.cfg", "deps/base.txt")),
        *((name, 0) for name in ("clean.py", "CMakeLists.txt", "empty/pyproject.toml")),
    ],
)
def test_the_hook_checks_the_project_whose_range_changes(command, project, changed, status):
    [hook] = yaml.safe_load((Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text())
    files = {"pyproject.toml": "", "requirements.txt": "-r deps/base.txt", "a.py": OLD}
    project({changed: "", **files, "deps/base.txt": "vllm>=0.11"})
    project({"empty/pyproject.toml": needing("vllm>=0.11")})
    assert re.search(hook["files"], changed) and "types" not in hook
    assert command(*shlex.split(hook["entry"])[1:], changed).status == status
