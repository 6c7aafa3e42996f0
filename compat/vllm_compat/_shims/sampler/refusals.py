"""What the sampler doesn't honour. It lists what it knows, so a new parameter is refused too."""

import functools
from collections.abc import Collection
from importlib import metadata
from typing import Any

from ..._core.errors import UnsupportedError, UsageError
from ..._core.probes import has_attribute, has_field, import_first
from ..._core.version import installed_label
from ..bad_request import bad_request

_HONOURED = {
    *("temperature", "top_k", "top_p", "min_p", "seed"),
    *("presence_penalty", "frequency_penalty", "repetition_penalty"),
    *("logit_bias", "allowed_token_ids", "bad_words", "min_tokens", "structured_outputs"),
    *("logprobs", "logprob_token_ids", "prompt_logprobs", "prompt_logprob_start"),
}
_NOT_FOR_A_SAMPLER = {
    *("n", "best_of", "max_tokens", "truncate_prompt_tokens", "skip_reading_prefix_cache"),
    *("stop", "stop_token_ids", "ignore_eos", "repetition_detection"),
    *("detokenize", "skip_special_tokens", "spaces_between_special_tokens"),
    *("include_stop_str_in_output", "output_text_buffer_length", "output_kind"),
    *("flat_logprobs", "stream_interval", "skip_clone", "routed_experts_prompt_start"),
    "watermarking",  # it acts only with a watermark_config, which is refused
    "extra_args",  # judged key by key
}
_SCHEDULERS_EXTRA_ARGS = {
    *("kv_transfer_params", "ec_transfer_params", "kv_cache_report_mode", "prefix_lm_len")
}


def check_sampling_params(
    params: Any, *, vllm_config: Any = None, handled: Collection[str] = ()
) -> None:
    """In `validate_request`: raise `bad_request` for what `TorchSampler` wouldn't honour.

    `handled` names the parameters, and the keys of `extra_args`, that the backend honours itself.
    With `vllm_config`, it also refuses what only this engine's settings rule out.
    """
    if isinstance(params, import_first("vllm.sampling_params:SamplingParams")):
        reason = refusal(params, vllm_config, as_names(handled))
        if reason is not None:
            raise bad_request(reason)


def as_names(handled: Collection[str]) -> frozenset[str]:
    if isinstance(handled, str):
        raise UsageError(f"handled takes a collection of names, such as [{handled!r}].")
    return frozenset(handled)


def refusal(params: Any, vllm_config: Any, handled: frozenset[str]) -> str | None:
    unknown = [
        name
        for name, default in _unknown_fields(params.__class__).items()
        if name not in handled and _is_set(getattr(params, name), default)
    ]
    unknown += [
        f"the extra argument {key}"
        for key in params.extra_args or ()
        if key not in _SCHEDULERS_EXTRA_ARGS and key not in handled
    ]
    if _may_skip_scored_tokens(params):
        unknown.append("prompt_logprobs with skip_reading_prefix_cache=False")
    if unknown:
        return f"This backend's sampler doesn't support {', '.join(unknown)}."
    if params.structured_outputs and vllm_config is not None and _masks_are_stale(vllm_config):
        return (
            f"{installed_label()} doesn't support structured output under asynchronous "
            "scheduling. Turn async scheduling off."
        )
    return None


@functools.cache
def _unknown_fields(cls: Any) -> dict[str, Any]:
    """Each with its default. vLLM derives the private ones from the others."""
    defaults = cls()
    return {
        name: getattr(defaults, name)
        for name in cls.__struct_fields__
        if name not in _HONOURED and name not in _NOT_FOR_A_SAMPLER and not name.startswith("_")
    }


def _is_set(value: Any, default: Any) -> bool:
    if default is None:  # the value may be an array, which == can't judge
        return value is not None and not (isinstance(value, list | dict) and not value)
    return bool(value != default)


def _may_skip_scored_tokens(params: Any) -> bool:
    """A token from the prefix cache has no logits. From 0.34 the hit stops short of those."""
    if params.prompt_logprobs is None or getattr(params, "skip_reading_prefix_cache", True):
        return False
    return not has_attribute("vllm.v1.request:Request.get_prefix_cache_hit_limit")


def _masks_are_stale(vllm_config: Any) -> bool:
    """0.11.0 makes the mask as it schedules, and so before the previous token is known."""
    step = "vllm.v1.core.sched.output:SchedulerOutput"
    return vllm_config.scheduler_config.async_scheduling and has_field(step, "grammar_bitmask")


def check_config(vllm_config: Any, handled: frozenset[str]) -> None:
    model = vllm_config.model_config
    plugins = [plugin.name for plugin in metadata.entry_points(group="vllm.logits_processors")]
    processors = [*(model.logits_processors or ()), *plugins]
    if "logits_processors" in handled:
        processors = []
    features = {
        f"custom logits processors {processors}": processors,
        "speculative decoding": vllm_config.speculative_config,
        "watermarking": getattr(vllm_config, "watermark_config", None),
        "return_sampling_mask": getattr(model, "return_sampling_mask", False),
        "diffusion models": getattr(model, "is_diffusion", False),
    }
    in_use = [name for name, setting in features.items() if setting]
    if in_use:
        raise UnsupportedError(f"TorchSampler doesn't support {', '.join(in_use)}.")
