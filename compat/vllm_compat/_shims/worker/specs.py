"""What the worker's shims bridge."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_field, has_parameter
from ..common.declaration import BaseClass, PlainSpelling, Shape, Shim, no_known_shape
from ..common.lookups import exists, find
from ..common.understanding import Record, Switches
from ..scheduler.specs import detect_resumption
from . import request_fields


def _detect_worker() -> str:
    worker = resolve("vllm.v1.worker.worker_base:WorkerBase")
    if hasattr(worker, "sample_tokens"):
        if has_parameter(worker.sample_tokens, "grammar_output"):
            return "two_calls" if hasattr(worker, "initialize_cache") else "no_counts"
    elif has_field(resolve("vllm.v1.core.sched.output:SchedulerOutput"), "grammar_bitmask"):
        return "one_call"
    raise no_known_shape("the way in which a worker is asked for tokens")


WORKER = Shim(
    name="worker",
    exports={"WorkerBase": "base"},
    upstream=(
        "vllm.v1.worker.worker_base:WorkerBase.sample_tokens",
        "vllm.v1.worker.worker_base:WorkerBase.initialize_cache",
    ),
    remedy="Derive from vllm_compat.WorkerBase.",
    detect=_detect_worker,
    shapes=(
        Shape("one_call", "<0.11.1", "bridged", "`execute_model` returns the tokens"),
        Shape("two_calls", ">=0.11.1,<0.18", "bridged", "`sample_tokens` returns the tokens"),
        Shape("no_counts", ">=0.18", "bridged", "and `initialize_cache` is never called"),
    ),
    bases=(
        BaseClass(
            "WorkerBase",
            "vllm.v1.worker.worker_base:WorkerBase",
            adapted=(
                "get_kv_cache_spec",
                "get_kv_cache_layer_configs",
                "get_supported_kv_cache_layouts",
                "initialize_cache",
                "execute_model",
                "sample_tokens",
            ),
        ),
    ),
    # A step, its output and the KVCacheConfig aren't translated: each goes on whole.
    records=(
        Record(
            "vllm.v1.kv_cache_interface:KVCacheLayerConfig",
            read=("spec",),
            passed_on=("manager_config", "is_draft"),
        ),
        # A spec of no layer gets full attention, so none of its fields may limit what is kept.
        Record(
            "vllm.v1.kv_cache_interface:AttentionSpec",
            passed_on=(
                *("block_size", "num_kv_heads", "head_size", "head_size_v", "dtype"),
                *("kv_quant_mode", "page_size_padded", "num_head_slots", "state_content_bytes"),
                *("block_stride_alignment", "indexes_kv_by_block_stride", "kv_head_major_slots"),
                *("tokens_per_state", "dcp_sharded", "max_tp_shards", "cache_role"),
                *("topk_buffer_width", "is_index_group_leader"),
            ),
            refused=("is_draft",),
        ),
        Record(
            "vllm.v1.kv_cache_interface:MLAAttentionSpec",
            passed_on=(
                *("cache_dtype_str", "alignment", "model_version", "compress_ratio"),
                "storage_block_size",
            ),
            refused=(
                *("sliding_window", "attention_chunk_size"),
                *("non_causal", "non_causal_multi_token_decode"),
            ),
        ),
    ),
)


def _detect_device_index() -> str:
    mapping = "vllm.platforms.interface:Platform.logical_device_id_to_visible_device_id"
    if exists(mapping):
        if has_field(resolve("vllm.config:ParallelConfig"), "assigned_physical_gpu_ids"):
            return "assigned"
    elif exists("vllm.v1.engine.utils:set_device_control_env_var"):
        return "narrowed"
    raise no_known_shape("the way in which an engine gets its devices")


DEVICE_INDEX = Shim(
    name="device_index",
    exports={"worker_device_index": "device_index"},
    upstream=(
        "vllm.platforms.interface:Platform.logical_device_id_to_visible_device_id",
        "vllm.platforms.interface:set_assigned_physical_gpu_ids",
        "vllm.config.parallel:ParallelConfig.assigned_physical_gpu_ids",
    ),
    remedy="Get a worker's device from vllm_compat.worker_device_index().",
    detect=_detect_device_index,
    shapes=(
        Shape("narrowed", "<0.24", "bridged", "a variable hides other engines' devices"),
        Shape("assigned", ">=0.24", "bridged", "the config lists the engine's devices"),
    ),
    switches=Switches(stands_in_for=("vllm.v1.worker.gpu_worker:Worker.init_device",)),
)


def _detect_compilation_result() -> str:
    times = find("vllm.v1.worker.worker_base:CompilationTimes")
    if times is None:
        warm_up = resolve("vllm.v1.worker.worker_base:WorkerBase.compile_or_warm_up_model")
        if warm_up.__annotations__.get("return", "") in (None, float, "None", "float"):
            return "float"
    elif getattr(times, "_fields", ())[:2] == ("language_model", "encoder"):
        return "times_and_blocks" if has_field(times, "num_kv_blocks") else "times"
    raise no_known_shape("the result of compile_or_warm_up_model")


COMPILATION_RESULT = Shim(
    name="compilation_result",
    exports={
        "compilation_result": "compilation_times",
        "CompilationTimes": "compilation_times",
        "compilation_times": "compilation_times",
    },
    upstream=(
        "vllm.v1.worker.worker_base:WorkerBase.compile_or_warm_up_model",
        "vllm.v1.worker.worker_base:CompilationTimes",
        "vllm.config.compilation:CompilationConfig.encoder_compilation_time",
    ),
    remedy="Return vllm_compat.compilation_result(seconds), "
    "and read the times with vllm_compat.compilation_times(vllm_config).",
    detect=_detect_compilation_result,
    shapes=(
        Shape("float", "<0.20", "bridged", "one float, which is ignored before 0.17"),
        Shape("times", ">=0.20,<0.34", "bridged", "`CompilationTimes` of two times"),
        Shape("times_and_blocks", ">=0.34", "native", "also `num_kv_blocks`"),
    ),
    plain=(
        PlainSpelling("<0.20", "Return the seconds as a float."),
        PlainSpelling(
            ">=0.20", "Return vllm.v1.worker.worker_base.CompilationTimes(language, encoder)."
        ),
    ),
)


REQUESTS = Shim(
    name="requests",
    exports={"RequestTracker": "request_tracker", "TrackedRequest": "tracked_request"},
    upstream=(
        "vllm.v1.core.sched.output:CachedRequestData.resumed_from_preemption",
        "vllm.v1.core.sched.output:CachedRequestData.resumed_req_ids",
    ),
    remedy="Read scheduler output through vllm_compat.RequestTracker.",
    detect=detect_resumption,
    shapes=(
        Shape("flags", "<0.11.1", "bridged", "`resumed_from_preemption`"),
        Shape("ids", ">=0.11.1,<0.34", "bridged", "`resumed_req_ids`, or resent under V2"),
        Shape("resent", ">=0.34", "bridged", "a resumed request is resent as new"),
    ),
    records=request_fields.RECORDS,
    switches=Switches(
        stands_in_for=(
            "vllm.v1.worker.gpu_model_runner:GPUModelRunner._update_states",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.update_states",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.add_requests",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.update_requests",
            "vllm.v1.worker.gpu.model_runner:GPUModelRunner.finish_requests",
        ),
    ),
)


def _detect_model_runner_output() -> str:
    output = resolve("vllm.v1.outputs:ModelRunnerOutput")
    tokens = str(output.__annotations__.get("sampled_token_ids"))
    is_indexed = has_field(output, "req_id_to_index")
    if tokens == "list[list[int]]" and has_field(output, "req_ids"):
        return "indexed" if is_indexed else "plain"
    if tokens == "list[numpy.ndarray]" and is_indexed:
        return "arrays"
    raise no_known_shape("ModelRunnerOutput")


MODEL_RUNNER_OUTPUT = Shim(
    name="model_runner_output",
    exports={"model_runner_output": "output"},
    upstream=("vllm.v1.outputs:ModelRunnerOutput",),
    remedy="Build it with vllm_compat.model_runner_output().",
    builds={"model_runner_output": "vllm.v1.outputs:ModelRunnerOutput"},
    detect=_detect_model_runner_output,
    shapes=(
        Shape("indexed", "<0.34,!=0.11.1,!=0.11.2", "bridged", "needs `req_id_to_index`"),
        Shape("arrays", ">=0.11.1,<0.12", "bridged", "sampled tokens are NumPy arrays"),
        Shape("plain", ">=0.34", "native", "no `req_id_to_index`"),
    ),
    plain=(
        PlainSpelling(
            ">=0.12,<0.34", "Build vllm.v1.outputs.ModelRunnerOutput, with req_id_to_index."
        ),
        PlainSpelling(">=0.34", "Build vllm.v1.outputs.ModelRunnerOutput."),
    ),
)


def _detect_pooler() -> str:
    metadata = resolve("vllm.v1.pool.metadata:PoolingMetadata")
    takes_ends = has_parameter(metadata.build_pooling_cursor, "seq_lens_cpu")
    if takes_ends != has_field(metadata, "pooling_states"):
        raise no_known_shape("PoolingMetadata")
    if not takes_ends:
        return "stateless"
    if not has_field(metadata, "prompt_token_ids_cpu"):
        return "states"
    # The runners stopped filling prompt_token_ids in the release that added this field.
    is_cpu_only = has_field(resolve("vllm.v1.pool.metadata:PoolingCursor"), "finished_mask")
    return "cpu_tokens" if is_cpu_only else "both_tokens"


POOLER = Shim(
    name="pooler",
    exports={"RequestPooler": "pooling"},
    upstream=(
        "vllm.v1.pool.metadata:PoolingMetadata",
        "vllm.v1.pool.metadata:PoolingMetadata.build_pooling_cursor",
    ),
    remedy="Pool with vllm_compat.RequestPooler.",
    detect=_detect_pooler,
    shapes=(
        Shape("stateless", "<0.13", "bridged", "a row for each token needs a whole prompt"),
        Shape("states", ">=0.13,<0.19", "bridged", "the pooler keeps the rows of chunks"),
        Shape("both_tokens", ">=0.19,<0.29", "bridged", "and gets the prompt on the CPU too"),
        Shape("cpu_tokens", ">=0.29", "bridged", "and gets the prompt only on the CPU"),
    ),
    records=(
        Record(
            "vllm.pooling_params:PoolingParams",
            read=("task", "requires_token_ids", "extra_kwargs", "late_interaction_params"),
            # To the model's pooler.
            passed_on=(
                *("dimensions", "normalize", "activation", "softmax", "use_activation"),
                *("step_tag_id", "returned_token_ids", "late_chunking_params"),
            ),
            # For the front end and the scheduler.
            irrelevant=("truncate_prompt_tokens", "skip_reading_prefix_cache", "output_kind"),
        ),
    ),
    switches=Switches(
        stands_in_for=(
            "vllm.v1.worker.gpu_model_runner:GPUModelRunner._pool",
            "vllm.v1.worker.gpu.pool.pooling_runner",
        ),
    ),
)
