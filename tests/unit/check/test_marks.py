"""The comments that record a copy's origin and accept a review entry."""

import pytest

from vllm_compat._tools.check.model.marks import (
    BadMark,
    CopyMark,
    ReviewMark,
    is_commit,
    parse_mark,
    rewritten,
)
from vllm_compat._tools.check.scan.module import scan
from vllm_compat._tools.index.model.symbols import Symbol

STEP = Symbol("vllm.engine", "Engine.step")


@pytest.mark.parametrize("base", ["0.16.0", "0.10.1.1", "0.37.0rc1", "1234567", "a" * 40])
@pytest.mark.parametrize("remark", ["", ".", "  # noqa: E501", ", with our own cache"])
def test_a_written_mark_is_read_back(base, remark):
    for mark in (CopyMark(STEP, base), ReviewMark(base)):
        assert parse_mark(mark.comment() + remark) == mark
    assert is_commit(base) == ("." not in base)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("copy of vllm.engine:step", "the form"),
        ("Copy from vllm.engine:step at 1.0", "the form"),
        ("reviewed", "the form"),
        ("reviewed up to main", "main is neither"),
        ("reviewed up to 12345", "12345 is neither"),
        ("copy of vllm.engine.step at 1.0", "no address"),
        ("copy of torch.nn:Module at 1.0", "no address"),
    ],
)
def test_a_mistyped_mark_gives_its_cause(text, cause):
    mark = parse_mark(f"# vllm-compat: {text}")
    assert isinstance(mark, BadMark)
    assert cause in mark.cause


@pytest.mark.parametrize(
    ("comment", "form"),
    [
        ("# vllm_compat: copy of vllm.engine:step at 1.0", "copy of"),
        ("# vLLM-compat : copy of vllm.engine:step at 1.0", "copy of"),
        ("# vllm-compat: cpy of vllm.engine:step at 1.0", "copy of"),
        ("# vllm-compat: reviwed up to 1.0", "reviewed up to"),
    ],
)
def test_a_slip_in_the_first_words_is_not_passed_over(comment, form):
    assert f"the form `# vllm-compat: {form} " in parse_mark(comment).cause


def test_other_comments_are_no_marks():
    assert parse_mark("# vllm-compat: ignore[review]") is None
    assert parse_mark("# copy of vllm.engine:step at 1.0") is None


def test_rewriting_keeps_the_rest_of_the_line():
    line = "\t#vllm-compat:  copy of vllm.old:step at 1.0  # noqa\r\n"
    new = CopyMark(STEP, "2.0")
    assert rewritten(line, new) == f"\t{new.comment()}  # noqa\r\n"


PLACED = '''\
# vllm-compat: reviewed up to 1.0
# A remark.
@decorated
# vllm-compat: reviewed up to 1.1
class Own:  # vllm-compat: reviewed up to 1.2
    # vllm-compat: reviewed up to 2.0
    @decorated
    async def step(
        self,
    ):  # vllm-compat: reviewed up to 2.1
        # vllm-compat: reviewed up to 9.0
        """# vllm-compat: reviewed up to 8.0"""
        return
        # vllm-compat: reviewed up to 8.1
        def unreachable(): ...
# vllm-compat: reviewed up to 9.1

x = 1  # vllm-compat: reviewed up to 9.2
def run(): ...  # vllm-compat: reviewed up to 3.0'''


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_each_mark_finds_its_definition(encoding, newline):
    module = scan(PLACED.replace("\n", newline).encode(encoding), "own", is_package=False)
    assert {each.mark.base: each.definition and each.definition.name for each in module.marks} == {
        **dict.fromkeys(["1.0", "1.1", "1.2"], "Own"),
        **dict.fromkeys(["2.0", "2.1"], "Own.step"),
        "3.0": "run",
        **dict.fromkeys(["9.0", "9.1", "9.2"], None),
    }
