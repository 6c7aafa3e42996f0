"""Each page's examples run, and so does every function that they define.

A page that defines one needs a driver here, which has vLLM call it. A driver returns the names of
the functions that the page itself keeps from running on this release.
"""

import gc
import inspect
import os
import types

import pytest
import torch
import vllm.lora.utils
import vllm.v1.engine.core
from vllm import SamplingParams
from vllm.config import KVTransferConfig
from vllm.lora.request import LoRARequest
from vllm.model_executor.layers.rotary_embedding import RotaryEmbedding
from vllm.platforms.interface import Platform

from support import docs, lora, rejection
from support.engine import generate, greedy, make_config, start, tokens
from support.kinds import model_folder
from support.layers import layer_context
from support.models import prompts
from support.releases import release_in
from support.simulation import SimulatedWorker, continuation, expected, next_token, simulate
from torch_backend.platform import TorchPlatform
from torch_backend.worker import TorchWorker
from vllm_compat import PatchSet, UsageError, model_runner_output, set_model_runner_policy

DRIVERS = {}


def drives(page):
    return lambda driver: DRIVERS.setdefault(page, driver)


@pytest.mark.parametrize("page", docs.PAGES)
def test_the_examples_run_and_their_functions_are_called(page, tmp_path, models):
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"  # so that an engine's calls are seen
    manual, excused = docs.run_examples(page), None
    if page in DRIVERS:
        excused = DRIVERS[page](manual, tmp_path, models)
    assert sorted(manual.UNCALLED.values()) == sorted(excused or [])


def test_each_driver_has_its_page():
    assert set(DRIVERS) <= set(docs.PAGES)


def test_a_function_that_nothing_calls_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nclass A:\n def a(self): return lambda: 1\n def b(self): ...\n```")
    manual = docs.run_examples(str(page))
    inner = manual.A().a()
    assert sorted(manual.UNCALLED.values()) == ["A.a.<lambda>", "A.b"]
    assert (inner(), list(manual.UNCALLED.values())) == (1, ["A.b"])
    assert inspect.getsource(manual.A.b) == " def b(self): ...\n"


def name_in(manual, cls):
    """The name by which vLLM can import a class."""
    setattr(manual, cls.__name__, cls)
    return f"{manual.__name__}.{cls.__name__}"


@drives("README.md")
def readme(manual, folder, models):
    class Driven(manual.MyWorker, SimulatedWorker): ...

    llm, _ = simulate(folder, name_in(manual, Driven), scheduler_cls=manual.MyScheduler)
    assert tokens(generate(llm)) == expected()
    assert manual.MyRowLoRA in vllm.lora.utils._all_lora_classes


@drives("docs/guide.md")
def guide(manual, folder, models):
    class Driven(manual.MyWorker, SimulatedWorker): ...

    torch.manual_seed(1)
    simulate(folder, name_in(manual, Driven), seed=123)
    assert torch.initial_seed() == 123


@drives("docs/shims/connectors.md")
def connectors(manual, folder, models):
    workers, tables = [], []

    class Driven(manual.MyConnector):
        def get_num_new_matched_tokens(self, request, num_computed_tokens):
            return 0, False

        def start_load_kv(self, forward_context, **kwargs):
            workers.append(self)
            tables.extend(self._get_connector_metadata().values())

        def update_state_after_alloc(self, request, blocks, num_external_tokens): ...
        def wait_for_layer_load(self, layer_name): ...
        def save_kv_layer(self, layer_name, kv_layer, attn_metadata, **kwargs): ...
        def wait_for_save(self): ...

    module, _, name = name_in(manual, Driven).rpartition(".")
    transfer = KVTransferConfig(
        kv_connector=name, kv_connector_module_path=module, kv_role="kv_both"
    )
    llm = start(models.path("qwen3"), kv_transfer_config=transfer, async_scheduling=False)
    llm.generate({"prompt_token_ids": list(range(20))}, greedy(2), use_tqdm=False)
    [[blocks]] = tables  # of one request, with one group
    assert len(blocks) == 2
    assert sorted(workers[0].views) == [f"model.layers.{n}.self_attn.attn" for n in range(2)]


@drives("docs/shims/platform.md")
def platform(manual, folder, models):
    manual.set_up()
    with pytest.raises(UsageError, match="already has another model runner policy"):
        set_model_runner_policy(architectures=[])


@drives("docs/shims/layers.md")
def layers(manual, folder, models):
    manual.register_my_ops()
    with layer_context():
        assert type(RotaryEmbedding(8, 8, 16, 10000, True, torch.float32)) is (
            manual.MyRotaryEmbedding
        )
    assert manual.attention_backend() == "my_backend.attention.Attention"

    settings = {"r": 4, "lora_alpha": 4, "target_modules": ["down_proj", "o_proj", "q_proj"]}
    manual.received[1] = lora.weights(), settings
    with lora.lora_manager() as manager:
        manager.__class__ = manual.TrainerLoRAManager
        manager.add_adapter(LoRARequest("sent", 1, str(folder)))  # which is empty
        assert manager.list_adapters() == {1}


class CachelessWorker(SimulatedWorker):
    """It takes each context from the tracker, so its layers may have any names."""

    def execute_model(self, scheduler_output):
        requests = self.tracker.update(scheduler_output=scheduler_output)
        sampled = [[next_token(each.token_ids)] * each.needs_sample for each in requests]
        self.keep(requests, sampled, [[5] * len(each) for each in sampled])
        ids = [each.req_id for each in requests]
        return self.finish_step(output=model_runner_output(req_ids=ids, sampled_token_ids=sampled))

    def keep(self, requests, accepted, proposed):
        for request, new in zip(requests, accepted, strict=True):
            request.token_ids += new


def worker_of(llm):
    [worker] = llm.collective_rpc(lambda worker: worker)
    return worker


@drives("docs/shims/worker.md")
def drafts(manual, folder, models):
    class Driven(manual.SpeculatingWorker, CachelessWorker):
        def init_device(self):
            CachelessWorker.init_device(self)
            super().init_device()

    llm, _ = simulate(folder, name_in(manual, Driven))
    llm.llm_engine.add_request("a", {"prompt_token_ids": [1, 2, 3]}, greedy(4))
    assert tokens(llm.llm_engine.step()) == [continuation([1, 2, 3], 1)]
    assert worker_of(llm).take_draft_token_ids().draft_token_ids == [[5]]


@drives("docs/shims/scheduler.md")
def warm_up(manual, folder, models):
    worker = worker_of(simulate(folder)[0])
    *steps, finish = manual.warm_up_steps(worker.vllm_config)
    for step, token in zip(steps, continuation([1] * 16, 2), strict=True):
        output = worker.execute_model(step) or worker.sample_tokens(None)
        assert (output.req_ids, list(output.sampled_token_ids[0])) == (["warm-up"], [token])
    assert worker.execute_model(finish).req_ids == []


@drives("docs/shims/kv-cache.md")
def kv_cache(manual, folder, models):
    class Driven(manual.Worker, CachelessWorker):
        def load_model(self, **options): ...

    patches = PatchSet("manual")
    for target, cls in (
        ("kv_cache_manager:KVCacheManager", manual.RecomputingManager),
        ("single_type_kv_cache_manager:FullAttentionManager", manual.ShortHits),
    ):
        patches.replace(f"vllm.v1.core.{target}", reason="")(cls)
    gc.unfreeze()  # a frozen heap is slow to search
    patches.apply()
    gc.freeze()
    llm, _ = simulate(
        folder, name_in(manual, Driven), max_model_len=128, num_gpu_blocks_override=40
    )
    prompt = list(range(100))
    for num_cached in (0, 32):  # the whole blocks before the last 64 tokens
        [output] = llm.generate({"prompt_token_ids": prompt}, greedy(3), use_tqdm=False)
        assert tokens([output]) == [continuation(prompt, 3)]
        assert output.num_cached_tokens == num_cached
    assert len(worker_of(llm).kv_cache_config.kv_cache_groups) == 2


@drives("docs/patches.md")
def block_sizes(manual, folder, models):
    if not release_in(">=0.20,<0.26"):
        manual.set_up()
        assert [status.state for status in manual.patches.status()] == ["skipped"]
        return ["block_sizes"]
    config = make_config(model_folder(), enable_prefix_caching=False)

    def sizes(*block_sizes, decode=1, prefill=1):
        config.parallel_config.decode_context_parallel_size = decode
        config.parallel_config.prefill_context_parallel_size = prefill
        specs = (types.SimpleNamespace(block_size=size) for size in block_sizes)
        groups = [types.SimpleNamespace(kv_cache_spec=spec) for spec in specs]
        cache = types.SimpleNamespace(kv_cache_groups=groups)
        return vllm.v1.engine.core.resolve_kv_cache_block_sizes(cache, config)

    with pytest.raises(ValueError, match="context parallelism"):
        sizes(16, 24, decode=2)
    others = sizes(16, decode=2), sizes(16, 24)
    manual.set_up()
    assert sizes(16, 24, decode=2, prefill=3) == (48 * 6, 48 * 6)
    assert (sizes(16, decode=2), sizes(16, 24)) == others == ((32, 32), (48, 48))
    return []


@drives("docs/bridging.md")
def bridging(manual, folder, models):
    def validate(params):
        names = inspect.signature(Platform.validate_request).parameters
        prompt = {"type": "token", "prompt_token_ids": [1]}
        manual.MyPlatform.validate_request(*(params if n == "params" else prompt for n in names))

    validate(SamplingParams())
    with pytest.raises(ValueError, match="one completion"):
        validate(SamplingParams(n=2))

    os.environ.update(HCCL_INTRA_PCIE_ENABLE="1", HCCL_INTRA_ROCE_ENABLE="0")
    manual.patches.apply()
    with layer_context():
        assert os.environ["HCCL_BUFFSIZE"] == "1024"
    assert manual.dispatch_options() and manual.start_up_note().endswith(": on")


@drives("docs/shims/sampling.md")
def sampling(manual, folder, models):
    class Driven(manual.Worker, TorchWorker):
        def init_device(self):
            TorchWorker.init_device(self)
            super().init_device()

        def load_model(self, **options):
            TorchWorker.load_model(self, **options)
            self.model, self.run_model = self.runner.model, self.runner.forward

    TorchPlatform.validate_request = manual.MyPlatform.validate_request
    llm = start(models.path("qwen3"), worker_cls=name_in(manual, Driven), async_scheduling=False)
    assert tokens(generate(llm)) == models.expected("qwen3")

    def ask(**options):
        params = SamplingParams(max_tokens=1, detokenize=False, **options)
        return llm.generate({"prompt_token_ids": prompts()[0]}, params, use_tqdm=False)[0]

    assert len(ask(prompt_logprobs=1).prompt_logprobs) == len(prompts()[0])
    with pytest.raises(Exception, match="another_option"):  # its class differs by release
        ask(extra_args={"another_option": 1})
    assert ask().finished

    if release_in(">=0.34"):
        return ["my_rejection_sample"]
    assert rejection.sample(is_greedy=True) is None  # what the page's stub returns
    return []


@drives("docs/prove.md")
def pytest_examples(manual, folder, models):
    (folder / "test_manual.py").write_text(f"from {manual.__name__} import *")
    os.chdir(folder)
    gc.unfreeze()  # a frozen heap is slow to search
    assert pytest.main(["-q", "-p", "no:cacheprovider"]) == 0
    ranges = {"test_compilation_times": ">=0.20", "test_v1_sampler": "<0.34"}
    return [name for name, releases in ranges.items() if not release_in(releases)]
