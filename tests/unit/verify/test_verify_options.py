import pytest

from vllm_compat._tools.verify.command import VerifyOptions, chosen_settings
from vllm_compat._tools.verify.server import as_flags

TABLE = """
[tool.vllm-compat.verify]
dtype = "bfloat16"
skip = ["spawn", "moe"]
engine-args = { max-num-seqs = 2, enforce_eager = true }
"""


def listed(command, *flags):
    return [
        e["name"] for e in command("verify", "--list", "--format=json", *flags).json["scenarios"]
    ]


def test_flags_go_over_the_settings(command, project):
    everything = listed(command)
    project({"pyproject.toml": TABLE, "a.py": ""})
    assert set(everything) - set(listed(command, "--skip", "abort")) == {"spawn", "moe", "abort"}
    assert listed(command, "--scenario", "spawn, abort") == ["basic", "abort", "spawn"]
    assert command("check", "a.py").status == 0

    given = ["max_num_seqs=3", "enforce-eager=False", "load_format=auto", 'extra={"a": 1}']
    settings = chosen_settings(VerifyOptions(engine_arg=given))
    assert settings.dtype == "bfloat16"
    flags = ["--max-num-seqs=3", "--no-enforce-eager", "--load-format=auto", '--extra={"a": 1}']
    assert as_flags(settings.engine_args, lambda flag: True) == flags
    assert as_flags({"disable_log_stats": False}, lambda flag: False) == []


@pytest.mark.parametrize(
    ("flags", "table", "cause"),
    [
        ([], "", "vLLM is not installed"),
        (["--scenario", "spam"], "", "'spam' is none of the scenarios basic, "),
        (["--record", "a", "--against", "b"], "", "and not both"),
        (["--skip", "basic"], "", "can't be skipped"),
        (["--dtype", "int8"], "", "one of float32"),
        (["--tolerance", "nan"], "", "from 0 up"),
        (["--timeout", "0"], "", "more than 0 seconds"),
        (["--engine-arg", "hunter2"], "", "NAME=VALUE"),
        (["--engine-arg", "host=hunter2"], "", "on the loopback address"),
        (["--engine-arg", "max_model_len=128"], "", "at least 256"),
        ([], "timeout = '3'", "timeout must be a number"),
        ([], "skip = [1]", "a list of strings"),
        ([], "modell = 'a'", "has the key 'modell'"),
        ([], "env = { VLLM_HOST_IP = 'hunter2' }", "keeps vLLM off the network"),
    ],
)
def test_misuse(command, project, flags, table, cause):
    project({"pyproject.toml": f"[tool.vllm-compat.verify]\n{table}"})
    result = command("verify", *flags)
    assert (result.status, cause in result.err, "hunter2" in result.err) == (2, True, False)
