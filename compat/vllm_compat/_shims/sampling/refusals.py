"""What the sampler doesn't honour. Its spec lists what it knows, so a new parameter is refused."""

from collections.abc import Collection
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.probes import has_field
from ..._core.version import installed_label
from ..platform.bad_request import bad_request
from .dead_ends import dead_end
from .front_end import admitting_config
from .processors import has_processors
from .specs import PARAMETERS, SAMPLER

_SCHEDULERS_EXTRA_ARGS = {
    *("kv_transfer_params", "ec_transfer_params", "kv_cache_report_mode", "prefix_lm_len")
}
# These all keep the model's distribution, as the sampler's own way does.
_LOSSLESS_REJECTION = ("standard", "strict", "probabilistic", "block")


def check_sampling_params(
    params: Any, *, vllm_config: Any = None, handled: Collection[str] = ()
) -> None:
    """Raise `bad_request` for what `TorchSampler` wouldn't honour.

    Use it in your platform's `validate_request`, so that the client gets a 400 with the reason.
    Otherwise the sampler raises in the worker, which stops the engine.

    `handled` names the parameters, and the keys of `extra_args`, that the backend honours itself.
    An engine with custom logits processors admits any `extra_args`, since those may read them.
    `vllm_config` defaults to that of the engine that is admitting the request.

        from vllm.platforms.interface import Platform

        class MyPlatform(Platform):
            @adapt_override
            @classmethod
            def validate_request(cls, params):
                check_sampling_params(params, handled=["my_option"])
                super().validate_request(params)
    """
    if isinstance(params, resolve("vllm.sampling_params:SamplingParams")):
        config = admitting_config() if vllm_config is None else vllm_config
        reason = refusal(params, config, as_names(handled)) or dead_end(params, config)
        if reason is not None:
            raise bad_request(reason)


def as_names(handled: Collection[str]) -> frozenset[str]:
    if isinstance(handled, str):
        raise UsageError(f"handled takes a collection of names, such as [{handled!r}].")
    return frozenset(handled)


def refusal(params: Any, vllm_config: Any, handled: frozenset[str]) -> str | None:
    fields = [field for field in SAMPLER.fields_in_use(params) if field.name not in handled]
    unknown = [field.name for field in fields]
    unread = [key for key in params.extra_args or () if key not in _SCHEDULERS_EXTRA_ARGS | handled]
    if unread and not drives_processors(vllm_config, handled):
        unknown += [f"the extra argument {key}" for key in unread]
    if _may_skip_scored_tokens(params):
        unknown.append("prompt_logprobs with skip_reading_prefix_cache=False")
    if unknown:
        remedies = [
            f" If {field.name} makes no difference to sampling, the backend can call "
            f'vllm_compat.accept_unknown("{SAMPLER.title}", "{field.label}").'
            for field in fields
            if field.name not in PARAMETERS.refused
        ]
        return f"This backend's sampler doesn't support {', '.join(unknown)}.{''.join(remedies)}"
    if params.structured_outputs and vllm_config is not None and _masks_are_stale(vllm_config):
        return (
            f"{installed_label()} doesn't support structured output under asynchronous "
            "scheduling. Turn async scheduling off."
        )
    return None


def _may_skip_scored_tokens(params: Any) -> bool:
    """A token from the prefix cache has no logits. From 0.34 the hit stops short of those."""
    if params.prompt_logprobs is None or getattr(params, "skip_reading_prefix_cache", True):
        return False
    return not hasattr(resolve("vllm.v1.request:Request"), "get_prefix_cache_hit_limit")


def _masks_are_stale(vllm_config: Any) -> bool:
    """0.11.0 makes the mask as it schedules, and so before the previous token is known."""
    step = resolve("vllm.v1.core.sched.output:SchedulerOutput")
    return vllm_config.scheduler_config.async_scheduling and has_field(step, "grammar_bitmask")


def drives_processors(vllm_config: Any, handled: frozenset[str]) -> bool:
    return "logits_processors" not in handled and has_processors(vllm_config)


def check_config(vllm_config: Any, handled: frozenset[str], *, verifies_drafts: bool) -> None:
    model, speculation = vllm_config.model_config, vllm_config.speculative_config
    rejection = getattr(speculation, "rejection_sample_method", "standard")
    features = {
        "speculative decoding without verifies_drafts=True": speculation and not verifies_drafts,
        "speculative decoding with custom logits processors": (
            speculation and drives_processors(vllm_config, handled)
        ),
        f"the rejection_sample_method {rejection}": rejection not in _LOSSLESS_REJECTION,
        "adaptive verification": getattr(speculation, "enable_adaptive_verification", False),
        "watermarking": getattr(vllm_config, "watermark_config", None),
        "return_sampling_mask": getattr(model, "return_sampling_mask", False),
        "diffusion models": getattr(model, "is_diffusion", False),
    }
    in_use = [name for name, setting in features.items() if setting]
    if in_use:
        raise UnsupportedError(f"TorchSampler doesn't support {', '.join(in_use)}.")
