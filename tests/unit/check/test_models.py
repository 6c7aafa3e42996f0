"""Plugins that build on vLLM's own models, against the shipped index."""

import pytest

QWEN = "from vllm.model_executor.models.qwen3_moe import Qwen3MoeForCausalLM, Qwen3MoeModel\n"
BUILD = f"{QWEN}def build(config):\n    Qwen3MoeModel(vllm_config=config, decoder_layer_type=int)\n"
MAPPER = f"{QWEN}class Mine(Qwen3MoeForCausalLM):\n    hf_to_vllm_mapper = None\n"
COMPILED = f"{QWEN}class Mine(Qwen3MoeModel):\n    def f(self): return self.do_not_compile\n"


@pytest.mark.parametrize(
    ("source", "release", "codes"),
    [
        (f"{QWEN}Qwen3MoeModel.no_release_has_this", "0.29.0", ["missing-attribute"]),
        (BUILD, "0.15.0", ["call-mismatch"]),
        (BUILD, "0.16.0", []),
        (MAPPER, "0.20.0", ["unread-member"]),
        (MAPPER, "0.29.0", []),
        (COMPILED, "0.29.0", []),
    ],
)
def test_a_models_members_are_followed(command, project, source, release, codes):
    project({"a.py": source})
    report = command("check", ".", "--vllm", release, "--format", "json").json
    assert [each["code"] for each in report["findings"]] == codes


def test_no_adapter_is_put_before_a_wrapper_that_hides_the_parameters(command, project):
    source = BUILD.replace("=int", "=None")
    project({"a.py": source})
    report = command("check", ".", "--vllm", "0.15.0,0.16.0", "--format", "json").json
    assert [each["fixable"] for each in report["findings"]] == [None]
