"""The reference is current, and each public name in it is documented, with an example that runs."""

import ast
import re
from pathlib import Path

import pytest

import reference
import vllm_compat

ENTRIES, PAGE = reference.entries(), reference.page()


def test_the_page_is_current():
    assert reference.PAGE.read_text("utf-8") == PAGE, "Run scripts/reference.py."


def test_each_public_name_and_module_has_one_anchor():
    folder = Path(vllm_compat.__file__).parent
    public = {*vllm_compat.__all__, *(path.stem for path in folder.glob("[!_]*.py"))}
    anchors = list(map(reference.anchor, re.findall(r"^##+ (.*)", PAGE, re.M)))
    assert len(set(anchors)) == len(anchors)
    assert {name.lower() for name in public} <= set(anchors)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_a_docstring_has_a_summary_a_use_and_an_example(entry):
    summary, use, *_ = entry.docstring.split("\n\n")
    assert summary.endswith(".") and "\n" not in summary
    assert not use.startswith(" ")
    assert ast.parse(entry.example).body
    assert [member.signature for member in entry.members if not member.docstring] == []


def judged_examples(source):
    """The names in `with example("name"):`, where the block asserts something."""
    for block in ast.walk(ast.parse(source)):
        if isinstance(block, ast.With) and any(isinstance(n, ast.Assert) for n in ast.walk(block)):
            for item in block.items:
                match item.context_expr:
                    case ast.Call(ast.Name("example"), [ast.Constant(name)]):
                        yield name


def test_a_test_runs_each_example_and_judges_its_result():
    sources = [path.read_text("utf-8") for path in reference.ROOT.glob("tests/vllm/test_*.py")]
    judged = {name for text in sources if "example(" in text for name in judged_examples(text)}
    judged.add("conformance")  # by verify/test_conformance.py, which needs no vLLM
    assert judged == {entry.name for entry in ENTRIES}


def test_an_example_that_is_only_run_is_not_judged():
    source = "with example('a'): pass\nwith example('b') as ran: assert ran.result"
    assert list(judged_examples(source)) == ["b"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("require_vllm", "def require_vllm(spec: str, needed_by: str = 'This package') -> None"),
        ("import_first", "def import_first(*addresses: str, default: Any = MISSING) -> Any"),
        ("adapt_override", "    method: Any = None,\n    /,\n    *,\n"),  # and no overload
        ("UsageError", "class UsageError(CompatError, ValueError)"),
        ("CompilationTimes", "- `encoder: float`: "),  # served by a module's __getattr__
        ("MoEMethod", "- `always_reduced: bool = False`: "),  # of a private base
        ("KVCacheView", "- `blocks: Any`: "),  # set in the constructor
        ("TrackedRequest", "- `needs_sample: bool`: "),
        ("RequestTracker", "- `RequestTracker(*, prompt_embeds: bool = False)`: "),
        ("Gate", "- `Gate.vllm(spec: str) -> Gate`: "),
    ],
)
def test_an_entry_shows_what_the_source_defines(name, shown):
    assert shown in PAGE.partition(f"### `{name}`\n")[2].partition("\n##")[0]
