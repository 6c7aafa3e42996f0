"""The features of vLLM under which shims are compared with vLLM's own code."""

import enum


class Feature(enum.Enum):
    """Each value is the feature's name in the docs, and in the error of a shim that refuses it."""

    DEFAULTS = "default settings"

    FULL_ATTENTION = "full attention"
    SLIDING_WINDOW = "sliding-window attention"
    CHUNKED_ATTENTION = "chunked local attention"
    MLA = "MLA"
    STATE_SPACE = "state-space models"
    HYBRID = "hybrid models"
    ENCODER_ONLY = "encoder-only models"
    CROSS_ATTENTION = "cross-attention"
    POOLING = "pooling models"
    DIFFUSION = "diffusion models"

    KV_SHARING = "KV sharing"
    QUANTISED_KV_CACHE = "a quantised KV cache"
    BACKEND_HOOKS = "an attention backend's hooks"
    EXTERNAL_HITS = "hits in an external cache"
    SPLIT_BLOCKS = "blocks that the kernel splits"
    KERNEL_ORDER = "a kernel's own order within a block"
    FAILED_KV_LOADS = "failed KV loads"
    PREEMPTED_STATES = "preempted states of a hybrid model"
    PREEMPTED_IDS = "the IDs of preempted requests"

    SYNC_SCHEDULING = "synchronous scheduling"
    ASYNC_SCHEDULING = "asynchronous scheduling"

    PIPELINE_PARALLEL = "pipeline parallelism"
    ASYNC_PIPELINE = "asynchronous pipeline parallelism"
    TENSOR_PARALLEL = "tensor parallelism"
    DATA_PARALLEL = "data parallelism"
    EXPERT_PARALLEL = "expert parallelism"
    SEQUENCE_PARALLEL = "sequence parallelism"
    CONTEXT_PARALLEL = "context parallelism"

    SPECULATIVE = "speculative decoding"
    ASYNC_SPECULATIVE = "asynchronous speculative decoding"
    SPECULATIVE_PIPELINE = "speculative decoding in a synchronous pipeline"
    ASYNC_SPECULATIVE_PIPELINE = "speculative decoding in an asynchronous pipeline"
    STRUCTURED_OUTPUT = "structured output"
    PROMPT_EMBEDDINGS = "prompt embeddings"
    CACHED_PROMPT_EMBEDDINGS = "prompt embeddings from the prefix cache"
    OMITTED_PROMPT_EMBEDDINGS = "a prompt's embeddings without their cached rows"

    SAMPLING_PARAMETERS = "sampling parameters"
    LOGPROBS = "logprobs"
    PROMPT_LOGPROBS = "prompt logprobs"
    NAN_LOGITS = "the count of logits that aren't numbers"
    LOGITS_PROCESSORS = "custom logits processors"
    ASYNC_STRUCTURED_OUTPUT = "structured output under asynchronous scheduling"

    RUNNER_V1 = "model runner V1"
    RUNNER_V2 = "model runner V2"
    FORK = "fork"
    SPAWN = "spawn"

    OP_SUBCLASSES = "vLLM's subclasses of an op"
    HARDWARE_AGNOSTIC = "hardware-agnostic ops"
    LORA = "LoRA"
    LORA_EXTRA_VOCABULARY = "an adapter's extra vocabulary"
    LORA_PATTERNS = "a rank or alpha for each module"
    REDUNDANT_EXPERTS = "redundant experts"
