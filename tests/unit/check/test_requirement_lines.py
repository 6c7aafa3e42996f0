"""A requirements file is split as pip splits it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pip._internal.req import req_file

from vllm_compat._tools.project.requirement_lines import entries_of

LINES = [
    *("vllm>=0.20", "vllm == 0.20 --hash=sha256:ab", "vllm; os_name == 'a'", "./x#egg=vllm", ""),
    *("-r a.txt", "-ra.txt", "--requirement=a.txt", "--requirement 'a b.txt'", "--pre -r a.txt"),
    *("-c a.txt", "--constr a.txt", "-e ./vllm", "--editable=.", "-i url -r a.txt", "--no-index"),
    *("-f -ra.txt", "# -r a.txt", "  # vllm \\"),
]
ENDS = ["\n", "\r\n", "  # -r b.txt\n", "\t#\n", "\\\n# vllm\n", " \\\n   --hash=sha256:cd\n"]


def by_pip(text):
    for _, line in req_file.preprocess(text):
        requirement, options = req_file.get_line_parser(None)(line)
        if requirement:
            yield "", requirement.strip()
        yield from (("-r", each) for each in options.requirements)
        yield from (("-c", each) for each in options.constraints)
        yield from (("", each) for each in options.editables)


@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(ENDS)).map("".join)))
def test_the_entries_are_pips(lines):
    text = "".join(lines)
    assert [(option, value.strip()) for option, value in entries_of(text)] == list(by_pip(text))


@pytest.mark.parametrize("line", ["--only-in-uv -r a.txt", "-r 'a.txt", "-r"])
def test_a_line_of_options_that_cant_be_read_hides_no_other(line):
    assert list(entries_of(f"{line}\nvllm \\")) == [("", "vllm")]
