"""Each change of meaning is told where the checked releases span it, and nowhere else."""

import pytest

from vllm_compat._tools.check.model.knowledge.meanings import MEANINGS

LAYER = "def f(layer, cache):\n    layer.kv_cache = cache"
AXES = "def f(kv_caches):\n    for each in kv_caches.values(): each.shape"
USES = {
    "capture-size-order": "def f(compilation_config):\n"
    "    compilation_config.cudagraph_capture_sizes[0]",
    "fp8-block-scale": "from vllm.model_executor.layers.quantization.fp8 import Fp8LinearMethod\n"
    "class Mine(Fp8LinearMethod):\n    def scale(self, layer): return layer.weight_scale",
    "rejection-logits": "from vllm.v1.sample import rejection_sampler\n"
    "rejection_sampler.rejection_sample = lambda *arguments: None",
    "supported-tasks": "from vllm.entrypoints.openai.api_server import init_app_state\n"
    "init_app_state(client, state, args)",
    "block-size": "def f(vllm_config): vllm_config.cache_config.block_size = 64",
    "layer-cache": "def f(layer): return layer.kv_cache[0]",
    "gate-activation": "from vllm.model_executor.layers.layernorm import RMSNormGated\n"
    "class Mine(RMSNormGated):\n    def forward_oot(self, *args, **kwargs): ...",
    "moe-reduction": "from vllm.distributed import tensor_model_parallel_all_reduce\n"
    "from vllm.model_executor.layers.fused_moe.layer import FusedMoE\n"
    "class Mine(FusedMoE):\n    def add(self, x): return tensor_model_parallel_all_reduce(x)",
    "blocks-first": AXES,
    "runner-batch": "class Extension:\n    def rows(self): return self.model_runner.input_batch",
    "resumed-as-new": "def f(scheduler_output):\n"
    "    scheduler_output.scheduled_cached_reqs.resumed_req_ids",
    "packed-keys-and-values": AXES,
    "layer-binding": LAYER,
    "client-error": "from vllm.platforms import Platform\n"
    "class Mine(Platform):\n    def validate_request(self, *args): raise ValueError",
    "customized-spec": "from vllm.v1.worker.gpu_model_runner import GPUModelRunner\n"
    "class Mine(GPUModelRunner):\n    def specs(self, layer): return layer.get_kv_cache_spec(1)",
    "tensor-layers": "from vllm.v1.kv_cache_interface import KVCacheTensor\n"
    "from vllm_compat import getattr_first\n"
    "def f(tensor: KVCacheTensor): return getattr_first(tensor, 'layers', 'shared_by')",
}


@pytest.fixture
def told(command, tmp_path):
    def check(source, *options):
        (tmp_path / "plugin.py").write_text(source)
        findings = command("check", tmp_path, *options, "--format", "json").json["findings"]
        return [each["message"] for each in findings if each["code"] == "changed-meaning"]

    return check


@pytest.mark.parametrize("meaning", MEANINGS, ids=lambda meaning: meaning.name)
def test_a_use_is_told_only_across_the_change(told, index, meaning):
    source, new = USES[meaning.name], meaning.since
    old = index.releases[index.position(new) - 1]
    message = f"From vLLM {new}, {meaning.change}."
    assert told(source, "--vllm", f"{old},{new}") == [message]
    assert told(source, "--vllm", new, "--since", old) == [message]
    assert told(source, "--vllm", old) == told(source, "--vllm", new) == []
    for name in meaning.unless:
        assert told(f"{source}\nconfig.{name}", "--vllm", f"{old},{new}") == []


@pytest.mark.parametrize(
    "source",
    [
        "from vllm_compat import vllm_version_matches\ndef f(layer):\n"
        "    if vllm_version_matches('<0.19'): layer.kv_cache[0]",
        "class Own:\n    def f(self): self.kv_cache = self.kv_cache[0]",
        "def f(weights): weights.shape",
        "def f(kv_cache): kv_cache.view(-1), kv_cache.view(blocks, -1)",
        "class Own:\n    def f(self, own):\n        self.model_runner = own\n"
        "    def g(self): self.model_runner.input_batch",
        "from vllm.entrypoints.openai.api_server import init_app_state\n"
        "init_app_state(client, state, args, tasks)\ninit_app_state(client, **options)",
        "from vllm_compat import RMSNormGated\n"
        "class Mine(RMSNormGated):\n    def forward_oot(self, x, z=None): ...",
        "def rejection_sample(): ...\nrejection_sample()",
    ],
    ids=[
        "guarded",
        "own cache",
        "other tensor",
        "flat view",
        "own runner",
        "passed",
        "shim",
        "namesake",
    ],
)
def test_what_only_looks_like_a_use_is_not_told(told, source):
    assert told(source, "--vllm", ">=0.12") == []


@pytest.mark.parametrize("view", ["view(-1, 2, page, width)", "reshape((2, -1, width))"])
def test_a_view_of_a_kept_cache_spells_its_axes(told, view):
    source = (
        "class Copier:\n    def keep(self, kv_caches): self.layers = list(kv_caches.values())\n"
        f"    def read(self): return self.layers[0].{view}"
    )
    [message] = told(source, "--vllm", "0.26.0", "--since", "0.25.1")
    assert "no axis for keys and values" in message
