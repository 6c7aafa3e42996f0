"""A source tree as one more release."""

import pytest
from loopback import fails_with

from made_up import files_of
from vllm_compat._tools.base.feedback import silently
from vllm_compat._tools.index.fetch import trees
from vllm_compat._tools.index.fetch.files import extract
from vllm_compat._tools.index.model.facts import MODULES, IndexDataError
from vllm_compat._tools.index.storage.index import Index


@pytest.fixture
def tree(home, small_package_data):
    (home / "vllm").mkdir()
    for path, source in files_of({"a.py": "def f(x): ...", "notes.txt": ""}).items():
        (home / path).write_bytes(source)
    return home


@pytest.mark.parametrize("source", ["~no-such-user/vllm", "x" * 300], ids=["user", "long"])
def test_an_impossible_path_is_no_tree(command, tree, source):
    fails_with(command("history", "f", "--vllm-source", source), "is not a vLLM source tree")


def test_an_unreadable_file_is_named(tree, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    index = Index.load()
    monkeypatch.setattr(trees, "open", refuse, raising=False)
    with pytest.raises(IndexDataError, match=r"Can't read .*\.py: Permission denied"):
        trees.with_tree(index, str(tree), silently)


def test_two_trees_get_two_names(command, tree):
    sides = command("diff", tree, tree / "vllm", "--format", "json").json
    assert sides == {"old": "source", "new": "source'", "differences": []}


def test_the_installed_package_is_a_tree(command, tree, monkeypatch):
    monkeypatch.setattr(trees, "package_directory", lambda: None)
    fails_with(command("diff", "1.0", "installed"), "vLLM is not installed")
    monkeypatch.setattr(trees, "package_directory", lambda: tree / "vllm")
    assert command("diff", "1.0", "installed", "--format", "json").json["new"] == "installed"


@pytest.mark.parametrize("is_built", [False, True])
def test_a_checkout_borrows_the_compiled_modules_that_it_lacks(command, server, tree, is_built):
    command("index", "add", "2.0")
    (tree / "vllm/b.py").touch()
    if is_built:
        (tree / "vllm/_other.abi3.so").touch()
    index, position = trees.with_tree(Index.load(), str(tree), silently)
    assert ("vllm._C" in index.table(position, MODULES)) != is_built


def test_files_without_the_package_are_refused():
    with pytest.raises(IndexDataError, match="There is no vllm/__init__"):
        extract({"vllm/a.py": b""})
