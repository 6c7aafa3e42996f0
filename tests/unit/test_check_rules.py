"""Each scenario in `marked/` meets vLLM's real releases, and its findings are written in it.

A line that ends in `# CODE RANGE` gets that finding on just those of the checked releases, and no
other line gets any. `guards/` has guards that real projects write, and `projects/` their layouts.
"""

import re
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from scenarios import Scenario

FIXTURES = sorted((Path(__file__).parent / "marked").glob("*/*.py"))
SEVERITIES = {"uses": {"error", "warning"}, "guards": {"warning"}, "projects": {"error"}}
MARK = re.compile(r"  # ([a-z-]+) ([<>=]\S+)")


def marked(files, releases):
    return [
        (name, number, code, list(SpecifierSet(wanted).filter(releases)))
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        for code, wanted in MARK.findall(line)
    ]


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_findings_are_those_marked(command, project, path):
    scenario = Scenario(path)
    [arguments], files = scenario.commands, scenario.own_files()
    project(files)
    report = command(*arguments, "--format", "json").json
    found = [(e["path"], e["line"], e["code"], e["releases"]) for e in report["findings"]]
    assert sorted(found) == sorted(marked(files, report["releases"]))
    assert {each["severity"] for each in report["findings"]} <= SEVERITIES[path.parent.name]


@pytest.mark.parametrize(
    "files",
    [
        {
            "requirements.txt": "-r base.txt\n",
            "base.txt": "vLLM == 0.11.0  # pinned\r\n",
            "pyproject.toml": "",
        },
        {"requirements.txt": "numpy\r\nvllm==0.11.0\r\n".encode("utf-16")},
    ],
    ids=["included", "from PowerShell"],
)
def test_requirements_that_were_written_on_windows_give_the_range(command, project, files):
    project({"a.py": "from vllm.utils import get_ip\n", **files})
    assert command("check", ".").status == 0


def test_a_raise_that_also_needs_a_setting_refuses_no_release(command, project):
    source = """
from vllm.config import ParallelConfig
def bind(config: ParallelConfig, groups):
    assigned = getattr(config, "assigned_physical_gpu_ids", None)
    if groups is not None:
        if assigned:
            if str(assigned) != groups[0]:
                raise RuntimeError
def start(config: ParallelConfig, groups):
    bind(config, groups)
    from vllm.utils import cdiv
"""
    project({"plugin.py": source})
    findings = command("check", "plugin.py", "--vllm", ">=0.20", "--format", "json").json[
        "findings"
    ]
    assert [each["severity"] for each in findings] == ["error"]


def test_a_layer_has_the_weight_that_its_quantisation_method_registers(command, project):
    module = "vllm.model_executor.layers.vocab_parallel_embedding"
    project({"plugin.py": f"from {module} import ParallelLMHead\nParallelLMHead(8, 8).weight"})
    assert command("check", "plugin.py", "--vllm", ">=0.24").status == 0


def test_guards_and_types_cross_modules(command, tmp_path):
    files = {
        "__init__.py": "from .flags import IS_OLD\nif IS_OLD:\n    from . import old",
        "flags.py": "from vllm_compat import vllm_version_is\nIS_OLD = vllm_version_is('0.11.0')",
        "old.py": "from vllm.utils import get_ip",
        "base.py": "from vllm.v1.core.sched.scheduler import Scheduler\nclass Base(Scheduler): ...",
        "sub/mine.py": "from ..base import Base\nclass Mine(Base):\n    def schedule(self): ...",
    }
    for name, text in files.items():
        (tmp_path / "pkg" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pkg" / name).write_text(text)
    for paths in (["."], ["pkg/old.py", "pkg/sub/mine.py"]):
        arguments = [tmp_path / path for path in paths]
        [finding] = command("check", *arguments, "--format", "json").json["findings"]
        assert (finding["code"], finding["releases"][0]) == ("override-mismatch", "0.24.0")
        assert finding["remedy"] == "def schedule(self, throttle_prefills=False)"
