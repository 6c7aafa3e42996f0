"""Reading a checkout of vLLM through git."""

import shutil

import pytest

from checkouts import Repository
from vllm_compat._tools.index.fetch.checkout import Checkout, CheckoutError, Commit
from vllm_compat._tools.index.fetch.snapshots import Snapshot, blob_id


@pytest.fixture
def vllm(tmp_path):
    repository = Repository.started(tmp_path / "src", {"a.py": "x = 1\n", "data.json": "{}"})
    repository.second = repository.commit("Change a (#7)", {"a.py": "x = 2\n", "b c.py": ""})
    return repository


def contents(snapshot):
    return snapshot.read(snapshot.hashes)


def test_a_commit_gives_its_module_files(vllm):
    (vllm.folder / "vllm/link.py").symlink_to("a.py")
    vllm.commit("More", {"_C.abi3.so": "binary"})
    checkout = Checkout.at(vllm.folder / "vllm")
    old, new = (checkout.snapshot(checkout.commit(each)) for each in (vllm.first, "main"))
    assert contents(old) == {"vllm/__init__.py": b"", "vllm/a.py": b"x = 1\n"}
    assert old.hashes["vllm/a.py"] == blob_id(b"x = 1\n")
    assert contents(new).keys() - contents(old).keys() == {"vllm/b c.py", "vllm/_C.abi3.so"}
    assert contents(new)["vllm/_C.abi3.so"] == b""


def test_only_the_commits_that_change_a_module_have_a_difference(vllm):
    vllm.commit("Data", {"data.json": "[]"})
    vllm.commit("", {"a.py": None})
    checkout = Checkout.at(vllm.folder)
    commits = checkout.first_parents(checkout.commit(vllm.first), checkout.commit("HEAD"))
    assert [each.subject for each in commits] == ["Change a (#7)", "Data", ""]
    found = {c.subject: [*map(contents, d)] for c, d in checkout.differences(commits).items()}
    assert found == {
        "Change a (#7)": [{"vllm/a.py": b"x = 1\n"}, {"vllm/a.py": b"x = 2\n", "vllm/b c.py": b""}],
        "": [{"vllm/a.py": b"x = 2\n"}, {}],
    }


def test_a_package_below_the_top_of_its_repository(vllm):
    (vllm.folder / "third").mkdir()
    vllm.git("mv", "vllm", "third/vllm")
    vllm.commit("Move", {})
    Repository(vllm.folder / "third").commit("Edit", {"a.py": "x = 3\n"})
    checkout = Checkout.at(vllm.folder / "third")
    head = checkout.commit("HEAD")
    assert contents(checkout.snapshot(head))["vllm/a.py"] == b"x = 3\n"
    assert contents(checkout.differences([head])[head].after) == {"vllm/a.py": b"x = 3\n"}


def test_what_is_no_checkout(vllm, tmp_path):
    environment = vllm.folder / ".venv/site-packages"
    for folder in (environment, tmp_path / "plain", tmp_path / "unborn"):
        shutil.copytree(vllm.folder / "vllm", folder / "vllm")
    Repository(tmp_path / "unborn").git("init")
    for folder in (environment, tmp_path / "plain", tmp_path / "unborn", tmp_path / "absent"):
        assert Checkout.at(folder) is None


def test_a_worktree_with_a_detached_head(vllm, tmp_path):
    vllm.git("worktree", "add", "--detach", tmp_path / "other", vllm.first)
    checkout = Checkout.at(tmp_path / "other")
    head, main = checkout.commit("HEAD"), checkout.commit(":/Change")
    assert (head, main.hash) == (Commit(vllm.first, "Start"), vllm.second)
    assert checkout.is_ancestor(head, main)
    assert not checkout.is_ancestor(main, head)


@pytest.mark.parametrize(
    ("revision", "message"),
    [
        ("--output=x", "starts with a dash"),
        ("nope", "has no commit, branch or tag 'nope'"),
        ("", "has no commit"),
        ("^HEAD", "has no commit"),
        ("HEAD~1..HEAD", "has no commit"),
        ("HEAD:vllm", "has no commit"),
        ("0" * 40, "has no commit"),
        ("HEAD@{upstream}", "can't read .* no upstream"),
        ("https://me:secret@example.invalid/vllm", "^A revision is .*, not a URL.$"),
    ],
)
def test_a_bad_revision(vllm, revision, message):
    with pytest.raises(CheckoutError, match=message):
        Checkout.at(vllm.folder).commit(revision)


def test_a_shallow_clone(vllm, tmp_path):
    vllm.git("branch", "old", vllm.first)
    clone = vllm.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    checkout = Checkout.at(clone.folder)
    with pytest.raises(CheckoutError, match=r"shallow clone, and lacks HEAD~1\. .*--unshallow"):
        checkout.commit("HEAD~1")
    with pytest.raises(CheckoutError, match="shallow clone, and lacks the commits between"):
        checkout.is_ancestor(checkout.commit("origin/old"), checkout.commit("HEAD"))


def test_nothing_is_fetched_into_a_partial_clone(vllm, tmp_path):
    clone = vllm.clone(tmp_path / "partial", "--filter=blob:none")
    checkout, before = Checkout.at(clone.folder), clone.state()
    with pytest.raises(CheckoutError, match="partial clone") as raised:
        contents(checkout.snapshot(checkout.commit(vllm.first)))
    assert "file:" not in str(raised.value)
    assert clone.state() == before


def test_a_lost_object(vllm):
    blob = blob_id(b"x = 1\n")
    (vllm.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    checkout = Checkout.at(vllm.folder)
    with pytest.raises(CheckoutError, match=f"the object {blob} is missing"):
        contents(checkout.snapshot(checkout.commit(vllm.first)))


def test_without_git(vllm, monkeypatch):
    monkeypatch.setenv("PATH", str(vllm.folder))
    with pytest.raises(CheckoutError, match="needs git, which can't be run"):
        Checkout.at(vllm.folder)


def test_a_hooks_variables_and_the_users_settings_change_nothing(vllm, tmp_path, monkeypatch):
    other = Repository.started(tmp_path / "other", {})
    vllm.git("replace", vllm.second, vllm.first)
    settings = {"i18n.logOutputEncoding": "UTF-16", "color.ui": "always", "core.abbrev": "4"}
    for name, value in {**settings, "diff.renames": "copies", "format.pretty": "raw"}.items():
        vllm.git("config", name, value)
    monkeypatch.setenv("GIT_DIR", str(other.folder / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.folder / ".git/index"))
    checkout = Checkout.at(vllm.folder)
    head = checkout.commit("HEAD")
    assert head == Commit(vllm.second, "Change a (#7)")
    assert list(checkout.differences([head])[head].before.hashes) == ["vllm/a.py"]


def test_a_subject_that_is_not_utf_8(vllm):
    header = vllm.git("cat-file", "commit", "HEAD").partition("\n\n")[0].encode()
    raw = header + b"\n\ncaf\xe9\ngoes on\n\nThe body\n"
    made = vllm.git("hash-object", "-w", "-t", "commit", "--stdin", given=raw)
    assert Checkout.at(vllm.folder).commit(made).subject == r"caf\xe9 goes on"


@pytest.mark.parametrize(
    ("subject", "number"),
    [
        ("[Core] Fix it (#12345)", "12345"),
        ('Revert "[Core] Fix it (#1)" (#2)', "2"),
        ('Revert "[Core] Fix it (#1)"', None),
        ("Reland (#1) (#2)", "2"),
        ("Fix #3", None),
    ],
)
def test_the_pull_request(subject, number):
    link = number and f"https://github.com/vllm-project/vllm/pull/{number}"
    assert Commit("0" * 40, subject).pull_request == link


def test_what_a_build_or_line_ends_leave_is_no_change(vllm):
    (vllm.folder / ".git/info/exclude").write_text("_version.py\n")
    vllm.write({"_version.py": "v = 1\n", "new.py": "y = 1\n", "_C.abi3.so": ""})
    checkout = Checkout.at(vllm.folder)
    head = checkout.snapshot(checkout.commit("HEAD"))
    added = {"vllm/_version.py": b"v = 1\n", "vllm/new.py": b"y = 1\n", "vllm/_C.abi3.so": b""}
    working = Snapshot.of({**contents(head), "vllm/a.py": b"x = 2\r\n", **added})
    assert contents(checkout.as_committed(working, head)) == {
        **contents(head),
        "vllm/new.py": b"y = 1\n",
    }
