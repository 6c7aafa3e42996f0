"""A quantisation plugin, whose tokens transformers can't judge, is proved by its record."""

from pathlib import Path

from running import install, verify

METHOD = (Path(__file__).parents[1] / "vllm/support/int8.py").read_text("utf-8")
REGISTRATION = """
def register():
    from vllm.model_executor.layers.quantization import register_quantization_config
    from int8.method import Int8Config

    register_quantization_config("plain_int8")(Int8Config)

class Extension:
    def of_its_own(self): ...
"""
PROJECT = """
[project.entry-points."vllm.general_plugins"]
int8 = "int8:register"

[tool.vllm-compat.verify]
host = true
scenarios = ["basic"]
engine-args = { quantization = "plain_int8", worker_extension_cls = "int8.Extension" }
"""


def verified(folder, method, *flags):
    (folder / "pyproject.toml").write_text(PROJECT)
    (folder / "int8").mkdir(exist_ok=True)
    (folder / "int8/__init__.py").write_text(REGISTRATION)
    (folder / "int8/method.py").write_text(method, "utf-8")
    install(folder, "int8", int8="int8:register")
    done = verify(folder, *flags)
    assert done.status == (not done.report["passed"])
    return done.report


def test_the_record_catches_other_weights_and_the_forward_pass_a_wrong_decode(tmp_path):
    report = verified(tmp_path, METHOD, "--record", "record.json")
    assert (report["passed"], report["reference"]) == (True, "own"), report["scenarios"]
    assert [(each["name"], each["passed"]) for each in report["required"]] == [("int8", True)]

    # This agrees with itself, so only the record can tell.
    report = verified(tmp_path, METHOD.replace(".round()", ".floor()"), "--against", "record.json")
    assert "The logits aren't those of vLLM" in report["scenarios"][0]["message"]

    # The record has no step of one token, so only the forward pass can tell.
    wrong = METHOD.replace("linear(x, ", "linear(x * (1 + (len(x) == 1)), ")
    report = verified(tmp_path, wrong, "--against", "record.json")
    assert report["scenarios"][0]["wrong_token"]
