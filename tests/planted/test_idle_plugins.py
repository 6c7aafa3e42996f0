"""`--plugin` fails the plugins that vLLM passes over, though every token is right."""

from running import install, verify

PLUGINS = {
    "unimportable": "\nfrom vllm.utils import no_such_name\ndef register(): ...",
    "unused": """
def register():
    from vllm import ModelRegistry
    ModelRegistry.register_model("UnusedForCausalLM", "unused:Model")
""",
    "patching": """
def register():
    from vllm.v1.core.sched.scheduler import Scheduler
    add_request = Scheduler.add_request
    def counted(self, request):
        return add_request(self, request)
    Scheduler.add_request = counted
""",
    "inheriting": """
from vllm import ModelRegistry
from vllm.model_executor.models.qwen3 import Qwen3ForCausalLM
class Heir(Qwen3ForCausalLM): ...
def register():
    ModelRegistry.register_model("Qwen3ForCausalLM", Heir)
""",
}


def test_only_a_plugin_whose_code_or_class_served_passes(tmp_path):
    install(tmp_path, "planted", **{name: f"{name}:register" for name in PLUGINS})
    (tmp_path / "setup.py").write_text("from setuptools import setup\nsetup(name='planted')\n")
    for name, source in PLUGINS.items():
        (tmp_path / f"{name}.py").write_text(source)
    done = verify(tmp_path, "--model", "qwen3", "--scenario", "basic")
    report = done.report
    assert (done.status, [each["status"] for each in report["scenarios"]]) == (1, ["passed"])
    required = {each["name"]: each for each in report["required"]}
    assert {name for name in PLUGINS if required[name]["passed"]} == {"patching", "inheriting"}
    assert "no_such_name" in required["unimportable"]["message"]
    assert required["unimportable"]["place"] == {"path": f"{tmp_path}/unimportable.py", "line": 2}
    assert required["unused"]["message"].endswith("served. The model was inheriting.Heir.")
    assert report["served"]["worker"] == ["torch_backend.worker.TorchWorker"]
