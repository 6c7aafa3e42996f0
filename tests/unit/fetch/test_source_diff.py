"""`diff --source`, on source trees and against a package index on loopback."""

from pathlib import Path

import pytest

from made_up import files_of

OLD = "LIMIT = 1\nclass A:\n    @cached\n    def f(self):\n        return 1\n    def g(self): ...\n"
NEW = (
    "LIMIT = 1\n\nclass A:\n    @cached\n    def f(self):\n        return 2\n    def h(self): ...\n"
)


@pytest.fixture
def diff(command, small_package_data):
    for tree, source in (("old", OLD), ("new", NEW)):
        more = "class B:\n    def g(self):\n        self.x = 1\n"
        for name, data in files_of({"m.py": source + more}).items():
            Path(tree, name).parent.mkdir(parents=True, exist_ok=True)
            Path(tree, name).write_bytes(data.replace(b"\n", b"\r\n") if tree == "new" else data)
    return lambda *words: command("diff", "old", "new", *words, "--source")


def test_it_shows_the_one_definition(diff):
    assert diff("A.f").out.splitlines() == [
        "--- source vllm/m.py:3",
        "+++ source' vllm/m.py:4",
        "@@ -1,3 +1,3 @@",
        "     @cached",
        "     def f(self):",
        "-        return 1",
        "+        return 2",
    ]


def test_a_module_a_removal_and_no_change(diff):
    assert "+    def h(self): ...\n" in diff("vllm.m").out
    removed = diff("vllm.m:A.g", "--format", "json").json
    assert (removed["new_address"], removed["lines"][-1]) == (None, "-    def g(self): ...")
    assert diff("LIMIT").out == "vllm.m:LIMIT is the same in source and source'.\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "needs the name"),
        (["g"], "2 things are named 'g'"),
        (["B.x"], "no statement of its own"),
        (["vllm.a:f"], "Neither source nor source' has"),
    ],
)
def test_a_name_that_is_not_one_definition_is_an_error(diff, words, cause):
    result = diff(*words)
    assert (result.status, cause in result.err) == (2, True)


def test_a_releases_files_are_downloaded_once(command, server, cache):
    command("index", "add", "2.0")
    arguments = ("diff", "2.0", "2.0", "f", "--source")
    assert command(*arguments).out == "vllm.b:f is the same in 2.0 and 2.0.\n"
    sent = server.sent
    assert (command(*arguments).status, server.sent) == (0, sent)
    cache.with_name("sources").joinpath("2.0.zip").write_bytes(b"damaged")
    assert (command(*arguments).status, server.sent > sent) == (0, True)
