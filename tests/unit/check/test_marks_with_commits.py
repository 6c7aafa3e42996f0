"""Marks that name one of vLLM's commits, or that meet a checkout."""

import os
import shutil
import subprocess

import pytest

from made_up import index_of
from vllm_compat._tools.index.storage import store

PLUGIN = """\
from vllm.runner import Runner

class Mine(Runner):
    # vllm-compat: {}
    def step(self): ...
"""
COPY = "copy of vllm.runner:Runner.step at {}"


def runner(*calls):
    lines = "".join(f"        self.{name}()\n" for name in calls)
    return f"class Runner:\n    def step(self):\n{lines}"


class Repository:
    def __init__(self, root):
        self.root, self.hashes = root, {}

    def git(self, *arguments):
        variables = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        line = ["git", "-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
        done = subprocess.run(
            [*line, *arguments], cwd=self.root, env=variables, check=True, capture_output=True
        )
        return done.stdout.decode().strip()

    def commit(self, name, text):
        (self.root / "vllm/runner.py").write_text(text)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", name)
        self.git("tag", name)
        self.hashes[name] = self.git("rev-parse", "--short=10", "HEAD")


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The release 2.0 is on a branch of its own, as vLLM's are."""
    made = Repository(tmp_path_factory.mktemp("history"))
    (made.root / "vllm").mkdir()
    (made.root / "vllm/__init__.py").touch()
    made.git("init")
    made.commit("v1.0", runner("a"))
    made.commit("second", runner("a", "b"))
    made.commit("v2.0", runner("a", "b"))
    made.git("checkout", "--detach", "second")
    made.commit("broken", "def (")
    made.commit("third", runner("a", "b", "c"))
    made.commit("idle", runner("a", "b", "c") + "# A comment.\n")
    made.commit("fourth", runner("a", "b", "c", "d"))
    return made


@pytest.fixture
def vllm(history, tmp_path, tmp_path_factory, monkeypatch):
    data = tmp_path_factory.mktemp("data")
    for stored in index_of({"runner.py": runner("a")}, {"runner.py": runner("a", "b")}).stored:
        store.write(stored, data / f"{stored.header.release}{store.SUFFIX}")
    monkeypatch.setattr(store, "BUNDLED", data)
    monkeypatch.chdir(tmp_path)
    copy = Repository(shutil.copytree(history.root, tmp_path / "up stream"))
    copy.hashes = dict(history.hashes)
    return copy


@pytest.fixture
def check(command, project, vllm):
    def run(mark, base, *options):
        project({"plugin.py": PLUGIN.format(mark.format(vllm.hashes.get(base, base)))})
        source = "--vllm-source", "up stream"
        return command("check", "plugin.py", *source, *options, "--format", "json").json

    return run


def told(report):
    return [(each["code"], each["releases"]) for each in report["findings"]]


@pytest.mark.parametrize(
    ("base", "head", "is_stale"),
    [
        ("third", "fourth", True),
        ("third", "idle", False),
        ("third", "second", False),
        ("third", "v2.0", False),
        ("v2.0", "third", True),
        ("2.0", "third", True),
        ("2.0", "v1.0", False),
    ],
)
def test_only_a_change_after_the_base_makes_a_copy_stale(check, vllm, base, head, is_stale):
    vllm.git("checkout", "--detach", head)
    assert told(check(COPY, base)) == ([("stale-copy", ["source"])] if is_stale else [])


def test_a_release_is_placed_by_its_tag(check, vllm):
    vllm.git("checkout", "--detach", "v1.0")
    assert told(check(COPY, "third", "--vllm", "1.0,2.0")) == []
    [finding] = check(COPY, "v1.0", "--vllm", "1.0,2.0")["findings"]
    assert finding["releases"] == ["2.0"]
    assert finding["remedy"] == "vllm-compat sync plugin.py --to 2.0 --vllm-source 'up stream'"


def test_kept_findings_follow_what_git_says(check, vllm):
    assert told(check(COPY, "fourth", "--vllm", "2.0")) == []
    vllm.git("tag", "--delete", "v2.0")
    [finding] = check(COPY, "fourth", "--vllm", "2.0")["findings"]
    assert (finding["code"], finding["releases"]) == ("unusable-mark", ["2.0"])
    assert "lacks the tag" in finding["message"]


def test_the_remedy_for_a_tree_needs_a_checkout(check, vllm):
    [finding] = check(COPY, "2.0")["findings"]
    assert finding["remedy"] == "vllm-compat sync plugin.py --to HEAD --vllm-source 'up stream'"
    (vllm.root / ".git").rename(vllm.root / "no git")
    [finding] = check(COPY, "2.0")["findings"]
    assert finding["remedy"].startswith("Merge the change by hand.")


@pytest.mark.parametrize(
    ("mark", "base", "cause"),
    [
        (COPY, "0123456789", "0123456789 can't be looked up"),
        (COPY, "broken", "can't be read"),
        ("copy of vllm.absent:step at {}", "third", "defines no function or class"),
    ],
)
def test_a_base_that_is_of_no_use_is_told(check, mark, base, cause):
    [finding] = check(mark, base)["findings"]
    assert finding["code"] == "unusable-mark"
    assert cause in finding["message"]


def test_a_shallow_clone_is_told(check, vllm):
    commits = vllm.git("rev-parse", "fourth", "third")
    (vllm.root / ".git/shallow").write_text(f"{commits}\n")
    [finding] = check(COPY, "third")["findings"]
    assert "lacks the commits" in finding["message"]


def test_an_accepted_entry_comes_back_at_the_next_change(check, vllm):
    def entries(head):
        vllm.git("checkout", "--detach", head)
        report = check("reviewed up to {}", "third", "--since", "1.0")
        return [(each["base"], each["message"].partition("which ")[2]) for each in report["review"]]

    assert entries("second") == entries("third") == entries("idle") == []
    assert entries("fourth") == [(vllm.hashes["third"], "now calls d.")]


@pytest.mark.parametrize("base", ["second", "v2.0", "2.0"])
def test_a_stale_copy_names_the_first_commit_that_it_lacks(check, vllm, base):
    vllm.git("checkout", "--detach", "second")
    vllm.commit("changes", runner("a", "b", "c"))
    vllm.commit("changes-again", runner("a", "b", "c", "d"))
    [finding] = check(COPY, base, "--since", vllm.hashes["v1.0"])["findings"]
    assert [each["subject"] for each in finding["commits"]] == ["changes"]
