"""What `check` says and mends where a call of `AutoWeightsLoader` needs the shim."""

import pytest

from vllm_compat._tools.cli.main import main

IMPORT = "from vllm.model_executor.models.utils import AutoWeightsLoader\n"
ADVICE = "Use vllm_compat.AutoWeightsLoader in place of vLLM's class"


@pytest.fixture
def fix(tmp_path, capsys):
    def run(source, releases=">=0.11"):
        path = tmp_path / "model.py"
        path.write_text(source, encoding="utf-8")
        status = main(["check", str(path), "--vllm", releases, "--fix"])
        return status, path.read_text("utf-8"), capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        "model, skip_substrs=names",
        "module=model, skip_prefixes=names, skip_substrs=['mtp']",
        "model, ignore_unexpected_suffixes=names",
    ],
)
def test_a_call_gets_the_shim_as_a_safe_fix(fix, arguments):
    function = "def load(model, names):\n    return %sAutoWeightsLoader(%s)\n"
    status, text, _ = fix(IMPORT + function % ("", arguments))
    assert (status, text) == (0, "import vllm_compat\n" + function % ("vllm_compat.", arguments))


@pytest.mark.parametrize(
    "code",
    [
        "class Mine(AutoWeightsLoader): ...\ndef f(m): Mine(m, skip_prefixes=['a'])",
        "class Mine(AutoWeightsLoader):\n"
        "    def __init__(self, m): super().__init__(m, skip_prefixes=['a'])",
        "def f(m, more): AutoWeightsLoader(m, skip_prefixes=['a'], **more)",
        "def f(m): AutoWeightsLoader(m, skip_prefixes=['a'], skip_suffixes=['b'])",
    ],
)
def test_another_form_gets_only_the_advice(fix, code):
    status, text, report = fix(IMPORT + code)
    assert (status, text) == (1, IMPORT + code)
    assert ADVICE in report


def test_a_range_that_has_the_arguments_keeps_vllms_class(fix):
    source = IMPORT + "def f(m): AutoWeightsLoader(m, skip_prefixes=['a'])"
    assert fix(source, ">=0.11,<0.29")[:2] == (0, source)
