"""Habits of vLLM and its backends that the index doesn't record."""

from ....index.model.symbols import Symbol

ENVS = "vllm.envs"
GPU_WORKER = Symbol("vllm.v1.worker.gpu_worker", "Worker")
ONLY_V1 = ">=0.11.0"
"""The releases without the V0 engine, on which `envs.VLLM_USE_V1` and `use_v1` are true."""
LOGGER = Symbol("vllm.logger", "logger")
"""Each module has a `logger` of its own, and this one never goes."""
SETTLED_VARIABLES = {Symbol(ENVS, "VLLM_USE_V1"): True}
"""Switches that were removed, with the position that was kept."""
ADVISORY_PARAMETERS = {
    "get_attn_backend_cls": ("num_heads",),
    "record": ("mm_cache_stats",),
    "schedule": ("throttle_prefills",),
}
"""By method, those that an override can ignore and still give the right result."""
OP_BASES = ("CustomOp", "PluggableLayer")
OP_FORWARDS = ("forward_native", "forward_cuda", "forward_cpu", "forward_hip", "forward_oot")
"""An op's `forward` passes its arguments on to one of these."""
COMPILED_KEYWORDS = ("vllm_config", "prefix")
DECORATING_METHODS = (
    Symbol("vllm.multimodal.registry", "MultiModalRegistry.register_processor"),
    *(
        Symbol("vllm.model_executor.custom_op", f"{base}.{method}")
        for base in OP_BASES
        for method in ("register", "register_oot")
    ),
)
"""The decorators of classes that aren't top-level functions."""
ANY_LAYER = ("layer", "module")
"""A variable of this name may hold any `torch.nn.Module`."""

PARAMETER_TYPES = {
    "vllm_config": Symbol("vllm.config", "VllmConfig"),
    "cache_config": Symbol("vllm.config", "CacheConfig"),
    "scheduler_config": Symbol("vllm.config", "SchedulerConfig"),
    "speculative_config": Symbol("vllm.config", "SpeculativeConfig"),
    "compilation_config": Symbol("vllm.config", "CompilationConfig"),
    "scheduler_output": Symbol("vllm.v1.core.sched.output", "SchedulerOutput"),
}
"""What a parameter of this name holds, if it has no annotation."""

PLUG_IN_BASES = {
    *("SchedulerInterface", "WorkerBase", "Executor", "KVConnectorBase_V1", "OffloadingSpec"),
    *("AttentionImpl", "AttentionMetadataBuilder", "DeviceCommunicatorBase", "PunicaWrapperBase"),
    *("ToolParser", "ReasoningParser", "BaseModelLoader", "LogitsProcessor"),
    *("WeightTransferEngine", "ECConnectorBase", "StatLoggerBase", "StructuredOutputBackend"),
}
"""vLLM builds a subclass of these from its address, which may be outside the backend's code."""

MODEL_INTERFACES = (
    "vllm.model_executor.models.interfaces",
    "vllm.model_executor.models.interfaces_base",
)
MODEL_METHODS = ("compute_logits", "load_weights")
"""A class that has one of these is taken to be a model."""
ANY_MODEL = Symbol(MODEL_INTERFACES[1], "VllmModel")
TEXT_MODEL = Symbol(MODEL_INTERFACES[1], "VllmModelForTextGeneration")
REGISTER_MODEL = "register_model"
LIST_MODELS = "get_supported_archs"
CALLED_AS_DECLARED = ("compute_logits", "embed_input_ids")
"""vLLM passes these of a model's methods just what `TEXT_MODEL` declares."""
OTHER_HOOK_NAMES = {
    "embed_input_ids": "get_input_embeddings",
    "get_input_embeddings": "embed_input_ids",
    "embed_multimodal": "get_multimodal_embeddings",
    "get_multimodal_embeddings": "embed_multimodal",
}
NEEDED_HOOKS = {
    *OTHER_HOOK_NAMES,
    *("get_mrope_input_positions", "get_xdrope_input_positions"),
    *("get_mamba_state_shape_from_config", "get_generation_prompt", "get_speech_to_text_config"),
}
"""Where an interface only declares one of these, a model doesn't run without it."""
INTERFACES_WITH_OPTIONS = frozenset(
    {"SupportsMultiModal", "SupportsTranscription", "SupportsLoRA", "SupportsQuant", "VllmModel"}
)
"""vLLM's own models leave out the other members that these declare."""
APPLIED_BY = {"hf_to_vllm_mapper": "load_weights"}
"""A model's variables that do their job only if this method reads them."""

HTTP_REQUESTS = ("ChatCompletionRequest", "CompletionRequest")

OTHER_QUANTITIES = ({"target_probs", "target_logits"},)
"""Parameters that have had the same position, and are other quantities."""
