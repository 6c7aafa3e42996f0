"""The flags of `check --fix`, and how it treats files."""

import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from vllm_compat._tools.check.ask.problems import Remedy
from vllm_compat._tools.check.model.spans import Edit
from vllm_compat._tools.check.rules import missing_names
from vllm_compat._tools.check.run import checking as run

OLD, NEW = "from vllm.utils import get_ip\n", "from vllm_compat.moves import get_ip\n"
PLAIN = "from vllm.utils.network_utils import get_ip\n"
UNSAFE = "from vllm.utils import logger\n"
BOTH = ("--vllm", "0.11.0,0.35.0")


def declaring(requirement, *others):
    return f"[project]\ndependencies = {json.dumps([requirement, *others])}\n"


def test_it_mends_and_tells_of_the_dependency(command, project):
    project({"a.py": OLD})
    assert "--fix mends 1 of them." in command("check", ".", *BOTH).out
    result = command("check", ".", *BOTH, "--fix")
    assert (result.status, Path("a.py").read_text()) == (0, NEW)
    assert "Fixed 1 finding in 1 file." in result.out
    assert "add vllm-compat to the project's dependencies" in result.out


@pytest.mark.parametrize(
    ("settings", "flags", "text"),
    [
        (declaring("vllm>=0.11", "vllm_compat>=0.3"), BOTH, NEW),
        (declaring("vllm>=0.20"), (), PLAIN),
    ],
)
def test_no_dependency_is_asked_for_needlessly(command, project, settings, flags, text):
    project({"a.py": OLD, "pyproject.toml": settings})
    assert "dependencies" not in command("check", ".", *flags, "--fix").out
    assert Path("a.py").read_text() == text


@pytest.mark.parametrize(
    ("files", "flags", "text"),
    [
        ({}, (), PLAIN),
        ({}, ("--since", "0.11.0"), NEW),
        ({"pyproject.toml": declaring("vllm==0.11.0")}, (), NEW),
        ({"pyproject.toml": '[tool.vllm-compat.ranges]\n"a.py" = ">=0.11"\n'}, (), NEW),
    ],
)
def test_the_declared_range_and_the_since_release_keep_working(
    command, project, files, flags, text
):
    project({"a.py": OLD, **files})
    command("check", ".", "--vllm", "0.35.0", *flags, "--fix")
    assert Path("a.py").read_text() == text


def test_a_declared_release_that_was_broken_anyway_prevents_no_fix(command, project):
    source = "from vllm.utils import init_cached_hf_modules\n"
    project({"a.py": source, "pyproject.toml": declaring("vllm>=0.11")})
    [finding] = command("check", ".", "--format", "json").json["findings"]
    assert (finding["fixable"], "moves" in finding["remedy"]) == (None, False)
    assert command("check", ".", "--vllm", "0.11.1", "--fix").status == 0
    assert Path("a.py").read_text() == "from vllm_compat.moves import init_cached_hf_modules\n"


def test_the_json_says_what_can_be_fixed_and_what_was(command, project):
    project({"a.py": OLD + UNSAFE + "import vllm.gone\n"})
    findings = command("check", ".", *BOTH, "--format", "json").json["findings"]
    assert [(each["fixable"], bool(each["risk"])) for each in findings] == [
        ("safe", False),
        ("unsafe", True),
        (None, False),
    ]
    report = command("check", ".", *BOTH, "--format", "json", "--fix").json
    assert (report["fixed"]["files"], len(report["fixed"]["findings"])) == (["a.py"], 1)
    assert [each["line"] for each in report["findings"]] == [2, 3]
    result = command("check", ".", *BOTH, "--fix", "--unsafe-fixes")
    assert (result.status, "Review a.py: The log's records" in result.out) == (1, True)


def test_a_diff_writes_nothing_and_applies(command, project):
    project({"pkg/a.py": b"x = 1\r\n" + OLD.strip().encode(), "pkg/b.py": "x = 1\n"})
    before = Path("pkg/a.py").read_bytes()
    result = command("check", "pkg", *BOTH, "--diff")
    assert (result.status, Path("pkg/a.py").read_bytes()) == (1, before)
    assert "Would fix 1 finding in 1 file." in result.err
    subprocess.run(["git", "apply", "-"], input=result.out.encode(), check=True)
    assert Path("pkg/a.py").read_bytes() == b"x = 1\r\n" + NEW.strip().encode()
    assert command("check", "pkg", *BOTH, "--diff")[:2] == (0, "")


def test_a_terminal_gets_no_escape_sequence_from_a_diff(command, project, monkeypatch):
    project({"a.py": "# \x1b[2J\n" + OLD})
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert " # \\x1b[2J\n" in command("check", ".", *BOTH, "--diff").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--unsafe-fixes"], "needs --fix or --diff"),
        (["--diff", "--format", "sarif"], "only the formats text and json"),
        (["--prune"], "--prune needs a range"),
    ],
)
def test_misuse_is_named(command, project, flags, message):
    project({"a.py": OLD})
    result = command("check", ".", *flags)
    assert (result.status, message in result.err, Path("a.py").read_text()) == (2, True, OLD)


def test_what_is_accepted_or_ignored_stays(command, project):
    silenced = "from vllm.utils import cdiv  # vllm-compat: ignore\n"
    project({"a.py": OLD, "b.py": silenced})
    command("check", ".", *BOTH, "--write-baseline", "old.json")
    project({"c.py": OLD})
    assert command("check", ".", *BOTH, "--baseline", "old.json", "--fix").status == 0
    assert [Path(name).read_text() for name in ("a.py", "b.py", "c.py")] == [OLD, silenced, NEW]


def test_only_the_named_files_change(command, project):
    project({"pkg/__init__.py": OLD, "pkg/a.py": OLD})
    command("check", "pkg/a.py", *BOTH, "--fix")
    assert (Path("pkg/__init__.py").read_text(), Path("pkg/a.py").read_text()) == (OLD, NEW)


def test_a_file_keeps_its_mode_and_a_link_stays_a_link(command, project):
    project({"elsewhere/a.py": OLD, "pkg/b.py": OLD})
    os.chmod("pkg/b.py", 0o750)
    os.symlink("../elsewhere/a.py", "pkg/a.py")
    command("check", "pkg", *BOTH, "--fix")
    assert Path("pkg/a.py").is_symlink()
    assert Path("elsewhere/a.py").read_text() == Path("pkg/b.py").read_text() == NEW
    assert stat.S_IMODE(os.stat("pkg/b.py").st_mode) == 0o750
    assert sorted(os.listdir("pkg")) == ["a.py", "b.py"]


def test_a_file_that_changed_meanwhile_is_left_alone(command, project, monkeypatch):
    project({"a.py": OLD, "b.py": OLD})
    read = run.read_source

    def read_and_then_save(path):
        data = read(path)
        if path.name == "a.py":
            path.write_text(OLD + "saved = 1\n")
        return data

    monkeypatch.setattr(run, "read_source", read_and_then_save)
    result = command("check", ".", *BOTH, "--fix")
    assert (Path("a.py").read_text(), Path("b.py").read_text()) == (OLD + "saved = 1\n", NEW)
    assert (result.status, "Left a.py alone: it changed meanwhile." in result.out) == (1, True)


def test_a_write_that_fails_loses_nothing(command, project, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    project({"a.py": OLD})
    monkeypatch.setattr(os, "fsync", full)
    assert "Left a.py alone: no space left on device." in command("check", ".", *BOTH, "--fix").out
    assert (os.listdir(), Path("a.py").read_text()) == (["a.py"], OLD)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PLAIN, "would bring an error in a.py on vLLM 0.11.0"),
        # The error that it had on 0.35.0 spreads, under its own name and under another.
        ("from vllm.config import get_ip\n", "would bring an error in a.py on vLLM 0.11.0:"),
        ("import vllm.gone\n", "would bring an error in a.py on vLLM 0.11.0:"),
        ("from (\n", "the result isn't valid Python"),
        (OLD + "x = 1\n", "didn't come to an end"),
    ],
)
def test_it_checks_its_own_result(command, project, monkeypatch, text, reason):
    def faulty(occasion):
        is_first = occasion.module.name == "a"
        if not occasion.document.text.startswith(OLD):
            return None
        return Remedy("", (Edit(0, len(OLD), text if is_first else NEW),))

    project({"a.py": OLD, "b.py": OLD})
    monkeypatch.setattr(missing_names, "mend_import", faulty)
    assert reason in command("check", ".", *BOTH, "--fix").out
    assert (Path("a.py").read_text(), Path("b.py").read_text()) == (OLD, NEW)


def test_of_two_edits_that_overlap_one_waits_for_the_next_pass(command, project, monkeypatch):
    def rewriting_the_file(occasion):
        text, name = occasion.document.text, occasion.problem.name
        mended = text.replace(f"vllm.utils import {name}", f"vllm_compat.moves import {name}")
        return Remedy("", (Edit(0, len(text), mended),))

    imports = "from {0} import get_ip\nfrom {0} import get_open_port\nget_ip(), get_open_port()\n"
    project({"a.py": imports.format("vllm.utils")})
    monkeypatch.setattr(missing_names, "mend_import", rewriting_the_file)
    assert command("check", ".", *BOTH, "--fix").status == 0
    assert Path("a.py").read_text() == imports.format("vllm_compat.moves")


def test_an_encoding_that_would_change_other_bytes_is_refused(command, project):
    data = b"# coding: cp932\n# \xfa\x4a\n" + OLD.encode()  # one of two codes for its character
    project({"a.py": data})
    assert "its encoding would change other bytes" in command("check", ".", *BOTH, "--fix").out
    assert Path("a.py").read_bytes() == data


def test_a_remedy_repeats_no_string_of_the_users(command, project):
    project(
        {"a.py": "from vllm.config import CompilationConfig as C\nC(mode=2, cache_dir='s3cret')"}
    )
    out = command("check", ".", *BOTH).out
    assert ("vllm_compat.adapt_call(C)(...)" in out, "s3cret" in out) == (True, False)


def test_a_shim_is_advised_with_the_releases_that_it_cannot_serve(command, project):
    project({"a.py": "from vllm.v1.kv_cache_interface import FullAttentionSpec"})
    out = command("check", ".", "--vllm", "0.10.2,0.35.0").out
    assert "only once you drop vLLM 0.10.2: To describe a KV cache" in out


def test_the_notes_go_to_stderr_beside_a_machines_format(command, project):
    project({"a.py": OLD})
    result = command("check", ".", *BOTH, "--fix", "--format", "sarif")
    assert (result.json["runs"][0]["results"], "Fixed 1 finding" in result.err) == ([], True)
