"""Habits of vLLM and its backends that the index doesn't record."""

from ...index.symbols import Symbol

ENVS = "vllm.envs"
GPU_WORKER = Symbol("vllm.v1.worker.gpu_worker", "Worker")
OP_BASES = ("CustomOp", "PluggableLayer")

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
}
"""vLLM builds a subclass of these from its address, which may be outside the backend's code."""

CHANGED_MEANINGS = ({"target_probs", "target_logits"},)
"""Parameters that have had the same position, and are other quantities."""
