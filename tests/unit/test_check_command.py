"""The checker's input, settings and output."""

import os
from pathlib import Path

import pytest

from made_up import files_of

BROKEN = "# Größe\nfrom vllm.utils import get_ip\n"
ROOT = Path(__file__).parents[2]


def found(command, *arguments):
    findings = command("check", *arguments, "--format", "json").json["findings"]
    return [(each["path"], each["line"], each["code"]) for each in findings]


def test_the_text_is_what_the_manual_shows(command, project):
    project({"my_backend/worker.py": "from vllm.utils import get_ip"})
    result = command("check", "my_backend", "--vllm", ">=0.11,<=0.36.0")
    assert result.status == 1
    assert f"```text\n{result.out}```" in (ROOT / "docs/check.md").read_text("utf-8")


def test_releases_and_exit_status(command, project):
    project({"a.py": BROKEN, "w.py": "def _unused():\n    import vllm.gone"})
    assert command("check", "a.py", "--vllm", "v0.11").status == 0
    assert command("check", "w.py").status == 0
    report = command("check", "a.py", "--vllm", "0.11.0, 0.20", "--format", "json").json
    assert (report["releases"], report["clean"]) == (["0.11.0", "0.20.0"], ["0.11.0"])
    assert found(command, "a.py", "--vllm", "0.20.0", "--since", "0.19.1") == []
    assert found(command, "a.py", "--vllm", "0.20.0", "--since", "0.11.0") != []


def test_a_source_tree(command, project, small_package_data):
    tree = {f"tree/{name}": data for name, data in files_of({"a.py": "def f(x, y): ..."}).items()}
    project({**tree, "p.py": "from vllm.a import f\nf(1)"})
    [finding] = command("check", ".", "--vllm-source", "tree", "--format", "json").json["findings"]
    assert (finding["message"], finding["releases"]) == ("f() requires y.", ["source"])


def test_files_as_people_save_them(command, project):
    files = {
        "bom.py": BROKEN.encode("utf-8-sig"),
        "crlf.py": BROKEN.replace("\n", "\r\n"),
        "latin.py": BROKEN.replace("#", "# coding: latin-1").encode("latin-1"),
        "目录/naïve.py": BROKEN,
    }
    project(files)
    project({"env/pyvenv.cfg": "", ".gitignore": "\ufeffbuild/\r\n", "sub/.gitignore": "gen_*"})
    project(dict.fromkeys(["env/a.py", ".tox/a.py", "build/a.py", "sub/gen_a.py"], BROKEN))
    os.symlink("..", "sub/loop")
    os.symlink("bom.py", "link.py")
    assert found(command, ".") == [(name, 2, "missing-name") for name in files]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("def broken(:", "invalid syntax"),
        (b"x = '\xff'", "utf-8"),
        ("x = 1\n" * 400_000, "limit of 2,000,000 bytes"),
        ("x = " + "1 + " * 500 + "1", "limit of 400"),
        ("x = " + "a." * 100_000 + "b", "limit of 400"),
    ],
    ids=["syntax", "encoding", "size", "nesting", "parser"],
)
def test_an_unreadable_file_is_named_and_the_rest_is_checked(command, project, content, cause):
    project({"bad.py": content, "good.py": BROKEN})
    result = command("check", ".", "--vllm", "0.11.0,0.20.0", "--format", "json")
    bad, good = result.json["findings"]
    assert (bad["path"], bad["code"], good["path"]) == ("bad.py", "unreadable-file", "good.py")
    assert cause in bad["message"].lower()
    assert (result.status, result.json["clean"]) == (1, [])


def test_code_within_the_limits_is_checked(command, project):
    branches = "".join(f"elif x == {n}:\n    y = y + {n}\n" for n in range(380))
    project({"a.py": f"{BROKEN}if x:\n    pass\n{branches}"})
    assert found(command, ".") == [("a.py", 2, "missing-name")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "doesn't exist"),
        ([""], "empty"),
        (["empty"], "no Python file"),
        (["notes.txt"], "neither a folder nor a Python file"),
        (["a.py", "--vllm", "0.19.9"], "index add 0.19.9"),
        (["a.py", "--vllm", ">=9"], "No indexed release"),
        (["a.py", "--vllm", ""], "not a range"),
        (["a.py", "--since", "soon"], "not a vLLM release"),
    ],
)
def test_misuse(command, project, arguments, cause):
    project({"a.py": "", "notes.txt": "", "empty/README": ""})
    result = command("check", *arguments)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


@pytest.mark.parametrize(
    ("files", "releases"),
    [
        (
            {"pyproject.toml": "[project]\ndependencies = ['vllm[audio]>=0.34,<0.36']"},
            ["0.34.0", "0.35.0"],
        ),
        ({"pyproject.toml": "", "requirements.txt": "-e .\nvllm==0.20.0 # pin"}, ["0.20.0"]),
        (
            {"pyproject.toml": "\ufeff[tool.vllm-compat]\r\nversion = 1\r\nvllm = '0.15.0'"},
            ["0.15.0"],
        ),
    ],
)
def test_the_projects_range(command, project, files, releases):
    project({**files, "src/a.py": ""})
    assert command("check", "src", "--format", "json").json["releases"] == releases


def test_settings(command, project):
    settings = "[tool.vllm-compat]\nexclude = ['old/']\nignore = ['missing-module']"
    project({"pyproject.toml": settings, "old/a.py": BROKEN, "b.py": f"{BROKEN}import vllm.gone"})
    assert (
        found(command, ".") == found(command, "old/a.py", "b.py") == [("b.py", 2, "missing-name")]
    )
    for line, cause in [
        ("exclude = 'old'", "list of strings"),
        ("ignore = ['typo']", "'typo'"),
        ("vlm = '1'", "'vlm'"),
        ("version = 2", "Upgrade"),
        ("[", "Can't read"),
    ]:
        project({"pyproject.toml": f"[tool.vllm-compat]\n{line}"})
        assert cause in command("check", ".").err


def test_source_text_stays_text(command, project):
    project(
        {"a,b:[red]\n::error::\x1b[2J%.py": "import vllm.utils as u\ngetattr(u, '\\x1b[2J\\n::x')"}
    )
    for form in ("text", "github"):
        out = command("check", ".", "--vllm", "0.20.0", "--format", form).out
        assert "\x1b" not in out and "[red]" in out and "\n::" not in out
    assert out.startswith(
        r"::error file=a%2Cb%3A[red]\n%3A%3Aerror%3A%3A\x1b[2J%25.py,line=2,endLine=2,"
    )
