"""A scan that was stored comes back as it was, and stored bytes can run no code."""

import pickle
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios import Scenario
from vllm_compat._tools.check.scan import storing
from vllm_compat._tools.check.scan.module import scan
from vllm_compat._tools.project.files import UnreadableError

UNIT = Path(__file__).parents[1]
FIXTURES = sorted(UNIT.glob("check/*/*.py"))


def spelt_out(value):
    """With each type and each order, which `==` would pass over. Equal terms are one object."""
    if isinstance(value, Mapping):
        return [(key, spelt_out(each)) for key, each in value.items()]
    if isinstance(value, tuple):
        return type(value), [spelt_out(each) for each in value]
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [spelt_out(each) for each in value]
    return type(value), value


def assert_comes_back(module):
    is_equal = spelt_out(storing.loads(storing.dumps(module))) == spelt_out(module)
    assert is_equal  # pytest would take for ever to print terms that share their operands


def scanned(source):
    return scan(source.encode(), "backend.a", is_package=False)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_fixtures_scans_come_back(path, tmp_path):
    Scenario(path).write_plugin(tmp_path)
    refused = []
    for file in tmp_path.rglob("*.py"):
        try:
            assert_comes_back(scan(file.read_bytes(), "backend.a", is_package=False))
        except UnreadableError:
            refused.append(file)
    if refused:
        assert "unreadable-file" in path.with_suffix(".txt").read_text("utf-8")


@pytest.mark.parametrize(
    "source",
    [
        "",
        "a, b, c, d, e, f, g = 1, 1.0, True, '1', None, 0, False",
        "a = 1e999\nb = 2 ** 64\nc = 18446744073709551615\nd = b'x'\ne = 1j\nf = ...",
        f"a = 0x{'f' * 5000}",
        r"a = '\ud83d'; b = '\ud83d\ude00'; c = '😀'; d = '\0\u2028'",
        "größe = 目录.naïve",
        f"import vllm\na = vllm{'.b' * 300}",
        "import vllm\n" + "vllm = vllm.a or vllm.b\n" * 300,
    ],
    ids=["empty", "alike", "numbers", "huge", "surrogates", "names", "deep", "shared"],
)
def test_odd_values_come_back(source):
    assert_comes_back(scanned(source))


@given(st.text(st.characters(exclude_categories=())), st.floats(allow_nan=False) | st.integers())
def test_any_literal_comes_back(text, number):
    assert_comes_back(scanned(f"def f(x={text!a}): ...\na = {text!a}\nb = {number!r}"))


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("os", "mkdir"),
        ("builtins", "eval"),
        ("builtins", "tuple"),
        ("vllm_compat._tools.check.scan.storing", "loads"),
        ("vllm_compat._tools.check.scan.storing", "pickle.loads"),
        ("vllm_compat._tools.check.scan.storing", "_Unpickler"),
        ("vllm_compat._tools.check.model.uses", "Site.under"),
        ("vllm_compat._tools.check.model.doubts", "Enum"),
        ("never_imported", "anything"),
    ],
)
def test_stored_bytes_can_name_nothing_but_a_record(module, name, write_modules):
    write_modules({"never_imported.py": "anything = 1"})
    with pytest.raises(pickle.UnpicklingError, match="is no record"):
        storing.loads(b"\x80\x04c%s\n%s\n." % (module.encode(), name.encode()))
    assert "never_imported" not in sys.modules
