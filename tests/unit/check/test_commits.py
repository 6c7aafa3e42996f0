"""`check --since` on a checkout names the commit behind each finding and each review entry."""

import random
import shlex
import shutil
from pathlib import Path

import pytest

from checkouts import Repository
from made_up import index_of
from vllm_compat._tools.check.run.commits import naming, walk
from vllm_compat._tools.cli.reports import markdown
from vllm_compat._tools.index.storage import store

START = "def start(size):\n    return [size + step for step in range(size) if step % 2 or size]\n"
WIDER = START.replace("(size):", "(size, rank):")
STOP = "def stop(): ...\n"
RUNNER = "class Runner:\n    def step(self):\n        return self.size\n"
FIRST = {"engine.py": START + STOP, "runner.py": RUNNER, "other.py": ""}
PLUGIN = """\
from vllm.engine import start
from vllm.engine import stop
from vllm.runner import Runner
start(1)
class Mine(Runner):
    def step(self):
        return self.size
"""
UNCOMMITTED = "Changes that aren't committed"


def calling(*names):
    return RUNNER.replace("return", "".join(f"self.{name}(); " for name in names) + "return")


@pytest.fixture
def begin(tmp_path, tmp_path_factory, monkeypatch, project):
    """A checkout whose first commit is the only release, 1.0."""

    def begin(sources, plugin):
        monkeypatch.setattr(store, "BUNDLED", tmp_path_factory.mktemp("data"))
        store.write(index_of(sources).stored[0], store.BUNDLED / f"1.0{store.SUFFIX}")
        project({"plugin/plugin.py": plugin})
        repository = Repository.started(tmp_path / "src", sources)
        repository.git("tag", "v1.0")
        repository.git("tag", "first")
        return repository

    return begin


@pytest.fixture
def vllm(begin):
    return begin(FIRST, PLUGIN)


@pytest.fixture
def check(command):
    def run(*arguments, since="first", source="src"):
        return command("check", "plugin", "--vllm-source", source, f"--since={since}", *arguments)

    return run


@pytest.fixture
def named(check):
    """The subjects that each line of the plugin gets, and that of the last clean commit."""

    def run(*arguments, **options):
        report = check("--format", "json", *arguments, **options).json
        found = {"clean": report["clean_up_to"] and report["clean_up_to"]["subject"]}
        for each in report["findings"] + report["review"]:
            found.setdefault(each["line"], []).extend(c["subject"] for c in each["commits"])
        return found

    return run


@pytest.mark.parametrize("since", ["first", "1.0", "v1.0", "HEAD~5"])
def test_each_finding_and_entry_has_its_commit(vllm, named, since):
    vllm.commit("Harmless", {"other.py": "x = 1"})
    vllm.commit("Docs", {"notes.md": ""})
    vllm.commit("Widen", {"engine.py": WIDER + STOP, "runner.py": calling("a")})
    vllm.commit("Drop", {"engine.py": WIDER})
    vllm.commit("Refresh", {"runner.py": calling("a", "b")})
    before = vllm.state()
    assert named(since=since) == {
        "clean": "Docs",
        2: ["Drop"],
        4: ["Widen"],
        6: ["Widen", "Refresh"],
    }
    assert vllm.state() == before


def test_the_findings_are_those_of_a_tree_without_commits(vllm, check):
    vllm.commit("Break", {"engine.py": WIDER, "runner.py": calling("a")})
    shutil.copytree("src/vllm", "plain/vllm")
    plain = check("--format", "json", since="1.0", source="plain").json
    traced = check("--format", "json", since="1.0").json
    for each in traced["findings"] + traced["review"]:
        assert each.pop("commits")
    assert plain["findings"]
    assert plain == {key: traced[key] for key in traced.keys() - {"head", "clean_up_to"}}


def test_a_break_that_came_again_and_a_change_that_was_reverted(vllm, named):
    vllm.commit("Drop", {"engine.py": START, "runner.py": calling("a")})
    vllm.commit("Try", {"runner.py": calling("b")})
    vllm.commit("Revert", {"engine.py": START + STOP, "runner.py": calling("a")})
    vllm.commit("Drop again", {"engine.py": START})
    assert named() == {"clean": "Revert", 2: ["Drop again"], 6: ["Drop"]}


def test_a_break_that_needs_two_commits(vllm, named):
    vllm.commit("Move", {"engine.py": START + "from vllm.other import stop", "other.py": STOP})
    vllm.commit("Drop the alias", {"engine.py": START})
    vllm.commit("Later", {"more.py": ""})
    assert named() == {"clean": "Move", 2: ["Drop the alias"]}


def test_a_break_behind_a_move_and_an_original_that_moved(vllm, named):
    sizes = "".join(f"    def size_{n}(self): return self.size * {n} + self.rank\n" for n in "123")
    vllm.commit("Grow", {"runner.py": calling("a") + sizes})
    vllm.commit("Move", {"engine.py": STOP, "other.py": START})
    alias = "from vllm.core import Runner"
    vllm.commit("Move the runner", {"runner.py": alias, "core.py": calling("a") + sizes})
    vllm.commit("Widen", {"other.py": WIDER})
    assert named() == {"clean": "Grow", 1: ["Move"], 4: ["Widen"], 6: ["Grow"]}


def test_a_move_in_two_commits(vllm, named):
    vllm.commit("Refresh", {"runner.py": calling("a")})
    vllm.commit("Copy", {"core.py": calling("a")})
    vllm.commit("Point there", {"runner.py": "from vllm.core import Runner"})
    assert named() == {"clean": "Point there", 6: ["Refresh"]}


def test_a_finding_that_lists_names_from_two_commits(vllm, named):
    vllm.commit("Rank", {"engine.py": WIDER + STOP})
    vllm.commit("Group", {"engine.py": WIDER.replace("rank", "rank, group") + STOP})
    assert named() == {"clean": "Start", 4: ["Rank", "Group"]}


def test_a_merge_stands_for_what_it_brings(vllm, named):
    vllm.git("checkout", "-b", "side")
    side = vllm.commit("Drop", {"engine.py": START})
    vllm.commit("Widen", {"engine.py": WIDER})
    vllm.git("checkout", "main")
    vllm.commit("Harmless", {"other.py": "x = 1"})
    vllm.git("merge", "side", "--message", "Merge")
    assert named() == {"clean": "Harmless", 2: ["Merge"], 4: ["Merge"]}
    assert named(since=side) == {"clean": "Harmless", 4: ["Merge"]}


def test_a_release_that_was_cut_on_a_branch(vllm, named, check):
    shared = vllm.commit("Drop", {"engine.py": START})
    vllm.git("checkout", "-b", "release")
    vllm.commit("Only for the release", {"engine.py": START + STOP})
    vllm.git("tag", "--force", "v1.0")
    vllm.git("checkout", "main")
    vllm.commit("Widen", {"engine.py": WIDER})
    assert named(since="1.0") == {"clean": None, 2: [], 4: ["Widen"]}
    assert "\n== No one commit\n" in check("--by-commit", since="1.0").out
    refused = check(since="release")
    assert refused.status == 2
    assert (
        f"no ancestor of the checkout's HEAD. The last commit that they share is {shared[:10]}"
        in refused.err
    )


def test_changes_that_are_not_committed(vllm, named, check):
    vllm.commit("Harmless", {"other.py": "x = 1"})
    vllm.write({"other.py": "x = 2"})
    assert "Clean of new findings on the working tree, which differs from" in check().out
    vllm.write({"engine.py": START, "runner.py": calling("a")})
    assert named() == {"clean": "Harmless", 2: [UNCOMMITTED], 6: [UNCOMMITTED]}
    assert f"- from: {UNCOMMITTED}\n" in check("--format", "markdown").out
    vllm.commit("Drop", {})
    assert named() == {"clean": "Harmless", 2: ["Drop"], 6: ["Drop"]}


def test_no_commit_is_named_while_a_file_cannot_be_parsed(vllm, named):
    vllm.commit("Harmless", {"other.py": "x = 1"})
    vllm.commit("Slip", {"other.py": "def"})
    vllm.commit("Drop", {"engine.py": START})
    vllm.commit("Mend", {"other.py": ""})
    vllm.commit("Widen", {"engine.py": WIDER})
    assert named() == {"clean": "Harmless", 2: [], 4: ["Widen"]}


def test_a_file_of_the_plugin_that_cannot_be_read_is_no_commits_doing(vllm, named, project):
    assert named() == {"clean": "Start"}
    project({"plugin/bad.py": "def"})
    vllm.commit("Harmless", {"other.py": "x = 1"})
    assert named() == {"clean": None, 1: []}


def test_one_more_commit_needs_no_second_check(vllm, named, monkeypatch):
    vllm.commit("Harmless", {"other.py": "x = 1"})
    assert named() == {"clean": "Harmless"}
    monkeypatch.delattr(naming, "chain_of")
    vllm.commit("Docs", {"notes.md": ""})
    vllm.commit("Drop", {"engine.py": START})
    assert named() == named() == {"clean": "Docs", 2: ["Drop"]}
    vllm.commit("Widen", {"engine.py": WIDER, "runner.py": calling("a")})
    assert named() == {"clean": "Docs", 2: ["Drop"], 4: ["Widen"], 6: ["Widen"]}


def test_what_is_kept_is_not_used_after_an_edit_or_a_rewrite(vllm, named, project):
    vllm.commit("Drop", {"engine.py": START})
    assert named() == {"clean": "Start", 2: ["Drop"]}
    vllm.commit("Harmless", {"other.py": "x = 1"})
    project({"plugin/plugin.py": "\n" + PLUGIN})
    assert named() == {"clean": "Start", 3: ["Drop"]}
    vllm.git("reset", "--hard", "first")
    vllm.commit("Another way", {"engine.py": START + "\n"})
    assert named() == {"clean": "Start", 3: ["Another way"]}


BREAKS = [
    ("def f(): ...", "", "m.f()"),
    ("def f(a): ...", "def f(a, b): ...", "m.f(1)"),
    ("def f(a=0): ...", "def f(b=0): ...", "m.f(a=1)"),
    ("class C:\n    a: int", "class C:\n    b: int", "m.C().a"),
]


@pytest.mark.parametrize("seed", range(3))
def test_breaks_that_come_and_go_at_random(begin, named, seed):
    chance, lines = random.Random(seed), range(1, 2 * len(BREAKS) + 1)
    kinds = {line: BREAKS[line % len(BREAKS)] for line in lines}
    plugin = "".join(
        f"import vllm.m{n} as m{n}; {kinds[n][2].replace('m', f'm{n}')}\n" for n in lines
    )
    vllm = begin({f"m{line}.py": kinds[line][0] for line in lines}, plugin)
    expected = {"clean": "Start"}
    for number in map(str, range(14)):
        for line in chance.sample(lines, chance.randrange(3)):
            is_breaking = expected.pop(line, None) is None
            expected |= {line: [number]} if is_breaking else {}
            vllm.write({f"m{line}.py": kinds[line][is_breaking]})
        vllm.commit(number, {})
        expected |= {"clean": number} if len(expected) == 1 else {}
        if chance.random() < 0.3:
            assert named() == expected
    assert named() == named("--no-cache") == expected


def test_the_findings_stand_where_no_commits_can_be_named(vllm, check, monkeypatch, tmp_path):
    def reason(**options):
        result = check("--by-commit", since="1.0", **options)
        assert result.status == 1
        assert "error[" in result.out
        return result.out.partition("No commits are named. ")[2]

    vllm.commit("Drop", {"engine.py": START})
    monkeypatch.setattr(walk, "MOST_COMMITS", 0)
    assert reason().startswith("1 commits change vLLM's modules, and at most 0 are read.")
    vllm.clone(tmp_path / "shallow", "--depth=1")
    assert "shallow clone, and lacks the tag v1.0" in reason(source="shallow")
    vllm.git("checkout", "--orphan", "alone")
    vllm.commit("Anew", {})
    assert "no commit in common with v1.0" in reason()
    vllm.git("tag", "--delete", "v1.0")
    assert "lacks the tag v1.0" in check("--format", "json", since="1.0").json["why_no_commits"]


def test_a_baseline_holds_when_since_moves_on(vllm, check, command):
    later = vllm.commit("Harmless", {"other.py": "A = 1\n"})
    vllm.commit("Drop stop", {"engine.py": START})
    assert check().status == 1
    check("--write-baseline", "accepted.json")
    accepted = "--baseline", "accepted.json"
    for since in ("first", later, "1.0"):
        assert check(*accepted, since=since).status == 0
    assert command("check", "plugin", "--vllm-source", "src", *accepted).status == 0


def test_no_commit_yet_and_one_without_a_subject(vllm, check):
    assert f"has no commit since {vllm.first[:10]}." in check().out
    commit = vllm.commit("", {"engine.py": START})
    assert f"- from: {commit[:10]}\n" in check("--format", "markdown").out


def test_a_conflict_that_is_left_in_the_plugin(vllm, check, project):
    conflict = "<<<<<<< yours\n    a = 1\n=======\n    a = 2\n>>>>>>> vLLM 1.0\n"
    project({"plugin/plugin.py": f"import vllm\nclass Mine:\n{conflict}"})
    (finding,) = check("--format", "json").json["findings"]
    assert finding["line"] == 3
    assert finding["message"] == "This file wasn't checked: it still has a conflict's marker."


def test_a_methods_mark_that_names_only_the_class(vllm, check, project):
    mark = "    # vllm-compat: copy of vllm.runner:Runner at 1.0\n"
    project({"plugin/plugin.py": PLUGIN.replace("    def step", f"{mark}    def step")})
    vllm.commit("Warm up", {"runner.py": calling("warm")})
    (finding,) = check("--format", "json").json["findings"]
    assert finding["code"] == "unusable-mark"
    assert "Runner is a class, and Mine.step is a function" in finding["message"]


def test_what_is_refused(vllm, check, command):
    shutil.copytree("src/vllm", "plain/vllm")
    for result, message in [
        (check(since="nope"), "has no commit, branch or tag 'nope'"),
        (check(since="--all"), "starts with a dash"),
        (check(source="plain"), "'first' is no release, and plain is no git checkout"),
        (check(source="https://me:secret@example.invalid"), "not a URL"),
        (check("--by-commit", since="1.0", source="plain"), "plain is no git checkout"),
        (command("check", "plugin", "--by-commit"), "--by-commit needs --since"),
        (command("check", "plugin", "--since", "1a2b3c4"), "so give a git checkout"),
        (command("check", "plugin", "--since", "HEAD~3"), "so give a git checkout"),
    ]:
        assert (result.status, result.out) == (2, "")
        assert message in result.err
        assert "secret" not in result.err


def test_the_report_by_commit(vllm, check):
    clean = vllm.commit("Harmless", {"other.py": "x = 1"})
    widen = vllm.commit("Widen (#12)", {"engine.py": WIDER + STOP, "runner.py": calling("a")})
    drop = vllm.commit("Drop", {"engine.py": WIDER})
    link = "https://github.com/vllm-project/vllm/pull/12"
    text = check("--by-commit").out
    order = [
        f"== {widen[:10]} Widen (#12) {link}\n",
        ".py:4:",
        ".py:6:",
        f"== {drop[:10]} Drop\n",
        ".py:2:",
    ]
    assert sorted(order, key=text.index) == order
    assert f"up to {clean[:10]}, after 1 of the 3 commits since {vllm.first[:10]}." in text
    page = check("--by-commit", "--format", "markdown").out
    order = [
        f"## {widen[:10]} ` Widen (#12) ` ([pull request]({link}))",
        ".py:4",
        f"## {drop[:10]}",
    ]
    assert sorted(order, key=page.index) == order
    assert check("--by-commit", "--format", "json").json["by_commit"] == [
        {
            "commit": {"hash": widen, "subject": "Widen (#12)", "pull_request": link},
            "findings": [1],
            "review": [0],
        },
        {
            "commit": {"hash": drop, "subject": "Drop", "pull_request": None},
            "findings": [0],
            "review": [],
        },
    ]


@pytest.mark.parametrize("grouping", [[], ["--by-commit"]])
def test_a_subject_stays_text(vllm, check, grouping):
    subject = "\x1b[2J\r::error::a ##[error] 100% <b> @me `c` \\[d\\](e) {0}"
    commit = vllm.commit(subject, {"engine.py": START, "runner.py": calling("a")})
    shown = r"\x1b[2J\r::error::a ## [error] 100% <b> @me `c` \[d\](e) {0}"
    assert f"{commit[:10]} {shown}\n" in check(*grouping).out
    assert f"{commit[:10]} `` {shown} ``\n" in check("--format", "markdown", *grouping).out
    lines = check("--format", "github", *grouping).out.splitlines()
    assert [each.split()[0] for each in lines] == ["::error", "::notice", "::notice"]
    assert [shown.replace("%", "%25") in each for each in lines] == [True, False, True]
    results = check("--format", "sarif", *grouping).json["runs"][0]["results"]
    assert [each["properties"]["commits"][0]["subject"] for each in results] == [subject] * 2
    assert all(each["message"]["text"].endswith(r"\\\[d\\\](e) {{0}}") for each in results)


def test_a_long_report_fits_a_jobs_summary(vllm, check, monkeypatch):
    for number in range(7):
        vllm.commit("x" * 5000, {"runner.py": calling(f"a{number}")})
    page = check("--format", "markdown").out
    assert "  - from: 2 more commits\n" in page
    assert "2 more commits" in check().out
    assert len(page) < 3000
    monkeypatch.setattr(markdown, "_MOST_BYTES", 700)
    cut, _, notice = check("--format", "markdown").out.partition("\nThe rest is left out")
    assert notice
    assert page.startswith(cut)
    assert len(cut) <= 700


def test_the_hint_works_with_a_revision(vllm, check, command):
    vllm.commit("Refresh", {"runner.py": calling("refresh")})
    Path("src").rename("my src")
    hint = check(source="my src").out.partition("To see one: vllm-compat ")[2].splitlines()[0]
    assert "+        self.refresh(); return self.size" in command(*shlex.split(hint)).out


def test_marks_that_name_a_commit(vllm, named, project):
    vllm.commit("Accepted", {"runner.py": calling("a")})
    base = vllm.commit("Copied", {"engine.py": START.replace("% 2", "% 3") + STOP})[:10]
    vllm.commit("Refresh", {"runner.py": calling("a", "b")})
    vllm.commit("Move on", {"engine.py": START.replace("% 2", "% 4") + STOP})
    vllm.commit("Harmless", {"other.py": "x = 1"})
    marked = PLUGIN.replace("    def", f"    # vllm-compat: reviewed up to {base}\n    def")
    marked += f"# vllm-compat: copy of vllm.engine:start at {base}\n{START}# vllm-compat: copy\n"
    project({"plugin/plugin.py": marked})
    assert named() == {"clean": "Refresh", 7: ["Refresh"], 10: ["Move on"], 12: []}


def test_a_project_with_a_range_is_fixed_for_a_revision(vllm, named, project):
    project({"pyproject.toml": '[tool.vllm-compat]\nvllm = ">=1.0"\n'})
    vllm.commit("Harmless", {"more.py": ""})
    vllm.commit("Move", {"engine.py": STOP, "other.py": START})
    vllm.commit("Drop", {"engine.py": ""})
    expected = {"clean": "Harmless", 1: ["Move"], 2: ["Drop"]}
    assert named() == named("--diff") == named("--vllm", "1.0") == expected
    assert ["Drop"] in named("--fix").values()


def test_a_revision_that_is_more_like_a_later_release_than_the_tree(begin, named):
    vllm = begin(FIRST, PLUGIN)
    later = {**FIRST, "a.py": "", "b.py": ""}
    store.write(index_of(FIRST, later).stored[1], store.BUNDLED / f"2.0{store.SUFFIX}")
    since = vllm.commit("Add", later)
    vllm.commit("Take back", {"a.py": None, "b.py": None})
    vllm.commit("Drop", {"engine.py": START})
    assert named(since=since) == {"clean": "Take back", 2: ["Drop"]}


def test_the_review_list_is_ranked_folded_and_has_hints(begin, check, command):
    names = "batch.ids, batch.slots, batch.lengths, batch.starts"
    copied = f"class Runner:\n    def step(self, batch):\n        print({names})\n"
    copied += "".join(f"        self.part_{n} = batch.ids[{n}]\n" for n in range(9))
    alike = f"def gather(batch):\n    return batch.masks, {names}\n"
    plugin = "import vllm.runner\n" + copied.replace("Runner", "Mine(vllm.runner.Runner)")
    vllm = begin(
        {"runner.py": copied + alike},
        f"{plugin}def my_gather(batch):\n    return {names}\n",
    )
    head = vllm.commit(
        "More", {"runner.py": (copied + alike).replace("starts", "starts, batch.ends")}
    )
    review = check("--format", "json").json["review"]
    assert [(each["line"], each["is_folded"]) for each in review] == [(3, False), (14, True)]
    for kind in ("text", "markdown", "github", "sarif"):
        brief, whole = (check("--format", kind, *more).out for more in ([], ["--verbose"]))
        assert ("gather" in brief, "lists 1 to review" in brief) == (False, True)
        assert whole.index("step()") < whole.index("gather()")
    text = check().out
    assert f"put above it: # vllm-compat: reviewed up to {head[:10]}\n" in text
    hint = text.partition("into a copy: vllm-compat ")[2].splitlines()[0]
    assert "batch.ends" in command(*shlex.split(hint), "--diff").out


def test_an_original_that_went_and_came_back_changed(vllm, named):
    vllm.commit("Remove", {"runner.py": "class Runner: ...", "__init__.py": "x = 1"})
    vllm.commit("Bring back", {"runner.py": calling("a")})
    vllm.commit("Move", {"runner.py": "from vllm.core import Runner", "core.py": calling("a", "b")})
    assert named() == {"clean": "Move", 6: ["Bring back", "Move"]}
