"""What the sampling shims bridge."""

from ..._core.probes import has_parameter
from ..common.declaration import Shape, Shim, no_known_shape
from ..common.lookups import exists, find
from ..common.understanding import Record, Switches


def _detect_sampler() -> str:
    scorer = find("vllm.v1.worker.gpu.sample.prompt_logprob:PromptLogprobsWorker")
    if scorer is not None and has_parameter(scorer, "logprobs_mode"):
        return "by_mode"
    if exists("vllm.v1.sample.sampler"):
        return "logprobs"
    raise no_known_shape("the scoring of a prompt")


PARAMETERS = Record(
    "vllm.sampling_params:SamplingParams",
    read=(
        *("temperature", "top_k", "top_p", "min_p", "seed"),
        *("presence_penalty", "frequency_penalty", "repetition_penalty"),
        *("logit_bias", "allowed_token_ids", "bad_words", "_bad_words_token_ids"),
        *("min_tokens", "stop_token_ids", "_all_stop_token_ids"),
        *("logprobs", "logprob_token_ids", "prompt_logprobs", "prompt_logprob_start"),
        *("structured_outputs", "skip_reading_prefix_cache"),
        "extra_args",  # judged key by key
    ),
    # For the front end and the scheduler.
    irrelevant=(
        *("n", "best_of", "_real_n", "truncate_prompt_tokens", "repetition_detection"),
        *("max_tokens", "stop", "ignore_eos", "_eos_token_id", "_stop_token_ids_set"),
        *("detokenize", "_detokenize_logprobs", "skip_special_tokens"),
        *("spaces_between_special_tokens", "include_stop_str_in_output"),
        *("output_text_buffer_length", "output_kind", "flat_logprobs", "stream_interval"),
        *("skip_clone", "routed_experts_prompt_start"),
        *("watermarking", "_watermarking_skipped"),  # they need a watermark_config, which raises
    ),
    refused=(
        *("logits_processors", "thinking_token_budget", "trace_decode_token_ids"),
        "prompt_logprob_token_ids",
        "guided_decoding",  # 0.11 moves it to structured_outputs as it builds the parameters
    ),
)
_GRAMMAR = Record(
    "vllm.v1.core.sched.output:GrammarOutput",
    read=("structured_output_request_ids", "grammar_bitmask", "num_acceptable_drafts"),
)
_V2_SAMPLER = (
    *("sampler", "states", "penalties", "bad_words", "logit_bias", "min_p", "gumbel"),
    *("logprob", "prompt_logprob", "logits_processor.interface"),
)
_SWITCHES = Switches(
    stands_in_for=(
        *(f"vllm.v1.worker.gpu.sample.{module}" for module in _V2_SAMPLER),
        "vllm.v1.worker.gpu.structured_outputs",
        "vllm.v1.worker.gpu.async_utils:AsyncOutput",
        "vllm.v1.worker.cpu.sampler",
        "vllm.v1.sample.sampler",
        "vllm.v1.sample.ops.topk_topp_sampler",
        "vllm.v1.sample.logits_processor.builtin",
        "vllm.v1.structured_output.utils:apply_grammar_bitmask",
        "vllm.v1.worker.gpu_model_runner:GPUModelRunner._bookkeeping_sync",
        "vllm.v1.worker.gpu_model_runner:GPUModelRunner._get_prompt_logprobs_dict",
    ),
    read=("VLLM_COMPUTE_NANS_IN_LOGITS", "VLLM_RAISE_ON_LOGIT_NANS", "VLLM_BATCH_INVARIANT"),
    irrelevant=(
        # They choose a kernel for the same distribution.
        *("VLLM_USE_FLASHINFER_SAMPLER", "VLLM_XPU_USE_SAMPLER_KERNEL"),
        # They size that sampler's buffers. The front end holds a request to them.
        *("VLLM_MAX_NUM_BAD_WORDS", "VLLM_MAX_BAD_WORDS_TOTAL_TOKENS"),
    ),
)


SAMPLER = Shim(
    name="sampler",
    exports={
        "TorchSampler": "sampler",
        "SampledStep": "sampler",
        "check_sampling_params": "refusals",
    },
    upstream=(
        "vllm.v1.sample.sampler:Sampler",
        "vllm.v1.structured_output.utils:apply_grammar_bitmask",
    ),
    remedy="Sample with vllm_compat.TorchSampler, which needs no Triton.",
    detect=_detect_sampler,
    shapes=(
        Shape("logprobs", "<0.26", "bridged", "a prompt's scores are always logprobs"),
        Shape("by_mode", ">=0.26", "bridged", "they follow `logprobs_mode`"),
    ),
    records=(PARAMETERS, _GRAMMAR),
    switches=_SWITCHES,
)


def _detect_rejection_sample() -> str:
    function = find("vllm.v1.sample.rejection_sampler:rejection_sample")
    if function is None:
        if exists("vllm.v1.worker.gpu.spec_decode.rejection_sampler"):
            return "gone"
    elif has_parameter(function, "target_logits"):
        return "logits"
    elif has_parameter(function, "target_probs"):
        # That function skips the softmax for an all-greedy batch.
        if exists("vllm.v1.sample.rejection_sampler:compute_probs"):
            return "raw_if_greedy"
        if exists("vllm.v1.sample.rejection_sampler:apply_sampling_constraints"):
            return "probs"
    raise no_known_shape("rejection sampling")


REJECTION_SAMPLE = Shim(
    name="rejection_sample",
    exports={"replace_rejection_sample": "rejection_sample"},
    upstream=("vllm.v1.sample.rejection_sampler:rejection_sample",),
    remedy="Install it with vllm_compat.replace_rejection_sample(function).",
    detect=_detect_rejection_sample,
    shapes=(
        Shape("raw_if_greedy", "<0.11.1", "bridged", "probabilities, but logits if all greedy"),
        Shape("probs", ">=0.11.1,<0.16", "bridged", "probabilities"),
        Shape("logits", ">=0.16,<0.34", "bridged", "logits, and options from 0.20"),
        Shape("gone", ">=0.34", "unavailable", "no such function"),
    ),
)
