"""The checker and its fixes on fields that a shipped release holds twice."""

from pathlib import Path

import pytest

HEAD = "from vllm.config import ModelConfig, SchedulerConfig, VllmConfig\n"


def fixed(command, project, parameter, statement, releases=">=0.11"):
    project({"plugin.py": f"{HEAD}def f(config: {parameter}):\n    {statement}\n"})
    command("check", "plugin.py", "--vllm", releases, "--fix", "--unsafe-fixes")
    return Path("plugin.py").read_text()


@pytest.mark.parametrize(
    ("parameter", "path"),
    [
        ("VllmConfig", "scheduler_config.max_model_len"),
        ("SchedulerConfig", "chunked_prefill_enabled"),
    ],
)
def test_a_write_is_mended_so_that_it_reaches_every_copy(command, project, parameter, path):
    source = fixed(command, project, parameter, f"config.{path} = 0")
    assert f'set_field(config, "{path}", 0)' in source


def test_it_is_a_plain_assignment_where_no_release_has_a_copy(command, project):
    statement = "config.scheduler_config.max_model_len = 0"
    source = fixed(command, project, "VllmConfig", statement, ">=0.12")
    assert "config.model_config.max_model_len = 0" in source


def test_a_read_is_mended_to_the_copy_that_the_scheduler_acts_on(command, project):
    source = fixed(command, project, "SchedulerConfig", "return config.chunked_prefill_enabled")
    assert 'get_field(config, "chunked_prefill_enabled")' in source


def test_a_write_that_cannot_reach_a_copy_is_found(command, project):
    source = f"{HEAD}from vllm_compat import set_field\n"
    source += 'def f(config: ModelConfig):\n    set_field(config, "max_model_len", 8)\n'
    project({"plugin.py": source})
    assert "must start at a VllmConfig" in command("check", "plugin.py", "--vllm", "0.11.0").out
    assert "VllmConfig" not in command("check", "plugin.py", "--vllm", "0.12.0").out


def test_two_old_names_are_not_mended_into_one_keyword(command, project):
    call = "PoolingParams(normalize=config, softmax=None)"
    source = fixed(command, project, "bool", f"from vllm import PoolingParams; {call}", ">=0.20")
    assert "adapt_call(PoolingParams)(normalize=config, softmax=None)" in source
