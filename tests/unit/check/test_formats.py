"""The report in each format."""

import subprocess
import sys
from pathlib import Path

import pytest

from vllm_compat._tools.check.scan import source
from vllm_compat._tools.cli.reports.fingerprints import Fingerprints

GONE = "from vllm.utils import get_ip\n"
RELEASES = ("--vllm", "0.11.0,0.20.0,0.35.0")
FORMATS = ("text", "json", "github", "sarif", "markdown")


def test_one_cause_is_told_once_with_its_places(command, project):
    project({f"m{number}.py": GONE for number in range(6)})
    text = command("check", ".", *RELEASES).out
    assert text.count("error[missing-name]") == 1
    assert "  also: m3.py:1\n  also: 2 more places\n  on:   .xx  0.20.0, 0.35.0\n" in text
    assert "  also: m5.py:1\n" in command("check", ".", *RELEASES, "--verbose").out


def test_a_long_report_is_cut_and_says_so(command, project):
    project({"a.py": "".join(f"import vllm.gone_{number}\n" for number in range(45))})
    text = command("check", ".", *RELEASES).out
    assert (text.count("error["), "--verbose lists 5 more causes." in text) == (40, True)
    assert command("check", ".", *RELEASES, "--verbose").out.count("error[") == 45


def test_what_was_not_followed_is_counted_and_listed(command, project):
    text = (
        "import other\nfrom vllm.config import VllmConfig\n"
        "from vllm.v1.core.sched.scheduler import Scheduler\n"
        "def f(config: VllmConfig, options):\n"
        "    config.model_config.hf_config.hidden_size\n"
        "    VllmConfig(**options)\n"
        "class Mine(other.Base, Scheduler): ...\n"
    )
    project({"a.py": text, "b.ipynb": "{}", "c.pyi": ""})
    arguments = ("check", ".", "--vllm", "0.20.0")
    report = command(*arguments, "--verbose", "--format", "json").json
    assert {each["line"]: each["message"] for each in report["unfollowed"]} == {
        6: "The arguments that are unpacked into VllmConfig() aren't known.",
        7: "A base of Mine is unknown, so what it inherits isn't checked.",
        5: "The type of hf_config isn't known, so its hidden_size isn't checked.",
    }
    assert report["unchecked_files"] == ["b.ipynb", "c.pyi"]
    followed = report["uses"]["followed"]
    assert command(*arguments).out.endswith(
        f"Followed {followed} uses of vLLM, and could not follow 3. --verbose lists those.\n"
        "Not checked: 2 .ipynb or .pyi files.\n"
    )
    for form in ("text", "markdown"):
        assert "a.py:7: A base of Mine" in command(*arguments, "--verbose", "--format", form).out


def test_it_says_where_the_range_is_from_or_that_there_is_none(command, project):
    project({"a.py": "", "pyproject.toml": ""})
    assert "No range of vLLM is declared" in command("check", ".").out
    assert "range" not in command("check", ".", *RELEASES).out
    project({"requirements.txt": "vllm>=0.30"})
    assert command("check", ".").out.endswith("The range >=0.30 is from requirements.txt.\n")


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_names_what_was_not_checked(command, project, index, form):
    project({"a.py": "", "requirements.txt": "vllm>=0.8"})
    result = command("check", ".", "--format", form)
    text = result.out.replace("\\>", ">")
    assert result.status == 0
    assert f"Not checked: vLLM before {index.releases[0]}" in text
    assert f"Not checked: vLLM after {index.releases[-1]}" in text
    assert "The range >=0.8 is from requirements.txt." in text


def test_an_unchecked_part_has_a_row_of_its_own(command, project, index):
    project({"a.py": ""})
    oldest, newest = index.releases[0], index.releases[-1]
    rows = command("check", ".", "--vllm", ">=0.8").out.split("\n\n")[0].splitlines()
    assert [" ".join(each.split()) for each in rows] == [
        f"vLLM before {oldest} not checked",
        f"vLLM {oldest} to {newest} clean",
        f"vLLM after {newest} not checked",
    ]


@pytest.mark.parametrize("form", FORMATS)
def test_a_release_with_no_file_is_not_clean(command, project, form):
    project({"a.py": "", "pyproject.toml": '[tool.vllm-compat.ranges]\n"a.py" = "==0.11.0"'})
    result = command("check", ".", "--vllm", "0.20.0", "--format", form)
    assert "Not checked: vLLM 0.20.0" in result.out
    assert result.json["clean"] == [] if form == "json" else "clean" not in result.out


def test_a_release_with_old_findings_is_not_called_clean(command, project):
    project({"a.py": GONE})
    text = command("check", ".", "--vllm", "0.20.0", "--since", "0.19.1").out
    assert text.startswith("New since 0.19.1:\nvLLM 0.20.0  nothing new\n")


def test_warnings_fail_only_a_strict_run(command, project):
    project({"a.py": f"def _unused():\n    {GONE}", "b.py": ""})
    assert command("check", ".", *RELEASES).status == 0
    assert command("check", "b.py", *RELEASES, "--strict").status == 0
    result = command("check", ".", *RELEASES, "--strict")
    assert (result.status, "its warnings fail it" in result.out) == (1, True)
    project({"pyproject.toml": "[tool.vllm-compat]\nstrict = true"})
    assert command("check", ".", *RELEASES, "--format", "github").status == 1
    assert command("check", ".", *RELEASES, "--write-baseline", "accepted.json").status == 0


def test_the_first_annotations_show_every_cause(command, project):
    project({f"a{number}.py": GONE for number in range(12)})
    project({"z.py": "from vllm.utils import cdiv"})
    lines = command("check", ".", "--vllm", "0.35.0", "--format", "github").out.splitlines()
    assert ("get_ip" in lines[0], "cdiv" in lines[1], len(lines)) == (True, True, 14)
    assert "GitHub shows 10 of the 13 errors." in lines[-1]


def test_a_release_has_the_same_count_however_it_is_chosen(command):
    cases = Path(__file__).parents[1] / "cases"
    everywhere = command("check", cases, "--vllm", ">=0.11", "--format", "json").json["findings"]
    for release in ("0.12.0", "0.20.0", "0.35.0"):
        alone = command("check", cases, "--vllm", release, "--format", "json").json["findings"]
        places = [(e["path"], e["line"], e["code"]) for e in everywhere if release in e["releases"]]
        # These codes tell of a change between the checked releases, so they need two.
        comparing = (
            "bypassed-handler",
            "bypassed-override",
            "changed-meaning",
            "incomplete-stand-in",
            "unset-attribute",
        )
        assert [(e["path"], e["line"], e["code"]) for e in alone if e["code"] not in comparing] == [
            each for each in places if each[2] not in comparing
        ]


def test_sarif(command, project):
    project({"pkg/größe [1].py": GONE, ".git/HEAD": ""})
    result = command("check", "pkg", *RELEASES, "--format", "sarif")
    [run] = result.json["runs"]
    [found] = run["results"]
    assert (result.status, found["level"], found["ruleId"]) == (1, "error", "missing-name")
    assert found["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert found["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "pkg/gr%C3%B6%C3%9Fe%20%5B1%5D.py"},
        "region": {"startLine": 1, "startColumn": 24, "endLine": 1, "endColumn": 30},
    }


def test_sarif_describes_each_rule_and_follows_a_line_that_moves(command, project):
    def fingerprints():
        [run] = command("check", ".", *RELEASES, "--format", "sarif").json["runs"]
        for rule in run["tool"]["driver"]["rules"]:
            assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in run["results"]]

    project({"a.py": f"{GONE}import vllm.gone\n", "b.py": "#" * 2_000_001})
    before = fingerprints()
    project({"a.py": f"import os\n{GONE}import vllm.gone\n"})
    assert (fingerprints(), len(set(before))) == (before, 3)


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ("", 1, "c129715d7a2bc9a3:1"),
        ("a\nb\nc\nd", 2, "54703d4cd895b18:1"),
        ("\ta \r\n b\rc\nd", 1, "271789c17abda88f:1"),
        ("Lorem ipsum dolor sit amet.\n" * 10, 3, "a7f2ff13bc495cf2:3"),
    ],
)
def test_a_fingerprint_is_the_one_that_githubs_upload_gives(project, text, line, expected):
    project({"a.py": text})
    assert Fingerprints(Path("a.py")).of(line) == expected


def test_markdown_keeps_a_users_text_as_text(command, project):
    project({"<b>[x](y)|@all.py": GONE})
    text = command("check", ".", *RELEASES, "--format", "markdown").out
    assert "| 0.11.0 | clean |\n| 0.20.0, 0.35.0 | 1 error |" in text
    assert r"- at: \<b\>\[x\](y)\|\@all.py:1" in text
    assert "- on: `.xx` 0.20.0, 0.35.0" in text


@pytest.mark.parametrize("form", ["github", "sarif"])
def test_github_gets_paths_from_the_repositorys_root(command, project, monkeypatch, form):
    project({"sub/a.py": GONE, ".git/HEAD": ""})
    monkeypatch.chdir("sub")
    assert "sub/a.py" in command("check", "a.py", *RELEASES, "--format", form).out


@pytest.mark.parametrize(
    "arguments",
    [(".", "--vllm-source", "~nouser"), ("a" * 300,), ("",)],
    ids=["home", "long", "no"],
)
def test_a_path_that_cannot_be_used_is_one_line(command, project, arguments):
    project({"a.py": ""})
    status, out, err = command("check", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_a_full_disk_is_one_line(project):
    project({"a.py": GONE})
    line = [sys.executable, "-m", "vllm_compat", "check", "a.py"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "vllm-compat: No space left on device.\n")


def test_running_out_of_memory_is_told_as_that(command, project, monkeypatch):
    def exhausted(*_, **__):
        raise MemoryError

    project({"a.py": GONE})
    with monkeypatch.context() as short_of_memory:
        short_of_memory.setattr("ast.parse", exhausted)
        # Python's parser raises the same for deep nesting, so the checker tries an allocation too.
        short_of_memory.setattr(source, "_TREE_BYTES_PER_BYTE", 1 << 50)
        result = command("check", "a.py")
    assert (result.status, result.err) == (2, "vllm-compat: Out of memory.\n")
