"""A vLLM that is installed, and that the index lacks. The package has 1.0 and 2.0."""

import json
import sys
from pathlib import Path

import pytest

from made_up import index_of
from vllm_compat._tools.index.storage import store

F = "def f(first):\n    return [each * each for each in range(first, 9) if each % 3][0]\n"
SHIPPED = {"a.py": F}
MOVED = {"a.py": "", "b.py": F}
NIGHTLY = "2.1.dev7+g1a2b3c4"


@pytest.fixture
def install(small_package_data, project, tmp_path_factory, monkeypatch):
    store.seal(index_of(SHIPPED, SHIPPED).stored, small_package_data)
    project({"plugin.py": "from vllm.a import f\n"})

    def into_a_new_environment(version, sources=MOVED, declared=None):
        site = tmp_path_factory.mktemp("site")
        (site / "vllm").mkdir()
        init = f"__version__ = {version!r}\nraise SystemExit('It was imported.')\n"
        for name, text in {"__init__.py": init, **sources}.items():
            (site / "vllm" / name).write_text(text)
        monkeypatch.syspath_prepend(site)
        if declared:
            project({"pyproject.toml": f'[tool.vllm-compat]\nvllm = "{declared}"\n'})
        return site

    return into_a_new_environment


def broken(command, *flags):
    findings = command("check", "plugin.py", "--format", "json", *flags).json["findings"]
    return [release for each in findings for release in each["releases"]]


@pytest.mark.parametrize(
    ("version", "declared", "name"),
    [
        ("3.0", ">=1", "3.0"),
        ("3.0", None, "3.0"),
        ("3.0", "==3.0", "3.0"),
        ("3.0", "2.0, 3.0", "3.0"),
        ("3.0+cpu", ">=1", "3.0"),
        ("3.0rc1", ">=1", "3.0rc1"),
        ("2.0rc1", "1.0, 2.0", "2.0rc1"),
        ("2.0.post1", ">=1", "2.0.post1"),
        ("2.0+acme.3", ">=1", "2.0+acme.3"),
        (NIGHTLY, ">=1,<3", NIGHTLY),
        ("0.5", None, "0.5"),
    ],
)
def test_it_is_checked_under_its_version(command, install, version, declared, name):
    install(version, declared=declared)
    assert broken(command) == [name]


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif", "markdown"])
def test_every_format_names_it(command, install, form):
    install(NIGHTLY)
    result = command("check", "plugin.py", "--format", form)
    assert result.status == 1
    assert NIGHTLY in result.out.replace("\\", "")


@pytest.mark.parametrize("version", ["2.0", "2.0+cpu", "2.0+cu129", "2.0+rocm700.precompiled"])
def test_an_indexed_release_is_not_read_whatever_its_device(command, install, version):
    install(version)
    result = command("check", "plugin.py")
    assert (result.status, result.err) == (0, "")


def test_a_checkout_is_read_though_its_version_is_a_releases(command, install):
    (install("2.0") / ".git").mkdir()
    assert broken(command) == ["2.0+local"]


def test_one_outside_the_range_is_only_mentioned(command, install):
    install("3.0", declared="<3")
    result = command("check", "plugin.py")
    assert result.status == 0
    assert "The installed vLLM 3.0 is outside the range" in result.err
    assert broken(command, "--vllm", "3.0") == broken(command, "--vllm", ">=2") == ["3.0"]


def test_the_command_line_can_leave_it_out_or_start_from_it(command, install):
    install(NIGHTLY)
    assert command("check", "plugin.py", "--vllm", "2.0").err == ""
    assert broken(command, "--vllm", NIGHTLY) == [NIGHTLY]
    assert broken(command, "--since", NIGHTLY) == []


def test_it_can_be_named_as_pip_lists_it(command, install):
    folder = install(NIGHTLY) / "vllm-2.1.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Name: vllm\nVersion: {NIGHTLY}.cpu\n")
    assert broken(command, "--vllm", f"{NIGHTLY}.cpu") == [f"{NIGHTLY}.cpu"]


@pytest.mark.parametrize(
    ("version", "sources", "cause"),
    [("0.1.dev1", MOVED, "without tags"), ("3.0", {"a.py": "def ("}, "Can't parse vllm/a.py")],
)
def test_a_broken_one_is_listed_as_not_checked(command, install, version, sources, cause):
    install(version, sources)
    out = command("check", "plugin.py").out
    assert "Not checked: vLLM as installed, since it can't be read." in out
    assert cause in out
    assert cause in command("history", "f").err
    assert "as installed" not in command("check", "plugin.py", "--vllm", "2.0").out


def test_a_broken_one_that_is_named_is_an_error(command, install):
    install("3.0", {"a.py": "def ("})
    result = command("check", "plugin.py", "--vllm", "3.0")
    assert (result.status, "Can't parse vllm/a.py" in result.err) == (2, True)


def test_one_without_a_version_goes_by_the_variable(command, install, monkeypatch):
    install("dev")
    monkeypatch.setenv("VLLM_VERSION", "2.0")
    assert broken(command) == ["2.0+local"]


def test_it_is_read_once_and_again_after_an_edit(command, install):
    module = install("3.0") / "vllm/a.py"
    first, second = command("check", "plugin.py"), command("check", "plugin.py")
    assert "The index lacks the installed vLLM 3.0" in first.err
    assert (second.out, second.err) == (first.out, "")
    module.write_text("from .b import f\n")
    assert broken(command) == []


def test_another_environment_sees_nothing_of_it(command, install):
    site = install("3.0")
    assert broken(command) == ["3.0"]
    sys.path.remove(str(site))
    assert broken(command) == []
    assert "3.0" not in command("index", "list").out
    install("3.0", SHIPPED)
    assert broken(command) == []


def test_a_fix_serves_it_too_without_the_run_times_tables(command, install):
    install("3.0")
    assert command("check", "plugin.py", "--fix").status == 0
    assert 'import_first("vllm.b:f", "vllm.a:f")' in Path("plugin.py").read_text()


def test_pruning_keeps_the_branch_that_it_needs(command, install, project):
    source = "try:\n    from vllm.a import f\nexcept ImportError:\n    from vllm.b import f\n"
    install("3.0", declared=">=1,<=3.0")
    project({"plugin.py": source})
    command("check", "plugin.py", "--prune")
    assert Path("plugin.py").read_text() == source


def test_a_baseline_accepts_a_finding_on_that_version_alone(command, install):
    install("3.0")
    assert command("check", "plugin.py", "--write-baseline", "accepted.json").status == 0
    assert json.loads(Path("accepted.json").read_text())["findings"][0]["releases"] == ["3.0"]
    assert broken(command, "--baseline", "accepted.json") == []
    install("4.0")
    assert broken(command, "--baseline", "accepted.json") == ["4.0"]


def test_history_and_diff_know_it(command, install):
    install(NIGHTLY, {"a.py": "", "b.py": F.replace("first)", "first, second=0)")})
    assert NIGHTLY in command("history", "vllm.a:f").out
    install("3.0")
    assert "vllm.a:f -> vllm.b:f" in command("diff", "2.0", "3.0").out


def test_a_copy_is_never_advised_from_a_nightly(command, install, small_package_data):
    store.seal(index_of(SHIPPED, {}).stored, small_package_data)
    install("1.1.dev1", SHIPPED)
    assert "vendor vllm.a --from 1.0 " in command("check", "plugin.py").out
