"""Each reviewed default against what the installed release does, and the fields that have none.

A row's test runs on both sides of its boundary, so vLLM's own field shows that it is a fair test.
"""

import logging
import types
from typing import NamedTuple

import pytest
import torch
from vllm.config import CacheConfig, ParallelConfig
from vllm.v1 import kv_cache_interface as kv

from bridges.defaults import DEFAULTS
from support import lora
from support.engine import greedy, tokens
from support.releases import release_in
from support.simulation import continuation, engine_core, simulate
from vllm_compat import (
    MissingAttributeError,
    UnsupportedError,
    adapt_call,
    get_field,
    resolve,
    set_field,
)

HELD = set()


def holds(*names):
    HELD.update(names)
    return lambda test: test


def test_every_row_is_held_against_behaviour():
    assert sorted(row.name for row in DEFAULTS) == sorted(HELD)


@holds("prefill_context_parallel_size")
def test_no_rank_is_set_aside_for_prefill_context_parallelism():
    config = adapt_call(ParallelConfig)(
        tensor_parallel_size=2,
        pipeline_parallel_size=3,
        prefill_context_parallel_size=1,
        distributed_executor_backend="mp",
    )
    assert config.world_size == 2 * 3 * get_field(config, "prefill_context_parallel_size")


def test_only_the_value_that_a_release_acts_on_can_be_set():
    config = ParallelConfig()
    set_field(config, "prefill_context_parallel_size", 1)
    assert hasattr(config, "prefill_context_parallel_size") is release_in(">=0.12")
    if release_in("<0.12"):
        with pytest.raises(UnsupportedError, match="acts as if it were 1"):
            set_field(config, "prefill_context_parallel_size", 2)
        with pytest.raises(UnsupportedError, match="prefill_context_parallel_size"):
            adapt_call(ParallelConfig)(prefill_context_parallel_size=2)
    else:
        set_field(config, "prefill_context_parallel_size", 2)
        assert config.prefill_context_parallel_size == 2


@holds("enable_logging_iteration_details")
def test_an_engine_logs_no_line_for_each_step(tmp_path):
    llm, _ = simulate(tmp_path, disable_log_stats=False)
    lines, handler, steps = [], logging.Handler(logging.INFO), 24
    handler.emit = lines.append
    logger = logging.getLogger("vllm")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    llm.generate({"prompt_token_ids": [3, 4]}, greedy(steps), use_tqdm=False)

    config = engine_core(llm).vllm_config
    is_logged = get_field(config, "observability_config.enable_logging_iteration_details")
    assert is_logged is (len(lines) >= steps)


@holds("hash_block_size", "prefix_cacheable")
def test_every_group_serves_a_prefix_in_whole_blocks(tmp_path):
    llm, _ = simulate(tmp_path, layers=("full", "window"), num_gpu_blocks_override=32)
    prompt = list(range(3, 50))
    for _ in ("cold", "from the cache"):
        outputs = llm.generate({"prompt_token_ids": prompt}, greedy(4), use_tqdm=False)
    # The worker reads the prefix back from each group's blocks, so each of them has kept it.
    assert tokens(outputs) == [continuation(prompt, 4)]
    hit, core = outputs[0].num_cached_tokens, engine_core(llm)

    cache = core.vllm_config.cache_config
    assert get_field(cache, "prefix_match_unit") is None  # which stands for the block size
    assert hit == len(prompt) // cache.block_size * cache.block_size

    groups = core.scheduler.kv_cache_config.kv_cache_groups
    assert len(groups) == 2
    for group in groups:
        if release_in(">=0.35"):  # it is the group's there
            assert group.prefix_cacheable is (hit > 0)
            continue
        spec = group.kv_cache_spec
        bundle = kv.UniformTypeKVCacheSpecs(block_size=16, kv_cache_specs={"layer": spec})
        assert get_field(spec, "prefix_cacheable") is (hit > 0)
        assert get_field(bundle, "prefix_cacheable") is (hit > 0)


def test_a_row_ends_where_its_field_arrives():
    spec = kv.AttentionSpec(block_size=16, num_kv_heads=2, head_size=8, dtype=torch.float32)
    if release_in(">=0.35"):
        with pytest.raises(MissingAttributeError, match=r"leaves in 0\.35\.0"):
            get_field(spec, "prefix_cacheable")
    unbuilt = object.__new__(resolve("vllm.lora.models:LoRAModelManager"))
    if release_in(">=0.14"):
        with pytest.raises(MissingAttributeError):
            get_field(unbuilt, "supports_tower_connector_lora")
    else:
        assert get_field(unbuilt, "supports_tower_connector_lora") is False


def test_the_unit_of_prefix_hashes_has_both_its_names():
    if release_in("<0.20"):
        config = adapt_call(CacheConfig)(prefix_match_unit=None)
        assert get_field(config, "prefix_match_unit") is None
        assert get_field(config, "hash_block_size") is None
        with pytest.raises(UnsupportedError, match="prefix_match_unit"):
            adapt_call(CacheConfig)(prefix_match_unit=8)
        return
    config = adapt_call(CacheConfig)(prefix_match_unit=8)
    assert get_field(config, "prefix_match_unit") == 8
    # From 0.32 the old name is that of another field.
    assert get_field(config, "hash_block_size") == (8 if release_in("<0.32") else None)


@holds("real_page_size_bytes")
def test_an_attention_page_holds_nothing_but_its_tokens():
    sizes = {"block_size": 16, "num_kv_heads": 2, "head_size": 8, "dtype": torch.float32}
    keys = torch.empty(16, 2, 8).nbytes
    pages = [(kv.AttentionSpec(**sizes), 2 * keys), (kv.MLAAttentionSpec(**sizes), keys)]
    if release_in("<0.35"):
        pages += [
            (kv.FullAttentionSpec(**sizes), 2 * keys),
            (kv.SlidingWindowSpec(**sizes, sliding_window=4), 2 * keys),
            (kv.ChunkedLocalAttentionSpec(**sizes, attention_chunk_size=4), 2 * keys),
            (kv.CrossAttentionSpec(**sizes), 2 * keys),
        ]
    for spec, content in pages:
        assert get_field(spec, "real_page_size_bytes") == content == spec.page_size_bytes


def layers_with_lora(worker_manager):
    """The last part of the name of each module that takes an adapter, by the layer's number."""
    layers = {}
    for name in worker_manager._adapter_manager.modules:
        if name.startswith("model.layers."):
            layers.setdefault(int(name.split(".")[2]), set()).add(name.rpartition(".")[2])
    return layers


@holds("target_modules")
def test_every_linear_module_takes_an_adapter():
    linear = {"qkv_proj", "o_proj", "gate_up_proj", "down_proj"}
    with lora.lora_manager() as manager:
        assert get_field(manager.lora_config, "target_modules") is None  # no restriction
        assert layers_with_lora(manager) == {0: linear, 1: linear}


@holds("supports_tower_connector_lora")
def test_a_tower_takes_no_adapter():
    keys = resolve("vllm.model_executor.models.module_mapping:MultiModelKeys")
    parts = keys.from_string_field(tower_model="model.layers.0", language_model="model.layers.1")
    load = lora.get_model

    def load_with_a_tower(**arguments):
        model = load(**arguments)
        model.supports_multimodal = model.supports_tower_connector_lora = True
        model.get_mm_mapping = lambda: parts
        return model

    lora.get_model = load_with_a_tower
    with lora.lora_manager() as manager:
        adapted = layers_with_lora(manager)
        assert 1 in adapted
        assert get_field(manager._adapter_manager, "supports_tower_connector_lora") is (
            0 in adapted
        )


class Refused(NamedTuple):
    name: str
    arrives: str
    why: str


PER_STEP = "vLLM fills it in for each step"
PER_MODEL = "it depends on the model"
ON_A_GPU = "only a GPU shows what a release does"

# The other fields that real plugins read, model-labelled from vLLM's source.
NO_ROW = {
    "vllm.config:CacheConfig": [
        Refused("mamba_block_size", "0.11.1", PER_MODEL),
        Refused("mamba_cache_mode", "0.15.0", "it is 'all' where states were cached"),
    ],
    "vllm.config:CompilationConfig": [
        Refused("compile_ranges_split_points", "0.13.0", "it is computed from the batch's limit"),
        Refused("cudagraph_mm_encoder", "0.19.0", ON_A_GPU),
    ],
    "vllm.config:EPLBConfig": [
        Refused("communicator", "0.20.0", "vLLM chooses one"),
        Refused("use_async", "0.12.0", "its default later becomes True"),
    ],
    "vllm.config:KVTransferConfig": [
        Refused("enable_permute_local_kv", "0.11.1", "a platform turns it on"),
        Refused("kv_load_failure_policy", "0.13.0", "0.11.0 recomputes nothing"),
    ],
    "vllm.config:MultiModalConfig": [
        Refused("enable_mm_embeds", "0.11.1", "embeddings were taken with no gate"),
        Refused("mm_device_do_normalize", "0.28.0", "it is computed from other settings"),
        Refused("mm_encoder_attn_backend", "0.11.1", "an environment variable chose it"),
        Refused("mm_encoder_only", "0.15.0", "it was a value of `convert`"),
    ],
    "vllm.config:ObservabilityConfig": [
        Refused("cudagraph_metrics", "0.13.0", ON_A_GPU),
        Refused("enable_layerwise_nvtx_tracing", "0.13.0", ON_A_GPU),
    ],
    "vllm.config:ParallelConfig": [
        Refused("assigned_physical_gpu_ids", "0.24.0", "vLLM fills it in for each engine"),
        Refused("enable_elastic_ep", "0.17.0", "engines were scaled with no gate"),
        Refused("is_moe_model", "0.14.0", PER_MODEL),
        Refused("master_addr", "0.11.1", "several nodes met through other settings"),
        Refused("node_rank", "0.11.1", "not every process was on the first node"),
        Refused("numa_bind", "0.20.0", ON_A_GPU),
        Refused("numa_bind_cpus", "0.20.0", ON_A_GPU),
        Refused("numa_bind_nodes", "0.20.0", "vLLM detects them"),
        Refused("ubatch_size", "0.14.0", ON_A_GPU),
    ],
    "vllm.config:SchedulerConfig": [
        Refused("scheduler_reserve_full_isl", "0.19.0", "its default changed the behaviour"),
    ],
    "vllm.config:SpeculativeConfig": [
        Refused("draft_load_config", "0.17.0", ON_A_GPU),
        Refused("draft_sample_method", "0.21.0", "runner V2 drew its drafts at random"),
        Refused("num_speculative_tokens_per_batch_size", "0.24.0", "see `disable_by_batch_size`"),
        Refused("parallel_drafting", "0.16.0", "a method of drafting turns it on"),
    ],
    "vllm.config:VllmConfig": [
        Refused("ec_transfer_config", "0.11.1", "no test shows more than its absence"),
        Refused("reasoning_config", "0.19.0", "it is made from the reasoning parser"),
        Refused("weight_transfer_config", "0.16.0", ON_A_GPU),
    ],
    "vllm.distributed.eplb.eplb_state:EplbModelState": [
        Refused("pending_result", "0.20.0", PER_STEP),
    ],
    "vllm.distributed.weight_transfer.ipc_engine:IPCWeightTransferUpdateInfo": [
        Refused("packed", "0.22.0", ON_A_GPU),
        Refused("tensor_sizes", "0.22.0", ON_A_GPU),
    ],
    "vllm.forward_context:BatchDescriptor": [
        Refused("has_lora", "0.11.1", PER_STEP),
        Refused("num_reqs", "0.12.0", PER_STEP),
    ],
    "vllm.forward_context:ForwardContext": [
        Refused("moe_layer_index", "0.15.1", "each layer advances it"),
    ],
    "vllm.model_executor.layers.fused_moe.config:FusedMoEConfig": [
        Refused("is_act_and_mul", "0.11.1", PER_MODEL),
        Refused("swiglu_alpha", "0.24.0", PER_MODEL),
        Refused("swiglu_beta", "0.24.0", PER_MODEL),
        Refused("swiglu_limit", "0.22.0", PER_MODEL),
    ],
    "vllm.model_executor.layers.mla:MLAModules": [Refused("g_proj", "0.27.0", PER_MODEL)],
    "vllm.model_executor.layers.quantization.utils.ocp_mx_utils:OCP_MX_Scheme": [
        Refused("w_mxfp4", "0.17.0", "it is a member of an enum"),
    ],
    "vllm.model_executor.models.nemotron_h:NemotronHForCausalLM": [
        Refused("is_non_gated_moe", "0.15.0", "a subclass differs from its base"),
    ],
    "vllm.sampling_params:SamplingParams": [
        Refused("routed_experts_prompt_start", "0.22.0", ON_A_GPU),
    ],
    "vllm.v1.attention.backend:CommonAttentionMetadata": [
        Refused("dcp_local_seq_lens", "0.11.1", PER_STEP),
        Refused("is_prefilling", "0.19.0", PER_STEP),
        Refused("positions", "0.20.0", PER_STEP),
        Refused("seq_lens_cpu_upper_bound", "0.20.0", PER_STEP),
    ],
    "vllm.v1.core.kv_cache_utils:KVCacheBlock": [
        Refused("_block_hash_num_tokens", "0.24.0", "vLLM fills it in as it caches the block"),
    ],
    "vllm.v1.core.sched.output:SchedulerOutput": [
        Refused("ec_connector_metadata", "0.11.1", PER_STEP),
        Refused("has_structured_output_requests", "0.14.0", PER_STEP),
        Refused("has_sync_kv_loads", "0.29.0", PER_STEP),
        Refused("num_invalid_spec_tokens", "0.14.0", PER_STEP),
        Refused("num_spec_tokens_to_schedule", "0.24.0", PER_STEP),
        Refused("pending_structured_output_tokens", "0.11.1", PER_STEP),
        Refused("preempted_req_ids", "0.12.0", PER_STEP),
    ],
    "vllm.v1.kv_cache_interface:FullAttentionSpec": [
        Refused("dcp_sharded", "0.31.0", "a subclass differs from its base"),
        Refused("head_size_v", "0.14.0", "it is filled in from `head_size`"),
        Refused("page_size_padded", "0.14.0", "later releases pad a page to match others"),
    ],
    "vllm.v1.kv_cache_interface:KVCacheGroupSpec": [
        Refused("is_eagle_group", "0.20.0", PER_MODEL),
    ],
    "vllm.v1.kv_cache_interface:KVCacheTensor": [
        Refused("block_stride", "0.24.0", "it is computed with the layout"),
        Refused("offset", "0.24.0", "it is computed with the layout"),
    ],
    "vllm.v1.kv_cache_interface:MLAAttentionSpec": [
        Refused("compress_ratio", "0.20.0", PER_MODEL),
        Refused("model_version", "0.20.0", PER_MODEL),
    ],
    "vllm.v1.kv_cache_interface:MambaSpec": [
        Refused("mamba_cache_mode", "0.15.0", "it is copied from the cache's config"),
        Refused("real_page_size_bytes", "0.30.0", "`page_size_bytes` may be padded"),
    ],
    "vllm.v1.outputs:KVConnectorOutput": [
        Refused("kv_cache_events", "0.13.0", PER_STEP),
        Refused("kv_connector_worker_meta", "0.18.0", PER_STEP),
    ],
    "vllm.v1.outputs:ModelRunnerOutput": [
        Refused("cudagraph_stats", "0.13.0", PER_STEP),
        Refused("routed_experts", "0.22.0", PER_STEP),
    ],
    "vllm.v1.sample.metadata:SamplingMetadata": [
        Refused("spec_token_ids", "0.11.1", PER_STEP),
        Refused("thinking_budget_state_holder", "0.21.0", "a logits processor kept the budget"),
    ],
    "vllm.v1.worker.gpu.model_states.interface:ModelState": [
        Refused("num_new_sampled_tokens_per_step", "0.24.0", "a subclass differs from its base"),
    ],
    "vllm.v1.worker.gpu_input_batch:CachedRequestState": [
        Refused("in_progress_prompt_logprobs_cpu", "0.21.0", PER_STEP),
        Refused("prev_num_draft_len", "0.11.1", PER_STEP),
    ],
}
YOUNGER_CLASSES = {
    "EplbModelState": ">=0.11.1",
    "IPCWeightTransferUpdateInfo": ">=0.17",
    "ModelState": ">=0.17",
    "OCP_MX_Scheme": ">=0.11.1",
}


def test_a_reviewed_field_without_a_row_raises_until_it_arrives():
    for address, fields in NO_ROW.items():
        if not release_in(YOUNGER_CLASSES.get(address.partition(":")[2], ">=0.11")):
            continue
        for field in (each for each in fields if release_in(f"<{each.arrives}")):
            cls = resolve(address)
            with pytest.raises(MissingAttributeError, match=f"arrives in {field.arrives}"):
                value = get_field(cls, field.name)
                pytest.fail(f"{field.name} gives {value!r}, though {field.why}")
            assert get_field(cls, field.name, default=field) is field


def test_the_cache_mode_of_states_is_only_given_where_vllm_has_one():
    if release_in(">=0.15,<0.35"):
        assert get_field(CacheConfig(), "mamba_cache_mode") == "none"
    else:
        with pytest.raises(MissingAttributeError, match=r"0\.15\.0, and leaves in 0\.35\.0"):
            get_field(CacheConfig(), "mamba_cache_mode")


def test_a_connector_that_was_given_no_cache_config_does_not_report_none():
    """From 0.11.1, vLLM would have given it the engine's."""
    base = resolve("vllm.distributed.kv_transfer.kv_connector.v1.base:KVConnectorBase_V1")
    base.__abstractmethods__ = frozenset()
    config, caches = types.SimpleNamespace(kv_transfer_config=object()), object()
    if release_in(">=0.11.1"):
        assert get_field(base(config, "role", caches), "_kv_cache_config") is caches
    else:
        with pytest.raises(MissingAttributeError, match="default="):
            get_field(base(config, "role"), "_kv_cache_config")


def test_the_workers_lora_manager_gets_no_value_in_place_of_a_method():
    cls = resolve("vllm.lora.worker_manager:WorkerLoRAManager")
    if release_in(">=0.14"):
        assert callable(get_field(cls, "supports_tower_connector_lora"))
    else:
        with pytest.raises(MissingAttributeError, match=r"arrives in 0\.14\.0"):
            get_field(cls, "supports_tower_connector_lora")
