"""What `WorkerBase` answers for a subclass that was written for another release."""

import dataclasses
import types

import pytest
import torch
from vllm import SamplingParams
from vllm.sampling_params import StructuredOutputsParams
from vllm.v1 import kv_cache_interface

from support.comparison import compares
from support.engine import generate, make_config, record, tokens
from support.kinds import WORDS, build_layers, model_folder, with_tokenizer
from support.layers import layer_context
from support.releases import release_in
from support.simulation import SimulatedWorker, expected, simulate
from support.unknown import FIELD, add_unknown_field, refuses_unknown
from vllm_compat import UnsupportedError, accept_unknown, model_runner_output
from vllm_compat._shims.worker.encoder_instance import samples_no_tokens

YES_OR_NO = SamplingParams(
    temperature=0, max_tokens=1, structured_outputs=StructuredOutputsParams(choice=["yes", "no"])
)


class OlderWorker(SimulatedWorker):
    def get_kv_cache_spec(self):
        specs = super().get_kv_cache_spec()
        return {name: dataclasses.replace(spec, dtype=torch.int8) for name, spec in specs.items()}

    def compile_or_warm_up_model(self):
        record("call", name="warm up", rank=self.rank)
        return super().compile_or_warm_up_model()

    def initialize_cache(self, num_gpu_blocks, num_cpu_blocks):
        super().initialize_cache(num_gpu_blocks, num_cpu_blocks)
        record("call", name="initialize_cache", rank=self.rank)
        record("blocks", counts=[self.cache_config.num_gpu_blocks, num_cpu_blocks])


@compares("worker", "tensor parallelism")
def test_overrides_of_methods_that_vllm_dropped_are_honoured(tmp_path):
    llm, events = simulate(
        tmp_path,
        f"{__name__}.OlderWorker",
        is_here=False,
        tensor_parallel_size=2,
        num_gpu_blocks_override=None,
    )
    assert tokens(generate(llm)) == expected()
    int8_page = 2 * 16 * 2 * 16  # keys and values, tokens, heads, head size
    assert [each["counts"] for each in events.of("blocks")] == [[(1 << 20) // int8_page, 0]] * 2
    calls = [each["name"] for each in events.of("call") if each["rank"] == 1]
    assert calls == ["warm up", "initialize_cache"]


def bare(cls, config):
    return cls(config, local_rank=0, rank=0, distributed_init_method="")


def test_a_worker_that_calls_initialize_cache_itself_gets_no_second_call():
    class Mine(SimulatedWorker):
        def initialize_from_config(self, kv_cache_config):
            self.initialize_cache(kv_cache_config.num_blocks, 0)

        def initialize_cache(self, num_gpu_blocks, num_cpu_blocks):
            calls.append(num_gpu_blocks)

    calls, worker = [], bare(Mine, make_config(model_folder()))
    worker.initialize_from_config(types.SimpleNamespace(num_blocks=9))
    worker.compile_or_warm_up_model()
    assert calls == [9]


def test_specs_of_a_backend_with_its_own_model_code():
    kind = getattr(kv_cache_interface, "FullAttentionSpec", kv_cache_interface.AttentionSpec)
    specs = {"a": kind(block_size=16, num_kv_heads=1, head_size=8, dtype=torch.float32)}

    class Mine(SimulatedWorker):
        def get_kv_cache_spec(self):
            return specs

    worker = bare(Mine, make_config(model_folder()))
    if release_in("<0.35"):
        assert worker.get_kv_cache_spec() == specs
        return
    [config] = worker.get_kv_cache_layer_configs().values()
    assert (config.spec, config.manager_cls.__name__) == (specs["a"], "FullAttentionManager")
    specs["a"] = kv_cache_interface.KVCacheSpec(block_size=16)
    with pytest.raises(UnsupportedError, match="Override get_kv_cache_layer_configs"):
        worker.get_kv_cache_layer_configs()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=refuses_unknown("worker", name, releases=">=0.35"))
        for name in ("AttentionSpec", "MLAAttentionSpec")
    ],
)
def test_a_spec_with_an_unknown_field_is_not_taken_for_full_attention(name):
    kind = getattr(kv_cache_interface, name)
    spec = kind(block_size=16, num_kv_heads=1, head_size=8, dtype=torch.float32)

    class Mine(SimulatedWorker):
        def get_kv_cache_spec(self):
            return {"a": spec}

    add_unknown_field(kind)
    bare(Mine, make_config(model_folder())).get_kv_cache_layer_configs()


@refuses_unknown("worker", "KVCacheLayerConfig", releases=">=0.35")
def test_an_unknown_field_of_a_layers_config_is_not_copied_to_another_spec():
    config = make_config(model_folder())
    with layer_context(config):
        build_layers(config, "full")
        add_unknown_field(kv_cache_interface.KVCacheLayerConfig)
        accept_unknown("describe_kv_cache", f"KVCacheLayerConfig.{FIELD}")
        bare(OlderWorker, config).get_kv_cache_layer_configs()


def last_allowed(mask):
    return int(mask[0]).bit_length() - 1


class SamplingLate(SimulatedWorker):
    """Picks the last word that the grammar allows."""

    def execute_model(self, scheduler_output):
        self.req_ids = list(scheduler_output.num_scheduled_tokens)
        return None if self.req_ids else model_runner_output(req_ids=[], sampled_token_ids=[])

    def sample_tokens(self, grammar_output):
        sampled = dict.fromkeys(self.req_ids, WORDS.index("maybe"))
        for row, req_id in enumerate(getattr(grammar_output, "structured_output_request_ids", ())):
            sampled[req_id] = last_allowed(grammar_output.grammar_bitmask[row])
        rows = [[token] for token in sampled.values()]
        return model_runner_output(req_ids=self.req_ids, sampled_token_ids=rows)


class MaskingByItself(SimulatedWorker):
    """As a backend for 0.11.0, whose steps hold the mask."""

    def execute_model(self, scheduler_output):
        req_ids = list(scheduler_output.num_scheduled_tokens)
        mask = getattr(scheduler_output, "grammar_bitmask", None)
        rows = [[0 if mask is None else last_allowed(mask[0])] for _ in req_ids]
        return self.finish_step(output=model_runner_output(req_ids=req_ids, sampled_token_ids=rows))


def with_words(tmp_path, worker):
    return simulate(tmp_path, worker, **with_tokenizer(model_folder(eos_token_id=0)))[0]


@compares("worker", "structured output")
def test_sample_tokens_gets_the_grammar(tmp_path):
    llm = with_words(tmp_path, f"{__name__}.SamplingLate")
    free = SamplingParams(temperature=0, max_tokens=1)
    outputs = llm.generate([{"prompt_token_ids": [1]}] * 2, [free, YES_OR_NO], use_tqdm=False)
    assert [each.outputs[0].text.strip() for each in outputs] == ["maybe", "no"]


def test_a_worker_that_samples_early_gives_no_unconstrained_text(tmp_path):
    llm = with_words(tmp_path, "SimulatedWorker")
    with pytest.raises(UnsupportedError, match="structured output"):
        llm.generate({"prompt_token_ids": [1]}, YES_OR_NO, use_tqdm=False)


def test_a_mask_that_the_worker_reads_from_the_step_is_its_own_to_apply(tmp_path):
    llm = with_words(tmp_path, f"{__name__}.MaskingByItself")
    if release_in("==0.11.0"):
        [output] = llm.generate({"prompt_token_ids": [1]}, YES_OR_NO, use_tqdm=False)
        assert output.outputs[0].text.strip() == "no"
    else:
        with pytest.raises(UnsupportedError, match="structured output"):
            llm.generate({"prompt_token_ids": [1]}, YES_OR_NO, use_tqdm=False)


@pytest.mark.parametrize(
    ("is_consumer", "releases"), [(False, "<0.31"), (True, "<0.18")], ids=["producer", "both"]
)
def test_an_encoders_engine_fetches_no_tokens(is_consumer, releases):
    transfer = types.SimpleNamespace(is_ec_producer=True, is_ec_consumer=is_consumer)
    config = types.SimpleNamespace(ec_transfer_config=transfer)
    if release_in("==0.11.0"):  # which has no such engines, and so no rule
        with pytest.raises(UnsupportedError, match="none of the forms"):
            samples_no_tokens(config)
        return
    assert samples_no_tokens(config) is release_in(releases)
    marked = types.SimpleNamespace(is_mm_encoder_only=True)
    assert samples_no_tokens(marked) is release_in(">=0.31")
